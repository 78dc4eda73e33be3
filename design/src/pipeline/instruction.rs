//! The lanes' instructions.
//!
//! An instruction is a [`Control`] word, a destination, and a word for each of the operands a, b
//! and c that does not come from the data stream. A register is named by its number times the
//! number of threads. The result is `function(±a × b ± c)`.

use std::ops::Range;

/// Declares an enum whose values are its codes in a [`Control`] word.
macro_rules! coded {
    ($(#[$about:meta])* $name:ident { $($(#[$each:meta])* $variant:ident),* $(,)? }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum $name { #[default] $($(#[$each])* $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            fn from_code(code: u64) -> Self {
                Self::ALL.get(code as usize).copied().unwrap_or_default()
            }
        }
    };
}

coded! {
    Mode {
        MultiplyAdd,
        /// ±b where a is above zero, and otherwise ±c. The other may be a fault without harm.
        Select,
        /// As `MultiplyAdd`, with a drawn uniformly from [1, 2).
        Random,
    }
}

coded! {
    Function {
        Identity,
        Exp2,
        Log2,
        Reciprocal,
        Sqrt,
        /// cos(2πx) / 2.
        Cosine,
        /// ln(1 + eˣ).
        Softplus,
        /// Ignores x and gives the candidate's sum. The instruction before must leave that alone.
        Total,
    }
}

coded! {
    /// Where a result goes, besides its register.
    Sink {
        Nowhere,
        /// Starts the candidate's sum.
        Begin,
        Add,
        Subtract,
        /// Appends it to the lane's buffer.
        Emit,
    }
}

coded! {
    /// Which instruction comes next.
    Flow {
        Next,
        /// Opens the inner loop. The destination is one less than its count, and a is the address
        /// of the data stream.
        OpenRows,
        CloseRows,
        /// Opens the outer loop, likewise.
        OpenSteps,
        CloseSteps,
        /// Back to address zero.
        Restart,
    }
}

coded! {
    /// The low bit of a code marks a register, and the high bit a word of the data stream.
    Source { Literal, Register, Column, Gather }
}

impl Source {
    pub fn is_register(self) -> bool {
        matches!(self, Self::Register | Self::Gather)
    }

    pub fn is_streamed(self) -> bool {
        matches!(self, Self::Column | Self::Gather)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Control {
    pub sources: [Source; 3],
    pub mode: Mode,
    pub negates_product: bool,
    pub negates_addend: bool,
    pub function: Function,
    /// Whether the result goes to the destination register.
    pub writes: bool,
    pub sink: Sink,
    pub flow: Flow,
}

/// The parts of a [`Control`] word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Source(usize),
    Mode,
    NegatesProduct,
    NegatesAddend,
    Function,
    Writes,
    Sink,
    Flow,
}

impl Field {
    pub fn bits(self) -> Range<usize> {
        match self {
            Self::Source(operand) => 2 * operand..2 * operand + 2,
            Self::Mode => 6..8,
            Self::NegatesProduct => 8..9,
            Self::NegatesAddend => 9..10,
            Self::Function => 10..13,
            Self::Writes => 13..14,
            Self::Sink => 14..17,
            Self::Flow => 17..Control::BITS,
        }
    }
}

impl Control {
    pub const BITS: usize = 20;

    pub fn encode(self) -> u64 {
        let sources = (0..3).map(|operand| (Field::Source(operand), self.sources[operand] as u64));
        let others = [
            (Field::Mode, self.mode as u64),
            (Field::NegatesProduct, self.negates_product.into()),
            (Field::NegatesAddend, self.negates_addend.into()),
            (Field::Function, self.function as u64),
            (Field::Writes, self.writes.into()),
            (Field::Sink, self.sink as u64),
            (Field::Flow, self.flow as u64),
        ];
        sources
            .chain(others)
            .map(|(field, code)| code << field.bits().start)
            .sum()
    }

    pub fn decode(word: u64) -> Self {
        let code = |field: Field| (word >> field.bits().start) & ((1 << field.bits().len()) - 1);
        Self {
            sources: [0, 1, 2].map(|operand| Source::from_code(code(Field::Source(operand)))),
            mode: Mode::from_code(code(Field::Mode)),
            negates_product: code(Field::NegatesProduct) == 1,
            negates_addend: code(Field::NegatesAddend) == 1,
            function: Function::from_code(code(Field::Function)),
            writes: code(Field::Writes) == 1,
            sink: Sink::from_code(code(Field::Sink)),
            flow: Flow::from_code(code(Field::Flow)),
        }
    }
}

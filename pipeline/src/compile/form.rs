//! Sums of products that are not yet operations.
//!
//! Putting operations off lets constants fold in f64, like terms merge, and each product share an
//! instruction with an addition and a function.

use std::collections::BTreeMap;
use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Add, Mul, Neg, Sub};

use bayesfab_design::pipeline::{Function, Mode, Sink};
use itertools::Itertools;

use super::code::{Code, Operation, Value};

/// A value, or the product of two.
type Term = (Value, Option<Value>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Form {
    pub constant: f64,
    terms: BTreeMap<Term, f64>,
}

impl Form {
    pub fn as_constant(&self) -> Option<f64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The constant, and the rest.
    pub fn split(self) -> (f64, Self) {
        (
            self.constant,
            Self {
                constant: 0.0,
                ..self
            },
        )
    }

    fn term(term: Term, coefficient: f64) -> Self {
        Self {
            constant: 0.0,
            terms: [(term, coefficient)].into(),
        }
    }

    fn only_term(&self) -> Option<(Term, f64)> {
        let (&term, &coefficient) = self.terms.iter().exactly_one().ok()?;
        (self.constant == 0.0).then_some((term, coefficient))
    }
}

impl From<f64> for Form {
    fn from(constant: f64) -> Self {
        Self {
            constant,
            ..Self::default()
        }
    }
}

impl From<Value> for Form {
    fn from(value: Value) -> Self {
        match value {
            Value::Literal(bits) => f64::from_bits(bits).into(),
            _ => Self::term((value, None), 1.0),
        }
    }
}

impl<Other: Into<Self>> Add<Other> for Form {
    type Output = Self;

    fn add(self, other: Other) -> Self {
        let other = other.into();
        let (mut long, short) = if self.terms.len() < other.terms.len() {
            (other, self)
        } else {
            (self, other)
        };
        long.constant += short.constant;
        for (term, coefficient) in short.terms {
            let sum = long.terms.remove(&term).unwrap_or(0.0) + coefficient;
            long.terms.extend((sum != 0.0).then_some((term, sum)));
        }
        long
    }
}

impl<Other: Into<Self>> Sub<Other> for Form {
    type Output = Self;

    fn sub(self, other: Other) -> Self {
        self.add(other.into().neg())
    }
}

impl Neg for Form {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl Mul<f64> for Form {
    type Output = Self;

    fn mul(mut self, factor: f64) -> Self {
        self.constant *= factor;
        self.terms.retain(|_, coefficient| {
            *coefficient *= factor;
            *coefficient != 0.0
        });
        self
    }
}

impl std::iter::Sum for Form {
    fn sum<Forms: Iterator<Item = Self>>(forms: Forms) -> Self {
        forms.fold(Self::default(), Add::add)
    }
}

impl Code {
    /// The part that is the same in every row, and the rest.
    pub fn separate(&self, form: Form) -> (Form, Form) {
        let changes = |&((a, b), _): &(Term, f64)| {
            self.changes_by_row(a) || b.is_some_and(|b| self.changes_by_row(b))
        };
        let (changing, steady) = form.terms.into_iter().partition(changes);
        (
            Form {
                constant: form.constant,
                terms: steady,
            },
            Form {
                constant: 0.0,
                terms: changing,
            },
        )
    }

    pub fn value(&mut self, form: Form) -> Value {
        match (form.as_constant(), form.only_term()) {
            (Some(constant), _) => Value::of(constant),
            (_, Some(((value, None), 1.0))) => value,
            _ => self.apply(Function::Identity, form),
        }
    }

    /// `function(form)`, at one instruction a term or less.
    pub fn apply(&mut self, function: Function, form: Form) -> Value {
        let (steady, changing) = self.separate(form);
        let (mut addend, mut terms) = match changing.terms.is_empty() {
            true => (
                Value::of(steady.constant),
                steady.terms.into_iter().collect_vec(),
            ),
            false => (self.value(steady), changing.terms.into_iter().collect_vec()),
        };
        let mut negates_addend = false;
        let is_free = |&((_, second), coefficient): &(Term, f64)| {
            second.is_none() && coefficient.abs() == 1.0
        };
        if let Some(free) = terms
            .iter()
            .position(is_free)
            .filter(|_| Form::from(addend).as_constant() == Some(0.0))
        {
            let ((value, _), coefficient) = terms.remove(free);
            (addend, negates_addend) = (value, coefficient < 0.0);
        }
        let mut last = Operation {
            negates_addend,
            ..Operation::copy(addend)
        };
        for (index, (term, coefficient)) in terms.into_iter().enumerate() {
            if index > 0 {
                (addend, negates_addend) = (self.operation(last), false);
            }
            let (a, b) = self.factors(term, coefficient.abs());
            last = Operation {
                negates_product: coefficient < 0.0,
                negates_addend,
                ..Operation::multiply_add(a, b, addend)
            };
        }
        self.operation(Operation { function, ..last })
    }

    fn factors(&mut self, term: Term, coefficient: f64) -> (Value, Value) {
        match term {
            (value, None) => (Value::of(coefficient), value),
            (a, Some(b)) => {
                let (scaled, other) = if self.changes_by_row(a) {
                    (b, a)
                } else {
                    (a, b)
                };
                (self.value(Form::from(scaled) * coefficient), other)
            }
        }
    }

    /// The same number as a coefficient times a value.
    fn scaled_value(&mut self, form: Form) -> (f64, Value) {
        match form.only_term() {
            Some((term, coefficient)) => (coefficient, self.value(Form::term(term, 1.0))),
            None => (1.0, self.value(form)),
        }
    }

    pub fn multiply(&mut self, a: Form, b: Form) -> Form {
        match (a.as_constant(), b.as_constant()) {
            (Some(constant), _) => b * constant,
            (_, Some(constant)) => a * constant,
            _ => {
                let ((a_scale, a), (b_scale, b)) = (self.scaled_value(a), self.scaled_value(b));
                Form::term((a.min(b), Some(a.max(b))), a_scale * b_scale)
            }
        }
    }

    /// The same number in a form that costs nothing to use again. A linear form keeps its constant
    /// apart, where it can still cancel exactly.
    pub fn shared(&mut self, form: Form) -> Form {
        let is_linear = form.terms.keys().all(|(_, second)| second.is_none());
        let (constant, rest) = if is_linear { form.split() } else { (0.0, form) };
        let (scale, value) = self.scaled_value(rest);
        Form::from(value) * scale + constant
    }

    pub fn ln(&mut self, form: Form) -> Form {
        Form::from(self.apply(Function::Log2, form)) * LN_2
    }

    pub fn exp(&mut self, form: Form) -> Form {
        self.apply(Function::Exp2, form * LOG2_E).into()
    }

    /// `yes` where `test` is above zero, and otherwise `no`.
    pub fn select(&mut self, test: Form, yes: Form, no: Form) -> Value {
        let test = self.value(test);
        let [(yes, negates_product), (no, negates_addend)] =
            [yes, no].map(|form| match form.only_term() {
                Some(((value, None), -1.0)) => (value, true),
                _ => (self.value(form), false),
            });
        self.operation(Operation {
            mode: Mode::Select,
            negates_product,
            negates_addend,
            ..Operation::multiply_add(test, yes, no)
        })
    }

    /// The larger of two numbers, and how far the other falls below it.
    pub fn larger(&mut self, a: Form, b: Form) -> (Form, Form) {
        let [a, b] = [a, b].map(|form| Form::from(self.value(form)));
        let lead = Form::from(self.value(a.clone() - b.clone()));
        (
            self.select(lead.clone(), a, b).into(),
            self.select(lead.clone(), -lead.clone(), lead).into(),
        )
    }

    /// ln(eᵃ + eᵇ), without cancellation however far apart they are.
    pub fn log_sum_exp(&mut self, a: Form, b: Form) -> Form {
        let (larger, shortfall) = self.larger(a, b);
        larger + self.apply(Function::Softplus, shortfall)
    }

    /// Adds all but the constant to the candidate's sum, in which nothing is rounded twice.
    pub fn accumulate(&mut self, form: Form) {
        // Products with one coefficient, such as a sum of squares, share its multiplication.
        let mut products: BTreeMap<u64, Form> = BTreeMap::new();
        for (term, coefficient) in form.terms {
            let (size, unit) = (coefficient.abs(), Form::term(term, coefficient.signum()));
            match term {
                (a, Some(b)) if size != 1.0 && self.changes_by_row(a) == self.changes_by_row(b) => {
                    let sum = products.entry(size.to_bits()).or_default();
                    *sum = std::mem::take(sum) + unit;
                }
                _ => {
                    let value = self.value(Form::term(term, size));
                    self.sink(
                        value,
                        if coefficient < 0.0 {
                            Sink::Subtract
                        } else {
                            Sink::Add
                        },
                    );
                }
            }
        }
        for (size, sum) in products {
            let sum = self.value(sum);
            self.accumulate(Form::from(sum) * f64::from_bits(size));
        }
    }
}

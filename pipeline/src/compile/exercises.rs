//! Programs that put every cell through numbers that no sound model gives it.

use bayesfab_design::pipeline::{Format, Function, Mode, Sink};
use itertools::iproduct;

use super::Program;
use super::code::{Code, Operation, Value};
use super::form::Form;
use super::variates::Variates;

/// Small programs, each with what it tries. Their operands have either sign and may be zero, and in
/// the widest spread they overflow and underflow.
pub fn exercises(format: Format) -> Vec<(String, Program)> {
    let spreads = [8, 48, 9 << (format.exponent_bits - 3)];
    let exercise = |(&function, spread): (&Function, i32)| {
        let mut code = Code::default();
        let [a, b, c] = [(); 3].map(|()| operand(&mut code, format, spread.into()));
        let mut operation = Operation {
            function,
            ..Operation::multiply_add(a, b, c)
        };
        match function {
            Function::Total => {
                code.sink(a, Sink::Begin);
                code.sink(b, Sink::Add);
                code.sink(c, Sink::Subtract);
            }
            // The sum nearly cancels.
            Function::Identity => {
                let product = code.operation(Operation::multiply_add(a, b, Value::ZERO));
                let nudged = code.operation(Operation::multiply_add(product, c, product));
                operation = Operation {
                    negates_addend: true,
                    ..Operation::multiply_add(a, b, nudged)
                };
            }
            Function::Sqrt => {
                operation = Operation {
                    mode: Mode::Select,
                    negates_product: true,
                    ..operation
                }
            }
            _ => {}
        }
        let result = code.operation(operation);
        code.sink(result, Sink::Emit);
        // A buffer drops a wide word's low bits, which Veltkamp's split brings to the top.
        let spread_out = code.value(Form::from(result) * 1025.0);
        let excess = code.value(Form::from(spread_out) - result);
        let high = code.value(Form::from(spread_out) - excess);
        let low = code.value(Form::from(result) - high);
        code.sink(low, Sink::Emit);
        (
            format!("{function:?} over {spread} octaves"),
            Program::assemble(&code),
        )
    };
    iproduct!(Function::ALL, spreads).map(exercise).collect()
}

fn operand(code: &mut Code, format: Format, octaves: f64) -> Value {
    let [size, sign] =
        [(); 2].map(|()| Form::from(Variates { code, format }.of_uniform(Function::Identity)));
    let size = Form::from(code.apply(Function::Exp2, (size - 0.5) * octaves));
    let signed = code.select(sign.clone() - 0.5, size.clone(), -size);
    code.select(sign - 0.06, signed.into(), Form::default())
}

//! A program before it has an order or registers: pure operations, and statements that use them.

use std::collections::HashMap;
use std::rc::Rc;

use bayesfab_design::pipeline::{Function, Mode, Sink};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// The bits of an f64.
    Literal(u64),
    /// A variable, and how many assignments and loops came before this reading of it.
    Variable(Variable, usize),
    Result(usize),
    Column(usize),
    Gather(usize),
}

impl Value {
    pub const ZERO: Self = Self::of(0.0);
    pub const ONE: Self = Self::of(1.0);

    pub const fn of(number: f64) -> Self {
        Self::Literal(number.to_bits())
    }
}

/// A register that keeps its place, from one turn of a loop or one run to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable {
    pub register: usize,
    pub changes_by_row: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub mode: Mode,
    pub function: Function,
    pub operands: [Value; 3],
    pub negates_product: bool,
    pub negates_addend: bool,
}

impl Operation {
    pub fn multiply_add(a: Value, b: Value, c: Value) -> Self {
        Self {
            mode: Mode::MultiplyAdd,
            function: Function::Identity,
            operands: [a, b, c],
            negates_product: false,
            negates_addend: false,
        }
    }

    pub fn copy(value: Value) -> Self {
        Self::multiply_add(Value::ZERO, Value::ZERO, value)
    }

    /// Whether doing it twice gives the same result.
    pub fn is_repeatable(&self) -> bool {
        self.mode != Mode::Random && self.function != Function::Total
    }
}

pub struct Node {
    pub operation: Operation,
    pub changes_by_row: bool,
    /// The longest chain of operations that ends here.
    pub depth: usize,
}

/// For each row, one of some values.
pub struct Gather {
    pub table: Vec<Value>,
    pub indices: Vec<usize>,
}

pub enum Statement {
    /// Has the value worked out here, and not where it is first needed.
    Compute(Value),
    Sink(Value, Sink),
    /// All at once.
    Assign(Vec<(Variable, Value)>),
    /// A loop over data. What does not change by row is worked out before it.
    Rows(usize, Vec<Statement>),
    /// A loop that may hold loops over data.
    Steps(usize, Vec<Statement>),
}

#[derive(Default)]
pub struct Code {
    pub nodes: Vec<Node>,
    pub columns: Vec<Rc<[u64]>>,
    pub gathers: Vec<Gather>,
    pub variables: usize,
    pub statements: Vec<Statement>,
    known_operations: HashMap<Operation, Value>,
    known_columns: HashMap<Rc<[u64]>, usize>,
    epoch: usize,
}

impl Code {
    pub fn operation(&mut self, operation: Operation) -> Value {
        if let Some(&known) = self
            .known_operations
            .get(&operation)
            .filter(|_| operation.is_repeatable())
        {
            return known;
        }
        let changes_by_row = operation
            .operands
            .iter()
            .any(|&operand| self.changes_by_row(operand));
        let depth = 1 + operation
            .operands
            .iter()
            .map(|&operand| self.depth(operand))
            .max()
            .unwrap_or(0);
        let result = Value::Result(self.nodes.len());
        self.nodes.push(Node {
            operation,
            changes_by_row,
            depth,
        });
        self.known_operations.insert(operation, result);
        result
    }

    pub fn changes_by_row(&self, value: Value) -> bool {
        match value {
            Value::Literal(_) => false,
            Value::Variable(variable, _) => variable.changes_by_row,
            Value::Result(node) => self.nodes[node].changes_by_row,
            Value::Column(_) | Value::Gather(_) => true,
        }
    }

    pub fn depth(&self, value: Value) -> usize {
        if let Value::Result(node) = value {
            self.nodes[node].depth
        } else {
            0
        }
    }

    /// The number of the column with these entries.
    pub fn column(&mut self, entries: impl IntoIterator<Item = f64>) -> usize {
        let entries: Rc<[u64]> = entries.into_iter().map(f64::to_bits).collect();
        *self
            .known_columns
            .entry(entries.clone())
            .or_insert_with(|| {
                self.columns.push(entries);
                self.columns.len() - 1
            })
    }

    pub fn entries(&self, column: usize) -> impl Iterator<Item = f64> {
        self.columns[column]
            .iter()
            .map(|&bits| f64::from_bits(bits))
    }

    pub fn gather(&mut self, table: &[Value], indices: &[usize]) -> Value {
        let in_register = |&value: &Value| {
            if let Value::Literal(_) = value {
                self.operation(Operation::copy(value))
            } else {
                value
            }
        };
        let table = table.iter().map(in_register).collect();
        self.gathers.push(Gather {
            table,
            indices: indices.to_vec(),
        });
        Value::Gather(self.gathers.len() - 1)
    }

    pub fn variable(&mut self, changes_by_row: bool) -> Variable {
        self.variables += 1;
        Variable {
            register: self.variables - 1,
            changes_by_row,
        }
    }

    pub fn read(&self, variable: Variable) -> Value {
        Value::Variable(variable, self.epoch)
    }

    pub fn compute(&mut self, value: Value) -> Value {
        self.statements.push(Statement::Compute(value));
        value
    }

    pub fn sink(&mut self, value: Value, sink: Sink) {
        self.statements.push(Statement::Sink(value, sink));
    }

    /// Nothing that was read from the variables before may be used afterwards.
    pub fn assign(&mut self, changes: impl IntoIterator<Item = (Variable, Value)>) {
        self.statements
            .push(Statement::Assign(changes.into_iter().collect()));
        self.epoch += 1;
    }

    /// Wraps the statements that `body` makes in a loop of this kind.
    pub fn repeat(
        &mut self,
        kind: fn(usize, Vec<Statement>) -> Statement,
        count: usize,
        body: impl FnOnce(&mut Self),
    ) {
        let before = std::mem::take(&mut self.statements);
        self.epoch += 1;
        body(self);
        let inside = std::mem::replace(&mut self.statements, before);
        self.statements.push(kind(count, inside));
    }
}

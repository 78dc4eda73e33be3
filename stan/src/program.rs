//! A Stan program with its data: its log density, and the values that it reports.

use bayesfab_density::{Data, Density, Evaluator, Node, Real, Trace};
use bayesfab_model::InputError;
use itertools::Itertools;
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::data::DataFile;
use crate::failure::{Failure, Outcome};
use crate::machine::{Frame, Machine};
use crate::syntax;
use crate::syntax::tree::{Block, Declaration, Tree};
use crate::value::{Value, subscript};

/// The most unconstrained parameters. Fitting a proposal takes time cubic in their number.
pub const MAX_DIMENSION: usize = 512;

/// Near the origin, where little overflows, but not on it, where mistakes can cancel.
const TRIAL_COORDINATE: f64 = 0.01;

const REPORTED: [Block; 3] = [
    Block::Parameters,
    Block::TransformedParameters,
    Block::GeneratedQuantities,
];

pub struct Program {
    name: String,
    text: String,
    tree: Tree,
    /// The data and the transformed data.
    known: Frame<'static>,
    density: Density,
    reported: (Density, Vec<Node>),
    coordinates: Vec<String>,
    columns: Vec<String>,
    parameter_columns: usize,
}

impl Program {
    /// `name` is the program's file, for errors. `data` is a JSON file's name and text.
    pub fn compile(name: &str, text: &str, data: Option<(&str, &str)>) -> Result<Self, InputError> {
        let place = |failure: Failure| failure.fault.in_file(name, text);
        let tree = syntax::parse(text).map_err(place)?;
        let data = data
            .map(|(file, json)| DataFile::parse(file, json))
            .transpose()?;
        Self::trace(name, text, tree, data.unwrap_or_default()).map_err(place)
    }

    fn trace(name: &str, text: &str, tree: Tree, mut data: DataFile) -> Outcome<Self> {
        let mut rng = fixed_rng();
        let mut machine = Machine::new(&tree, Frame::new(), &mut rng);
        machine.read_data(&mut data)?;
        machine.run(Block::TransformedData)?;
        machine.validate(Block::TransformedData)?;
        let columns: Vec<_> = REPORTED
            .iter()
            .map(|&block| column_names(&mut machine, &tree, block))
            .try_collect()?;
        let known = machine.frame;

        let (trace, mut coordinates) = (Trace::default(), Vec::new());
        let mut machine = Machine::new(&tree, known.clone(), &mut rng);
        machine.drops_constants = true;
        let target = log_density(&mut machine, &mut |parameter| {
            coordinates.push(parameter.name.clone());
            trace.parameter()
        })?;
        check_dimension(coordinates.len())?;
        let program = Self {
            name: name.to_owned(),
            text: text.to_owned(),
            density: trace.density(target),
            reported: trace
                .values(&column_values(&tree, &machine.frame, &REPORTED[..2]).collect_vec()),
            tree,
            known,
            coordinates,
            parameter_columns: columns[0].len(),
            columns: columns.concat(),
        };
        // The graph leaves out one of Stan's checks, that a simplex sums to 1. Any point shows it,
        // and shows which statement a missing value in the data has reached.
        match program.run_at(&vec![TRIAL_COORDINATE; trace.dimension()]) {
            Err(failure) if !failure.is_rejection || has_nan(&program.density.data) => Err(failure),
            _ => Ok(program),
        }
    }

    pub fn density(&self) -> &Density {
        &self.density
    }

    /// A graph without loops, and its node for each column that is not a generated quantity.
    pub fn reported(&self) -> (&Density, &[Node]) {
        (&self.reported.0, &self.reported.1)
    }

    /// The name of the parameter that each unconstrained coordinate belongs to.
    pub fn coordinates(&self) -> &[String] {
        &self.coordinates
    }

    /// The parameters, transformed parameters and generated quantities, as CmdStan's CSV has them.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// How many of the first columns are parameters.
    pub fn parameter_columns(&self) -> usize {
        self.parameter_columns
    }

    /// The parameters' columns at an unconstrained point, and with `is_whole` the others too.
    /// If the generated quantities reject the point, they are NaN, as in CmdStan.
    pub fn constrain(
        &self,
        point: &[f64],
        is_whole: bool,
        rng: &mut dyn RngCore,
    ) -> Result<Vec<f64>, InputError> {
        // The graph is far quicker than the interpreter, which is left only what it cannot do.
        let (graph, nodes) = self.reported();
        let mut evaluator = Evaluator::new(graph);
        evaluator.log_density(point);
        let count = if is_whole {
            self.columns.len()
        } else {
            self.parameter_columns
        };
        let mut row = nodes
            .iter()
            .take(count)
            .map(|&node| evaluator.prelude_values()[node])
            .collect_vec();
        if row.len() < count {
            match self.generate(&row, rng) {
                Ok(quantities) => row.extend(quantities),
                Err(failure) if failure.is_rejection => row.resize(count, f64::NAN),
                Err(failure) => return Err(self.place(failure)),
            }
        }
        Ok(row)
    }

    /// The generated quantities, given the columns before them.
    fn generate(&self, earlier: &[f64], rng: &mut dyn RngCore) -> Outcome<Vec<f64>> {
        let mut machine = Machine::new(&self.tree, self.known.clone(), rng);
        let mut earlier = earlier.iter();
        for declaration in REPORTED[..2]
            .iter()
            .flat_map(|&block| self.tree.variables(block))
        {
            let layout = machine.unset(declaration)?;
            let mut items = layout.items().to_vec();
            layout
                .column_major()
                .zip(&mut earlier)
                .for_each(|(at, &value)| items[at] = Real::datum(value));
            machine.bind(
                declaration.slot,
                Value::new(declaration.kind, layout.sizes(), items),
            );
        }
        machine.run(Block::GeneratedQuantities)?;
        machine.validate(Block::GeneratedQuantities)?;
        Ok(column_values(&self.tree, &machine.frame, &REPORTED[2..])
            .map(number)
            .collect())
    }

    /// The log density with all its constants, by running the program and not its graph. This is
    /// slow, but makes every check that Stan makes, and says which of them a point fails.
    pub fn interpret(&self, point: &[f64]) -> Result<f64, InputError> {
        self.run_at(point).map_err(|failure| self.place(failure))
    }

    fn run_at(&self, point: &[f64]) -> Outcome<f64> {
        let mut rng = fixed_rng();
        let mut machine = Machine::new(&self.tree, self.known.clone(), &mut rng);
        let mut coordinates = point.iter().map(|&x| Real::datum(x));
        let mut free = |_: &Declaration| {
            coordinates
                .next()
                .expect("a point has the density's dimension")
        };
        log_density(&mut machine, &mut free).map(number)
    }

    fn place(&self, failure: Failure) -> InputError {
        failure.fault.in_file(&self.name, &self.text)
    }
}

fn column_values<'t>(
    tree: &Tree,
    frame: &Frame<'t>,
    blocks: &[Block],
) -> impl Iterator<Item = Real<'t>> {
    let variables = blocks.iter().flat_map(|&block| tree.variables(block));
    variables
        .map(|declaration| &frame[declaration.slot].value)
        .flat_map(|value| value.column_major().map(|at| value.items()[at]))
}

/// Random transformed data is part of the model, so it must not change with a run's seed.
fn fixed_rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(0)
}

fn has_nan(data: &Data) -> bool {
    let in_columns = data.loops.iter().flat_map(|rows| &rows.columns).flatten();
    data.constants
        .iter()
        .chain(in_columns)
        .any(|value| value.is_nan())
}

fn number(known: Real) -> f64 {
    known.known().expect("nothing varies at a given point")
}

fn log_density<'t>(
    machine: &mut Machine<'_, 't>,
    free: &mut dyn FnMut(&Declaration) -> Real<'t>,
) -> Outcome<Real<'t>> {
    machine.read_parameters(free)?;
    machine.run(Block::TransformedParameters)?;
    machine.validate(Block::TransformedParameters)?;
    machine.run(Block::Model)?;
    Ok(machine.target)
}

fn column_names(machine: &mut Machine, tree: &Tree, block: Block) -> Outcome<Vec<String>> {
    let mut names = Vec::new();
    for declaration in tree.variables(block) {
        let layout = machine
            .unset(declaration)
            .map_err(|failure| failure.at(declaration.span))?;
        let suffix = |at| {
            subscript(layout.sizes(), at)
                .iter()
                .map(|index| format!(".{index}"))
                .join("")
        };
        names.extend(
            layout
                .column_major()
                .map(|at| declaration.name.clone() + &suffix(at)),
        );
    }
    Ok(names)
}

fn check_dimension(dimension: usize) -> Outcome<()> {
    match dimension {
        0 => Err(Failure::new(
            "a model without parameters is not supported",
            "declare what to sample in a `parameters` block",
        )),
        1..=MAX_DIMENSION => Ok(()),
        _ => Err(Failure::new(
            format!(
                "a model of {dimension} parameters is not supported; the limit is {MAX_DIMENSION}"
            ),
            "sum some of them out of the likelihood, or use CmdStan",
        )),
    }
}

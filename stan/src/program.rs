//! A Stan program with its data: its log density, and the values that it reports.

use std::path::Path;

use bayesfab_density::{Density, Real, Trace};
use bayesfab_model::{InputError, read_text};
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

const REPORTED: [Block; 3] = [
    Block::Parameters,
    Block::TransformedParameters,
    Block::GeneratedQuantities,
];

/// A file's text, and the name that errors give it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

pub struct Program {
    name: String,
    text: String,
    compiled: Compiled,
}

struct Compiled {
    tree: Tree,
    /// The data and the transformed data.
    known: Frame<'static>,
    density: Density,
    /// The parameter that each unconstrained coordinate belongs to.
    coordinates: Vec<String>,
    /// The column names of each of [`REPORTED`].
    columns: [Vec<String>; 3],
}

impl Program {
    /// Reads and compiles a program and its data, either of which may be gzipped.
    pub fn read(model: &Path, data: Option<&Path>) -> Result<Self, InputError> {
        let load =
            |path: &Path| Ok::<_, InputError>((path.display().to_string(), read_text(path)?));
        let ((name, text), data) = (load(model)?, data.map(load).transpose()?);
        Self::compile(
            Source {
                name: &name,
                text: &text,
            },
            data.as_ref().map(|(name, text)| Source { name, text }),
        )
    }

    pub fn compile(model: Source, data: Option<Source>) -> Result<Self, InputError> {
        let place = |failure: Failure| failure.fault.in_file(model.name, model.text);
        let tree = syntax::parse(model.text).map_err(place)?;
        let data = data.map(DataFile::parse).transpose()?.unwrap_or_default();
        let compiled = Compiled::new(tree, data).map_err(place)?;
        Ok(Self {
            name: model.name.to_owned(),
            text: model.text.to_owned(),
            compiled,
        })
    }

    /// The name of the program's file.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn density(&self) -> &Density {
        &self.compiled.density
    }

    /// The name of the parameter that each unconstrained coordinate belongs to.
    pub fn coordinates(&self) -> &[String] {
        &self.compiled.coordinates
    }

    /// The parameters, transformed parameters and generated quantities, as CmdStan's CSV has them.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.compiled.columns.iter().flatten().map(String::as_str)
    }

    /// How many of the first columns are parameters.
    pub fn parameter_columns(&self) -> usize {
        self.compiled.columns[0].len()
    }

    /// The value of each column at an unconstrained point. If the generated quantities reject it,
    /// they are NaN, as in CmdStan.
    pub fn constrain(&self, point: &[f64], rng: &mut dyn RngCore) -> Result<Vec<f64>, InputError> {
        self.compiled
            .constrain(point, rng)
            .map_err(|failure| self.place(failure))
    }

    /// The log density with all its constants, by running the program and not its graph. This is
    /// slow, but makes every check that Stan makes, and says which of them a point fails.
    pub fn interpret(&self, point: &[f64]) -> Result<f64, InputError> {
        let Compiled { tree, known, .. } = &self.compiled;
        let mut rng = fixed_rng();
        let mut machine = Machine::new(tree, known.clone(), &mut rng);
        let target = log_density(&mut machine, &mut coordinates_of(point));
        Ok(number(target.map_err(|failure| self.place(failure))?))
    }

    fn place(&self, failure: Failure) -> InputError {
        failure.fault.in_file(&self.name, &self.text)
    }
}

impl Compiled {
    fn new(tree: Tree, mut data: DataFile) -> Outcome<Self> {
        let mut rng = fixed_rng();
        let mut machine = Machine::new(&tree, Frame::new(), &mut rng);
        machine.read_data(&mut data)?;
        machine.run(Block::TransformedData)?;
        machine.validate(Block::TransformedData)?;
        let [parameters, transformed, generated] =
            REPORTED.map(|block| column_names(&mut machine, &tree, block));
        let columns = [parameters?, transformed?, generated?];
        let known = machine.frame;

        let (trace, mut coordinates) = (Trace::default(), Vec::new());
        let mut machine = Machine::new(&tree, known.clone(), &mut rng);
        machine.drops_constants = true;
        let target = log_density(&mut machine, &mut |parameter| {
            coordinates.push(parameter.name.clone());
            trace.parameter()
        })?;
        check_dimension(coordinates.len())?;
        let density = trace.density(target);
        Ok(Self {
            tree,
            known,
            density,
            coordinates,
            columns,
        })
    }

    fn constrain(&self, point: &[f64], rng: &mut dyn RngCore) -> Outcome<Vec<f64>> {
        let mut machine = Machine::new(&self.tree, self.known.clone(), rng);
        machine.read_parameters(&mut coordinates_of(point))?;
        machine.run(Block::TransformedParameters)?;
        let generated = machine
            .run(Block::GeneratedQuantities)
            .and_then(|()| machine.validate(Block::GeneratedQuantities));
        let blocks = match generated {
            Ok(()) => &REPORTED[..],
            Err(failure) if failure.is_rejection => &REPORTED[..2],
            Err(failure) => return Err(failure),
        };
        let count = self.columns.iter().map(Vec::len).sum();
        let mut row = Vec::with_capacity(count);
        for declaration in blocks.iter().flat_map(|&block| self.tree.variables(block)) {
            let value = &machine.frame[declaration.slot].value;
            row.extend(value.column_major().map(|at| number(value.items()[at])));
        }
        row.resize(count, f64::NAN);
        Ok(row)
    }
}

/// Random transformed data is part of the model, so it must not change with a run's seed.
fn fixed_rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(0)
}

fn coordinates_of(point: &[f64]) -> impl FnMut(&Declaration) -> Real<'static> {
    let mut coordinates = point.iter();
    move |_| {
        Real::datum(
            *coordinates
                .next()
                .expect("a point has the density's dimension"),
        )
    }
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
        let sizes = machine.sizes(declaration)?;
        let layout = Value::from_fn(declaration.kind, &sizes, |_| Real::ZERO)
            .map_err(|failure| failure.at(declaration.span))?;
        let suffix = |at| {
            subscript(&sizes, at)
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

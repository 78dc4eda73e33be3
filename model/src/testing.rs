//! Random networks and a BIF writer, for the tests of this crate and others.

use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::{Network, Variable};

impl Network {
    /// A network of at least one variable, each with 1 to 5 states and up to 3 parents.
    ///
    /// File order is shuffled, and tables mix in deterministic rows, repeated rows, zeros and tiny
    /// probabilities.
    pub fn random(rng: &mut impl Rng, variables: usize) -> Self {
        let cardinalities: Vec<usize> = (0..variables).map(|_| rng.random_range(1..=5)).collect();
        let mut order: Vec<_> = (0..variables).collect();
        order.shuffle(rng);
        let variable = |(turn, &index): (usize, &usize)| {
            let parent_count = rng.random_range(0..=3);
            let parents: Vec<_> = order[..turn]
                .choose_multiple(rng, parent_count)
                .copied()
                .collect();
            let rows = parents
                .iter()
                .map(|&parent| cardinalities[parent])
                .product();
            Variable {
                name: format!("v{index}"),
                states: (0..cardinalities[index])
                    .map(|state| format!("s{state}"))
                    .collect(),
                table: random_table(rng, rows, cardinalities[index]),
                parents,
            }
        };
        let numbered = order.iter().enumerate().map(variable).zip(&order);
        let variables = numbered
            .sorted_by_key(|&(_, index)| index)
            .map(|(variable, _)| variable);
        Self::new("random".to_owned(), variables.collect()).expect("a random network is valid")
    }

    /// BIF text that reads back as this network, provided that no name holds a `"`.
    pub fn to_bif(&self) -> String {
        let variables = self.variables();
        let quote = |name: &String| format!("\"{name}\"");
        let mut lines = vec![format!("network \"{}\" {{\n}}", self.name())];
        for Variable { name, states, .. } in variables {
            let list = states.iter().map(quote).join(", ");
            lines.push(format!("variable \"{name}\" {{"));
            lines.push(format!(
                "  type discrete [ {} ] {{ {list} }};\n}}",
                states.len()
            ));
        }
        for variable in variables {
            let parents = variable.parents.iter().map(|&parent| &variables[parent]);
            let names = parents.clone().map(|parent| quote(&parent.name)).join(", ");
            let bar = if names.is_empty() { "" } else { " | " };
            lines.push(format!(
                "probability ( \"{}\"{bar}{names} ) {{",
                variable.name
            ));
            let keys = parents
                .map(|parent| parent.states.iter().map(quote))
                .multi_cartesian_product();
            for (key, row) in keys.zip(variable.rows()) {
                let key = if key.is_empty() {
                    "table".to_owned()
                } else {
                    format!("({})", key.join(", "))
                };
                lines.push(format!("  {key} {:?};", row.iter().format(", ")));
            }
            lines.push("}".to_owned());
        }
        lines.join("\n") + "\n"
    }
}

fn random_table(rng: &mut impl Rng, rows: usize, states: usize) -> Vec<f64> {
    let mut table = Vec::with_capacity(rows * states);
    for row in 0..rows {
        if row > 0 && rng.random_bool(0.2) {
            let start = rng.random_range(0..row) * states;
            table.extend_from_within(start..start + states);
        } else {
            table.extend(random_row(rng, states));
        }
    }
    table
}

fn random_row(rng: &mut impl Rng, states: usize) -> Vec<f64> {
    let mut weights = vec![0.0; states];
    let is_deterministic = rng.random_bool(0.15);
    if !is_deterministic {
        weights.fill_with(|| match rng.random_range(0..12) {
            0 => 0.0,
            1 => 10f64.powi(-rng.random_range(4..=12)),
            _ => rng.random_range(0.05..1.0),
        });
    }
    weights[rng.random_range(0..states)] = 1.0;
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

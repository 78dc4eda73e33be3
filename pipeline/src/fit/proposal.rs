//! The distribution that the chip draws independent candidates from.

use rand::Rng;
use rand_distr::{ChiSquared, StandardNormal};
use serde::{Deserialize, Serialize};

use super::linear::{Triangle, along, dot, ln_determinant, solve, times};

/// A mixture of multivariate Student-t distributions, on the unconstrained scale.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    pub components: Vec<Component>,
    /// The degrees of freedom of every component; an even number.
    pub dof: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Component {
    pub weight: f64,
    pub centre: Vec<f64>,
    /// The lower Cholesky factor of the scale.
    pub factor: Triangle,
}

impl Component {
    pub fn widen(&mut self, by: f64) {
        self.factor
            .iter_mut()
            .flatten()
            .for_each(|entry| *entry *= by);
    }

    /// The squared distance from the centre, in the component's own scale.
    pub fn distance(&self, point: &[f64]) -> f64 {
        let standard = solve(&self.factor, &along(point, &self.centre, -1.0));
        dot(&standard, &standard)
    }

    /// The log of its share of the mixture's density at its centre, but for a factor that all share.
    pub fn ln_height(&self) -> f64 {
        self.weight.ln() - ln_determinant(&self.factor)
    }
}

impl Proposal {
    pub fn dimension(&self) -> usize {
        self.components[0].centre.len()
    }

    /// What the log density falls by at a squared distance.
    pub(super) fn fall(&self, distance: f64) -> f64 {
        0.5 * (self.dof + self.dimension()) as f64 * (distance / self.dof as f64).ln_1p()
    }

    pub fn ln_density(&self, point: &[f64]) -> f64 {
        self.ln_densities([point])[0]
    }

    pub fn ln_densities<'a>(&self, points: impl IntoIterator<Item = &'a [f64]>) -> Vec<f64> {
        let (dof, dimension) = (self.dof as f64, self.dimension() as f64);
        let normaliser = libm::lgamma((dof + dimension) / 2.0)
            - libm::lgamma(dof / 2.0)
            - dimension / 2.0 * (dof * std::f64::consts::PI).ln();
        let heights: Vec<_> = self.components.iter().map(Component::ln_height).collect();
        let shares = |point| {
            self.components
                .iter()
                .zip(&heights)
                .map(move |(component, height)| height - self.fall(component.distance(point)))
        };
        points
            .into_iter()
            .map(|point| normaliser + ln_sum(shares(point)))
            .collect()
    }

    pub fn draw(&self, rng: &mut impl Rng) -> Vec<f64> {
        let mut left: f64 = rng.random();
        let chosen = self.components.iter().find(|component| {
            left -= component.weight;
            left < 0.0
        });
        let component = chosen.unwrap_or(&self.components[0]);
        let chi_square =
            rng.sample(ChiSquared::new(self.dof as f64).expect("there are degrees of freedom"));
        along(
            &component.centre,
            &times(&component.factor, &normals(self.dimension(), rng)),
            (self.dof as f64 / chi_square).sqrt(),
        )
    }
}

pub(super) fn normals(count: usize, rng: &mut impl Rng) -> Vec<f64> {
    rng.sample_iter(StandardNormal).take(count).collect()
}

/// The logarithm of the sum of the exponentials.
pub(super) fn ln_sum(terms: impl Iterator<Item = f64>) -> f64 {
    terms
        .filter(|term| *term > f64::NEG_INFINITY)
        .reduce(|a, b| bayesfab_density::Binary::LogSumExp.apply(a, b))
        .unwrap_or(f64::NEG_INFINITY)
}

//! The piecewise polynomials behind the lanes' functions.

use std::f64::consts::{PI, TAU};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Format;

/// Each slot's argument runs over [0, 1) in `2^SEGMENT_BITS` segments.
pub const SEGMENT_BITS: usize = 7;
pub const SLOT_BITS: usize = 3;

/// A part of the table. A function that takes two has them at an even code and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Exp2,
    Log2,
    Reciprocal,
    Cosine,
    SqrtEven,
    SqrtOdd,
    SoftplusNear,
    SoftplusFar,
}

impl Slot {
    const ALL: [Self; 1 << SLOT_BITS] = [
        Self::Exp2,
        Self::Log2,
        Self::Reciprocal,
        Self::Cosine,
        Self::SqrtEven,
        Self::SqrtOdd,
        Self::SoftplusNear,
        Self::SoftplusFar,
    ];

    fn value(self, format: Format, x: f64) -> f64 {
        let excess = |x: f64| {
            (-x * f64::from(1 << (format.softplus_bits() - 1)))
                .exp()
                .ln_1p()
        };
        match self {
            Self::Exp2 => x.exp2(),
            Self::Log2 => (1.0 + x).log2(),
            Self::Reciprocal => (1.0 + x).recip(),
            Self::Cosine => (TAU * x).cos() / 2.0,
            Self::SqrtEven => (1.0 + x).sqrt(),
            Self::SqrtOdd => (2.0 + 2.0 * x).sqrt(),
            Self::SoftplusNear => excess(x),
            Self::SoftplusFar => excess(1.0 + x),
        }
    }
}

/// A design stores these, so that it does not depend on any host's maths library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Polynomials {
    /// For each power of the offset from a segment's middle, in segments, every segment's
    /// coefficient in units of `2^-table_bits`.
    pub coefficients: Vec<Vec<i64>>,
}

impl Polynomials {
    /// Interpolates at Chebyshev nodes, or for straight lines at Gauss's, where the error has no
    /// mean to pile up over many rows.
    pub fn fit(format: Format) -> Self {
        let count = format.degree + 1;
        let nodes = match count {
            2 => vec![-0.5 / 3f64.sqrt(), 0.5 / 3f64.sqrt()],
            _ => (0..count)
                .map(|node| (PI * (node as f64 + 0.5) / count as f64).cos() / 2.0)
                .collect(),
        };
        let mut coefficients = vec![Vec::new(); count];
        for (slot, segment) in Slot::ALL
            .into_iter()
            .cartesian_product(0..1 << SEGMENT_BITS)
        {
            let value = |offset: &f64| {
                slot.value(
                    format,
                    (f64::from(segment) + 0.5 + offset) / f64::from(1 << SEGMENT_BITS),
                )
            };
            let powers = interpolate(&nodes, nodes.iter().map(value).collect());
            for (column, power) in coefficients.iter_mut().zip(powers) {
                column.push((power * (format.table_bits as f64).exp2()).round() as i64);
            }
        }
        Self { coefficients }
    }

    /// For each power, the bits, sign included, of what Horner's rule holds after adding its
    /// coefficient. The constant term is added in a wider sum, and needs only its own.
    pub fn widths(&self) -> Vec<usize> {
        let mut bounds = vec![0; self.coefficients[0].len()];
        let width = |(power, column): (usize, &Vec<i64>)| {
            let carried = |above: &i64| if power == 0 { 0 } else { (above + 1) / 2 };
            bounds = bounds
                .iter()
                .zip(column)
                .map(|(above, coefficient)| coefficient.abs() + carried(above))
                .collect();
            let largest = bounds.iter().max().copied().unwrap_or(0);
            (65 - largest.leading_zeros() as usize).max(2)
        };
        let mut widths = self
            .coefficients
            .iter()
            .enumerate()
            .rev()
            .map(width)
            .collect_vec();
        widths.reverse();
        widths
    }
}

/// The coefficients, lowest power first, of the polynomial through these points.
fn interpolate(nodes: &[f64], mut values: Vec<f64>) -> Vec<f64> {
    let last = nodes.len() - 1;
    for order in 1..=last {
        for at in (order..=last).rev() {
            values[at] = (values[at] - values[at - 1]) / (nodes[at] - nodes[at - order]);
        }
    }
    for order in (0..last).rev() {
        for at in order..last {
            values[at] -= nodes[order] * values[at + 1];
        }
    }
    values
}

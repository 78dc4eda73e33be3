//! The pseudo-random generators, and who reads which of their bits.

use serde::{Deserialize, Serialize};

/// The generator `x' = rotate_left(x, 8) ^ (x << left) ^ (x >> right)` on `bits` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lfsr {
    pub bits: usize,
    pub left: usize,
    pub right: usize,
}

impl Lfsr {
    pub const ROTATION: usize = 8;

    /// Smallest first. Each runs through every state but zero.
    pub const FAMILY: [Self; 4] = [
        Self {
            bits: 61,
            left: 11,
            right: 19,
        },
        Self {
            bits: 89,
            left: 17,
            right: 14,
        },
        Self {
            bits: 107,
            left: 20,
            right: 26,
        },
        Self {
            bits: 127,
            left: 30,
            right: 23,
        },
    ];

    #[inline(always)]
    pub fn step(self, x: u128) -> u128 {
        let rotated = x << Self::ROTATION | x >> (self.bits - Self::ROTATION);
        (rotated ^ (x << self.left) ^ (x >> self.right)) & ((1 << self.bits) - 1)
    }
}

/// `bits` bits of a generator, from `offset` up, as they are `time` clocks after an item sets out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tap {
    pub generator: usize,
    pub offset: usize,
    pub bits: usize,
    pub time: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The images of the unit vectors under a linear map.
    type Matrix = Vec<u128>;

    fn square(matrix: &Matrix) -> Matrix {
        let apply = |x: &u128| {
            (0..matrix.len())
                .filter(|bit| x >> bit & 1 == 1)
                .fold(0, |sum, bit| sum ^ matrix[bit])
        };
        matrix.iter().map(apply).collect()
    }

    /// The Lucas-Lehmer test of `2^exponent - 1`.
    fn is_mersenne_prime(exponent: usize) -> bool {
        let prime = (1u128 << exponent) - 1;
        let squared = |x: u128| {
            (0..exponent)
                .rev()
                .fold(0, |sum, bit| (2 * sum % prime + (x >> bit & 1) * x) % prime)
        };
        (2..exponent).fold(4, |x, _| (squared(x) + prime - 2) % prime) == 0
    }

    /// With A the step and p = 2^n - 1 prime: if A^(p+1) = A and A is invertible, every cycle has
    /// length 1 or p. The p states that are not zero then form one cycle, unless A fixes them all.
    fn has_full_period(lfsr: Lfsr) -> bool {
        let identity: Matrix = (0..lfsr.bits).map(|bit| 1 << bit).collect();
        let step: Matrix = identity.iter().map(|&unit| lfsr.step(unit)).collect();
        let power = (0..lfsr.bits).fold(step.clone(), |power, _| square(&power));
        is_mersenne_prime(lfsr.bits) && power == step && is_invertible(&step) && step != identity
    }

    fn is_invertible(matrix: &Matrix) -> bool {
        let mut basis: Vec<u128> = Vec::new();
        for &row in matrix {
            basis.push(basis.iter().fold(row, |row, &pivot| row.min(row ^ pivot)));
        }
        !basis.contains(&0)
    }

    #[test]
    fn every_generator_has_the_maximal_period() {
        assert!(Lfsr::FAMILY.into_iter().all(has_full_period));
    }

    #[test]
    fn a_neighbouring_generator_does_not() {
        assert!(!has_full_period(Lfsr {
            bits: 61,
            left: 11,
            right: 20
        }));
        assert!(!is_mersenne_prime(67));
    }
}

//! The chip's generators and noise against the exact 2D Ising ferromagnet at its critical point,
//! where correlations in shift registers have biased published results.

use std::f64::consts::PI;

use bayesfab_design::gibbs::{Flat, Lanes, Rung};
use bayesfab_gibbs::golden::{Machine, Rings};
use bayesfab_gibbs::{Program, flatten};
use bayesfab_model::{Evidence, Factor, Field, Reduced};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SIDE: usize = 16;
const SPINS: usize = SIDE * SIDE;
const CRITICAL: f64 = 0.440_686_793_509_771_5;
const CHAINS: usize = 32;
const WARM_UP: usize = 500;
const SWEEPS: usize = 20_000;
/// The weak generator repeats itself after this many sweeps.
const SHORT_PERIOD: usize = 8;
const STANDARD_ERRORS: f64 = 4.0;

fn bonds() -> impl Iterator<Item = [usize; 2]> {
    let right = |spin: usize| spin / SIDE * SIDE + (spin + 1) % SIDE;
    (0..SPINS).flat_map(move |spin| [[spin, right(spin)], [spin, (spin + SIDE) % SPINS]])
}

fn torus() -> Reduced {
    let factor = |bond: [usize; 2]| Factor {
        scope: bond.into(),
        ln_values: vec![CRITICAL, -CRITICAL, -CRITICAL, CRITICAL],
    };
    let field = Field::numbered("torus", 0, &[2; SPINS], bonds().map(factor).collect()).unwrap();
    field.reduce(&Evidence::none(&field.names)).unwrap()
}

/// Kaufman's partition function, but for a constant factor.
fn ln_partition(coupling: f64) -> f64 {
    let (side, twice) = (SIDE as f64, 2.0 * coupling);
    let gamma = |k: usize| match k {
        0 => twice + coupling.tanh().ln(),
        _ => (twice.cosh() / twice.tanh() - (PI * k as f64 / side).cos()).acosh(),
    };
    let product = |first: usize, function: fn(f64) -> f64| {
        let modes = (first..2 * SIDE).step_by(2);
        modes
            .map(|k| function(side * gamma(k) / 2.0))
            .product::<f64>()
    };
    let sum: f64 = [0, 1]
        .iter()
        .map(|&first| product(first, f64::cosh) + product(first, f64::sinh))
        .sum();
    SPINS as f64 / 2.0 * twice.sinh().ln() + sum.ln()
}

/// How many standard errors the energy and the specific heat are from exact. `sweep` is told whether
/// the generators are to start again, and gives each chain's sum over bonds of the product of spins.
fn deviations(is_weak: bool, mut sweep: impl FnMut(bool) -> Vec<f64>) -> [f64; 2] {
    let step = 1e-4;
    let [below, at, above] = [-step, 0.0, step].map(|offset| ln_partition(CRITICAL + offset));
    let (mean, variance) = (
        (above - below) / (2.0 * step),
        (above - 2.0 * at + below) / (step * step),
    );
    let sweeps = if is_weak { SWEEPS / 20 } else { SWEEPS };
    let mut excesses = [[0.0; CHAINS]; 2];
    for count in 0..WARM_UP + sweeps {
        let sums = sweep(count == 0 || is_weak && count % SHORT_PERIOD == 0);
        for (chain, sum) in sums.iter().enumerate().filter(|_| count >= WARM_UP) {
            excesses[0][chain] += (sum - mean) / mean / sweeps as f64;
            excesses[1][chain] += ((sum - mean).powi(2) / variance - 1.0) / sweeps as f64;
        }
    }
    excesses.map(|chains| {
        let count = CHAINS as f64;
        let mean = chains.iter().sum::<f64>() / count;
        let squares: f64 = chains.iter().map(|excess| (excess - mean).powi(2)).sum();
        let error = (squares / (count - 1.0) / count).sqrt();
        println!("weak {is_weak}: relative error {mean:.5} ± {error:.5}");
        // Chains that repeat themselves scatter widely, which must not excuse them.
        (mean / error.min(0.01)).abs()
    })
}

fn holds_only_with_a_good_generator(deviations: impl Fn(bool) -> [f64; 2]) {
    let is_exact = |is_weak| {
        deviations(is_weak)
            .iter()
            .all(|&errors| errors < STANDARD_ERRORS)
    };
    assert!(is_exact(false));
    assert!(!is_exact(true));
}

#[test]
fn the_lanes_give_the_exact_energy_and_specific_heat() {
    let program = Program::compile(&torus(), false).unwrap();
    holds_only_with_a_good_generator(|is_weak| {
        let mut machine = Machine::new(&Lanes {
            count: CHAINS,
            ..program.needs()
        });
        machine.program.clone_from(&program.instructions);
        machine.rungs.fill(Rung {
            temperature: program.scale.cold as u32,
            ..Rung::default()
        });
        deviations(is_weak, |restarts| {
            if restarts {
                let mut rng = ChaCha8Rng::seed_from_u64(1);
                machine
                    .generators
                    .fill_with(|| rng.random_range(1..1 << Lanes::GENERATOR.bits));
            }
            machine.run(1);
            // A log-weight is counted from that of all spins alike.
            let sum = |&record: &i32| {
                2.0 * SPINS as f64 + f64::from(record) / program.scale.unit() / CRITICAL
            };
            machine.records.iter().map(sum).collect()
        })
    });
}

#[test]
fn the_flat_layout_gives_the_exact_energy_and_specific_heat() {
    let ring = flatten(&torus()).unwrap();
    let flat = Flat {
        copies: CHAINS / ring.slots(),
        ..ring
    };
    let bonds: Vec<_> = bonds().collect();
    holds_only_with_a_good_generator(|is_weak| {
        let mut rings = Rings::new(&flat);
        deviations(is_weak, |restarts| {
            if restarts {
                let mut rng = ChaCha8Rng::seed_from_u64(1);
                rings
                    .generators
                    .fill_with(|| rng.random_range(1..1 << Flat::GENERATOR.bits));
            }
            rings.run(flat.slots());
            let sum = |spins: &[u8]| {
                let broken = bonds.iter().filter(|&&[a, b]| spins[a] != spins[b]).count();
                bonds.len() as f64 - 2.0 * broken as f64
            };
            rings.states.chunks(SPINS).map(sum).collect()
        })
    });
}

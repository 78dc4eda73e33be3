//! The lanes' noise: quantiles that are tabled by octave, so that tails keep their precision.
//!
//! A draw takes a side, an octave (geometric) and a step within it (uniform), looks up a
//! magnitude, and smooths the table's steps with uniform dither. The lower side negates it.

use std::ops::Range;

/// Where the parts lie in a generator's state. Bits 8 and 9 are sums of bits that the draw before
/// used, so they are the least of the dither.
pub const SIDE: usize = 0;
pub const STEP: Range<usize> = 1..6;
pub const DITHER: Range<usize> = 8..16;
pub const OCTAVE: Range<usize> = 16..31;

pub const BITS: usize = 18;
pub const FRACTION_BITS: usize = 12;
const STEPS: usize = 1 << (STEP.end - STEP.start);
const OCTAVES: usize = OCTAVE.end - OCTAVE.start + 1;
pub const SECTION_WORDS: usize = STEPS * OCTAVES;

/// The table's sections. Gumbel noise has two, the upper side's first.
pub const LOGISTIC: usize = 0;
pub const EXPONENTIAL: usize = 1;
pub const GUMBEL: usize = 2;

/// Magnitudes by section, octave and step. Only variables of over two states need Gumbel noise.
pub fn table(has_gumbel: bool) -> Vec<i32> {
    // Each takes the probability of a greater magnitude on the same side.
    let quantiles: [fn(f64) -> f64; 4] = [
        |tail| (2.0 / tail - 1.0).ln(),
        |tail| -tail.ln(),
        |tail| -(-(-tail / 2.0).ln_1p()).ln(),
        |tail| (-(tail / 2.0).ln()).ln(),
    ];
    let entry = |index: usize| {
        let (octave, step) = (index / STEPS % OCTAVES, index % STEPS);
        let within = (step as f64 + 0.5) / STEPS as f64;
        let tail = match octave + 1 {
            OCTAVES => within / f64::from(1 << octave),
            _ => (1.0 + within) / f64::from(2 << octave),
        };
        (quantiles[index / SECTION_WORDS](tail) * f64::from(1 << FRACTION_BITS)).round() as i32
    };
    let sections = if has_gumbel { quantiles.len() } else { GUMBEL };
    (0..sections * SECTION_WORDS).map(entry).collect()
}

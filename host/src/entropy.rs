//! Seeds: from a board's ring oscillators, and from a seed to the generators' states.

use std::time::Duration;

use anyhow::{Result, ensure};
use bayesfab_design::bus::{self, ENTROPY_SAMPLES, Read, Write, status};
use rand::{RngCore, SeedableRng};
use sha2::{Digest, Sha256};

use crate::{Device, Session};

/// The start-up window and the kept one, at 64 clocks a sample.
const CAPTURE_CLOCKS: u32 = 2 * ENTROPY_SAMPLES as u32 * 64 + 128;
/// Long enough for a simulated board.
const CAPTURE_PATIENCE: Duration = Duration::from_secs(60);
/// A seed is kept below 2^53, so that it survives any reader of JSON.
const SEED_BITS: u32 = 53;

/// One capture: consecutive raw samples, each 0 or 1, that passed the chip's health tests.
pub fn capture<D: Device>(session: &mut Session<D>) -> Result<Vec<u8>> {
    session.despite_resets(|session| {
        let start = [Write::word(bus::ENTROPY, 1)];
        let mut flags = session.exchange(&start, CAPTURE_CLOCKS, Read::words(bus::STATUS, 1))?[0];
        if flags & status::CAPTURING != 0 {
            flags = session.wait_while(status::CAPTURING, CAPTURE_PATIENCE)?;
        }
        for (flag, failure) in [(status::STUCK, "stuck (repetition count"), (status::BIASED, "biased (adaptive proportion")] {
            ensure!(flags & flag == 0, "the ring oscillators failed a health test: they are {failure} test)\nhelp: give `--seed` to run without them");
        }
        let samples = session.exchange(&[], 0, Read { address: bus::ENTROPY, bytes: 1, count: ENTROPY_SAMPLES })?;
        Ok(samples.iter().map(|&word| (word & 1) as u8).collect())
    })
}

/// A seed from the board's ring oscillators, conditioned with SHA-256.
pub fn board_seed<D: Device>(session: &mut Session<D>) -> Result<u64> {
    let digest = Sha256::digest(capture(session)?);
    Ok(digest[..8]
        .iter()
        .fold(0, |seed, &byte| seed << 8 | u64::from(byte))
        >> (64 - SEED_BITS))
}

/// A seed from the operating system.
pub fn fresh_seed() -> u64 {
    rand::random::<u64>() >> (64 - SEED_BITS)
}

/// The generators' states for one job of a run. ChaCha makes them unrelated, so that no linear
/// relation ties one lane to another.
pub fn expand(seed: u64, job: u64, bytes: usize) -> Vec<u8> {
    let mut stream = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
    stream.set_stream(job);
    let mut states = vec![0; bytes];
    stream.fill_bytes(&mut states);
    states
}

//! Writes the random bits that lanes use to standard output, for a statistical test battery.
//!
//!     lane-bits MODEL LANES
//!
//! Each candidate gives all the bits that its variables read, in the clocks in which they read
//! them. With several lanes, neighbours take turns.

use std::io::Write;

use anyhow::{Context, Result};
use bayesfab_boards::Board;
use bayesfab_generator::{Fill, Goal, Platform, plan};
use bayesfab_host::entropy::expand;
use bayesfab_model::read_network;

const CANDIDATES_A_WRITE: usize = 8192;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (model, lanes) = arguments
        .next()
        .zip(arguments.next())
        .context("usage: lane-bits MODEL LANES")?;
    let network = read_network(model.as_ref(), None)?;
    let goal = Goal {
        fill: Fill::Quick,
        tolerance: 0.01,
        observable: (0..network.variables().len()).collect(),
    };
    let fabric = plan(&network, &Platform::Board(Board::find("ecp5")?), &goal)?
        .design
        .fabric;
    let taps: Vec<_> = fabric
        .nodes
        .iter()
        .filter(|node| node.in_lane && node.tap.bits > 0)
        .map(|node| node.tap)
        .collect();
    let reach = taps
        .iter()
        .map(|tap| tap.time)
        .max()
        .context("the lanes read no random bits")?
        + 1;

    // For each lane and generator, its states from the next candidate's first clock on.
    let (lanes, generators): (usize, _) = (lanes.parse()?, &fabric.lane_generators);
    let seeds = expand(1, 0, 16 * lanes * generators.len());
    let seeds = seeds
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u128::from_le_bytes(bytes));
    let mut streams: Vec<_> = seeds
        .zip(generators.iter().cycle())
        .map(|(seed, lfsr)| vec![seed >> (128 - lfsr.bits)])
        .collect();
    let (mut pending, mut pending_bits, mut bytes) = (0u64, 0, Vec::new());
    loop {
        for (stream, lfsr) in streams.iter_mut().zip(generators.iter().cycle()) {
            let mut state = stream[stream.len() - 1];
            stream.resize_with(CANDIDATES_A_WRITE + reach, || {
                state = lfsr.step(state);
                state
            });
        }
        for candidate in 0..CANDIDATES_A_WRITE {
            for lane in streams.chunks(generators.len()) {
                for tap in &taps {
                    let bits = (lane[tap.generator][candidate + tap.time] >> tap.offset) as u64
                        & ((1 << tap.bits) - 1);
                    (pending, pending_bits) =
                        (pending | bits << pending_bits, pending_bits + tap.bits);
                    if pending_bits >= 32 {
                        bytes.extend((pending as u32).to_le_bytes());
                        (pending, pending_bits) = (pending >> 32, pending_bits - 32);
                    }
                }
            }
        }
        // The battery closes the pipe when it has had enough.
        if std::io::stdout().write_all(&bytes).is_err() {
            return Ok(());
        }
        bytes.clear();
        streams
            .iter_mut()
            .for_each(|stream| drop(stream.drain(..CANDIDATES_A_WRITE)));
    }
}

//! A Verilated top level, reached only through its UART pins. `sim/harness.cpp` in a project is the
//! other end of the pipes.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use bayesfab_host::link::Line;

/// The fewest clocks in a bit at which the link's logic keeps up.
const SHORTEST_BIT: u32 = 4;
/// The harness is given this much at a time, so that it soon notices when its host has gone.
const MAX_CLOCKS_A_CALL: u32 = 100_000;
/// Outlasts the reset timer at any clock.
const RESET_CLOCKS: u32 = 8_400;

pub struct Simulator {
    child: Child,
    clocks_per_bit: u32,
    heard: Vec<u8>,
}

impl Simulator {
    /// Starts the program and waits out the design's reset. `waveform` is where [`Self::record`] writes.
    pub fn start(program: &Path, clocks_per_bit: u32, waveform: Option<&Path>) -> Result<Self> {
        // In a process group of its own, the harness leaves Ctrl-C to its host.
        let child = Command::new(program)
            .args(waveform)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn();
        let child = child.with_context(|| format!("cannot run {}", program.display()))?;
        let mut simulator = Self {
            child,
            clocks_per_bit,
            heard: Vec::new(),
        };
        simulator.set_rates(clocks_per_bit, 1.0)?;
        simulator.pause(RESET_CLOCKS)?;
        simulator.heard.clear();
        Ok(simulator)
    }

    /// Sets a bit's clocks on the chip, and makes the host's bits `host_ratio` times as long.
    pub fn set_rates(&mut self, clocks_per_bit: u32, host_ratio: f64) -> Result<()> {
        self.clocks_per_bit = clocks_per_bit;
        self.command(
            b'B',
            &[
                clocks_per_bit,
                (f64::from(256 * clocks_per_bit) * host_ratio).round() as u32,
            ],
        )
    }

    /// Shortens the UART's bits, which would otherwise take most of a simulation's clocks.
    pub fn hasten_link(&mut self) -> Result<()> {
        // The transmitter may be in the middle of a bit of the old length.
        self.pause(12 * self.clocks_per_bit)?;
        let old = self.clocks_per_bit;
        self.set_rates(SHORTEST_BIT, 1.0)?;
        self.pause(2 * old)
    }

    /// Has the ring oscillators' stand-in give ones with this probability.
    pub fn set_noise(&mut self, seed: u32, ones: f64) -> Result<()> {
        self.command(b'N', &[seed, (256.0 * ones) as u32])
    }

    /// Resets the chip as a lost PLL lock would.
    pub fn reset(&mut self) -> Result<()> {
        self.command(b'R', &[])
    }

    pub(crate) fn record(&mut self) -> Result<()> {
        self.command(b'W', &[])
    }

    /// What the chip has sent since the last call.
    pub fn take_heard(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.heard)
    }

    fn command(&mut self, letter: u8, numbers: &[u32]) -> Result<()> {
        let bytes: Vec<_> = [letter]
            .into_iter()
            .chain(numbers.iter().flat_map(|number| number.to_le_bytes()))
            .collect();
        self.write(&bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.child
            .stdin
            .as_mut()
            .expect("it is piped")
            .write_all(bytes)
            .context("the simulation has stopped")
    }

    /// Sends `bytes`, then runs for `idle` clocks or until `wanted` bytes have come.
    fn advance(&mut self, bytes: &[u8], idle: u32, wanted: u32) -> Result<()> {
        self.write(
            &[
                b"X",
                &(bytes.len() as u32).to_le_bytes()[..],
                bytes,
                &idle.to_le_bytes(),
                &wanted.to_le_bytes(),
            ]
            .concat(),
        )?;
        let output = self.child.stdout.as_mut().expect("it is piped");
        let mut count = [0; 4];
        output
            .read_exact(&mut count)
            .context("the simulation has stopped")?;
        output
            .take(u32::from_le_bytes(count).into())
            .read_to_end(&mut self.heard)?;
        Ok(())
    }
}

impl Line for Simulator {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        bytes
            .chunks(1024)
            .try_for_each(|bytes| self.advance(bytes, 0, 0))
    }

    fn pause(&mut self, clocks: u32) -> Result<()> {
        let mut parts = (0..clocks)
            .step_by(MAX_CLOCKS_A_CALL as usize)
            .map(|done| MAX_CLOCKS_A_CALL.min(clocks - done));
        parts.try_for_each(|clocks| self.advance(&[], clocks, u32::MAX))
    }

    fn receive(&mut self, heard: &mut Vec<u8>, wanted: usize, _failures: usize) -> Result<bool> {
        let wanted = wanted.min(1024) as u32;
        self.advance(&[], 11 * (wanted + 4) * self.clocks_per_bit, wanted)?;
        let has_heard = !self.heard.is_empty();
        heard.append(&mut self.heard);
        Ok(has_heard)
    }

    /// Nothing disturbs these pins, so a lost reply is a fault in the RTL, and must not be retried away.
    fn is_hopeless(&self, failures: usize) -> bool {
        failures > 0
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        // The harness ends when its input does.
        drop(self.child.stdin.take());
        self.child.wait().ok();
    }
}

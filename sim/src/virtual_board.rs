//! A simulated board behind a pseudo-terminal, which the host treats like any serial port.

use std::io::{ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bayesfab_host::link::Line;
use rustix::fs::{Mode, OFlags};
use serialport::{SerialPort, TTYPort};

use crate::Simulator;

/// The chip's clock stops when no host has spoken for this long, so an idle board takes no CPU.
const AWAKE: Duration = Duration::from_millis(500);
/// The clocks between looks at the terminal.
const CLOCKS_A_TURN: u32 = 512;

pub struct VirtualBoard {
    pub simulator: Simulator,
    terminal: TTYPort,
    /// Held open, so that the terminal outlives each host.
    port: OwnedFd,
    path: String,
    last_heard: Instant,
}

impl VirtualBoard {
    pub fn new(mut simulator: Simulator) -> Result<Self> {
        simulator.hasten_link()?;
        let (terminal, port) = TTYPort::pair().context("cannot open a pseudo-terminal")?;
        let path = port.name().expect("a pseudo-terminal has a path");
        let port = rustix::fs::open(
            &path,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        Ok(Self {
            simulator,
            terminal,
            port,
            path,
            last_heard: Instant::now(),
        })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn serve(&mut self) -> Result<std::convert::Infallible> {
        loop {
            let from_host = self.listen()?;
            let to_host = self.turn(&from_host)?;
            self.speak(&to_host)?;
        }
    }

    /// What the host has sent. It waits a while if the board is idle.
    pub fn listen(&mut self) -> Result<Vec<u8>> {
        let is_awake = self.last_heard.elapsed() < AWAKE;
        self.terminal
            .set_timeout(if is_awake { Duration::ZERO } else { AWAKE / 5 })?;
        let mut bytes = vec![0; 256];
        match self.terminal.read(&mut bytes) {
            Ok(count) => {
                bytes.truncate(count);
                self.last_heard = Instant::now();
            }
            Err(error) if error.kind() == ErrorKind::TimedOut => bytes.clear(),
            Err(error) => return Err(error).context("cannot read the pseudo-terminal"),
        }
        if !is_awake && bytes.is_empty() {
            // A host that was killed leaves its exclusive claim behind. A live one keeps its lock.
            rustix::termios::ioctl_tiocnxcl(&self.port)?;
        }
        Ok(bytes)
    }

    /// Gives the chip these bytes, or some clocks if there are none, and gives what it sent.
    pub fn turn(&mut self, from_host: &[u8]) -> Result<Vec<u8>> {
        match from_host {
            [] if self.last_heard.elapsed() >= AWAKE => {}
            [] => self.simulator.pause(CLOCKS_A_TURN)?,
            bytes => self.simulator.send(bytes)?,
        }
        Ok(self.simulator.take_heard())
    }

    /// Like a real bridge, it drops what no host takes.
    pub fn speak(&mut self, bytes: &[u8]) -> Result<()> {
        if !bytes.is_empty() {
            self.last_heard = Instant::now();
            self.terminal.set_timeout(AWAKE)?;
            match self.terminal.write_all(bytes) {
                Err(error) if error.kind() == ErrorKind::TimedOut => {}
                result => result.context("cannot write to the pseudo-terminal")?,
            }
        }
        Ok(())
    }
}

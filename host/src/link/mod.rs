//! A [`Device`] at the far end of a line that may drop, flip and repeat bytes.
//!
//! Writes are numbered, and the chip takes only the next in order, so sending one again is safe.
//! They get no reply of their own: the reply to a read says how many have been taken.

mod frame;
mod ports;
mod serial;
mod traffic;

use anyhow::{Result, bail, ensure};
use bayesfab_design::bus::{self, Read, Write};

pub use ports::{PortStatus, candidate_ports, usb_ports};
pub use serial::SerialLine;
pub use traffic::Traffic;

use crate::{Device, WasReset};
use frame::{FLAG, Reply, SEQUENCE};

/// Fewer writes are in flight than there are numbers, so a reply's count is never in doubt.
const WINDOW: usize = 100;
/// How often a write may be sent in vain.
const MAX_RESENDS: usize = 12;

/// Carries bytes to a chip's UART and back.
pub trait Line: Send {
    fn send(&mut self, bytes: &[u8]) -> Result<()>;

    /// Lets about this many of the chip's clocks pass before the next byte reaches it.
    fn pause(&mut self, clocks: u32) -> Result<()>;

    /// Appends what arrives, which need not be as much as is `wanted`. `false` if the line stays
    /// silent for too long; it may wait longer after more `failures`.
    fn receive(&mut self, heard: &mut Vec<u8>, wanted: usize, failures: usize) -> Result<bool>;

    /// Whether to stop asking, after this many reads in a row have failed.
    fn is_hopeless(&self, failures: usize) -> bool;
}

pub struct Link<L> {
    pub line: L,
    tag: u8,
    next_write: u8,
}

impl<L: Line> Link<L> {
    /// Opens a session with whichever sampler answers.
    pub fn open(line: L) -> Result<Self> {
        // A random tag keeps replies that were meant for an earlier host from being taken for ours.
        let mut link = Self {
            line,
            tag: rand::random(),
            next_write: 0,
        };
        link.open_session()?;
        Ok(link)
    }

    fn open_session(&mut self) -> Result<()> {
        // A reset just after the chip opens the session would close it again.
        for _ in 0..MAX_RESENDS {
            if let Some(next_write) = self.ask(Read::words(bus::VERSION, 1), true)?.next_write {
                self.next_write = next_write;
                return Ok(());
            }
        }
        bail!(WasReset)
    }

    fn ask(&mut self, read: Read, opens_session: bool) -> Result<Reply> {
        let length = frame::reply_length(read);
        let mut has_heard_anything = false;
        for failures in (0..).take_while(|&failures| failures < 2 * MAX_RESENDS) {
            if self.line.is_hopeless(failures) {
                break;
            }
            self.tag = self.tag.wrapping_add(1);
            // The first flag may be lost in cutting short a reply that is still under way.
            self.line
                .send(&[vec![FLAG], frame::read(self.tag, read, opens_session)].concat())?;
            let mut heard = Vec::new();
            // The limit ends the wait on a port that chatters for ever.
            while heard.len() < 4 * length + 8192 {
                let wanted = length.saturating_sub(heard.len()).max(1);
                if !self.line.receive(&mut heard, wanted, failures)? {
                    break;
                }
                if let Some(reply) = frame::find_reply(&heard, self.tag, read) {
                    return Ok(reply);
                }
            }
            has_heard_anything |= !heard.is_empty();
        }
        ensure!(
            !has_heard_anything,
            "every answer is garbled; check the cable, and that the board runs a bayesfab bitstream"
        );
        bail!("the sampler does not answer")
    }
}

impl<L: Line> Device for Link<L> {
    fn exchange(&mut self, mut writes: &[Write], pause: u32, read: Read) -> Result<Vec<u32>> {
        let mut resends = 0;
        loop {
            let window = &writes[..writes.len().min(WINDOW)];
            let frames = (0..).zip(window).flat_map(|(index, write)| {
                frame::write((self.next_write + index) % SEQUENCE, write)
            });
            self.line.send(&frames.collect::<Vec<_>>())?;
            let is_last = window.len() == writes.len();
            if is_last {
                self.line.pause(pause)?;
            }
            let reply = self.ask(
                if is_last {
                    read
                } else {
                    Read::words(bus::VERSION, 1)
                },
                false,
            )?;
            let Some(next_write) = reply.next_write else {
                self.open_session()?;
                bail!(WasReset);
            };
            let taken = usize::from(next_write.wrapping_sub(self.next_write) % SEQUENCE);
            ensure!(
                taken <= window.len(),
                "another program is writing to the board"
            );
            (self.next_write, writes) = (next_write, &writes[taken..]);
            if writes.is_empty() {
                return Ok(reply.words);
            }
            resends = if taken == 0 { resends + 1 } else { 0 };
            ensure!(
                resends < MAX_RESENDS,
                "the link garbles every write; check the cable and the board's baud rate"
            );
        }
    }
}

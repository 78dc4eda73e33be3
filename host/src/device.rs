use anyhow::Result;
use bayesfab_design::bus::{Read, Write};

/// A sampler's register bus: the golden model, or a chip or simulator at the end of a link.
pub trait Device: Send {
    /// Makes the writes, each once and in order; lets about `pause` clocks pass; then reads.
    fn exchange(&mut self, writes: &[Write], pause: u32, read: Read) -> Result<Vec<u32>>;
}

impl<D: Device + ?Sized> Device for Box<D> {
    fn exchange(&mut self, writes: &[Write], pause: u32, read: Read) -> Result<Vec<u32>> {
        (**self).exchange(writes, pause, read)
    }
}

/// The device has forgotten what was written to it. It is ready to be written to again.
#[derive(Debug, thiserror::Error)]
#[error("the board keeps resetting; check its supply, its cable and its reset button")]
pub struct WasReset;

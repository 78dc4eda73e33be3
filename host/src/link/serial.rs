//! A serial port as a [`Line`]. The far end may be a board, or a simulation a thousand times slower.

use std::io::{ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serialport::{ClearBuffer, SerialPort};

use super::Line;
use super::frame::FLAG;
use super::traffic::BITS_A_BYTE;

/// Covers a bridge whose latency timer could not be shortened.
const FIRST_WAIT: Duration = Duration::from_millis(40);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// How long to go on asking, beside the time that the bytes sent should take.
const PATIENCE: Duration = Duration::from_secs(3);
/// A shorter pause is made of idle bytes, which keep time better than sleeping and cost no round trip.
const LONGEST_PADDING: f64 = 0.005;
/// What one small exchange puts on the line.
const BYTES_A_ROUND_TRIP: u32 = 24;

pub struct SerialLine {
    port: Box<dyn SerialPort>,
    seconds_a_byte: f64,
    clock_hz: f64,
    last_sent: Instant,
    first_failure: Instant,
    /// Bytes sent since something was last heard.
    unanswered: u32,
    /// What the first answer took, which tells a simulation from a board.
    round_trip: Option<Duration>,
}

impl SerialLine {
    pub fn open(path: &str, baud: u32, clock_hz: f64) -> Result<Self> {
        let port = serialport::new(path, baud)
            .open_native()
            .map_err(|error| match error.kind() {
                serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                    anyhow!("{error}\nhelp: {}", super::ports::PERMISSION_REMEDY)
                }
                _ => error.into(),
            });
        let port = port.with_context(|| format!("cannot open the serial port {path}"))?;
        #[cfg(target_os = "linux")]
        shorten_latency(&port);
        port.clear(ClearBuffer::Input)?;
        let (seconds_a_byte, now) = (BITS_A_BYTE / f64::from(baud), Instant::now());
        Ok(Self {
            port: Box::new(port),
            seconds_a_byte,
            clock_hz,
            last_sent: now,
            first_failure: now,
            unanswered: 0,
            round_trip: None,
        })
    }

    fn backlog(&self) -> Duration {
        Duration::from_secs_f64(self.seconds_a_byte) * self.unanswered
    }

    /// The longest that the unanswered bytes could take, going by the first round trip.
    fn slowest_backlog(&self) -> Duration {
        self.round_trip.unwrap_or_default() * self.unanswered / BYTES_A_ROUND_TRIP + self.backlog()
    }
}

impl Line for SerialLine {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.unanswered += bytes.len() as u32;
        self.port.set_timeout(PATIENCE + self.slowest_backlog())?;
        self.port
            .write_all(bytes)
            .context("the serial port has gone away")?;
        self.last_sent = Instant::now();
        Ok(())
    }

    fn pause(&mut self, clocks: u32) -> Result<()> {
        let seconds = f64::from(clocks) / self.clock_hz;
        if seconds < LONGEST_PADDING {
            return self.send(&vec![FLAG; (seconds / self.seconds_a_byte).ceil() as usize]);
        }
        std::thread::sleep(self.backlog() + Duration::from_secs_f64(seconds));
        Ok(())
    }

    fn receive(&mut self, heard: &mut Vec<u8>, _wanted: usize, failures: usize) -> Result<bool> {
        if failures == 0 {
            self.first_failure = Instant::now();
        }
        let wait = FIRST_WAIT
            .saturating_mul(1 << failures.min(8))
            .min(LONGEST_WAIT);
        self.port
            .set_timeout(wait + self.backlog() + 4 * self.round_trip.unwrap_or_default())?;
        let mut buffer = [0; 4096];
        match self.port.read(&mut buffer) {
            Ok(0) => Err(anyhow!("the serial port has gone away")),
            Ok(count) => {
                heard.extend(&buffer[..count]);
                self.round_trip.get_or_insert(self.last_sent.elapsed());
                self.unanswered = 0;
                Ok(true)
            }
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                Ok(false)
            }
            Err(error) => Err(error).context("the serial port has gone away"),
        }
    }

    fn is_hopeless(&self, failures: usize) -> bool {
        failures > 2 && self.first_failure.elapsed() > PATIENCE + 3 * self.slowest_backlog()
    }
}

/// An FTDI bridge holds back a short reply for 16 ms unless its driver is asked for low latency.
/// Other ports refuse the request, and have no need of it.
#[cfg(target_os = "linux")]
fn shorten_latency(port: &impl std::os::fd::AsRawFd) {
    const FLAGS_FIELD: usize = 4;
    const ASYNC_LOW_LATENCY: i32 = 1 << 13;
    let mut settings = [0i32; 32];
    // SAFETY: the kernel's `serial_struct` is smaller than `settings`, and its fifth int is its flags.
    unsafe {
        if libc::ioctl(port.as_raw_fd(), libc::TIOCGSERIAL, settings.as_mut_ptr()) == 0 {
            settings[FLAGS_FIELD] |= ASYNC_LOW_LATENCY;
            libc::ioctl(port.as_raw_fd(), libc::TIOCSSERIAL, settings.as_ptr());
        }
    }
}

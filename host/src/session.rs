//! Runs on a device, whatever its engine. A job is complete in itself, so after a reset it is
//! simply done again.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bayesfab_design::bus::{self, Read, Write, status};

use crate::link::Traffic;
use crate::{Device, WasReset};

const MAX_RESETS: usize = 3;
/// The clocks for which the sampler stays busy after a run's last.
const DRAIN: u32 = 32;
/// How long a sampler may be busy without its clock count moving.
const STALL: Duration = Duration::from_secs(5);
const LONGEST_POLL: u32 = 1 << 21;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// Tables and settings. Those that the device already holds are not sent again.
    pub setup: &'a [Write],
    /// The generators' states. Without them the run goes on from where the last one stopped.
    pub seed: Option<&'a [u8]>,
    pub cycles: u32,
    /// How many words of statistics to fetch.
    pub words: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: u32,
    pub cycles: u32,
    pub words: Vec<u32>,
}

pub struct Session<D = Box<dyn Device>> {
    pub device: D,
    /// All exchanges but the polls that a slow simulation needs.
    pub traffic: Traffic,
    hash: u32,
    loaded: Vec<Write>,
}

impl<D: Device> Session<D> {
    /// Checks that the device speaks this protocol and holds the design with this hash.
    pub fn open(device: D, hash: u32) -> Result<Self> {
        let mut session = Self {
            device,
            traffic: Traffic::default(),
            hash,
            loaded: Vec::new(),
        };
        session.despite_resets(|session| session.report(&[], 0, 0))?;
        Ok(session)
    }

    /// Forgets the traffic so far, but for that of the tables, which the next job will be spared.
    pub fn restart_meter(&mut self) {
        self.traffic = Traffic::default();
        self.traffic.add_writes(&self.loaded);
    }

    pub fn run(&mut self, job: Job) -> Result<Outcome> {
        self.despite_resets(|session| session.run_once(job))
    }

    /// Does `work` again from its start if the device is reset in the middle of it.
    pub fn despite_resets<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        for _ in 0..MAX_RESETS {
            match work(self) {
                Err(error) if error.is::<WasReset>() => self.loaded.clear(),
                result => return result,
            }
        }
        work(self)
    }

    /// A run that fails with [`WasReset`], for use within [`Self::despite_resets`].
    pub fn run_once(&mut self, job: Job) -> Result<Outcome> {
        let mut writes: Vec<_> = job
            .setup
            .iter()
            .filter(|write| !self.loaded.contains(write))
            .cloned()
            .collect();
        let seed = |seed: &[u8]| Write {
            address: bus::SEED,
            bytes: 1,
            words: seed.iter().map(|&byte| byte.into()).collect(),
        };
        writes.extend(job.seed.map(seed));
        writes.push(Write::word(bus::START, job.cycles));
        self.loaded.clear();
        let mut outcome = self.report(&writes, job.cycles + DRAIN, job.words)?;
        self.loaded = job.setup.to_vec();
        if outcome.status & status::BUSY != 0 {
            let traffic = self.traffic;
            self.wait_while(status::BUSY, STALL)?;
            outcome = self.report(&[], 0, job.words)?;
            self.traffic = traffic;
        }
        ensure!(
            outcome.cycles == job.cycles,
            "the sampler ran for {} clocks where {} were asked",
            outcome.cycles,
            job.cycles
        );
        Ok(outcome)
    }

    pub fn exchange(&mut self, writes: &[Write], pause: u32, read: Read) -> Result<Vec<u32>> {
        self.traffic.add(writes, pause, read);
        self.device.exchange(writes, pause, read)
    }

    /// Polls until these bits of the status are clear, and gives the status.
    pub(crate) fn wait_while(&mut self, busy: u32, patience: Duration) -> Result<u32> {
        let (mut pause, mut cycles, mut moved) = (1 << 10, 0, Instant::now());
        loop {
            let outcome = self.report(&[], pause, 0)?;
            if outcome.status & busy == 0 {
                return Ok(outcome.status);
            }
            if outcome.cycles != cycles {
                (cycles, moved) = (outcome.cycles, Instant::now());
            }
            ensure!(moved.elapsed() < patience, "the sampler is stuck");
            pause = LONGEST_POLL.min(2 * pause);
        }
    }

    fn report(&mut self, writes: &[Write], pause: u32, words: usize) -> Result<Outcome> {
        let mut registers = self.exchange(
            writes,
            pause,
            Read::words(
                bus::VERSION,
                (bus::COUNTERS - bus::VERSION) as usize + words,
            ),
        )?;
        let words = registers.split_off((bus::COUNTERS - bus::VERSION) as usize);
        let register = |address: u32| registers[(address - bus::VERSION) as usize];
        let (identity, hash) = (register(bus::VERSION), register(bus::HASH));
        ensure!(
            identity == bus::IDENTITY,
            "the device speaks protocol {identity:08x}, and this bayesfab {:08x}\nhelp: generate, build and flash the project again",
            bus::IDENTITY
        );
        ensure!(
            hash == self.hash,
            "the device holds design {hash:08x}, and this is design {:08x}\nhelp: load this one with `bayesfab build DIR` and `bayesfab flash DIR`",
            self.hash
        );
        Ok(Outcome {
            status: register(bus::STATUS),
            cycles: register(bus::CYCLES),
            words,
        })
    }
}

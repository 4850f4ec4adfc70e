//! How much a verification may spend, and on which systems.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::check_duration;
use crate::drivers::spec::Spec;
use crate::error::{Result, require};

/// The most entries for each process, in a check or a random run.
pub(super) const MOST_ENTRIES: u64 = 5;
/// A random run of more would seldom end in time.
const MOST_PROCESSES: usize = 64;

/// What [`verify`](crate::AnyAlgorithm::verify) may spend. By default that is 30 s and 2 GiB, on
/// 2 to 13 processes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Effort {
    pub(super) time: Duration,
    pub(super) max_memory: u64,
    pub(super) seed: u64,
    /// In ascending order.
    pub(super) processes: Vec<usize>,
    pub(super) interrupt: Interrupt,
    /// Makes the random run of this number, and nothing else.
    pub(crate) only_run: Option<u64>,
}

impl Default for Effort {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(30),
            max_memory: 2 << 30,
            seed: 0,
            processes: (2..=13).collect(),
            interrupt: Interrupt::default(),
            only_run: None,
        }
    }
}

impl Effort {
    /// The default effort.
    pub fn new() -> Self {
        Self::default()
    }

    /// About how long it takes if nothing fails. A failure usually ends it much sooner.
    pub fn time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// The [limit](crate::Bounds::max_memory) of each check, in bytes.
    pub fn max_memory(self, max_memory: u64) -> Self {
        Self { max_memory, ..self }
    }

    /// Seeds the random runs.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The numbers of processes to try, each at most 64, for an algorithm that takes only some.
    pub fn processes(self, counts: impl IntoIterator<Item = usize>) -> Self {
        let processes = BTreeSet::from_iter(counts).into_iter().collect();
        Self { processes, ..self }
    }

    /// Ends early once another thread sets `flag`. Without a failure, that is inconclusive.
    pub fn interrupt_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupt: Interrupt::new(flag), ..self }
    }

    pub(super) fn validate(&self, spec: &Spec) -> Result<()> {
        require!(!self.time.is_zero(), "a time of 0 checks nothing; give one such as 30s");
        check_duration("time", self.time)?;
        require!(!self.processes.is_empty(), "there is no number of processes; give at least one");
        for &count in &self.processes {
            spec.check_process_count(count)?;
            require!(
                count <= MOST_PROCESSES,
                "{count} processes are too many to verify; the limit is {MOST_PROCESSES}"
            );
        }
        Ok(())
    }
}

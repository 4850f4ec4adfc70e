//! How much a verification may spend, and on which systems.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::check_duration;
use crate::drivers::quota::Quota;
use crate::drivers::spec::Spec;
use crate::error::{Result, require};

/// The most entries for each process, in a check or a random run.
pub(super) const MOST_ENTRIES: u64 = 5;
/// A random run of more would seldom end in time.
pub(super) const MOST_PROCESSES: usize = 64;
const USUAL_TIME: Duration = Duration::from_secs(30);
/// Unless an effort is given, a slow machine takes longer sooner than miss a counter that wraps.
const USUAL_LONG_RUN: Duration = Duration::from_secs(90);
const USUAL_PROCESSES: RangeInclusive<usize> = 2..=13;

/// What [`verify`](crate::AnyAlgorithm::verify) may spend. By default that is 30 s and 2 GiB, on
/// those of 2 to 13 processes that the algorithm [supports](crate::Algorithm::supports).
/// A machine that is too slow for the first [long run](crate::LongRun) in that time gets 90 s for it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Effort {
    pub(super) amount: Amount,
    pub(super) max_memory: u64,
    pub(super) seed: u64,
    /// In ascending order.
    pub(super) processes: Option<Vec<usize>>,
    pub(super) interrupt: Interrupt,
    /// Makes the random run of this number, and nothing else.
    pub(crate) only_run: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Amount {
    Usual,
    Time(Duration),
    Work(u64),
}

impl Default for Effort {
    fn default() -> Self {
        Self {
            amount: Amount::Usual,
            max_memory: 2 << 30,
            seed: 0,
            processes: None,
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
        Self { amount: Amount::Time(time), ..self }
    }

    /// About how many steps it takes if nothing fails, in place of a [time](Self::time). The card is
    /// then the same on any machine, however busy.
    pub fn work(self, steps: u64) -> Self {
        Self { amount: Amount::Work(steps), ..self }
    }

    /// The [limit](crate::Bounds::max_memory) of each check, in bytes.
    pub fn max_memory(self, max_memory: u64) -> Self {
        Self { max_memory, ..self }
    }

    /// Seeds the random runs.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The numbers of processes to try, each at most 64.
    pub fn processes(self, counts: impl IntoIterator<Item = usize>) -> Self {
        let processes = Some(BTreeSet::from_iter(counts).into_iter().collect());
        Self { processes, ..self }
    }

    /// Ends early once another thread sets `flag`. Without a failure, that is inconclusive.
    pub fn interrupt_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupt: Interrupt::new(flag), ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        match self.amount {
            Amount::Usual => {}
            Amount::Time(time) => {
                require!(!time.is_zero(), "a time of 0 checks nothing; give one such as 30s");
                check_duration("time", time)?;
            }
            Amount::Work(steps) => {
                require!(steps > 0, "a work of 0 checks nothing; give one such as 30000000");
            }
        }
        Ok(())
    }

    /// All of it, from now on.
    pub(super) fn quota(&self) -> Quota {
        match self.amount {
            Amount::Usual => Quota::time(USUAL_TIME),
            Amount::Time(time) => Quota::time(time),
            Amount::Work(steps) => Quota::steps(steps),
        }
    }

    /// What the first long run has, if not its share of the whole.
    pub(super) fn long_run_quota(&self) -> Option<Quota> {
        matches!(self.amount, Amount::Usual).then(|| Quota::time(USUAL_LONG_RUN))
    }

    /// The numbers of processes to try, in ascending order.
    pub(super) fn counts(&self, spec: &Spec) -> Result<Vec<usize>> {
        let Some(counts) = &self.processes else { return supported_counts(spec) };
        require!(!counts.is_empty(), "there is no number of processes; give at least one");
        for &count in counts {
            spec.check_process_count(count)?;
            require!(
                count <= MOST_PROCESSES,
                "{count} processes are too many to verify; the limit is {MOST_PROCESSES}"
            );
        }
        Ok(counts.clone())
    }
}

/// The usual ones, or else any.
fn supported_counts(spec: &Spec) -> Result<Vec<usize>> {
    let mut counts = Vec::new();
    for count in spec.family.fewest_processes..=MOST_PROCESSES {
        counts.extend(spec.is_meant_for(count)?.then_some(count));
    }
    require!(
        !counts.is_empty(),
        "`supports` of {} accepts no number of processes up to {MOST_PROCESSES}; it must accept one",
        spec.name
    );
    if counts.iter().any(|count| USUAL_PROCESSES.contains(count)) {
        counts.retain(|count| USUAL_PROCESSES.contains(count));
    }
    Ok(counts)
}

//! The system that a check explores, and its limits.

use crate::actor::ProcessId;
use crate::drivers::network::check_active;
use crate::drivers::setup::{Progress, check_process_count};
use crate::drivers::spec::Spec;
use crate::error::{Result, require};

/// A process's decisions must fit one word.
const MAX_TRANSACTIONS: u64 = u32::BITS as u64;

/// What a check explores.
///
/// By default 3 processes enter once each, over FIFO links with no faults, and the check gives up
/// at 50 million states or 2 GiB.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bounds {
    pub(super) processes: usize,
    pub(super) entries: u64,
    pub(super) active: Option<Vec<ProcessId>>,
    pub(super) reorder: bool,
    pub(super) losses: u8,
    pub(super) crashes: u8,
    pub(super) restarts: bool,
    early_timeouts: Option<u8>,
    pub(super) max_states: u64,
    pub(super) max_memory: u64,
    pub(super) progress: Progress,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            processes: 3,
            entries: 1,
            active: None,
            reorder: false,
            losses: 0,
            crashes: 0,
            restarts: false,
            early_timeouts: None,
            max_states: 50_000_000,
            max_memory: 2 << 30,
            progress: Progress::default(),
        }
    }
}

impl Bounds {
    /// The default bounds.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many processes there are. In two-phase commit one of them is the coordinator.
    pub fn processes(self, processes: usize) -> Self {
        Self { processes, ..self }
    }

    /// How often each active process may ask for the lock, or how many transactions there are.
    pub fn entries(self, entries: u64) -> Self {
        Self { entries, ..self }
    }

    /// Which processes ask for the lock. All do by default.
    pub fn active(self, active: impl IntoIterator<Item = ProcessId>) -> Self {
        Self { active: Some(active.into_iter().collect()), ..self }
    }

    /// Lets the messages on a link arrive in any order.
    pub fn reorder(self, reorder: bool) -> Self {
        Self { reorder, ..self }
    }

    /// How many messages may be lost, anywhere.
    pub fn losses(self, losses: u8) -> Self {
        Self { losses, ..self }
    }

    /// How many crashes there may be, anywhere. A crash may also take with it any of the process's
    /// messages that have not arrived, which cuts a broadcast short.
    pub fn crashes(self, crashes: u8) -> Self {
        Self { crashes, ..self }
    }

    /// Whether a crashed process restarts in the end. By default it stays down.
    pub fn restarts(self, restarts: bool) -> Self {
        Self { restarts, ..self }
    }

    /// How many timers may fire while a message or a vote is still due. When none is, any may.
    ///
    /// A protocol that sends again on a timer has no end of states without this bound. By default
    /// there is none for a lock, and it is 1 for two-phase commit.
    pub fn early_timeouts(self, count: u8) -> Self {
        Self { early_timeouts: Some(count), ..self }
    }

    /// Gives up, as inconclusive, beyond this many states. The most is 4 billion.
    pub fn max_states(self, max_states: u64) -> Self {
        Self { max_states, ..self }
    }

    /// Gives up, as inconclusive, when its tables are estimated to need more bytes than this.
    pub fn max_memory(self, max_memory: u64) -> Self {
        Self { max_memory, ..self }
    }

    /// Calls `report` now and then with the number of states so far.
    pub fn on_progress(self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Progress::new(report), ..self }
    }

    pub(super) fn early_timeouts_for(&self, spec: &Spec) -> Option<u8> {
        self.early_timeouts.or((!spec.is_lock).then_some(1))
    }

    pub(super) fn validate(&self, spec: &Spec) -> Result<()> {
        check_process_count(self.processes, spec)?;
        require!(self.entries > 0, "with 0 entries there is nothing to check; give at least 1");
        require!(
            (1..=4_000_000_000).contains(&self.max_states),
            "the limit of {} states is out of range; give 1 to 4000000000",
            self.max_states
        );
        if !spec.is_lock {
            require!(
                self.entries <= MAX_TRANSACTIONS,
                "a check takes at most {MAX_TRANSACTIONS} transactions"
            );
            require!(
                self.active.is_none(),
                "every process takes part in two-phase commit; name no active ones"
            );
        }
        self.active.as_deref().map_or(Ok(()), |active| check_active(active, self.processes))
    }
}

//! Lets a loop that retries a lock end.
//!
//! Left alone, loom would run the retrying thread for ever, and never the holder.

use rustc_hash::{FxHashMap, FxHashSet};

use super::engine::ThreadId;
use super::yields;

pub(super) struct Retries {
    /// So many failures in a row are explored in every order.
    explored: usize,
    /// For a thread and a lock, its failures since it last got that lock.
    failures: FxHashMap<(ThreadId, usize), usize>,
    to_yield: FxHashSet<ThreadId>,
    /// Whether some thread has tried again after more failures than are explored.
    pub(super) has_limited: bool,
}

/// What a thread does before it asks for a lock.
#[must_use]
pub(super) enum Backoff {
    None,
    Yield,
    /// Two threads that yield to each other could go on for ever too, if loom were left a choice.
    YieldAndStopExploring,
}

impl Default for Retries {
    fn default() -> Self {
        Self::new(Self::EXPLORED_BY_DEFAULT)
    }
}

impl Retries {
    pub(super) const EXPLORED_BY_DEFAULT: usize = 2;

    pub(super) fn new(explored: usize) -> Self {
        let (failures, to_yield) = Default::default();
        Self { explored, failures, to_yield, has_limited: false }
    }

    pub(super) fn count(&mut self, thread: ThreadId, lock: usize, has_failed: bool) {
        let failures = self.failures.entry((thread, lock)).or_default();
        *failures = if has_failed { *failures + 1 } else { 0 };
        // `dimex::model` sees for itself when a loop waits.
        if has_failed && *failures >= self.explored && matches!(thread, ThreadId::Loom(_)) {
            self.to_yield.insert(thread);
        }
    }

    /// It is due at the thread's next call for any lock, and not at the failure itself, so that a
    /// thread that backs off has released its other locks by then.
    pub(super) fn backoff_of(&mut self, thread: ThreadId) -> Backoff {
        if !self.to_yield.remove(&thread) {
            return Backoff::None;
        }
        self.has_limited = true;
        let is_rival = |(&(other, _), &failures): (&(ThreadId, usize), &usize)| {
            other != thread && failures >= self.explored.max(1)
        };
        match self.failures.iter().any(is_rival) {
            true => Backoff::YieldAndStopExploring,
            false => Backoff::Yield,
        }
    }
}

impl Backoff {
    pub(super) fn show(self) {
        match self {
            Self::None => return,
            Self::Yield => {}
            Self::YieldAndStopExploring => loom::skip_branch(),
        }
        yields::uncounted();
    }
}

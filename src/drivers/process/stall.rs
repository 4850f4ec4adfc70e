//! Tells a slow run from one that is stuck although its timers and messages go on.

use std::iter::Sum;

use crate::drivers::network::Time;

/// How far one process, or all of them, have come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    pub(crate) completed: u64,
    /// How many operations it has taken from outside.
    pub(crate) taken: u64,
    pub(crate) is_unfinished: bool,
    /// There is a reason to wait: a client that is busy, or a heal or restart still to come.
    pub(crate) is_excused: bool,
    pub(crate) is_down: bool,
}

impl Sum for Status {
    fn sum<I: Iterator<Item = Self>>(statuses: I) -> Self {
        statuses.fold(Self::default(), |total, one| Self {
            completed: total.completed + one.completed,
            taken: total.taken + one.taken,
            is_unfinished: total.is_unfinished || one.is_unfinished,
            is_excused: total.is_excused || one.is_excused,
            is_down: total.is_down || one.is_down,
        })
    }
}

#[derive(Debug)]
pub(crate) struct StallDetector {
    pub(crate) patience: Time,
    waited: Time,
    completed: u64,
}

impl StallDetector {
    pub(crate) fn new(patience: Time) -> Self {
        Self { patience, waited: 0, completed: 0 }
    }

    /// Takes the status after `elapsed` more time, and returns whether patience has just run out.
    pub(crate) fn is_stuck(&mut self, total: Status, elapsed: Time) -> bool {
        if total.completed != self.completed || !total.is_unfinished {
            (self.completed, self.waited) = (total.completed, 0);
        } else if !total.is_excused {
            self.waited = self.waited.saturating_add(elapsed);
        }
        let is_stuck = self.waited >= self.patience;
        if is_stuck {
            self.waited = 0;
        }
        is_stuck
    }
}

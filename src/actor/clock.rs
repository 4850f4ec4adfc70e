//! Logical time.

use std::fmt;

use super::ProcessId;

/// A Lamport clock: if one event can have caused another, it has the smaller time.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct LamportClock(u64);

impl LamportClock {
    /// Advances the clock for an event of process `me`, and returns the event's timestamp.
    pub fn tick(&mut self, me: ProcessId) -> Timestamp {
        self.0 += 1;
        Timestamp { time: self.0, process: me }
    }

    /// Catches up with a timestamp that came in a message, so that the next tick is later.
    ///
    /// Receiving needs no timestamp of its own, so it does not tick. That keeps the order in which
    /// messages arrived out of the clock, and spares the checker most of its states.
    pub fn witness(&mut self, seen: Timestamp) {
        self.0 = self.0.max(seen.time);
    }

    /// The latest time that it has given or seen, for [`shift_down`].
    pub fn time_mut(&mut self) -> &mut u64 {
        &mut self.0
    }
}

/// Takes the smallest of the numbers from each, as [`rebase`](crate::Algorithm::rebase) needs it.
///
/// ```
/// let mut times = [7, 5, 6];
/// dimex::shift_down(&mut times);
/// assert_eq!(times, [2, 0, 1]);
/// ```
pub fn shift_down<'a>(numbers: impl IntoIterator<Item = &'a mut u64>) {
    let numbers = Vec::from_iter(numbers);
    let smallest = numbers.iter().map(|number| **number).min().unwrap_or(0);
    numbers.into_iter().for_each(|number| *number -= smallest);
}

impl fmt::Debug for LamportClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A Lamport time with the process id to break ties. The smaller timestamp has priority.
///
/// It prints as `3.1`: time 3 at process 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    /// The Lamport time.
    pub time: u64,
    /// The process whose clock gave it.
    pub process: ProcessId,
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.time, self.process)
    }
}

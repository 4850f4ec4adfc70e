//! Whether the writes to one variable fit into one order that every thread agrees with.
//!
//! loom keeps that order as a clock for each write, which a read moves forward. It so forgets what
//! had to come after that write, and may later offer a read that the memory model forbids.

use crate::races::program::MAX_THREADS;

/// Writes are numbered as they run, from 0 for the initial value.
pub(super) struct Coherence {
    /// For each write, the store that begins its unbroken run of read-modify-writes.
    heads: Vec<usize>,
    /// Pairs of such stores, the earlier one first.
    before: Vec<(usize, usize)>,
    /// For each thread, the write that it has last made or seen.
    latest: [usize; MAX_THREADS],
}

impl Coherence {
    pub(super) fn new() -> Self {
        Self { heads: vec![0], before: Vec::new(), latest: [0; MAX_THREADS] }
    }

    /// An update must have just seen the newest write.
    pub(super) fn write(&mut self, thread: usize, is_update: bool) {
        let write = self.heads.len();
        self.heads.push(if is_update { self.heads[write - 1] } else { write });
        self.see(thread, write);
    }

    /// Returns whether that is possible.
    pub(super) fn see(&mut self, thread: usize, write: usize) -> bool {
        let earlier = std::mem::replace(&mut self.latest[thread], write);
        self.order(earlier, write)
    }

    /// Returns whether `write` can be the last of all.
    pub(super) fn end_with(&mut self, write: usize) -> bool {
        (0..self.heads.len()).all(|earlier| self.order(earlier, write))
    }

    fn order(&mut self, earlier: usize, later: usize) -> bool {
        let (first, second) = (self.heads[earlier], self.heads[later]);
        if first == second {
            return earlier <= later;
        }
        let is_possible = !self.precedes(second, first);
        if is_possible && !self.before.contains(&(first, second)) {
            self.before.push((first, second));
        }
        is_possible
    }

    fn precedes(&self, first: usize, second: usize) -> bool {
        let leads_there =
            |&(from, to): &_| from == first && (to == second || self.precedes(to, second));
        first == 0 || self.before.iter().any(leads_there)
    }
}

//! Vector clocks.

use std::{array, iter};

/// Few models have more threads. An array of this size is copied and joined in a few instructions.
const INLINE: usize = 8;

/// A set of events that is closed under program order: for each thread, how many of its first ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock {
    first: [u32; INLINE],
    #[expect(clippy::box_collection, reason = "an event has three clocks, and should stay small")]
    rest: Option<Box<Vec<u32>>>,
}

impl Clock {
    #[inline]
    pub(crate) fn get(&self, thread: usize) -> u32 {
        match thread.checked_sub(INLINE) {
            None => self.first[thread],
            Some(index) => self.rest().get(index).copied().unwrap_or(0),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, thread: usize, count: u32) {
        match thread.checked_sub(INLINE) {
            None => self.first[thread] = count,
            Some(index) => self.rest_of_at_least(index + 1)[index] = count,
        }
    }

    #[inline]
    pub(crate) fn join(&mut self, other: &Self) {
        self.first = array::from_fn(|thread| self.first[thread].max(other.first[thread]));
        if let Some(theirs) = &other.rest {
            let pairs = iter::zip(self.rest_of_at_least(theirs.len()), theirs.iter());
            pairs.for_each(|(mine, theirs)| *mine = (*mine).max(*theirs));
        }
    }

    /// By thread. Those that are left out are 0.
    pub(crate) fn counts(&self) -> impl Iterator<Item = u32> {
        self.first.iter().chain(self.rest()).copied()
    }

    fn rest(&self) -> &[u32] {
        self.rest.as_deref().map_or(&[], Vec::as_slice)
    }

    #[cold]
    fn rest_of_at_least(&mut self, length: usize) -> &mut [u32] {
        let rest = self.rest.get_or_insert_default();
        rest.resize(length.max(rest.len()), 0);
        rest
    }
}

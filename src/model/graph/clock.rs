//! Vector clocks.

use smallvec::SmallVec;

/// A set of events that is closed under program order: for each thread, how many of its first ones.
#[derive(Debug, Default)]
pub(crate) struct Clock(SmallVec<[u32; 8]>);

impl Clone for Clock {
    /// The derived one copies element by element, which shows in a debug build.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl Clock {
    pub(crate) fn get(&self, thread: usize) -> u32 {
        self.0.get(thread).copied().unwrap_or(0)
    }

    pub(crate) fn set(&mut self, thread: usize, count: u32) {
        if self.0.len() <= thread {
            self.0.resize(thread + 1, 0);
        }
        self.0[thread] = count;
    }

    pub(crate) fn join(&mut self, other: &Self) {
        if self.0.len() < other.0.len() {
            self.0.resize(other.0.len(), 0);
        }
        for (mine, theirs) in self.0.iter_mut().zip(&other.0) {
            *mine = (*mine).max(*theirs);
        }
    }

    pub(crate) fn counts(&self) -> &[u32] {
        &self.0
    }
}

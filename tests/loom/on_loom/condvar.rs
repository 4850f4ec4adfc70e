//! A condition variable that loom sees, whose timeout races with the other threads.

use std::time::Instant;

use loom::sync::atomic::{AtomicUsize, Ordering};

use super::MutexGuard;
use super::schedule::{extend_step, step};
use super::sleepers::Sleepers;

#[derive(Default)]
pub(crate) struct Condvar {
    /// Shows loom that the order of a wait and a notification matters.
    uses: AtomicUsize,
    sleepers: Sleepers,
}

impl Condvar {
    /// Also returns whether the deadline has passed.
    ///
    /// A wait with a deadline always times out. loom chooses when, by choosing how much the other
    /// threads do before this one has the mutex again.
    pub(crate) fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Option<Instant>,
    ) -> (MutexGuard<'a, T>, bool) {
        let mutex = guard.mutex;
        if deadline.is_none() {
            extend_step(|| self.count_use());
        }
        // No thread runs between the end of the unlock and the sleep.
        drop(guard);
        if deadline.is_none() {
            self.sleepers.sleep();
        }
        (mutex.lock(), deadline.is_some())
    }

    /// A wait with a deadline that is repeated until another thread has acted. It yields, which
    /// tells loom that it must let the others get on.
    pub(crate) fn poll<'a, T>(&self, guard: MutexGuard<'a, T>) -> (MutexGuard<'a, T>, bool) {
        let mutex = guard.mutex;
        drop(guard);
        loom::thread::yield_now();
        (mutex.lock(), true)
    }

    pub(crate) fn notify_one(&self) {
        step(|| self.count_use());
        self.sleepers.wake_one();
    }

    /// It must be called with the mutex, which orders it with every wait.
    pub(crate) fn notify_all(&self) {
        self.sleepers.wake_all();
    }

    fn count_use(&self) {
        self.uses.fetch_add(1, Ordering::Relaxed);
    }
}

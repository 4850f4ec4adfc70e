//! What threads wait with. The guard and the drivers take it from here alone, so that loom can
//! replace it.

mod spin_wait;

pub(crate) use std::thread;
use std::time::Instant;

pub(crate) use parking_lot::{Mutex, MutexGuard};

pub(crate) use spin_wait::spin_wait;

/// A condition variable whose wait takes and returns the guard, as loom's does.
#[derive(Debug, Default)]
pub(crate) struct Condvar(parking_lot::Condvar);

impl Condvar {
    /// Also returns whether the deadline has passed.
    pub(crate) fn wait<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        deadline: Option<Instant>,
    ) -> (MutexGuard<'a, T>, bool) {
        let Some(deadline) = deadline else {
            self.0.wait(&mut guard);
            return (guard, false);
        };
        let timed_out = self.0.wait_until(&mut guard, deadline).timed_out();
        (guard, timed_out)
    }

    pub(crate) fn notify_one(&self) {
        self.0.notify_one();
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

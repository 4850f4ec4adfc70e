//! The guard's primitives, as `dimex::model` sees them. Like parking_lot's, they are never poisoned.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

pub(crate) use dimex::sync::MutexGuard;
pub(crate) use dimex::{sync, thread};

pub(crate) struct Mutex<T>(sync::Mutex<T>);

#[derive(Default)]
pub(crate) struct Condvar(sync::Condvar);

impl<T> Mutex<T> {
    #[track_caller]
    pub(crate) fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    #[track_caller]
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Condvar {
    /// Also returns whether the deadline has passed, which it may at any moment.
    #[track_caller]
    pub(crate) fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Option<Instant>,
    ) -> (MutexGuard<'a, T>, bool) {
        if deadline.is_none() {
            return (self.0.wait(guard).unwrap_or_else(PoisonError::into_inner), false);
        }
        let woken = self.0.wait_timeout(guard, Duration::from_secs(1));
        let (guard, timeout) = woken.unwrap_or_else(PoisonError::into_inner);
        (guard, timeout.timed_out())
    }

    /// A wait with a deadline that is repeated until another thread has acted.
    #[track_caller]
    pub(crate) fn poll<'a, T>(&self, guard: MutexGuard<'a, T>) -> (MutexGuard<'a, T>, bool) {
        self.wait(guard, Some(Instant::now()))
    }

    #[track_caller]
    pub(crate) fn notify_one(&self) {
        self.0.notify_one();
    }

    #[track_caller]
    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// Gives up at once. Spinning only saves time, and every look would multiply the executions.
pub(crate) fn spin_wait(_deadline: Option<Instant>, _is_ready: impl Fn() -> bool) -> bool {
    false
}

/// Unlike loom's, these primitives can be used while a failed execution is unwound.
pub(crate) fn has_failed() -> bool {
    false
}

//! A condition variable.

use std::fmt::{self, Debug};

use super::locks::{Held, MutexGuard};
use super::sleepers::Sleepers;
use crate::model::{is_running, labels};
use crate::races::threads::wait_for;
use crate::sync;

/// Like std's `Condvar`, with a name for the transcript. It never wakes without a notification,
/// as std's may.
pub struct Condvar {
    /// A real sleeper keeps looking here, so that it can notice when it is stuck.
    real: parking_lot::Mutex<Sleepers>,
    model: sync::Condvar,
}

impl Condvar {
    /// Call this in the race's setup.
    #[track_caller]
    pub fn new(name: &str) -> Self {
        let model = sync::Condvar::new();
        labels::name(model.word(), name);
        Self { real: parking_lot::Mutex::default(), model }
    }

    /// Unlocks and falls asleep in one step, and locks again once it is woken. If nobody is left
    /// to wake it, the race fails as stuck.
    #[track_caller]
    pub fn wait<'a, T: Debug>(&self, mut guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        let mutex = guard.mutex;
        if let Some(held) = guard.held.0.take_if(|_| is_running()) {
            return MutexGuard { held: Held::new(self.model.wait(held)), mutex };
        }
        let ticket = self.real.lock().join();
        drop(guard);
        wait_for(|| self.real.lock().leave(ticket).then_some(()));
        mutex.lock()
    }

    /// Wakes any one of the threads that sleep now.
    #[track_caller]
    pub fn notify_one(&self) {
        if is_running() { self.model.notify_one() } else { self.real.lock().wake(1) }
    }

    /// Wakes all threads that sleep now.
    #[track_caller]
    pub fn notify_all(&self) {
        if is_running() { self.model.notify_all() } else { self.real.lock().wake(usize::MAX) }
    }
}

impl Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}

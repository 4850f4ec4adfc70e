//! A condition variable.

use std::fmt::{self, Debug};
use std::panic::Location;

use super::locks::MutexGuard;
use crate::races::model::{self, Handle};
use crate::races::sleepers::Sleepers;
use crate::races::threads::wait_for;

/// Like std's `Condvar`, with a name for the transcript. It never wakes without a notification,
/// as std's may.
pub struct Condvar {
    /// A real sleeper keeps looking here, so that it can notice when it is stuck.
    real: parking_lot::Mutex<Sleepers>,
    model: Handle<model::Condvar>,
}

impl Condvar {
    /// Call this in the race's setup.
    pub fn new(name: &str) -> Self {
        let model = Handle::new(|| model::Condvar::new(name));
        Self { real: parking_lot::Mutex::default(), model }
    }

    /// Unlocks and falls asleep in one step, and locks again once it is woken. If nobody is left
    /// to wake it, the race fails as stuck.
    #[track_caller]
    pub fn wait<'a, T: Debug>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        let mutex = guard.mutex;
        if let Some(model) = self.model.get() {
            model.wait(|| drop(guard), Location::caller());
        } else {
            assert!(!model::is_running(), "a destructor cannot sleep once loom has left off");
            let ticket = self.real.lock().join();
            drop(guard);
            wait_for(|| self.real.lock().leave(ticket).then_some(()));
        }
        mutex.lock()
    }

    /// Wakes any one of the threads that sleep now.
    #[track_caller]
    pub fn notify_one(&self) {
        self.notify(1);
    }

    /// Wakes all threads that sleep now.
    #[track_caller]
    pub fn notify_all(&self) {
        self.notify(usize::MAX);
    }

    #[track_caller]
    fn notify(&self, at_most: usize) {
        match self.model.get() {
            Some(model) => model.notify(at_most, Location::caller()),
            None => _ = self.real.lock().wake(at_most),
        }
    }
}

impl Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}

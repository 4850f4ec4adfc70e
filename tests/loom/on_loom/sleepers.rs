//! Threads that loom has blocked until another wakes them.

use std::collections::VecDeque;

use loom::thread::{self, Thread};

use super::schedule::step;

/// loom does not see the queue, and switches threads only once the sleeper is in it.
#[derive(Default)]
pub(super) struct Sleepers(parking_lot::Mutex<VecDeque<Thread>>);

impl Sleepers {
    pub(super) fn sleep(&self) {
        let me = thread::current();
        self.0.lock().push_back(me.clone());
        thread::park();
        // The model's own code may have unparked it.
        self.0.lock().retain(|sleeper| sleeper.id() != me.id());
    }

    /// Returns whether there was one.
    pub(super) fn wake_one(&self) -> bool {
        let Some(sleeper) = self.0.lock().pop_front() else { return false };
        step(|| sleeper.unpark());
        true
    }

    pub(super) fn wake_all(&self) {
        while self.wake_one() {}
    }
}

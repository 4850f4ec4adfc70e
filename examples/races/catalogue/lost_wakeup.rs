//! One thread sleeps until the other is done. A condition variable has no memory: a
//! notification that falls between the sleeper's check and its wait wakes nobody.

use super::sync::{Condvar, Mutex};
use crate::race::{Form, Race};

pub struct LostWakeup {
    form: Form,
    done: Mutex<bool>,
    changed: Condvar,
}

impl Race for LostWakeup {
    const TITLE: &str = "Lost wake-up";
    const REPAIR: &str = "check and wait under one hold of the lock";

    fn new(form: Form) -> Self {
        Self { form, done: Mutex::new("done", false), changed: Condvar::new("changed") }
    }

    fn thread_a(&self) {
        match self.form {
            Form::Broken => {
                // The condition's guard is dropped before the body locks again.
                while !*self.done.lock() {
                    drop(self.changed.wait(self.done.lock()));
                }
            }
            Form::Mended => {
                // `wait` unlocks and falls asleep in one step, which leaves no gap.
                let mut done = self.done.lock();
                while !*done {
                    done = self.changed.wait(done);
                }
            }
        }
    }

    fn thread_b(&self) {
        *self.done.lock() = true;
        self.changed.notify_one();
    }
}

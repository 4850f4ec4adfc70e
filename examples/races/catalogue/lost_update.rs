//! Two threads add one to a counter. An atomic load followed by an atomic store is not an
//! atomic increment: both threads can load the same value.

use std::sync::atomic::Ordering::Relaxed;

use super::sync::AtomicUsize;
use crate::race::{Form, Race};

pub struct LostUpdate {
    form: Form,
    counter: AtomicUsize,
}

impl LostUpdate {
    fn increment(&self) {
        match self.form {
            // No ordering would help: the flaw is the gap between the two steps.
            Form::Broken => {
                let seen = self.counter.load(Relaxed);
                self.counter.store(seen + 1, Relaxed);
            }
            Form::Mended => {
                self.counter.fetch_add(1, Relaxed);
            }
        }
    }
}

impl Race for LostUpdate {
    const TITLE: &str = "Lost update";
    const REPAIR: &str = "read and write in one step, with fetch_add";

    fn new(form: Form) -> Self {
        Self { form, counter: AtomicUsize::new("counter", 0) }
    }

    fn thread_a(&self) {
        self.increment();
    }

    fn thread_b(&self) {
        self.increment();
    }

    fn check(&self) -> Result<(), String> {
        match self.counter.load(Relaxed) {
            2 => Ok(()),
            total => Err(format!("two increments left the counter at {total}")),
        }
    }
}

//! One thread sleeps until the other is done. A condition variable has no memory: a notification
//! that falls between the sleeper's check and its wait wakes nobody.

use super::{Example, Form};
use crate::Result;
use crate::races::{Condvar, Mutex, Race};

pub(super) fn example() -> Example {
    Example::new(
        "lost-wakeup",
        "unlock between checking a condition and waiting for it",
        "check and wait under one hold of the lock",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    Race::builder(|| (Mutex::new("done", false), Condvar::new("changed")))
        .thread(move |(done, changed)| match form {
            Form::Broken => {
                // The condition's guard is dropped before the body locks again.
                while !*done.lock() {
                    drop(changed.wait(done.lock()));
                }
            }
            Form::Mended => {
                // `wait` unlocks and falls asleep in one step, which leaves no gap.
                let mut done = done.lock();
                while !*done {
                    done = changed.wait(done);
                }
            }
        })
        .thread(|(done, changed)| {
            *done.lock() = true;
            changed.notify_one();
        })
        .build()
}

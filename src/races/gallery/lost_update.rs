//! Two threads add one to a counter. An atomic load followed by an atomic store is not an atomic
//! increment: both threads can load the same value.

use std::sync::atomic::Ordering::Relaxed;

use super::{Example, Form};
use crate::Result;
use crate::races::{AtomicUsize, Race};

pub(super) fn example() -> Example {
    Example::new(
        "lost-update",
        "load a counter, then store it plus one",
        "read and write in one step, with fetch_add",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    Race::builder(|| AtomicUsize::new("counter", 0))
        .threads(2, move |counter, _| match form {
            // No ordering would help: the flaw is the gap between the two steps.
            Form::Broken => {
                let seen = counter.load(Relaxed);
                counter.store(seen + 1, Relaxed);
            }
            Form::Mended => _ = counter.fetch_add(1, Relaxed),
        })
        .check(|counter| {
            let total = counter.load(Relaxed);
            assert!(total == 2, "two increments left the counter at {total}");
        })
        .build()
}

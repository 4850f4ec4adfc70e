//! Whoever needs a value first builds it under a lock. Later threads see a flag and skip the lock,
//! so only the flag can order their read after the write.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Example, Form};
use crate::Result;
use crate::races::{AtomicBool, Cell, Mutex, Race};

pub(super) fn example() -> Example {
    Example::new(
        "double-checked",
        "skip the lock after a Relaxed look at the flag",
        "load the flag with Acquire",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let first_look = match form {
        Form::Broken => Relaxed,
        Form::Mended => Acquire,
    };
    Race::builder(|| {
        (AtomicBool::new("ready", false), Mutex::new("init", ()), Cell::new("value", 0))
    })
    .threads(2, move |(ready, init, value), _| {
        if !ready.load(first_look) {
            let _building = init.lock();
            // The lock orders this look.
            if !ready.load(Relaxed) {
                value.set(42);
                ready.store(true, Release);
            }
        }
        assert!(value.get() == 42, "the value was used before it was built");
    })
    .build()
}

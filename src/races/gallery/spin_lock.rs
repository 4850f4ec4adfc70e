//! A test-and-set lock guards a counter. With `Relaxed`, the threads still take turns, but the
//! second need not see what the first has done.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Example, Form, assert_two_increments, increment};
use crate::Result;
use crate::races::{AtomicBool, Cell, Race, spin_until};

pub(super) fn example() -> Example {
    Example::new(
        "spin-lock",
        "lock and unlock with Relaxed",
        "lock with Acquire and unlock with Release",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let (lock, unlock) = match form {
        Form::Broken => (Relaxed, Relaxed),
        Form::Mended => (Acquire, Release),
    };
    Race::builder(|| (AtomicBool::new("locked", false), Cell::new("counter", 0)))
        .threads(2, move |(locked, counter), _| {
            spin_until(|| !locked.swap(true, lock));
            increment(counter);
            locked.store(false, unlock);
        })
        .check(|(_, counter)| assert_two_increments(counter))
        .build()
}

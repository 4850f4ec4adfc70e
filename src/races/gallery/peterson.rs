//! Peterson's lock guards a counter. Its proof assumes that a thread's stores are visible before
//! its later loads run, and release and acquire do not promise that: each thread can raise its own
//! flag and still find the other's lowered.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use super::{Example, Form, assert_two_increments, increment};
use crate::Result;
use crate::races::{AtomicBool, AtomicUsize, Cell, Race, spin_until};

pub(super) fn example() -> Example {
    Example::new(
        "peterson",
        "build Peterson's lock on Acquire and Release",
        "make every access SeqCst, as the textbook assumes",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let (store, load) = match form {
        Form::Broken => (Release, Acquire),
        Form::Mended => (SeqCst, SeqCst),
    };
    let setup = || {
        let wants = ["wants[A]", "wants[B]"].map(|name| AtomicBool::new(name, false));
        (wants, AtomicUsize::new("turn", 0), Cell::new("counter", 0))
    };
    Race::builder(setup)
        .threads(2, move |(wants, turn, counter), me| {
            let other = 1 - me;
            wants[me].store(true, store);
            turn.store(other, store);
            spin_until(|| !wants[other].load(load) || turn.load(load) == me);
            increment(counter);
            wants[me].store(false, store);
        })
        .check(|(.., counter)| assert_two_increments(counter))
        .build()
}

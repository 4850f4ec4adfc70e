//! Two threads each raise a flag, and two more read both flags in opposite orders. Only `SeqCst`
//! puts writes to different variables into one order for all threads.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use super::{Example, Form};
use crate::Result;
use crate::races::{AtomicBool, Cell, Race};

pub(super) fn example() -> Example {
    Example::new(
        "independent-reads",
        "expect Acquire readers to agree on which write came first",
        "make every access SeqCst",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let (store, load) = match form {
        Form::Broken => (Release, Acquire),
        Form::Mended => (SeqCst, SeqCst),
    };
    let setup = || {
        let flags = ["x", "y"].map(|name| AtomicBool::new(name, false));
        (flags, ["x_was_first", "y_was_first"].map(|name| Cell::new(name, false)))
    };
    Race::builder(setup)
        .threads(2, move |(flags, _), mine| flags[mine].store(true, store))
        .threads(2, move |(flags, was_first), mine| {
            if flags[mine].load(load) && !flags[1 - mine].load(load) {
                was_first[mine].set(true);
            }
        })
        .check(|(_, [x, y])| assert!(!(x.get() && y.get()), "C saw x rise first, and D saw y"))
        .build()
}

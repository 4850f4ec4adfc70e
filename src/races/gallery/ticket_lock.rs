//! Each thread draws a ticket and waits until that number is served. If drawing takes two steps,
//! both can hold the same ticket. Then both enter, or one misses its turn and spins for ever.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Example, Form, assert_two_increments, increment};
use crate::Result;
use crate::races::{AtomicUsize, Cell, Race, spin_until};

pub(super) fn example() -> Example {
    Example::new(
        "ticket-lock",
        "draw a ticket with a load and a store",
        "draw it with fetch_add",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let setup =
        || (AtomicUsize::new("next", 0), AtomicUsize::new("serving", 0), Cell::new("counter", 0));
    Race::builder(setup)
        .threads(2, move |(next, serving, counter), _| {
            let ticket = match form {
                Form::Broken => {
                    let ticket = next.load(Relaxed);
                    next.store(ticket + 1, Relaxed);
                    ticket
                }
                Form::Mended => next.fetch_add(1, Relaxed),
            };
            spin_until(|| serving.load(Acquire) == ticket);
            increment(counter);
            serving.store(ticket + 1, Release);
        })
        .check(|(.., counter)| assert_two_increments(counter))
        .build()
}

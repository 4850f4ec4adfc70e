//! In Lamport's bakery each thread takes a number above all that it sees, and the lowest enters; a
//! tie goes to the lower thread. One that has chosen its number but not yet written it seems not
//! to be there, and can then win the tie against one that is already inside.

use std::sync::atomic::Ordering::SeqCst;

use super::{Example, Form, assert_two_increments, increment};
use crate::Result;
use crate::races::{AtomicBool, AtomicUsize, Cell, Race, spin_until};

pub(super) fn example() -> Example {
    Example::new(
        "bakery",
        "leave the choosing flags out of Lamport's bakery",
        "wait while the other thread chooses its number",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let setup = || {
        let choosing = ["choosing[A]", "choosing[B]"].map(|name| AtomicBool::new(name, false));
        let number = ["number[A]", "number[B]"].map(|name| AtomicUsize::new(name, 0));
        (choosing, number, Cell::new("counter", 0))
    };
    Race::builder(setup)
        .threads(2, move |(choosing, number, counter), me| {
            let other = 1 - me;
            if form == Form::Mended {
                choosing[me].store(true, SeqCst);
            }
            let mine = number[other].load(SeqCst) + 1;
            number[me].store(mine, SeqCst);
            if form == Form::Mended {
                choosing[me].store(false, SeqCst);
                spin_until(|| !choosing[other].load(SeqCst));
            }
            spin_until(|| {
                let theirs = number[other].load(SeqCst);
                theirs == 0 || (mine, me) < (theirs, other)
            });
            increment(counter);
            number[me].store(0, SeqCst);
        })
        .check(|(.., counter)| assert_two_increments(counter))
        .build()
}

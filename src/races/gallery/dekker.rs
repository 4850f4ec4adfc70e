//! Dekker's lock guards a counter. A thread raises its flag and looks at the other's; if both are
//! up, the one whose turn it is not steps back. Only a `SeqCst` fence keeps a load behind an
//! earlier store.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use super::{Example, Form, assert_two_increments, increment};
use crate::Result;
use crate::races::{AtomicBool, AtomicUsize, Cell, Race, fence, spin_until};

pub(super) fn example() -> Example {
    Example::new(
        "dekker",
        "follow the raising of Dekker's flag with an AcqRel fence",
        "make the fence SeqCst",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let strength = match form {
        Form::Broken => AcqRel,
        Form::Mended => SeqCst,
    };
    let setup = || {
        let wants = ["wants[A]", "wants[B]"].map(|name| AtomicBool::new(name, false));
        (wants, AtomicUsize::new("turn", 0), Cell::new("counter", 0))
    };
    Race::builder(setup)
        .threads(2, move |(wants, turn, counter), me| {
            let other = 1 - me;
            let raise_flag = || {
                wants[me].store(true, Relaxed);
                fence(strength);
            };
            raise_flag();
            if wants[other].load(Acquire) {
                if turn.load(Relaxed) != me {
                    wants[me].store(false, Relaxed);
                    spin_until(|| turn.load(Relaxed) == me);
                    raise_flag();
                }
                // The textbook loops back here. But the turn stays ours until we give it away.
                spin_until(|| !wants[other].load(Acquire));
            }
            increment(counter);
            turn.store(other, Relaxed);
            wants[me].store(false, Release);
        })
        .check(|(.., counter)| assert_two_increments(counter))
        .build()
}

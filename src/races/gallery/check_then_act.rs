//! Two threads book the last seat. Every access is under the lock, but what a thread has checked
//! is only true for as long as it keeps that lock.

use super::{Example, Form};
use crate::Result;
use crate::races::{Mutex, Race};

pub(super) fn example() -> Example {
    Example::new(
        "check-then-act",
        "unlock between seeing a free seat and taking it",
        "keep the lock from the check to the act",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    Race::builder(|| Mutex::new("seats", 1))
        .threads(2, move |seats, _| match form {
            Form::Broken => {
                // The guard is a temporary, so this statement unlocks as it ends.
                let available = *seats.lock() > 0;
                if available {
                    *seats.lock() -= 1;
                }
            }
            Form::Mended => {
                let mut seats = seats.lock();
                if *seats > 0 {
                    *seats -= 1;
                }
            }
        })
        .check(|seats| {
            let left = *seats.lock();
            assert!(left == 0, "two bookings of one seat left {left} seats");
        })
        .build()
}

//! Two transfers run in opposite directions. If each locks its source first, each can end up
//! holding the account that the other needs.

use super::{Example, Form};
use crate::Result;
use crate::races::{Mutex, Race};

pub(super) fn example() -> Example {
    Example::new(
        "lock-order",
        "take two locks in opposite orders",
        "lock the lower-numbered account first",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    Race::builder(|| [Mutex::new("checking", 100), Mutex::new("savings", 100)])
        .threads(2, move |accounts, from| {
            let to = 1 - from;
            let (mut source, mut target);
            if form == Form::Broken || from < to {
                source = accounts[from].lock();
                target = accounts[to].lock();
            } else {
                target = accounts[to].lock();
                source = accounts[from].lock();
            }
            *source -= 10;
            *target += 10;
        })
        .build()
}

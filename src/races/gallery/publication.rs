//! One thread writes data and raises a flag; the other reads the data if the flag is up. A relaxed
//! flag says nothing about any other location, so the data can still be the old.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Example, Form};
use crate::Result;
use crate::races::{AtomicBool, AtomicUsize, Race};

pub(super) fn example() -> Example {
    Example::new(
        "publication",
        "announce data with a Relaxed flag",
        "store the flag with Release and load it with Acquire",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    let (store, load) = match form {
        Form::Broken => (Relaxed, Relaxed),
        Form::Mended => (Release, Acquire),
    };
    Race::builder(|| (AtomicUsize::new("data", 0), AtomicBool::new("ready", false)))
        .thread(move |(data, ready)| {
            data.store(42, Relaxed);
            ready.store(true, store);
        })
        .thread(move |(data, ready)| {
            if ready.load(load) {
                let seen = data.load(Relaxed);
                assert!(seen == 42, "B saw the flag, yet read {seen}, not 42");
            }
        })
        .build()
}

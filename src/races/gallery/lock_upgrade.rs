//! Two threads add a name to a list unless it is there. Each looks under a read lock, and must
//! give that up to get the write lock. In between, the other can add the name.

use super::{Example, Form};
use crate::Result;
use crate::races::{Race, RwLock};

pub(super) fn example() -> Example {
    Example::new(
        "lock-upgrade",
        "trade a read lock for a write lock, and trust what was read",
        "look again under the write lock",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    Race::builder(|| RwLock::new("names", Vec::new()))
        .threads(2, move |names, _| {
            if names.read().contains(&"x") {
                return;
            }
            let mut names = names.write();
            if form == Form::Broken || !names.contains(&"x") {
                names.push("x");
            }
        })
        .check(|names| assert!(names.read().len() == 1, "the name is in the list twice"))
        .build()
}

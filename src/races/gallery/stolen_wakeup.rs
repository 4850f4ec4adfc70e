//! Two consumers each take a job from a producer. A woken consumer must lock again, and the other
//! can get the lock and the job first.

use super::{Example, Form};
use crate::Result;
use crate::races::{Condvar, Mutex, Race};

pub(super) fn example() -> Example {
    Example::new(
        "stolen-wakeup",
        "wait under an if, and trust the wake-up",
        "wait in a while loop",
        race,
    )
}

fn race(form: Form) -> Result<Race> {
    Race::builder(|| (Mutex::new("jobs", 0), Condvar::new("added")))
        .threads(2, move |(jobs, added), _| {
            let mut jobs = jobs.lock();
            if *jobs == 0 {
                jobs = added.wait(jobs);
            }
            while form == Form::Mended && *jobs == 0 {
                jobs = added.wait(jobs);
            }
            assert!(*jobs > 0, "a consumer was woken, and found no job");
            *jobs -= 1;
        })
        .thread(|(jobs, added)| {
            for _ in 0..2 {
                let mut jobs = jobs.lock();
                *jobs += 1;
                added.notify_one();
            }
        })
        .build()
}

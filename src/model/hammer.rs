//! Runs a model's closure on real threads, over and over.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::runtime::trial::Trial;
use super::runtime::{Model, quietly};

/// How a program fared on real threads. No failure here proves nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The trials that passed or failed.
    pub trials: usize,
    /// The trials in which a thread panicked, or a wait was shown never to end.
    pub failures: usize,
    /// Whether one more trial was called off, since it had not ended long after the time was up.
    pub called_off: bool,
}

pub(super) fn hammer(model: &Model, duration: Duration, patience: Duration) -> Tally {
    let (start, mut tally) = (Instant::now(), Tally::default());
    while tally.trials == 0 || start.elapsed() < duration {
        let (trial, model) = (Trial::new(), Arc::clone(model));
        let participant = trial.participant();
        let main = thread::Builder::new().spawn(move || {
            let _quiet = quietly();
            participant.begin();
            if panic::catch_unwind(AssertUnwindSafe(&*model)).is_err() {
                participant.fail();
            }
        });
        // Threads that hang are left behind, so there must not be many more of them.
        let has_ended = main.is_ok() && trial.wait_for(patience);
        tally.trials += usize::from(has_ended || trial.has_failed());
        tally.failures += usize::from(trial.has_failed());
        if !has_ended {
            tally.called_off = !trial.has_failed();
            break;
        }
    }
    tally
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { trials, failures, called_off } = *self;
        write!(f, "{failures} of {trials} trials failed")?;
        if failures > 0 {
            write!(f, " ({:.3}%)", 100.0 * failures as f64 / trials as f64)?;
        }
        if called_off {
            write!(f, ", and one more did not end")?;
        }
        Ok(())
    }
}

//! What the two runners found.

use std::fmt;

use super::failure::Failure;

/// How a race fared on real threads. No failure here proves nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The trials that passed or failed.
    pub trials: usize,
    /// The trials in which a thread or the check panicked, or a wait could never end.
    pub failures: usize,
    /// Whether one more trial was called off, since a thread was still in a loop of its own long
    /// after the time was up.
    pub called_off: bool,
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

/// How a race fared under loom. It prints with the failing interleaving, if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "the race may have failed; call `assert_ok`, or print this"]
#[non_exhaustive]
pub enum Exploration {
    /// No execution is left, and none failed.
    #[non_exhaustive]
    Passed {
        /// How many ran to their end.
        executions: usize,
    },
    /// An execution failed.
    #[non_exhaustive]
    Failed {
        /// How many ran to their end, with the one that failed.
        executions: usize,
        /// Its steps, and what went wrong.
        failure: Failure,
    },
    /// The search did not reach its end, so nothing is established.
    #[non_exhaustive]
    CutShort {
        /// How many passed until then.
        executions: usize,
        /// The cause and the remedy.
        reason: String,
    },
}

impl Exploration {
    /// How many executions ran to their end.
    pub fn executions(&self) -> usize {
        let (Self::Passed { executions }
        | Self::Failed { executions, .. }
        | Self::CutShort { executions, .. }) = self;
        *executions
    }

    /// The execution that failed. A search that was cut short has none, yet has not passed.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed { failure, .. } => Some(failure),
            _ => None,
        }
    }

    /// For tests.
    ///
    /// # Panics
    /// With the failing interleaving, or with the reason why the search was cut short.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(matches!(self, Self::Passed { .. }), "{self}");
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed { executions: 1 } => write!(f, "the only execution passed"),
            Self::Passed { executions } => write!(f, "all {executions} executions passed"),
            Self::Failed { executions, failure } => {
                write!(f, "execution {executions} failed\n\n{failure}")
            }
            Self::CutShort { reason, .. } => write!(f, "cut short, so not established: {reason}"),
        }
    }
}

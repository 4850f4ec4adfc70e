//! What a search found.

use std::fmt;

use crate::model::{self, Bound, Coverage, Failure, FailureKind};

/// How a race fared in a search. It prints with the failing interleaving, if there is one.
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
    pub(super) fn of(found: model::Exploration) -> Self {
        let executions = found.executions;
        let reason = match (found.failure, found.coverage) {
            (Some(failure), _) if failure.kind == FailureKind::Unchecked => failure.symptom,
            (Some(failure), _) => return Self::Failed { executions, failure },
            (None, Coverage::Bounded(Bound::Loop(site))) => {
                format!("the wait at {site} changes a value; move the change out of it")
            }
            (None, Coverage::Bounded(_)) => {
                format!("{executions} executions passed, and more are left; raise `max_executions`")
            }
            (None, _) if found.is_blind => {
                "no two threads share anything that the search can see; \
                use the types of `dimex::races`, not std's"
                    .to_owned()
            }
            (None, _) => return Self::Passed { executions },
        };
        Self::CutShort { executions, reason }
    }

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

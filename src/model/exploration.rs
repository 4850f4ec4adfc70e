//! What a search found, and how much it covered.

use std::fmt;
use std::panic::Location;

use super::hammer::Tally;
use super::runtime::Rules;
use crate::model::failure::{Failure, FailureKind};

/// So many random executions follow an exhaustive search that has met a wait.
pub(super) const SAMPLES_OF_WAITS: usize = 256;

/// The result of a search. It displays as the story of the failure, or else as what was covered.
#[derive(Clone, Debug)]
#[must_use = "the model may have failed; look at `failure`, or use `check`"]
#[non_exhaustive]
pub struct Exploration {
    /// How many executions ran, with the one that failed.
    pub executions: usize,
    /// How many more times the closure ran for nothing, as when a wait went round once too often.
    pub abandoned: usize,
    /// Which executions those were.
    pub coverage: Coverage,
    /// An execution that fails, or the reason why the model cannot be checked.
    pub failure: Option<Failure>,
    /// True if no two threads used the same atomic, lock, cell or channel of dimex's. Whatever else
    /// they share, the search has not seen.
    pub is_blind: bool,
    /// A loop that an exhaustive search took for a wait. That has no end of executions, which differ in
    /// how often it goes round in vain. Those with more than one such round were only sampled.
    pub wait: Option<&'static Location<'static>>,
    /// How it fared on real threads, if [`hammer`](super::Builder#structfield.hammer) was set.
    pub hammered: Option<Tally>,
}

/// Which executions a search has tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// All of them, in the sense of the [module's doc](mod@super).
    Exhaustive,
    /// Some were left out.
    Bounded(Bound),
    /// Random ones.
    Sampled {
        /// It gives the same ones again.
        seed: u64,
    },
    /// The one that a schedule names.
    Replayed,
    /// Those up to the first that failed.
    UntilFailure,
}

/// Why a search has left executions out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bound {
    /// They need more preemptions than this.
    Preemptions(usize),
    /// It has reached `max_permutations`.
    Executions,
    /// It has reached `max_duration`.
    Duration,
    /// The model has asked for that, as with [`stop_exploring`](super::stop_exploring).
    StopExploring,
    /// There are infinitely many, since the loop here changes shared data for as long as it waits.
    Loop(&'static Location<'static>),
    /// The loop here gives up by a real clock, and was taken to wait for as long as it has to.
    Clock(&'static Location<'static>),
}

impl Exploration {
    pub(super) fn new(executions: usize, coverage: Coverage) -> Self {
        Self {
            executions,
            abandoned: 0,
            coverage,
            failure: None,
            is_blind: false,
            wait: None,
            hammered: None,
        }
    }

    fn write_pass(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passed = match self.executions {
            1 => "1 execution passed".to_owned(),
            executions => format!("{executions} executions passed"),
        };
        match self.coverage {
            Coverage::Exhaustive => match self.wait {
                None => write!(f, "exhaustive: {passed}, and there is no other"),
                Some(site) => write!(
                    f,
                    "exhaustive: {passed}, and the others differ only in how long a loop waits, as at \
                     {site}; {SAMPLES_OF_WAITS} samples of those passed, with waits of up to {} rounds",
                    Rules::FIRST_MOST_ROUNDS
                ),
            },
            Coverage::Sampled { seed } => {
                write!(f, "sampled: {passed}, at random from seed {seed}")
            }
            Coverage::Replayed | Coverage::UntilFailure => {
                write!(f, "replayed: {passed}, and no other was tried")
            }
            Coverage::Bounded(bound) => write!(f, "bounded: {passed}, {bound}"),
        }?;
        if self.is_blind {
            f.write_str(
                "\nBut no two threads shared anything that the search can see. If they share std's \
                 atomics, locks or threads, use those of `dimex::sync` and `dimex::thread` instead.",
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.failure {
            Some(failure) if failure.kind == FailureKind::Unchecked => {
                write!(f, "no verdict\n\n{failure}")
            }
            Some(failure) => write!(f, "execution {} failed\n\n{failure}", self.executions),
            None => self.write_pass(f),
        }?;
        match &self.hammered {
            Some(tally) => write!(f, "\n\nOn real threads, {tally}."),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preemptions(most) => write!(f, "which cover all with at most {most} preemptions"),
            Self::Executions => write!(f, "and then `max_permutations` ended the search"),
            Self::Duration => write!(f, "and then `max_duration` ended the search"),
            Self::StopExploring => write!(f, "and the model has asked to leave others out"),
            Self::Clock(site) => {
                write!(
                    f,
                    "which are all but those in which the loop at {site} runs out of real time"
                )
            }
            Self::Loop(site) => write!(
                f,
                "which are all but those in which the loop at {site} keeps repeating itself; it writes \
                 as it waits, so there is no end to those"
            ),
        }
    }
}

//! What a search found, and how much it covered.

use std::fmt;

use super::search::Cause;
use super::transcript::Transcript;
use super::{picture, story};
use crate::render::Diagram;
use crate::trace::{EventKind, Trace};

/// The result of a search. It displays as the story of the failure, or else as what was covered.
#[derive(Clone, Debug)]
#[must_use = "a failure goes unnoticed without `assert_ok`"]
#[non_exhaustive]
pub struct Exploration {
    /// How many times the model ran, the failure included.
    pub executions: usize,
    /// The first schedule that failed.
    pub failure: Option<Failure>,
    pub(super) coverage: Coverage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    /// The search came to its end. These bounds have left schedules out.
    Bounded {
        preemptions: Option<usize>,
        retries: Option<usize>,
        yields: bool,
    },
    CutShort,
    OneSchedule,
}

/// One schedule that fails. It displays as its story.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// What the panic said, or that there is a deadlock or no end.
    pub message: String,
    /// For [`Model::replay`](super::Model::replay). It takes a temporary file to find.
    pub schedule: Option<String>,
    /// One for each cluster, in the order in which the model made them, to [draw](Diagram).
    pub traces: Vec<Trace>,
    location: Option<String>,
    story: String,
    /// The traces that have messages, which the story leaves out.
    diagrams: Vec<String>,
}

impl Exploration {
    /// Whether loom has no schedule left and none failed: no bound, limit or yield has left any out.
    ///
    /// That covers every order of the calls on a cluster. On loom's own atomics it can miss an
    /// order; [`model`](mod@crate::model) is made for those.
    pub fn is_exhaustive(&self) -> bool {
        self.coverage == Coverage::Bounded { preemptions: None, retries: None, yields: false }
    }

    /// Prints to standard error which bounds have left schedules out, if any have.
    ///
    /// # Panics
    ///
    /// If a schedule has failed, or the search was cut short.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(self.failure.is_none() && self.coverage != Coverage::CutShort, "{self}");
        if !self.is_exhaustive() {
            eprintln!("{self}");
        }
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let executions = self.executions;
        if let Some(failure) = &self.failure {
            return write!(f, "execution {executions} fails: {failure}");
        }
        let noun = if executions == 1 { "execution" } else { "executions" };
        write!(f, "no failure in {executions} {noun}")?;
        match self.coverage {
            Coverage::OneSchedule => write!(f, "; no other schedule was tried"),
            Coverage::CutShort => write!(
                f,
                ", but the search was cut short; raise its limit, bound the preemptions, or \
                 make the model smaller"
            ),
            _ if self.is_exhaustive() => write!(f, ", and loom has no other schedule to try"),
            Coverage::Bounded { preemptions, retries, yields } => {
                if let Some(most) = preemptions {
                    write!(
                        f,
                        "; only some schedules were tried, with a preemption bound of {most}"
                    )?;
                }
                if let Some(most) = retries {
                    write!(
                        f,
                        "; schedules with more than {most} failures to lock in a row were left out"
                    )?;
                }
                if yields {
                    write!(
                        f,
                        "; schedules in which a thread goes on straight after its `yield_now` were \
                         left out"
                    )?;
                }
                Ok(())
            }
        }
    }
}

impl Failure {
    pub(super) fn new(cause: Cause, transcript: &Transcript, schedule: Option<String>) -> Self {
        let story = story::tell(transcript, &cause);
        let (message, location) = match &cause {
            Cause::Panic { message, location } => (message.as_str(), location.clone()),
            Cause::Deadlock => ("deadlock: every thread has ended or waits", None),
            Cause::Endless => (
                "it does not end; look for a loop that waits in vain, or that polls without \
                 `loom::thread::yield_now`",
                None,
            ),
            Cause::Diverged => (
                "it acts differently in the same schedule; take out clocks, random numbers, hash \
                 order and whatever outlives an execution",
                None,
            ),
        };
        let traces = picture::traces(transcript, &cause);
        let has_messages = |trace: &&Trace| {
            trace.events().iter().any(|event| matches!(event.kind, EventKind::Send { .. }))
        };
        let diagrams = (traces.iter().filter(has_messages))
            .filter(|_| cause != Cause::Endless)
            .map(|trace| format!("{}:\n{}", trace.header().algorithm, Diagram::new(trace)))
            .collect();
        // A panic of dimex's own has no line of the user's.
        let location = location.filter(|at| !at.starts_with(super::lock::FILE));
        Self { message: message.to_owned(), schedule, traces, location, story, diagrams }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(location) = &self.location {
            write!(f, "\n  at {location}")?;
        }
        if !self.story.is_empty() {
            write!(f, "\n\n{}", self.story)?;
        }
        for diagram in &self.diagrams {
            write!(f, "\n\nThe messages of {diagram}")?;
        }
        if let Some(schedule) = &self.schedule {
            write!(f, "\n\nTo run this schedule alone: Model::new().replay({schedule:?}, ..)")?;
        }
        Ok(())
    }
}

//! A schedule: for each step, which thread goes and how its request turns out.

use std::fmt::Write;

use crate::model::graph::{Choice, Event, Fit, Graph, Op, Role, ThreadId};
use crate::model::runtime::{Cause, Execution, Progress};

/// No schedule in a text is longer.
const MOST_STEPS: usize = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) thread: ThreadId,
    pub(crate) choice: Choice,
    pub(crate) role: Role,
    /// The thread begins to wait in its loop.
    pub(crate) waits: bool,
    /// That of the request, where it is known.
    pub(crate) signature: Option<u32>,
}

/// A schedule as the user hands it back.
#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    pub(crate) steps: Vec<Step>,
    /// Of the kinds of the operations. Lines may move, so that the user can add prints.
    checksum: u16,
}

impl Step {
    pub(crate) fn of(event: &Event) -> Self {
        let Event { thread, choice, role, request, .. } = *event;
        let waits = matches!(request.op, Op::Wait);
        Self { thread, choice, role, waits, signature: Some(request.signature()) }
    }

    pub(crate) fn all(events: &[Event]) -> impl Iterator<Item = Self> {
        events.iter().map(Self::of)
    }

    pub(crate) fn fits(&self, execution: &Execution<'_>) -> bool {
        let Some(request) = execution.request(self.thread) else { return false };
        if self.waits {
            let events = execution.graph().events_of(self.thread).len();
            return (1..events).contains(&(self.choice.index as usize));
        }
        self.signature.is_none_or(|it| it == request.signature())
            && execution.graph().fit(self.thread, request, self.choice) == Fit::Allowed
            && (!matches!(request.op, Op::JoinAll) || execution.is_enabled(self.thread))
    }

    pub(crate) fn take(&self, execution: &mut Execution<'_>) -> Progress {
        if !self.fits(execution) {
            return Err(Box::new(Cause::Diverged));
        }
        if self.waits {
            execution.wait(self.thread, self.choice.index as usize, true);
            return Ok(());
        }
        execution.step(self.thread, self.choice, self.role)
    }
}

impl Schedule {
    pub(crate) fn of(events: &[Event]) -> Self {
        Self { steps: Step::all(events).collect(), checksum: checksum(events) }
    }

    /// Takes the steps, and then runs the threads to their ends.
    pub(crate) fn replay(&self, execution: &mut Execution<'_>) -> Progress {
        let progress = self.steps.iter().try_for_each(|step| step.take(execution));
        let fits = |graph: &Graph| checksum(graph.events()) == self.checksum;
        if execution.graph().events().len() == self.steps.len() && !fits(execution.graph()) {
            return Err(Box::new(Cause::Diverged));
        }
        progress.and_then(|()| execution.finish())
    }

    /// The checksum, and then each step's thread. After that `x` gives a number of repeats, `c` a
    /// choice, `s` a spurious one, and `w` the length of a wait.
    pub(crate) fn to_text(&self) -> String {
        let mut text = format!("{:04x}", self.checksum);
        let is_plain = |step: &Step| step.choice == Choice::default();
        for run in self.steps.chunk_by(|a, b| a.thread == b.thread && is_plain(a) && is_plain(b)) {
            let Step { thread, choice, waits, .. } = run[0];
            _ = match choice {
                _ if run.len() > 1 => write!(text, ".{thread}x{}", run.len()),
                Choice { index, .. } if waits => write!(text, ".{thread}w{index}"),
                Choice { index, is_spurious: true } => write!(text, ".{thread}s{index}"),
                Choice { index: 0, .. } => write!(text, ".{thread}"),
                Choice { index, .. } => write!(text, ".{thread}c{index}"),
            };
        }
        text
    }

    pub(crate) fn from_text(text: &str) -> Option<Self> {
        let (checksum, runs) = text.trim().split_once('.')?;
        let mut steps = Vec::new();
        for run in runs.split('.') {
            let (thread, rest) = run.split_at(run.find(['x', 'c', 's', 'w']).unwrap_or(run.len()));
            let (letter, number) = rest.split_at_checked(1).unwrap_or(("x", "1"));
            let number: u32 = number.parse().ok()?;
            let (repeats, index) = if letter == "x" { (number as usize, 0) } else { (1, number) };
            let step = Step {
                thread: thread.parse().ok()?,
                choice: Choice { index, is_spurious: letter == "s" },
                // The rounds of a loop do not count toward the limit, and the text does not mark them.
                role: Role::Filler,
                waits: letter == "w",
                signature: None,
            };
            steps.resize(Some(steps.len() + repeats).filter(|&it| it <= MOST_STEPS)?, step);
        }
        Some(Self { steps, checksum: u16::from_str_radix(checksum, 16).ok()? })
    }
}

fn checksum(events: &[Event]) -> u16 {
    let add = |sum: u16, event: &Event| {
        let kind = event.request.kind() as u16 + (event.request.word.id % 1024) as u16 * 16;
        sum.wrapping_mul(31).wrapping_add(kind)
    };
    events.iter().fold(0, add)
}

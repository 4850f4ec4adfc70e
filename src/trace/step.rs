//! Steps, which a driver chooses. They determine all the other events of a trace.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Command, EventKind};
use crate::actor::{Cut, LossCause, ProcessId};

const MAX_NOTE_CHARS: usize = 200;

/// The sides of a partition.
pub(crate) type Groups = Vec<Vec<ProcessId>>;

/// A choice of the driver or the network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    Command(Command),
    /// A message from outside, by its number in the [`Inputs`](super::Inputs).
    Tell(usize),
    Deliver(u64),
    Timeout(Cow<'static, str>),
    Lose(u64, LossCause),
    Duplicate(u64),
    Crash,
    Restart,
    Pause,
    Resume,
    Partition(Groups),
    Heal(Groups),
    Cut(Cut),
    Mend(Cut),
    // These only tell of a holder. They change no state, and do not count as steps.
    Refused,
    Access {
        writes: bool,
    },
    Note(String),
}

/// An access or a note, and its place in a run.
#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub(crate) process: ProcessId,
    pub(crate) time: u64,
    /// How many entries and exits came before it.
    pub(crate) passages: u64,
    pub(crate) step: Step,
}

impl Step {
    pub(crate) fn abridge_note(text: &dyn fmt::Display) -> String {
        text.to_string().chars().take(MAX_NOTE_CHARS).collect()
    }

    /// Whether it only tells of a holder, and so does not count as a step.
    pub(crate) fn is_remark(&self) -> bool {
        matches!(self, Self::Refused | Self::Access { .. } | Self::Note(_))
    }

    pub(crate) fn into_remark(self) -> Option<EventKind> {
        match self {
            Self::Refused => Some(EventKind::Refused),
            Self::Access { writes } => Some(EventKind::Access { writes }),
            Self::Note(text) => Some(EventKind::Note { text }),
            _ => None,
        }
    }
}

impl Step {
    /// The step that ends this one, if it lasts and only a run's schedule of faults can end it.
    #[cfg(feature = "cli")]
    pub(crate) fn ending(&self) -> Option<Self> {
        match self {
            Self::Pause => Some(Self::Resume),
            Self::Partition(groups) => Some(Self::Heal(groups.clone())),
            Self::Cut(cut) => Some(Self::Mend(*cut)),
            _ => None,
        }
    }
}

/// Process p numbers its messages p, p + N, p + 2N and so on: unique, with no shared counter.
#[derive(Clone, Debug)]
pub(crate) struct MessageIds {
    next: u64,
    stride: u64,
}

impl MessageIds {
    pub(crate) fn new(me: ProcessId, processes: usize) -> Self {
        Self { next: me as u64, stride: processes as u64 }
    }

    pub(crate) fn take(&mut self) -> u64 {
        self.next += self.stride;
        self.next - self.stride
    }

    pub(crate) fn sender(id: u64, processes: usize) -> ProcessId {
        (id % processes as u64) as ProcessId
    }
}

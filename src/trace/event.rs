//! Steps, which a driver chooses, and events, which are the steps and all that follows from them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::actor::{Command, LossCause, ProcessId, Verdict};
use crate::drivers::network::Groups;

/// One line of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Where it happened. Process 0 also has what concerns all: partitions, heals and the end.
    pub process: ProcessId,
    /// Nanoseconds since the start. All the events of one step have the same time.
    pub time_ns: u64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened in an [`Event`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
#[non_exhaustive]
pub enum EventKind {
    /// The process asks for the lock.
    Request,
    /// Its caller stops waiting.
    Abandon,
    /// It enters the critical section.
    #[non_exhaustive]
    Enter {
        /// The view that granted the lock.
        epoch: u64,
    },
    /// The resource has refused this holder's access.
    Refused,
    /// It leaves the critical section.
    Exit,
    /// It sends a message to another process.
    #[non_exhaustive]
    Send {
        /// The addressee.
        to: ProcessId,
        /// Unique within the trace.
        id: u64,
        /// The message's [kind](crate::Message::kind).
        kind: String,
        /// The message's `Debug` form, cut to 200 characters.
        message: String,
        /// Whether it is [upkeep](crate::Message::is_control).
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        control: bool,
    },
    /// It receives a message.
    #[non_exhaustive]
    Receive {
        /// The sender.
        from: ProcessId,
        /// The id of the send.
        id: u64,
    },
    /// A message is lost. The process is its sender, unless the receiver had crashed.
    #[non_exhaustive]
    Lose {
        /// The id of the send.
        id: u64,
        /// What happened to it.
        cause: LossCause,
    },
    /// A message of this process will arrive once more.
    #[non_exhaustive]
    Duplicate {
        /// The id of the send.
        id: u64,
    },
    /// A timer runs out.
    #[non_exhaustive]
    Timer {
        /// The timer's name.
        name: String,
    },
    /// It crashes, and so leaves the critical section if it was inside.
    Crash,
    /// It starts again.
    Restart,
    /// It stops taking steps.
    Pause,
    /// It goes on.
    Resume,
    /// The network splits.
    #[non_exhaustive]
    Partition {
        /// The sides. Processes that are not named form one more.
        groups: Vec<Vec<ProcessId>>,
    },
    /// A partition ends.
    #[non_exhaustive]
    Heal {
        /// The sides, as the partition gave them.
        groups: Vec<Vec<ProcessId>>,
    },
    /// Recovery starts the algorithm afresh at this process.
    #[non_exhaustive]
    View {
        /// The view's epoch.
        epoch: u64,
        /// Who is in it.
        members: Vec<ProcessId>,
    },
    /// The commit coordinator begins its next transaction.
    Begin,
    /// A participant votes.
    #[non_exhaustive]
    Vote {
        /// The transaction's number.
        transaction: u64,
        /// Whether it can commit.
        yes: bool,
    },
    /// The process decides a transaction, or learns the decision.
    #[non_exhaustive]
    Decide {
        /// The transaction's number.
        transaction: u64,
        /// Commit, or else abort.
        commit: bool,
    },
    /// The trace ends. A file without this line was cut short.
    #[non_exhaustive]
    End {
        /// What the events come to.
        verdict: Verdict,
    },
}

/// A choice of the driver or the network. The steps of a trace determine all its other events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    Command(Command),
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
    /// The resource's doing. It changes no state, and does not count as a step.
    Refused,
}

impl EventKind {
    /// Whether this begins a step. Sends, entries and the like belong to the step before them.
    pub fn is_step(&self) -> bool {
        self.step().is_some_and(|step| step != Step::Refused)
    }

    /// Whether the network does this, and not the event's process.
    pub(crate) fn is_of_network(&self) -> bool {
        matches!(
            self,
            Self::Lose { .. } | Self::Duplicate { .. } | Self::Partition { .. } | Self::Heal { .. }
        )
    }

    pub(crate) fn step(&self) -> Option<Step> {
        Some(match *self {
            Self::Request => Step::Command(Command::Request),
            Self::Abandon => Step::Command(Command::Abandon),
            Self::Exit => Step::Command(Command::Release),
            Self::Begin => Step::Command(Command::Begin),
            Self::Vote { transaction, yes } => Step::Command(Command::Vote { transaction, yes }),
            Self::Receive { id, .. } => Step::Deliver(id),
            Self::Timer { ref name } => Step::Timeout(name.clone().into()),
            Self::Lose { id, cause } => Step::Lose(id, cause),
            Self::Duplicate { id } => Step::Duplicate(id),
            Self::Crash => Step::Crash,
            Self::Restart => Step::Restart,
            Self::Pause => Step::Pause,
            Self::Resume => Step::Resume,
            Self::Partition { ref groups } => Step::Partition(groups.clone()),
            Self::Heal { ref groups } => Step::Heal(groups.clone()),
            Self::Refused => Step::Refused,
            Self::Enter { .. }
            | Self::Send { .. }
            | Self::View { .. }
            | Self::Decide { .. }
            | Self::End { .. } => {
                return None;
            }
        })
    }
}

impl Step {
    pub(crate) fn event(self, processes: usize) -> EventKind {
        match self {
            Self::Command(Command::Request) => EventKind::Request,
            Self::Command(Command::Abandon) => EventKind::Abandon,
            Self::Command(Command::Release) => EventKind::Exit,
            Self::Command(Command::Begin) => EventKind::Begin,
            Self::Command(Command::Vote { transaction, yes }) => {
                EventKind::Vote { transaction, yes }
            }
            Self::Deliver(id) => EventKind::Receive { from: MessageIds::sender(id, processes), id },
            Self::Timeout(name) => EventKind::Timer { name: name.into_owned() },
            Self::Lose(id, cause) => EventKind::Lose { id, cause },
            Self::Duplicate(id) => EventKind::Duplicate { id },
            Self::Crash => EventKind::Crash,
            Self::Restart => EventKind::Restart,
            Self::Pause => EventKind::Pause,
            Self::Resume => EventKind::Resume,
            Self::Partition(groups) => EventKind::Partition { groups },
            Self::Heal(groups) => EventKind::Heal { groups },
            Self::Refused => EventKind::Refused,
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

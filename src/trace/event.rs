//! The lines of a trace: the steps, and all that follows from them.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::Coverage;
use crate::actor::{Caller, Cut, LossCause, ProcessId, Verdict};

/// One line of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Where it happened. Process 0 also has what concerns all: partitions, cuts, time and the end.
    pub process: ProcessId,
    /// Nanoseconds since the start. All the events of one step have the same time.
    pub time_ns: u64,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened in an [`Event`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
        /// Whether others are inside, and the algorithm [allows](crate::Algorithm::may_share) that.
        #[serde(default, skip_serializing_if = "Not::not")]
        shared: bool,
        /// Whether it enters as a [reader](Self::Read).
        #[serde(default, skip_serializing_if = "Not::not")]
        reads: bool,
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
        /// The message's [label](crate::Message::label), cut to 200 characters.
        message: String,
        /// Whether it is a [control message](crate::Message::is_control).
        #[serde(default, skip_serializing_if = "Not::not")]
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
    /// A message is lost. The process is its sender, unless the receiver had crashed or had no room.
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
    /// The trace ends. A file without this line is truncated.
    #[non_exhaustive]
    End {
        /// What the events come to.
        verdict: Verdict,
        /// The name of the [`Property`](crate::Property) that failed, if one did.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        property: Option<String>,
        /// After how many steps that property was first broken, unless it is a leads-to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        broken_after: Option<usize>,
        /// The calls that have no order, if that is what the property asks for.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        unordered: Vec<Caller>,
        /// The steps after this many form a loop, which can go round for ever.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        loop_after: Option<usize>,
        /// Whether the events are less than a whole run.
        #[serde(flatten)]
        coverage: Coverage,
    },
    /// An actor gets a message from outside.
    #[non_exhaustive]
    Tell {
        /// Its place among the actor's [inputs](crate::Actor::inputs), or a later one.
        input: usize,
        /// The message's [kind](crate::Message::kind).
        kind: String,
        /// The message's [label](crate::Message::label), cut to 200 characters.
        message: String,
    },
    /// One link goes down.
    Cut(Cut),
    /// A cut ends.
    Mend(Cut),
    /// A holder [borrows](crate::Guard::access) the value.
    #[non_exhaustive]
    Access {
        /// Whether it borrows it mutably.
        writes: bool,
    },
    /// A holder leaves a [note](crate::Guard::note).
    #[non_exhaustive]
    Note {
        /// What it says.
        text: String,
    },
    /// A client [asks](crate::Address::ask) an actor.
    #[non_exhaustive]
    Invoke {
        /// The [number](crate::Caller::number) of the call at this process.
        call: u64,
        /// Its place among the actor's inputs and then its [operations](crate::Actor::operations), or a later one.
        input: usize,
        /// The operation's [kind](crate::Message::kind).
        kind: String,
        /// The operation's [label](crate::Message::label), cut to 200 characters.
        message: String,
    },
    /// An actor [replies](crate::Outbox::reply).
    #[non_exhaustive]
    Return {
        /// The number of the call.
        call: u64,
        /// The answer's [kind](crate::Message::kind).
        kind: String,
        /// The answer's [label](crate::Message::label), cut to 200 characters.
        message: String,
    },
    /// A client stops waiting for its answer.
    #[non_exhaustive]
    Withdraw {
        /// The number of the call.
        call: u64,
    },
    /// An actor takes one of its [actions](crate::Actor::actions).
    #[non_exhaustive]
    Act {
        /// The action's name.
        name: String,
    },
    /// An actor gets one of the options that it has asked to [choose](crate::Outbox::choose) among.
    #[non_exhaustive]
    Choose {
        /// Its place among them.
        option: usize,
        /// Its [kind](crate::Message::kind).
        kind: String,
        /// Its [label](crate::Message::label), cut to 200 characters.
        message: String,
    },
    /// Time passes for all processes, in a trace that is [timed](crate::Header::timed).
    #[non_exhaustive]
    Elapse {
        /// How many nanoseconds.
        ns: u64,
    },
    /// The process asks for the lock only to read, where [readers share](crate::Algorithm::READERS_SHARE).
    Read,
    /// A failure detector, for which the checker is the [oracle](crate::Header::oracle), gives its word.
    #[non_exhaustive]
    Suspect {
        /// Those that it takes for dead. It trusts the others.
        processes: Vec<ProcessId>,
    },
    /// There, recovery sends a heartbeat, or something that has had no answer.
    #[non_exhaustive]
    Repeat {
        /// The addressee.
        to: ProcessId,
        /// The message's [kind](crate::Message::kind).
        kind: String,
    },
}

impl EventKind {
    /// Whether this begins a step. Sends, entries and the like belong to the step before them.
    pub fn is_step(&self) -> bool {
        !self.is_effect() && !self.is_remark()
    }

    /// Whether it follows from the step before it.
    pub(crate) fn is_effect(&self) -> bool {
        matches!(
            self,
            Self::Enter { .. }
                | Self::Send { .. }
                | Self::View { .. }
                | Self::Decide { .. }
                | Self::Return { .. }
                | Self::End { .. }
        )
    }

    /// Whether it only tells of a holder. It changes no state, and does not count as a step.
    pub(crate) fn is_remark(&self) -> bool {
        matches!(self, Self::Refused | Self::Access { .. } | Self::Note { .. })
    }

    /// The number and the label of the message that comes from outside in it.
    pub(crate) fn input(&self) -> Option<(usize, &str)> {
        match self {
            Self::Tell { input, message, .. } | Self::Invoke { input, message, .. } => {
                Some((*input, message))
            }
            _ => None,
        }
    }

    /// Whether the two are the same but for the wording of a message.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Send { to, id, kind, control, .. },
                Self::Send { to: to_2, id: id_2, kind: kind_2, control: control_2, .. },
            ) => (to, id, kind, control) == (to_2, id_2, kind_2, control_2),
            (Self::Tell { kind, .. }, Self::Tell { kind: kind_2, .. }) => kind == kind_2,
            (Self::Invoke { call, kind, .. }, Self::Invoke { call: call_2, kind: kind_2, .. })
            | (Self::Return { call, kind, .. }, Self::Return { call: call_2, kind: kind_2, .. }) => {
                (call, kind) == (call_2, kind_2)
            }
            (
                Self::Choose { option, kind, .. },
                Self::Choose { option: other, kind: kind_2, .. },
            ) => (option, kind) == (other, kind_2),
            _ => self == other,
        }
    }

    /// Whether the network does this, and not the event's process.
    pub(crate) fn is_of_network(&self) -> bool {
        matches!(
            self,
            Self::Lose { .. }
                | Self::Duplicate { .. }
                | Self::Elapse { .. }
                | Self::Partition { .. }
                | Self::Heal { .. }
                | Self::Cut(_)
                | Self::Mend(_)
        )
    }
}

//! What passes between a process and the application on top of it.
//!
//! The trace format fixes these words. A driver only hands them on, and asks a command for its
//! [`Role`].

use serde::{Deserialize, Serialize};

use super::EventKind;
use crate::actor::{Overlap, ProcessId, ProcessSet, Verdict};

/// What the application tells its own process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Command {
    Request,
    /// The caller stops waiting. The request itself runs on.
    Abandon,
    Release,
    /// The coordinator begins its next transaction.
    Begin,
    Vote {
        transaction: u64,
        yes: bool,
    },
}

/// Whether the other processes can count on a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It begins new work, which nobody has to.
    Opening,
    /// It gives work up, which counts as a fault.
    Withdrawal,
    /// It answers the process, and is due as a message is.
    Reply,
    /// It comes in the application's own time, but it comes.
    Closing,
}

/// What a process tells its application.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Notice {
    Enter {
        epoch: u64,
    },
    /// It has left, by a release or a crash.
    Exit,
    /// The algorithm starts afresh among these members.
    View {
        epoch: u64,
        members: ProcessSet,
    },
    /// A participant has to vote.
    Prepare,
    /// A participant has voted yes, or the coordinator has heard yes from all.
    Voted,
    Decide {
        transaction: u64,
        commit: bool,
    },
    /// Every participant has acknowledged a decision.
    Settled,
}

/// The safety rule that all protocols of one kind have. It follows the events of a run.
pub(crate) trait Monitor: Send {
    /// It may add to the event what only the rule can tell.
    fn observe(&mut self, process: ProcessId, event: &mut EventKind);

    fn failure(&self) -> Option<Verdict>;

    fn first_overlap(&self) -> Option<Overlap> {
        None
    }

    fn duplicate(&self) -> Box<dyn Monitor>;
}

/// No rule.
impl Monitor for () {
    fn observe(&mut self, _process: ProcessId, _event: &mut EventKind) {}

    fn failure(&self) -> Option<Verdict> {
        None
    }

    fn duplicate(&self) -> Box<dyn Monitor> {
        Box::new(())
    }
}

impl Clone for Box<dyn Monitor> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

impl Command {
    pub(crate) fn role(self) -> Role {
        match self {
            Self::Request | Self::Begin => Role::Opening,
            Self::Abandon => Role::Withdrawal,
            Self::Vote { .. } => Role::Reply,
            Self::Release => Role::Closing,
        }
    }

    /// Whether the two differ at most in the number of the work that they are about.
    pub(crate) fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Vote { yes: one, .. }, Self::Vote { yes: other, .. }) => one == other,
            _ => self == other,
        }
    }

    /// The name of the method that takes it.
    pub(crate) fn method(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Abandon => "abandon",
            Self::Release => "release",
            Self::Begin => "begin",
            Self::Vote { .. } => "vote",
        }
    }

    /// As a user would type it for `process`, such as `request 1`.
    pub(crate) fn words(self, process: ProcessId) -> String {
        match self {
            Self::Request => format!("request {process}"),
            Self::Abandon => format!("abandon {process}"),
            Self::Release => format!("exit {process}"),
            Self::Begin => format!("begin {process}"),
            Self::Vote { transaction, yes } => {
                format!("vote {process} {} {transaction}", if yes { "yes" } else { "no" })
            }
        }
    }

    pub(crate) fn event(self) -> EventKind {
        match self {
            Self::Request => EventKind::Request,
            Self::Abandon => EventKind::Abandon,
            Self::Release => EventKind::Exit,
            Self::Begin => EventKind::Begin,
            Self::Vote { transaction, yes } => EventKind::Vote { transaction, yes },
        }
    }
}

impl Notice {
    /// Its line in a trace, if it has one of its own.
    pub(crate) fn event(&self) -> Option<EventKind> {
        match *self {
            Self::Enter { epoch } => Some(EventKind::Enter { epoch, shared: false }),
            Self::Decide { transaction, commit } => Some(EventKind::Decide { transaction, commit }),
            Self::View { epoch, ref members } => {
                Some(EventKind::View { epoch, members: members.iter().collect() })
            }
            Self::Exit | Self::Prepare | Self::Voted | Self::Settled => None,
        }
    }
}

//! What passes between the processes, and between each and its client.

use crate::actor::ProcessId;
use crate::trace::{Operation, Role, Signature};

pub(crate) const COORDINATOR: ProcessId = 0;

/// The most transactions that a process chases at one timeout, so that a dead peer costs little.
pub(super) const RETRY_WINDOW: usize = 16;

/// The coordinator begins its next transaction.
pub(super) const BEGIN: Operation = Operation::plain(&Signature::new("begin", Role::Opening));
/// The argument of a vote is its transaction.
pub(super) const YES: &Signature = &Signature::new("vote yes", Role::Reply);
pub(super) const NO: &Signature = &Signature::new("vote no", Role::Reply);

/// The signal that a participant has to vote.
pub(super) const PREPARE: &str = "prepare";
/// A participant has voted yes, or the coordinator has heard yes from all.
pub(super) const VOTED: &str = "voted";
/// Every participant has acknowledged a decision.
pub(super) const SETTLED: &str = "settled";

/// Every message names its transaction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Message {
    Prepare(u64),
    Yes(u64),
    No(u64),
    Commit(u64),
    Abort(u64),
    Ack(u64),
    /// From a participant in doubt: does anyone know the decision?
    Ask(u64),
}

impl Message {
    pub(super) fn decision(transaction: u64, commit: bool) -> Self {
        if commit { Self::Commit(transaction) } else { Self::Abort(transaction) }
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Prepare(_) => "PREPARE",
            Self::Yes(_) => "YES",
            Self::No(_) => "NO",
            Self::Commit(_) => "COMMIT",
            Self::Abort(_) => "ABORT",
            Self::Ack(_) => "ACK",
            Self::Ask(_) => "ASK",
        }
    }
}

//! Two-phase commit as a state machine. Pure.
//!
//! Process 0 coordinates, and the others take part. Each side has a `log`, which alone survives a
//! crash, and which is written before the messages of the same step leave.

use std::any::Any;
use std::time::Duration;

use super::coordinator::Coordinator;
use super::participant::Participant;

use crate::actor::{Outbox, ProcessId, ProcessSet, Standing};
use crate::drivers::protocol::{Input, Observable, Protocol};
use crate::trace::{Command, Notice};

pub(crate) const COORDINATOR: ProcessId = 0;

/// The most transactions that a process chases at one timeout, so that a dead peer costs little.
pub(super) const RETRY_WINDOW: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TwoPhaseCommit {
    Coordinator(Coordinator),
    Participant(Participant),
}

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

impl TwoPhaseCommit {
    pub(crate) fn new(me: ProcessId, timeout: Duration) -> Self {
        if me == COORDINATOR {
            Self::Coordinator(Coordinator::new(timeout))
        } else {
            Self::Participant(Participant::new(timeout))
        }
    }
}

impl Protocol for TwoPhaseCommit {
    type Message = Message;

    fn step(
        &mut self,
        input: Input<Message>,
        out: &mut Outbox<Message>,
        notices: &mut Vec<Notice>,
    ) {
        match self {
            Self::Coordinator(coordinator) => coordinator.step(input, out, notices),
            Self::Participant(participant) => participant.step(input, out, notices),
        }
    }
}

impl Observable for TwoPhaseCommit {
    fn state(&self) -> &dyn Any {
        self
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn standing(&self) -> Standing {
        match self {
            Self::Participant(participant) if participant.doubt().is_some() => Standing::Waiting,
            _ => Standing::Idle,
        }
    }

    fn awaited(&self) -> ProcessSet {
        (self.standing() == Standing::Waiting).then_some(COORDINATOR).into_iter().collect()
    }

    fn commands(&self) -> Vec<Command> {
        match self {
            Self::Coordinator(coordinator) => coordinator.commands(),
            Self::Participant(participant) => participant.commands(),
        }
    }

    fn notices_in_force(&self) -> Vec<Notice> {
        let decisions = match self {
            Self::Coordinator(coordinator) => coordinator.decisions(),
            Self::Participant(participant) => participant.decisions(),
        };
        let notice = |(transaction, commit)| Notice::Decide { transaction, commit };
        decisions.into_iter().map(notice).collect()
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

//! Two-phase commit as a state machine. Pure.
//!
//! Process 0 coordinates, and the others take part. Each side has a `log`, which alone survives a
//! crash, and which is written before the messages of the same step leave.

use std::time::Duration;

use super::coordinator::Coordinator;
use super::message::{BEGIN, COORDINATOR, Message, YES};
use super::participant::Participant;

use crate::actor::{BoxedMessage, Outbox, Phase, ProcessId, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::{EventKind, Operation, Output};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TwoPhaseCommit {
    Coordinator(Coordinator),
    Participant(Participant),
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

impl StateMachine for TwoPhaseCommit {
    type Message = Message;

    fn step(
        &mut self,
        input: Input<Message>,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        match self {
            Self::Coordinator(coordinator) => coordinator.step(input, out, outputs),
            Self::Participant(participant) => participant.step(input, out, outputs),
        }
    }

    fn phase(&self) -> Phase {
        match self {
            Self::Participant(participant) if participant.doubt().is_some() => Phase::Waiting,
            _ => Phase::Idle,
        }
    }

    fn awaited(&self) -> ProcessSet {
        (self.phase() == Phase::Waiting).then_some(COORDINATOR).into_iter().collect()
    }

    fn operations(&self) -> Vec<Operation> {
        match self {
            Self::Coordinator(coordinator) => coordinator.operations(),
            Self::Participant(participant) => participant.operations(),
        }
    }

    fn event_of(&self, operation: Operation, _: Option<&BoxedMessage>) -> EventKind {
        match operation {
            BEGIN => EventKind::Begin,
            vote => EventKind::Vote { transaction: vote.argument, yes: vote.signature == YES },
        }
    }

    fn events_in_force(&self) -> Vec<EventKind> {
        let decisions = match self {
            Self::Coordinator(coordinator) => coordinator.decisions(),
            Self::Participant(participant) => participant.decisions(),
        };
        let event = |(transaction, commit)| EventKind::Decide { transaction, commit };
        decisions.into_iter().map(event).collect()
    }
}

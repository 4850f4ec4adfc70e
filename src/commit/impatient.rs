//! A mistake: a participant that has voted yes takes a timeout for an abort.

use super::message::Message;
use super::protocol::TwoPhaseCommit;
use crate::actor::{BoxedMessage, Outbox, Phase, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::{EventKind, Operation, Output};

/// It never blocks, and the price is a split decision: the coordinator may have committed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Impatient(pub(super) TwoPhaseCommit);

impl StateMachine for Impatient {
    type Message = Message;

    fn step(
        &mut self,
        input: Input<Message>,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        if let (TwoPhaseCommit::Participant(participant), Input::Timeout(_)) = (&mut self.0, &input)
            && let Some(transaction) = participant.doubt()
        {
            return participant.decide(transaction, false, out, outputs);
        }
        self.0.step(input, out, outputs);
    }

    fn phase(&self) -> Phase {
        self.0.phase()
    }

    fn awaited(&self) -> ProcessSet {
        self.0.awaited()
    }

    fn operations(&self) -> Vec<Operation> {
        self.0.operations()
    }

    fn event_of(&self, operation: Operation, message: Option<&BoxedMessage>) -> EventKind {
        self.0.event_of(operation, message)
    }

    fn events_in_force(&self) -> Vec<EventKind> {
        self.0.events_in_force()
    }
}

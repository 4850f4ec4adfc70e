//! A mistake: a participant that has voted yes takes a timeout for an abort.

use std::any::Any;

use super::protocol::{Message, TwoPhaseCommit};
use crate::actor::{Outbox, ProcessSet, Standing};
use crate::drivers::protocol::{Input, Observable, Protocol};
use crate::trace::{Command, Notice};

/// It never blocks, and the price is a split decision: the coordinator may have committed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Impatient(pub(super) TwoPhaseCommit);

impl Protocol for Impatient {
    type Message = Message;

    fn step(
        &mut self,
        input: Input<Message>,
        out: &mut Outbox<Message>,
        notices: &mut Vec<Notice>,
    ) {
        if let (TwoPhaseCommit::Participant(participant), Input::Timeout(_)) = (&mut self.0, &input)
            && let Some(transaction) = participant.doubt()
        {
            return participant.decide(transaction, false, out, notices);
        }
        self.0.step(input, out, notices);
    }
}

impl Observable for Impatient {
    fn state(&self) -> &dyn Any {
        self.0.state()
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        self.0.state_mut()
    }

    fn standing(&self) -> Standing {
        self.0.standing()
    }

    fn awaited(&self) -> ProcessSet {
        self.0.awaited()
    }

    fn commands(&self) -> Vec<Command> {
        self.0.commands()
    }

    fn notices_in_force(&self) -> Vec<Notice> {
        self.0.notices_in_force()
    }
}

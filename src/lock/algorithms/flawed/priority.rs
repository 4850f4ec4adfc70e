//! The wrong order among requests.

use super::Flaw;
use crate::actor::Outbox;
use crate::drivers::machine::Input;
use crate::lock::algorithms::central::{self, Central};
use crate::lock::algorithms::ricart_agrawala::{Message, RicartAgrawala};
use crate::lock::operations::dispatch;

/// Defers only on a strictly smaller time, so two requests with equal times grant each other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NoTiebreak;

impl Flaw for NoTiebreak {
    const NAME: &'static str = "ricart-agrawala-no-tiebreak";
    type Correct = RicartAgrawala;

    fn step(
        &mut self,
        correct: &mut RicartAgrawala,
        input: Input<Message>,
        out: &mut Outbox<Message>,
    ) {
        match input {
            Input::Message(from, Message::Request(theirs))
                if !correct.is_holding()
                    && correct.request.is_some_and(|mine| mine.time == theirs.time) =>
            {
                correct.clock.witness(theirs);
                out.send(from, Message::Grant);
            }
            other => dispatch(correct, other, out),
        }
    }
}

/// Compares a request with the running clock. That has just moved past it, so a waiter never
/// defers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CurrentClock;

impl Flaw for CurrentClock {
    const NAME: &'static str = "ricart-agrawala-current-clock";
    type Correct = RicartAgrawala;

    fn step(
        &mut self,
        correct: &mut RicartAgrawala,
        input: Input<Message>,
        out: &mut Outbox<Message>,
    ) {
        if let Input::Message(_, Message::Request(theirs)) = input {
            let mut running = correct.clock;
            running.witness(theirs);
            correct.request = correct.request.map(|_| running.tick(out.me()));
        }
        dispatch(correct, input, out);
    }
}

/// The central arbiter, whose queue is a stack. Two busy processes can keep a third at the bottom.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NewestFirst;

impl Flaw for NewestFirst {
    const NAME: &'static str = "central-stack";
    type Correct = Central;

    fn step(
        &mut self,
        correct: &mut Central,
        input: Input<central::Message>,
        out: &mut Outbox<central::Message>,
    ) {
        let is_request = matches!(input, Input::Message(_, central::Message::Request));
        dispatch(correct, input, out);
        if is_request && let [_holder, waiters @ ..] = correct.queue.make_contiguous() {
            waiters.rotate_right(waiters.len().min(1));
        }
    }
}

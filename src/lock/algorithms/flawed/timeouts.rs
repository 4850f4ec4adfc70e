//! Algorithms that take a timeout for proof.

use std::time::Duration;

use super::Flaw;
use crate::actor::{Outbox, Timer};
use crate::drivers::machine::Input;
use crate::lock::Algorithm;
use crate::lock::algorithms::ricart_agrawala::{self, RicartAgrawala};
use crate::lock::algorithms::token_ring::{self, TokenRing};
use crate::lock::operations::{REQUEST, dispatch};

const GIVE_UP: Timer = Timer::named("give up");
const PATIENCE: Duration = Duration::from_millis(2);

/// Steps the correct algorithm with a timer that runs from each request until the entry.
fn step_with_timer<A: Algorithm>(
    correct: &mut A,
    input: Input<A::Message>,
    out: &mut Outbox<A::Message>,
) {
    if matches!(input, Input::Invoke(REQUEST, None)) {
        out.set_timer(GIVE_UP, PATIENCE);
    }
    dispatch(correct, input, out);
    if out.entries > 0 {
        out.cancel_timer(GIVE_UP);
    }
}

/// Ricart-Agrawala, where no answer in time counts as a grant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SilenceIsConsent;

impl Flaw for SilenceIsConsent {
    const NAME: &'static str = "silence-is-consent";
    type Correct = RicartAgrawala;

    fn step(
        &mut self,
        correct: &mut RicartAgrawala,
        input: Input<ricart_agrawala::Message>,
        out: &mut Outbox<ricart_agrawala::Message>,
    ) {
        if input == Input::Timeout(GIVE_UP) {
            for silent in correct.waiting_for().iter() {
                correct.receive(silent, ricart_agrawala::Message::Grant, out);
            }
        } else {
            step_with_timer(correct, input, out);
        }
    }
}

/// A token ring, where a waiter takes a late token for lost and makes another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NewTokenOnTimeout;

impl Flaw for NewTokenOnTimeout {
    const NAME: &'static str = "token-ring-timeout";
    type Correct = TokenRing;

    fn step(
        &mut self,
        correct: &mut TokenRing,
        input: Input<token_ring::Message>,
        out: &mut Outbox<token_ring::Message>,
    ) {
        if input == Input::Timeout(GIVE_UP) {
            correct.receive(out.me(), token_ring::Message::Token { idle_hops: 0 }, out);
        } else {
            step_with_timer(correct, input, out);
        }
    }
}

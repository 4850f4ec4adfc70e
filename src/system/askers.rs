//! The client of an actor: users' threads that wait for its answers.

use std::any::Any;
use std::collections::BTreeMap;
use std::mem;

use super::process::{NUMBERED, WITHDRAW};
use crate::actor::{BoxedMessage, ProcessId};
use crate::drivers::machine::StateMachine;
use crate::drivers::network::Time;
use crate::drivers::process::{Activity, Client, Context};
use crate::error::Error;
use crate::guard::Offer;
use crate::trace::{Operation, Output};

/// Tells the process that some caller has stopped waiting.
pub(super) struct GiveUp;

#[derive(Default)]
pub(super) struct Askers {
    me: ProcessId,
    /// It counts as its process does.
    calls: u64,
    /// The caller of the step under way.
    arriving: Option<Offer<BoxedMessage>>,
    /// By the number of the call.
    waiting: BTreeMap<u64, Offer<BoxedMessage>>,
    /// Whether one of them may have stopped waiting.
    is_due: bool,
}

impl Askers {
    pub(super) fn new(me: ProcessId) -> Self {
        Self { me, ..Self::default() }
    }
}

impl Client for Askers {
    fn due(&self) -> Option<Time> {
        self.is_due.then_some(0)
    }

    fn turn(&mut self, _: &dyn StateMachine, context: &mut Context<'_>) -> Option<Operation> {
        let gone = self.waiting.extract_if(.., |_, offer| !offer.is_open()).next();
        self.is_due = gone.is_some();
        let (call, _) = gone?;
        log::info!(
            "{}: the caller of call {call} at process {} gives up waiting",
            context.stats.name,
            self.me
        );
        context.stats.abandoned += 1;
        Some(WITHDRAW.with(call))
    }

    fn take(&mut self, output: Output, _: &mut Context<'_>) {
        match output {
            Output::Signal(NUMBERED) => {
                // It may have given up while its process was paused.
                self.is_due |= self.arriving.as_ref().is_some_and(|offer| !offer.is_open());
                self.waiting.extend(self.arriving.take().map(|offer| (self.calls, offer)));
                self.calls += 1;
            }
            Output::Return(call, answer) => {
                _ = self.waiting.remove(&call).map(|offer| offer.answer(Ok(answer)))
            }
            _ => {}
        }
    }

    fn crashed(&mut self) {
        for offer in mem::take(&mut self.waiting).into_values().chain(self.arriving.take()) {
            offer.answer(Err(Error::Crashed(self.me)));
        }
    }

    fn call(&mut self, call: Box<dyn Any + Send>) {
        match call.downcast() {
            Ok(offer) => self.arriving = Some(*offer),
            Err(_give_up) => self.is_due = true,
        }
    }

    fn is_concurrent(&self) -> bool {
        true
    }

    /// It never finishes, so a run lasts until it is quiet.
    fn activity(&self, _is_gone: bool) -> Activity {
        Activity::Waiting
    }

    fn completed(&self) -> u64 {
        0
    }
}

//! The client of an actor: users' threads that wait for its answers.

use std::any::Any;
use std::collections::BTreeMap;
use std::mem;

use super::initiative::Initiative;
use super::process::WITHDRAW;
use crate::actor::{BoxedMessage, ProcessId};
use crate::drivers::machine::StateMachine;
use crate::drivers::network::Time;
use crate::drivers::process::{Activity, Client, Context};
use crate::drivers::setup::Setup;
use crate::error::Error;
use crate::guard::Offer;
use crate::trace::{Operation, Output};

/// Tells the process that some caller has stopped waiting.
pub(super) struct GiveUp;

pub(super) struct Askers {
    me: ProcessId,
    initiative: Initiative,
    /// The caller of the step under way.
    arriving: Option<Offer<BoxedMessage>>,
    /// By the number of the call.
    waiting: BTreeMap<u64, Offer<BoxedMessage>>,
    /// Whether one of them may have stopped waiting.
    is_due: bool,
}

impl Askers {
    pub(super) fn new(me: ProcessId, setup: &Setup) -> Self {
        let initiative = Initiative::new(me, setup);
        Self { me, initiative, arriving: None, waiting: BTreeMap::new(), is_due: false }
    }
}

impl Client for Askers {
    fn due(&self) -> Option<Time> {
        if self.is_due { Some(0) } else { self.initiative.due() }
    }

    fn turn(&mut self, process: &dyn StateMachine, context: &mut Context<'_>) -> Option<Operation> {
        if !self.is_due {
            return self.initiative.turn(process, context.now);
        }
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

    fn take(&mut self, output: &Output, context: &mut Context<'_>) {
        match *output {
            Output::Signal(signal) => self.initiative.hear(signal, context.now),
            Output::Call(call) => {
                // It may have given up while its process was paused.
                self.is_due |= self.arriving.as_ref().is_some_and(|offer| !offer.is_open());
                self.waiting.extend(self.arriving.take().map(|offer| (call, offer)));
            }
            Output::Return(call, ref answer) => {
                _ = self.waiting.remove(&call).map(|offer| offer.answer(Ok(answer.clone())))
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

//! The client behind a [`Handle`](crate::Handle): users' threads that queue at one process.

use std::any::Any;
use std::collections::VecDeque;

use super::admission::Admission;
use super::operations::{ABANDON, DROPPED, RELEASE, REQUEST, request};
use crate::actor::Phase;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::Time;
use crate::drivers::process::{Activity, Client, Context};
use crate::error::Error;
use crate::guard::{Call, EntryResult, FencingToken, Mode, Offer};
use crate::trace::{Operation, Output};

pub(crate) struct Callers {
    admission: Admission,
    queue: VecDeque<(Mode, Offer)>,
    /// The token of the guard that is out.
    lent: Option<FencingToken>,
    /// Something has changed that may call for an operation.
    is_due: bool,
    was_refused: bool,
    /// Callers were turned away, and there has been no entry since.
    is_retrying: bool,
    completed: u64,
}

impl Callers {
    pub(crate) fn new(admission: Admission) -> Self {
        Self {
            admission,
            queue: VecDeque::new(),
            lent: None,
            is_due: false,
            was_refused: false,
            is_retrying: false,
            completed: 0,
        }
    }

    fn set_writer(&self, waits: bool) {
        self.admission.gate.set_writer(self.admission.me, waits);
    }
}

impl Client for Callers {
    fn due(&self) -> Option<Time> {
        self.is_due.then_some(0)
    }

    fn turn(&mut self, process: &dyn StateMachine, context: &mut Context<'_>) -> Option<Operation> {
        let is_wanted = !self.queue.is_empty();
        let operation = match process.phase() {
            Phase::Idle => self.queue.front().map(|&(mode, _)| request(mode)),
            Phase::Waiting if !is_wanted => Some(ABANDON),
            Phase::Served if self.lent.is_none() => Some(RELEASE),
            _ => None,
        };
        if operation == Some(REQUEST) {
            self.set_writer(true);
        }
        // Each caller gets an entry of its own, so that other processes have their turn between.
        self.is_due = operation == Some(RELEASE) && is_wanted;
        operation.inspect(|&operation| self.admission.invoked(operation, self.was_refused, context))
    }

    fn take(&mut self, output: &Output, context: &mut Context<'_>) {
        if matches!(output, Output::Signal(DROPPED)) {
            self.set_writer(false);
        }
        let Some(pass) = self.admission.take(output, context) else { return };
        self.set_writer(false);
        (self.was_refused, self.is_retrying) = (false, false);
        // The reader that has asked may have left, and a writer be next.
        let is_served = |(mode, _): &mut (Mode, _)| *mode == Mode::Read || !pass.holder.reads();
        while let Some((_, offer)) = self.queue.pop_front_if(is_served) {
            if offer.answer(Ok(pass)) {
                self.lent = Some(pass.holder.token);
                return;
            }
        }
        self.is_due = true;
    }

    fn crashed(&mut self) {
        let me = self.admission.me;
        self.admission.leave();
        self.set_writer(false);
        self.lent = None;
        self.turn_away(&|| Error::Crashed(me));
    }

    fn call(&mut self, call: Box<dyn Any + Send>) {
        self.is_due = true;
        match *call.downcast().expect("only handles call a lock") {
            Call::Acquire(mode, offer) => self.queue.push_back((mode, offer)),
            Call::GiveUp => self.queue.retain(|(_, offer)| offer.is_open()),
            // A guard from before a crash has no say any more.
            Call::Release { token, outcome } => {
                if self.lent.take_if(|lent| *lent == token).is_some() {
                    self.was_refused = outcome == EntryResult::Refused;
                    self.completed += u64::from(outcome == EntryResult::Completed);
                }
            }
        }
    }

    fn turn_away(&mut self, why: &dyn Fn() -> Error) {
        self.is_due = true;
        for (_, offer) in self.queue.drain(..) {
            self.is_retrying |= offer.answer(Err(why()));
        }
    }

    fn is_retrying(&self) -> bool {
        self.is_retrying
    }

    fn activity(&self, _is_gone: bool) -> Activity {
        match self.lent {
            Some(_) => Activity::Busy,
            None if self.queue.is_empty() => Activity::Finished,
            None => Activity::Waiting,
        }
    }

    fn completed(&self) -> u64 {
        self.completed
    }
}

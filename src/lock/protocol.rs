//! A lock algorithm as an actor: the algorithm, with the state of its request.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::mem;

use super::operations::{self, ABANDON, LEFT, RELEASE, REQUEST};
use crate::actor::{BoxedMessage, Outbox, Phase, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::{EventKind, Operation, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Request {
    Idle,
    Waiting,
    /// The caller gave up, but no algorithm can withdraw a request. It runs on, and its grant is
    /// released at once unless a new request has adopted it.
    Abandoned,
    Holding {
        epoch: u64,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct LockProcess<L> {
    pub(super) lock: L,
    request: Request,
}

impl<L: StateMachine + Eq + Hash> LockProcess<L> {
    pub(crate) fn new(lock: L) -> Self {
        Self { lock, request: Request::Idle }
    }

    /// The algorithm has called `enter`.
    fn grant(&mut self, out: &mut Outbox<L::Message>, outputs: &mut Vec<Output>) {
        match self.request {
            Request::Waiting => {
                let epoch = self.lock.epoch();
                self.request = Request::Holding { epoch };
                outputs.push(Output::Event(EventKind::Enter { epoch, shared: false }));
            }
            Request::Abandoned => self.step(Input::Invoke(RELEASE, None), out, outputs),
            Request::Idle | Request::Holding { .. } => {}
        }
    }
}

impl<L: StateMachine + Eq + Hash> StateMachine for LockProcess<L> {
    type Message = L::Message;

    #[inline]
    fn step(
        &mut self,
        input: Input<L::Message>,
        out: &mut Outbox<L::Message>,
        outputs: &mut Vec<Output>,
    ) {
        match (&input, self.request) {
            (Input::Invoke(REQUEST, None), Request::Abandoned) => {
                return self.request = Request::Waiting;
            }
            (Input::Invoke(REQUEST, None), _) => self.request = Request::Waiting,
            (Input::Invoke(ABANDON, None), _) => return self.request = Request::Abandoned,
            (Input::Invoke(RELEASE, None) | Input::Crash, before) => {
                outputs.extend(
                    matches!(before, Request::Holding { .. }).then_some(Output::Signal(LEFT)),
                );
                self.request = Request::Idle;
            }
            _ => {}
        }
        self.lock.step(input, out, outputs);
        if mem::take(&mut out.entries) > 0 {
            self.grant(out, outputs);
        }
    }

    fn state(&self) -> &dyn Any {
        &self.lock
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        &mut self.lock
    }

    fn phase(&self) -> Phase {
        match self.request {
            Request::Idle | Request::Abandoned => Phase::Idle,
            Request::Waiting => Phase::Waiting,
            Request::Holding { .. } => Phase::Served,
        }
    }

    fn awaited(&self) -> ProcessSet {
        self.lock.awaited()
    }

    fn suspected(&self) -> ProcessSet {
        self.lock.suspected()
    }

    fn operations(&self) -> Vec<Operation> {
        vec![match self.request {
            Request::Idle | Request::Abandoned => REQUEST,
            Request::Waiting => ABANDON,
            Request::Holding { .. } => RELEASE,
        }]
    }

    fn event_of(&self, operation: Operation, _: Option<&BoxedMessage>) -> EventKind {
        operations::event_of(operation)
    }

    fn events_in_force(&self) -> Vec<EventKind> {
        match self.request {
            Request::Holding { epoch } => vec![EventKind::Enter { epoch, shared: false }],
            _ => Vec::new(),
        }
    }
}

/// Shows the algorithm alone, as its author knows it.
impl<L: Debug> Debug for LockProcess<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lock.fmt(f)
    }
}

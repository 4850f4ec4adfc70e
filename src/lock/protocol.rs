//! A lock algorithm as an actor: the algorithm, with the state of its request.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::mem;

use super::operations::{self, ABANDON, DROPPED, LEFT, READ, RELEASE, REQUEST, mode_of};
use crate::actor::{BoxedMessage, Constant, Outbox, Phase, ProcessId, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::node::MAX_SELF_DELIVERIES;
use crate::guard::Mode;
use crate::trace::{EventKind, Operation, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Request {
    Idle,
    /// The two differ after the caller has adopted an abandoned request.
    Waiting {
        wanted: Mode,
        asked: Mode,
    },
    /// The caller gave up, but no algorithm can withdraw a request. It runs on, and its grant is
    /// released at once unless a new request has adopted it.
    Abandoned(Mode),
    Holding {
        epoch: u64,
        mode: Mode,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct LockProcess<L> {
    pub(super) lock: L,
    request: Request,
    readers_share: Constant<bool>,
}

impl<L: StateMachine + Eq + Hash> LockProcess<L> {
    pub(crate) fn new(lock: L, readers_share: bool) -> Self {
        Self { lock, request: Request::Idle, readers_share: Constant(readers_share) }
    }

    /// The algorithm has called `enter`.
    fn grant(&mut self, out: &mut Outbox<L::Message>, outputs: &mut Vec<Output>) {
        match self.request {
            Request::Waiting { wanted: Mode::Write, asked: Mode::Read } => {
                self.ask_again_to_write(out, outputs);
            }
            Request::Waiting { wanted: mode, .. } => {
                let epoch = self.lock.epoch();
                self.request = Request::Holding { epoch, mode };
                outputs.push(Output::Event(entry(epoch, mode)));
            }
            Request::Abandoned(_) => {
                outputs.push(Output::Signal(DROPPED));
                self.step(Input::Invoke(RELEASE, None), out, outputs);
            }
            Request::Idle | Request::Holding { .. } => {}
        }
    }

    /// A reader's grant is of no use to a writer. As after any release, the algorithm first gets the
    /// messages that it has sent to itself.
    #[cold]
    fn ask_again_to_write(&mut self, out: &mut Outbox<L::Message>, outputs: &mut Vec<Output>) {
        self.step(Input::Invoke(RELEASE, None), out, outputs);
        for _ in 0..MAX_SELF_DELIVERIES {
            let Some(message) = out.to_self.pop_front() else { break };
            self.step(Input::Message(out.me(), message), out, outputs);
        }
        self.step(Input::Invoke(REQUEST, None), out, outputs);
    }
}

#[inline]
fn entry(epoch: u64, mode: Mode) -> EventKind {
    EventKind::Enter { epoch, shared: false, reads: mode == Mode::Read }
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
            (Input::Invoke(RELEASE, None) | Input::Crash, before) => {
                if let Request::Holding { .. } = before {
                    outputs.push(Output::Signal(LEFT));
                }
                self.request = Request::Idle;
            }
            (Input::Invoke(ABANDON, None), Request::Waiting { asked, .. }) => {
                return self.request = Request::Abandoned(asked);
            }
            (&Input::Invoke(operation, None), before) if let Some(wanted) = mode_of(operation) => {
                if let Request::Abandoned(asked) = before {
                    return self.request = Request::Waiting { wanted, asked };
                }
                self.request = Request::Waiting { wanted, asked: wanted };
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
            Request::Idle | Request::Abandoned(_) => Phase::Idle,
            Request::Waiting { .. } => Phase::Waiting,
            Request::Holding { .. } => Phase::Served,
        }
    }

    fn awaited(&self) -> ProcessSet {
        self.lock.awaited()
    }

    fn holder(&self, me: ProcessId) -> Option<ProcessId> {
        self.lock.holder(me)
    }

    fn suspected(&self) -> ProcessSet {
        self.lock.suspected()
    }

    fn operations(&self) -> Vec<Operation> {
        let mut operations = match self.request {
            Request::Waiting { .. } => vec![ABANDON],
            Request::Holding { .. } => vec![RELEASE],
            _ if self.readers_share.0 => vec![REQUEST, READ],
            _ => vec![REQUEST],
        };
        operations.extend(self.lock.operations());
        operations
    }

    fn event_of(&self, operation: Operation, _: Option<&BoxedMessage>) -> EventKind {
        operations::event_of(operation).unwrap_or_else(|| self.lock.event_of(operation, None))
    }

    fn is_obsolete(&self, message: &dyn Any) -> bool {
        self.lock.is_obsolete(message)
    }

    fn events_in_force(&self) -> Vec<EventKind> {
        let Request::Holding { epoch, mode } = self.request else { return Vec::new() };
        vec![entry(epoch, mode)]
    }
}

/// Shows the algorithm alone, as its author knows it.
impl<L: Debug> Debug for LockProcess<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lock.fmt(f)
    }
}

//! A lock algorithm as an actor: the algorithm, with the phase of its caller.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::mem;

use super::Algorithm;
use crate::actor::{Message, Outbox, ProcessSet, Standing};
use crate::drivers::protocol::{Input, Member, Observable, Protocol};
use crate::trace::{Command, Notice};

/// An algorithm with one method for all its inputs, which is easier to wrap.
pub(crate) trait Lock: Clone + Eq + Hash + Debug + Send + 'static {
    type Message: Message;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Outbox<Self::Message>);

    /// The processes that this one needs to hear from.
    fn awaited(&self) -> ProcessSet;

    /// The processes that its failure detector takes for dead.
    fn suspected(&self) -> ProcessSet {
        ProcessSet::new()
    }

    /// Under recovery, the epoch and the members of the view in which the algorithm now runs.
    fn view(&self) -> Option<(u64, &ProcessSet)> {
        None
    }

    /// See [`Observable::member`].
    fn member(&self) -> Option<(u64, &dyn Member)> {
        None
    }

    fn started_members(&self) -> Vec<Box<dyn Member>> {
        Vec::new()
    }
}

impl<A: Algorithm> Lock for A {
    type Message = A::Message;

    #[inline]
    fn step(&mut self, input: Input<A::Message>, out: &mut Outbox<A::Message>) {
        match input {
            Input::Start => self.start(out),
            Input::Crash => *self = self.after_crash(A::new(out.me(), out.processes())),
            Input::Command(Command::Request) => self.request(out),
            Input::Command(Command::Release) => self.release(out),
            Input::Command(_) => {}
            Input::Message(from, message) => self.receive(from, message, out),
            Input::Timeout(timer) => self.timeout(timer, out),
        }
    }

    fn awaited(&self) -> ProcessSet {
        self.waiting_for()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Phase {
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
    lock: L,
    phase: Phase,
}

impl<L: Lock> LockProcess<L> {
    pub(crate) fn new(lock: L) -> Self {
        Self { lock, phase: Phase::Idle }
    }

    fn epoch(&self) -> Option<u64> {
        self.lock.view().map(|(epoch, _)| epoch)
    }

    /// The algorithm has called `enter`.
    fn grant(&mut self, out: &mut Outbox<L::Message>, notices: &mut Vec<Notice>) {
        match self.phase {
            Phase::Waiting => {
                let epoch = self.epoch().unwrap_or(0);
                self.phase = Phase::Holding { epoch };
                notices.push(Notice::Enter { epoch });
            }
            Phase::Abandoned => self.step(Input::Command(Command::Release), out, notices),
            Phase::Idle | Phase::Holding { .. } => {}
        }
    }
}

impl<L: Lock> Protocol for LockProcess<L> {
    type Message = L::Message;

    #[inline]
    fn step(
        &mut self,
        input: Input<L::Message>,
        out: &mut Outbox<L::Message>,
        notices: &mut Vec<Notice>,
    ) {
        match (&input, self.phase) {
            (Input::Command(Command::Request), Phase::Abandoned) => {
                return self.phase = Phase::Waiting;
            }
            (Input::Command(Command::Request), _) => self.phase = Phase::Waiting,
            (Input::Command(Command::Abandon), _) => return self.phase = Phase::Abandoned,
            (Input::Command(Command::Release) | Input::Crash, before) => {
                notices.extend(matches!(before, Phase::Holding { .. }).then_some(Notice::Exit));
                self.phase = Phase::Idle;
            }
            _ => {}
        }
        let epoch_before = self.epoch();
        self.lock.step(input, out);
        if let Some((epoch, members)) = self.lock.view()
            && Some(epoch) != epoch_before
        {
            notices.push(Notice::View { epoch, members: members.clone() });
        }
        if mem::take(&mut out.entries) > 0 {
            self.grant(out, notices);
        }
    }
}

impl<L: Lock> Observable for LockProcess<L> {
    fn state(&self) -> &dyn Any {
        &self.lock
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        &mut self.lock
    }

    fn standing(&self) -> Standing {
        match self.phase {
            Phase::Idle | Phase::Abandoned => Standing::Idle,
            Phase::Waiting => Standing::Waiting,
            Phase::Holding { .. } => Standing::Inside,
        }
    }

    fn awaited(&self) -> ProcessSet {
        self.lock.awaited()
    }

    fn suspected(&self) -> ProcessSet {
        self.lock.suspected()
    }

    fn commands(&self) -> Vec<Command> {
        vec![match self.phase {
            Phase::Idle | Phase::Abandoned => Command::Request,
            Phase::Waiting => Command::Abandon,
            Phase::Holding { .. } => Command::Release,
        }]
    }

    fn notices_in_force(&self) -> Vec<Notice> {
        match self.phase {
            Phase::Holding { epoch } => vec![Notice::Enter { epoch }],
            _ => Vec::new(),
        }
    }

    fn member(&self) -> Option<(u64, &dyn Member)> {
        self.lock.member()
    }

    fn started_members(&self) -> Vec<Box<dyn Member>> {
        self.lock.started_members()
    }
}

/// Shows the algorithm alone, as its author knows it.
impl<L: Debug> Debug for LockProcess<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lock.fmt(f)
    }
}

//! The one interface that drivers step: locks, recovery and two-phase commit all have it.

use std::fmt::Debug;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::{Algorithm, Message, Outbox, ProcessId, ProcessSet, Timer};

/// A state machine that takes one input and writes effects.
pub(crate) trait Protocol: Clone + Eq + Hash + Debug + Send + 'static {
    type Message: Message;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Outbox<Self::Message>);

    /// The processes that this one needs to hear from.
    fn awaited(&self) -> ProcessSet;

    /// Whether the process waits for something other than the lock.
    fn is_blocked(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input<M> {
    /// The first start, or a restart.
    Start,
    /// Forget all that is not on stable storage.
    Crash,
    Command(Command),
    Message(ProcessId, M),
    Timeout(Timer),
}

impl<M> Input<M> {
    pub(crate) fn map<Other>(self, convert: impl FnOnce(M) -> Other) -> Input<Other> {
        match self {
            Self::Start => Input::Start,
            Self::Crash => Input::Crash,
            Self::Command(command) => Input::Command(command),
            Self::Message(from, message) => Input::Message(from, convert(message)),
            Self::Timeout(timer) => Input::Timeout(timer),
        }
    }
}

/// What the application tells its own process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Command {
    Request,
    /// The caller stops waiting. The request itself runs on.
    Abandon,
    Release,
    /// The coordinator begins its next transaction.
    Begin,
    Vote {
        transaction: u64,
        yes: bool,
    },
}

/// What a process tells its application.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Notice {
    Enter {
        epoch: u64,
    },
    /// The algorithm starts afresh among these members.
    View {
        epoch: u64,
        members: ProcessSet,
    },
    /// A participant has to vote.
    Prepare {
        transaction: u64,
    },
    /// A participant has voted yes, or the coordinator has heard yes from all.
    Voted,
    Decide {
        transaction: u64,
        commit: bool,
    },
    /// Every participant has acknowledged a decision.
    Settled,
}

impl<A: Algorithm> Protocol for A {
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

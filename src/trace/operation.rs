//! What passes between a process and its client: the client invokes an operation, and the process
//! returns from it. Each protocol declares its own, and a driver carries both without reading them.

use super::EventKind;
use crate::actor::{BoxedMessage, Message};

/// One kind of operation.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    /// It tells the operations of one protocol apart.
    pub(crate) name: &'static str,
    /// The user's method that takes it, to name one that hangs or is impure.
    pub(crate) method: &'static str,
    pub(crate) role: Role,
    /// Whether a message comes with it. The argument is then its number in the [`Inputs`](super::Inputs).
    pub(crate) has_message: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub(crate) signature: &'static Signature,
    /// Which piece of work it is about, where there are several.
    pub(crate) argument: u64,
}

/// Whether the other processes can count on an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// It begins new work, which nobody has to.
    Opening,
    /// The process does it of its own accord, as often as it likes, or never.
    Action,
    /// It gives work up, which counts as a fault.
    Withdrawal,
    /// It answers the process, and is due as a message is.
    Reply,
    /// It comes in the client's own time, but it comes.
    Closing,
    /// A failure detector names those who are out of reach, with a bit of the argument for each. It
    /// comes if it is right, and is a fault if it is wrong.
    Suspicion,
    /// The process sends one message again. It comes whenever the receiver would react.
    Repetition,
}

/// What a process tells its client.
#[derive(Debug)]
pub(crate) enum Output {
    /// A return, or other news that has a line in a trace.
    Event(EventKind),
    /// The operation of this step is the call with that number.
    Call(u64),
    /// That call will never return.
    Lose(u64),
    /// The return of the call with that number, and its value.
    Return(u64, BoxedMessage),
    /// News for the client alone.
    Signal(&'static str),
}

impl Signature {
    /// One that the method of the same name takes.
    pub(crate) const fn new(name: &'static str, role: Role) -> Self {
        Self { name, method: name, role, has_message: false }
    }

    pub(crate) const fn with(&'static self, argument: u64) -> Operation {
        Operation { signature: self, argument }
    }
}

impl Operation {
    /// One that needs no argument.
    pub(crate) const fn plain(signature: &'static Signature) -> Self {
        signature.with(0)
    }

    pub(crate) fn role(self) -> Role {
        self.signature.role
    }

    /// The number of its message, if it has one.
    pub(crate) fn input(self) -> Option<usize> {
        self.signature.has_message.then_some(self.argument as usize)
    }
}

impl Output {
    pub(crate) fn has_event(&self) -> bool {
        matches!(self, Self::Event(_) | Self::Return(..))
    }

    pub(crate) fn into_event(self) -> Option<EventKind> {
        match self {
            Self::Event(event) => Some(event),
            Self::Return(call, value) => Some(EventKind::Return {
                call,
                kind: value.kind().to_owned(),
                message: value.short_label(),
            }),
            Self::Signal(_) | Self::Call(_) | Self::Lose(_) => None,
        }
    }
}

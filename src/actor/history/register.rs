//! The most common specification.

use std::convert::Infallible;
use std::fmt::Debug;
use std::hash::Hash;

use super::Specification;
use crate::actor::Message;

/// One value. A read gives what the latest write has left.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Register<V>(pub V);

/// The messages of actors that keep a [`Register`] of `V`, and send each other `P` to do so.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RegisterMessage<V, P = Infallible> {
    /// An operation, whose answer is a `Value`.
    Read,
    /// An operation, whose answer is `Written`.
    Write(V),
    /// The answer to a read.
    Value(V),
    /// The answer to a write.
    Written,
    /// From one actor to another.
    Peer(P),
}

impl<V: Clone + Eq + Hash + Send + 'static, P> Specification<RegisterMessage<V, P>>
    for Register<V>
{
    fn apply(&mut self, operation: &RegisterMessage<V, P>) -> RegisterMessage<V, P> {
        match operation {
            RegisterMessage::Read => RegisterMessage::Value(self.0.clone()),
            RegisterMessage::Write(value) => {
                self.0 = value.clone();
                RegisterMessage::Written
            }
            _ => panic!("a register's operations are `Read` and `Write`; `send` anything else"),
        }
    }
}

impl<V: Clone + Eq + Hash + Debug + Send + 'static, P: Message> Message for RegisterMessage<V, P> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Read => "READ",
            Self::Write(_) => "WRITE",
            Self::Value(_) => "VALUE",
            Self::Written => "WRITTEN",
            Self::Peer(message) => message.kind(),
        }
    }

    fn label(&self) -> String {
        if let Self::Peer(message) = self { message.label() } else { format!("{self:?}") }
    }

    fn is_control(&self) -> bool {
        matches!(self, Self::Peer(message) if message.is_control())
    }
}

/// For actors that send each other nothing.
impl Message for Infallible {
    fn kind(&self) -> &'static str {
        match *self {}
    }
}

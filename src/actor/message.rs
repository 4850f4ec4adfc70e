//! What processes send each other.

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;

use super::{Value, cast, transparent};

const MAX_LABEL_CHARS: usize = 200;

/// What processes send each other.
pub trait Message: Clone + Eq + Hash + Debug + Send + 'static {
    /// A short name such as `"REQUEST"`. Reports count messages by it, and a replay compares it.
    fn kind(&self) -> &'static str;

    /// The message in traces and diagrams: by default its `Debug` form. Stored traces still replay
    /// after a change of this wording.
    fn label(&self) -> String {
        format!("{self:?}")
    }

    /// Whether this is a control message, such as a heartbeat, which reports count apart.
    fn is_control(&self) -> bool {
        false
    }
}

/// A message of any type.
pub(crate) struct BoxedMessage(Box<dyn AnyMessage>);

transparent!(BoxedMessage);

impl BoxedMessage {
    pub(crate) fn new(message: impl Message) -> Self {
        cast(message).unwrap_or_else(|message| Self(Box::new(message)))
    }

    pub(crate) fn unbox<M: Message>(self) -> M {
        cast(self).unwrap_or_else(|Self(message)| {
            let message: Box<dyn Any> = message;
            *message.downcast().expect("all processes of a run have the same protocol")
        })
    }

    /// The [label](Message::label) as a trace has it.
    pub(crate) fn short_label(&self) -> String {
        self.label().chars().take(MAX_LABEL_CHARS).collect()
    }

    pub(crate) fn as_any(&self) -> &dyn Any {
        &*self.0
    }
}

impl Message for BoxedMessage {
    fn kind(&self) -> &'static str {
        self.0.any_kind()
    }

    fn label(&self) -> String {
        self.0.any_label()
    }

    fn is_control(&self) -> bool {
        self.0.any_is_control()
    }
}

trait AnyMessage: Value {
    fn duplicate(&self) -> BoxedMessage;
    fn any_kind(&self) -> &'static str;
    fn any_label(&self) -> String;
    fn any_is_control(&self) -> bool;
}

impl<M: Message> AnyMessage for M {
    fn duplicate(&self) -> BoxedMessage {
        BoxedMessage::new(self.clone())
    }

    fn any_kind(&self) -> &'static str {
        self.kind()
    }

    fn any_label(&self) -> String {
        self.label()
    }

    fn any_is_control(&self) -> bool {
        self.is_control()
    }
}

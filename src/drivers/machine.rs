//! The one interface that drivers step.

use std::any::Any;

use crate::actor::{BoxedMessage, Message, Outbox, Phase, ProcessId, ProcessSet, Timer, Value};
use crate::trace::{EventKind, Operation, Output};

/// One process of any protocol, or one layer of such a process.
pub(crate) trait StateMachine: Value {
    type Message: Message
    where
        Self: Sized;

    fn step(
        &mut self,
        input: Input<Self::Message>,
        out: &mut Outbox<Self::Message>,
        outputs: &mut Vec<Output>,
    ) where
        Self: Sized;

    /// The state as its properties see it.
    fn state(&self) -> &dyn Any {
        self.any()
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        self.any_mut()
    }

    fn phase(&self) -> Phase {
        Phase::Idle
    }

    /// The operations without a message that its client may invoke now.
    fn operations(&self) -> Vec<Operation> {
        Vec::new()
    }

    /// Whether that operation from outside has to wait until another has returned.
    fn puts_off(&self, _operation: Operation) -> bool {
        false
    }

    /// The line in a trace for invoking that now.
    fn event_of(&self, operation: Operation, _message: Option<&BoxedMessage>) -> EventKind {
        unreachable!("it offers no {operation:?}")
    }

    /// Those of its outputs that still hold. A [`Monitor`](crate::trace::Monitor) that hears only
    /// these comes to the same verdict, so the checker needs no history.
    fn events_in_force(&self) -> Vec<EventKind> {
        Vec::new()
    }

    /// Whether it would ignore that message, now and for ever. The checker tests this, and then
    /// need not keep the message.
    fn is_obsolete(&self, _message: &dyn Any) -> bool {
        false
    }

    /// The processes that this one needs to hear from.
    fn awaited(&self) -> ProcessSet {
        ProcessSet::new()
    }

    /// Who has what others wait for at this process, if anybody is known to.
    fn holder(&self, _me: ProcessId) -> Option<ProcessId> {
        None
    }

    /// The processes that its failure detector takes for dead.
    fn suspected(&self) -> ProcessSet {
        ProcessSet::new()
    }

    /// The number of the view that it runs in.
    fn epoch(&self) -> u64 {
        0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input<M> {
    /// The first start, or a restart.
    Start,
    /// Forget all that is not on stable storage.
    Crash,
    Invoke(Operation, Option<M>),
    Message(ProcessId, M),
    Timeout(Timer),
}

impl<M> Input<M> {
    pub(crate) fn map<Other>(self, convert: impl FnOnce(M) -> Other) -> Input<Other> {
        match self {
            Self::Start => Input::Start,
            Self::Crash => Input::Crash,
            Self::Invoke(operation, message) => Input::Invoke(operation, message.map(convert)),
            Self::Message(from, message) => Input::Message(from, convert(message)),
            Self::Timeout(timer) => Input::Timeout(timer),
        }
    }

    /// The user's method that takes it.
    pub(crate) fn method(&self) -> &'static &'static str {
        match self {
            Self::Start => &"start",
            Self::Crash => &"after_crash",
            Self::Invoke(operation, _) => &operation.signature.method,
            Self::Message(..) => &"receive",
            Self::Timeout(_) => &"timeout",
        }
    }
}

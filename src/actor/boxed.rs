//! Any protocol behind one type, so that the simulator, the checker and the replay are plain code
//! that is compiled once.

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};

use super::{Input, Message, Outbox, ProcessSet, Protocol};

pub(crate) struct Boxed(Box<dyn AnyProtocol>);

pub(crate) struct BoxedMessage(Box<dyn AnyMessage>);

impl Boxed {
    pub(crate) fn new(protocol: impl Protocol) -> Self {
        Self(Box::new(protocol))
    }
}

impl Protocol for Boxed {
    type Message = BoxedMessage;

    fn step(&mut self, input: Input<BoxedMessage>, out: &mut Outbox<BoxedMessage>) {
        self.0.step_boxed(input, out);
    }

    fn awaited(&self) -> ProcessSet {
        self.0.any_awaited()
    }

    fn is_blocked(&self) -> bool {
        self.0.any_is_blocked()
    }
}

impl Message for BoxedMessage {
    fn kind(&self) -> &'static str {
        self.0.any_kind()
    }

    fn is_control(&self) -> bool {
        self.0.any_is_control()
    }
}

/// `Eq` and `Hash` in a form that a trait object can have.
trait Value: Any + Debug + Send {
    fn equals(&self, other: &dyn Any) -> bool;
    fn hash_into(&self, hasher: &mut dyn Hasher);
}

impl<T: Any + Debug + Send + Eq + Hash> Value for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

trait AnyProtocol: Value {
    fn duplicate(&self) -> Boxed;
    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Outbox<BoxedMessage>);
    fn any_awaited(&self) -> ProcessSet;
    fn any_is_blocked(&self) -> bool;
}

impl<P: Protocol> AnyProtocol for P {
    fn duplicate(&self) -> Boxed {
        Boxed::new(self.clone())
    }

    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Outbox<BoxedMessage>) {
        let input = input.map(|message| {
            let message: Box<dyn Any> = message.0;
            *message.downcast().expect("all processes of a run have the same protocol")
        });
        let mut inner = out.nested();
        self.step(input, &mut inner);
        out.absorb(inner, |to, message| (to, BoxedMessage(Box::new(message))));
    }

    fn any_awaited(&self) -> ProcessSet {
        self.awaited()
    }

    fn any_is_blocked(&self) -> bool {
        self.is_blocked()
    }
}

trait AnyMessage: Value {
    fn duplicate(&self) -> BoxedMessage;
    fn any_kind(&self) -> &'static str;
    fn any_is_control(&self) -> bool;
}

impl<M: Message> AnyMessage for M {
    fn duplicate(&self) -> BoxedMessage {
        BoxedMessage(Box::new(self.clone()))
    }

    fn any_kind(&self) -> &'static str {
        self.kind()
    }

    fn any_is_control(&self) -> bool {
        self.is_control()
    }
}

/// Makes a box clone, compare, hash and print like the value inside it.
macro_rules! transparent {
    ($boxed:ty) => {
        impl Clone for $boxed {
            fn clone(&self) -> Self {
                self.0.duplicate()
            }
        }

        impl PartialEq for $boxed {
            fn eq(&self, other: &Self) -> bool {
                self.0.equals(&*other.0)
            }
        }

        impl Eq for $boxed {}

        impl Hash for $boxed {
            fn hash<H: Hasher>(&self, hasher: &mut H) {
                self.0.hash_into(hasher);
            }
        }

        impl Debug for $boxed {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

transparent!(Boxed);
transparent!(BoxedMessage);

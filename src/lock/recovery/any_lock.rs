//! Any algorithm behind one type, so that recovery is compiled once and not for each.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::actor::{BoxedMessage, Outbox, ProcessId, ProcessSet, Value, transparent};
use crate::drivers::protocol::{Input, Replica};
use crate::lock::Algorithm;
use crate::lock::protocol::Lock;

pub(super) struct BoxedLock(Box<dyn AnyLock>);

transparent!(BoxedLock);

/// Makes an algorithm's first state. All processes of a run have the same one, so it tells no two
/// states apart.
#[derive(Clone, Copy)]
pub(crate) struct Constructor(fn(ProcessId, usize) -> BoxedLock);

impl Constructor {
    pub(crate) fn of<A: Algorithm>() -> Self {
        Self(|me, processes| BoxedLock(Box::new(A::new(me, processes))))
    }

    pub(super) fn build(self, me: ProcessId, processes: usize) -> BoxedLock {
        (self.0)(me, processes)
    }
}

impl PartialEq for Constructor {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl Eq for Constructor {}

impl Hash for Constructor {
    fn hash<H: Hasher>(&self, _hasher: &mut H) {}
}

impl fmt::Debug for Constructor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Replica for BoxedLock {
    fn duplicate(&self) -> Box<dyn Replica> {
        Box::new(self.clone())
    }

    fn state(&self) -> &dyn Any {
        &*self.0
    }
}

impl Lock for BoxedLock {
    type Message = BoxedMessage;

    fn step(&mut self, input: Input<BoxedMessage>, out: &mut Outbox<BoxedMessage>) {
        self.0.step_boxed(input, out);
    }

    fn awaited(&self) -> ProcessSet {
        self.0.any_awaited()
    }
}

trait AnyLock: Value {
    fn duplicate(&self) -> BoxedLock;
    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Outbox<BoxedMessage>);
    fn any_awaited(&self) -> ProcessSet;
}

impl<A: Algorithm> AnyLock for A {
    fn duplicate(&self) -> BoxedLock {
        BoxedLock(Box::new(self.clone()))
    }

    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Outbox<BoxedMessage>) {
        let mut inner = out.nested();
        self.step(input.map(BoxedMessage::unbox), &mut inner);
        out.absorb(inner, |to, message| (to, BoxedMessage::new(message)));
    }

    fn any_awaited(&self) -> ProcessSet {
        self.waiting_for()
    }
}

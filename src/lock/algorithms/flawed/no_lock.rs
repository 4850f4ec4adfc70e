use crate::actor::{Outbox, ProcessId, Symmetry};
use crate::lock::Algorithm;

/// The control: everyone just enters. It shows what the guard reports when nothing excludes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct NoLock;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {}

impl Algorithm for NoLock {
    const NAME: &'static str = "no-lock";
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        out.enter();
    }

    fn receive(&mut self, _from: ProcessId, _message: Message, _out: &mut Outbox<Message>) {}

    fn release(&mut self, _out: &mut Outbox<Message>) {}

    fn symmetry() -> Option<Symmetry<Self, Message>> {
        Some(Symmetry::among(..))
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match *self {}
    }
}

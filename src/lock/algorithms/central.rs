use std::collections::VecDeque;

use crate::actor::{Outbox, ProcessId, ProcessSet, Symmetry};
use crate::lock::Algorithm;

const ARBITER: ProcessId = 0;

/// Process 0 grants the lock in order of arrival, and also takes part.
///
/// An entry costs 3 messages, or none for process 0. Links may reorder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Central {
    /// At the arbiter: the holder, then those who wait.
    pub(super) queue: VecDeque<ProcessId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    Request,
    Grant,
    Release,
}

impl Algorithm for Central {
    const NAME: &'static str = "central";
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self { queue: VecDeque::new() }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        out.send(ARBITER, Message::Request);
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request => {
                if self.queue.is_empty() {
                    out.send(from, Message::Grant);
                }
                self.queue.push_back(from);
            }
            Message::Grant => out.enter(),
            Message::Release => {
                let was_holder = self.queue.pop_front_if(|holder| *holder == from).is_some();
                if was_holder && let Some(&next) = self.queue.front() {
                    out.send(next, Message::Grant);
                }
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        out.send(ARBITER, Message::Release);
    }

    fn waiting_for(&self) -> ProcessSet {
        ProcessSet::from_iter([self.queue.front().copied().unwrap_or(ARBITER)])
    }

    fn symmetry() -> Option<Symmetry<Self, Message>> {
        Some(Symmetry::among(1..).in_states(|it: &mut Self, rename| rename.ids(&mut it.queue)))
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request => "REQUEST",
            Self::Grant => "GRANT",
            Self::Release => "RELEASE",
        }
    }
}

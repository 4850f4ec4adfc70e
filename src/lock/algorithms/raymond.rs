use std::collections::VecDeque;

use super::token::{HasToken, one_token};
use crate::actor::{Outbox, ProcessId, ProcessSet, Property};
use crate::lock::Algorithm;

/// Raymond (1989): requests and the token travel along the edges of a fixed tree.
///
/// An entry costs twice the distance to the token, and 4(N-1)/N messages when everyone wants the
/// lock. Links may reorder. The tree is binary, and the token starts at its root, process 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Raymond {
    /// The neighbour on the way to the token, or this process if it has the token.
    holder: ProcessId,
    /// The neighbours, and perhaps this process, that want the token.
    queue: VecDeque<ProcessId>,
    asked: bool,
    using: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Message {
    Request,
    Token,
}

impl Raymond {
    /// Follows every event. The token goes first, so that the request can follow it.
    fn pass_then_ask(&mut self, out: &mut Outbox<Message>) {
        let me = out.me();
        if self.holder == me
            && !self.using
            && let Some(next) = self.queue.pop_front()
        {
            self.holder = next;
            self.asked = false;
            if next == me {
                self.using = true;
                out.enter();
            } else {
                out.send(next, Message::Token);
            }
        }
        if self.holder != me && !self.queue.is_empty() && !self.asked {
            self.asked = true;
            out.send(self.holder, Message::Request);
        }
    }
}

impl Algorithm for Raymond {
    const NAME: &'static str = "raymond";
    type Message = Message;

    fn new(me: ProcessId, _processes: usize) -> Self {
        let parent = me.saturating_sub(1) / 2;
        Self { holder: parent, queue: VecDeque::new(), asked: false, using: false }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        self.queue.push_back(out.me());
        self.pass_then_ask(out);
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request => self.queue.push_back(from),
            Message::Token => self.holder = out.me(),
        }
        self.pass_then_ask(out);
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.using = false;
        self.pass_then_ask(out);
    }

    fn waiting_for(&self) -> ProcessSet {
        ProcessSet::from_iter([self.holder])
    }

    fn properties() -> Vec<Property<Self, Message>> {
        vec![one_token()]
    }
}

impl HasToken for Raymond {
    fn has_token(&self, me: ProcessId) -> bool {
        self.holder == me
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request => "REQUEST",
            Self::Token => "TOKEN",
        }
    }
}

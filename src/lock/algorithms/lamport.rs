use std::collections::BTreeSet;

use crate::actor::{LamportClock, Outbox, ProcessId, ProcessSet, Timestamp};
use crate::lock::Algorithm;

/// Lamport (1978): every process keeps the queue of requests, and enters at its head.
///
/// An entry costs 3(N-1) messages. Links must be FIFO: an ACK then proves that no earlier request
/// from its sender is still on the way.
///
/// The paper accepts any later-stamped message as that proof. Here only an ACK counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lamport {
    clock: LamportClock,
    queue: BTreeSet<Timestamp>,
    request: Option<Timestamp>,
    holding: bool,
    /// The peers that have not yet acknowledged `request`.
    awaiting: ProcessSet,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    Request(Timestamp),
    Ack(Timestamp),
    /// Names the request that is over.
    Release(Timestamp),
}

impl Lamport {
    fn enter_if_first(&mut self, out: &mut Outbox<Message>) {
        let is_first = self.request.is_some() && self.queue.first() == self.request.as_ref();
        if is_first && self.awaiting.is_empty() && !self.holding {
            self.holding = true;
            out.enter();
        }
    }
}

impl Algorithm for Lamport {
    const NAME: &'static str = "lamport";
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self {
            clock: LamportClock::default(),
            queue: BTreeSet::new(),
            request: None,
            holding: false,
            awaiting: ProcessSet::new(),
        }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        let mine = self.clock.tick(out.me());
        self.request = Some(mine);
        self.queue.insert(mine);
        self.awaiting.extend(out.peers());
        out.broadcast(Message::Request(mine));
        self.enter_if_first(out);
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request(theirs) => {
                self.clock.witness(theirs);
                self.queue.insert(theirs);
                out.send(from, Message::Ack(self.clock.tick(out.me())));
            }
            Message::Ack(stamp) => {
                self.clock.witness(stamp);
                if self.request.is_some_and(|mine| mine < stamp) {
                    self.awaiting.remove(from);
                }
            }
            Message::Release(theirs) => {
                self.queue.remove(&theirs);
            }
        }
        self.enter_if_first(out);
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.holding = false;
        if let Some(mine) = self.request.take() {
            self.queue.remove(&mine);
            out.broadcast(Message::Release(mine));
        }
    }

    fn waiting_for(&self) -> ProcessSet {
        let ahead = self.queue.iter().take_while(|&&queued| Some(queued) < self.request);
        ahead.map(|queued| queued.process).chain(self.awaiting.iter()).collect()
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_) => "REQUEST",
            Self::Ack(_) => "ACK",
            Self::Release(_) => "RELEASE",
        }
    }
}

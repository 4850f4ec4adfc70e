use std::mem;

use crate::actor::{LamportClock, Outbox, ProcessId, ProcessSet, Timestamp};
use crate::lock::Algorithm;

/// Carvalho and Roucairol (1983): a permission stays with its receiver until it is asked back.
///
/// Each pair of processes shares one permission, and a process enters when it has all of its own.
/// An entry costs 0 to 2(N-1) messages. Links may reorder.
///
/// In the paper nobody has a permission at first. Here the smaller id of each pair has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RoucairolCarvalho {
    clock: LamportClock,
    request: Option<Timestamp>,
    /// The peers whose permission is not here.
    lacking: ProcessSet,
    deferred: ProcessSet,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    Request(Timestamp),
    Grant,
}

impl RoucairolCarvalho {
    fn is_holding(&self) -> bool {
        self.request.is_some() && self.lacking.is_empty()
    }

    fn give_permission(&mut self, to: ProcessId, out: &mut Outbox<Message>) {
        self.lacking.insert(to);
        out.send(to, Message::Grant);
        // A waiter still needs what it has just given up.
        if let Some(mine) = self.request {
            out.send(to, Message::Request(mine));
        }
    }
}

impl Algorithm for RoucairolCarvalho {
    const NAME: &'static str = "roucairol-carvalho";
    type Message = Message;

    fn new(me: ProcessId, _processes: usize) -> Self {
        Self {
            clock: LamportClock::default(),
            request: None,
            lacking: (0..me).collect(),
            deferred: ProcessSet::new(),
        }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        let mine = self.clock.tick(out.me());
        self.request = Some(mine);
        out.multicast(self.lacking.iter(), Message::Request(mine));
        if self.is_holding() {
            out.enter();
        }
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request(theirs) => {
                self.clock.witness(theirs);
                if self.is_holding() || self.request.is_some_and(|mine| mine < theirs) {
                    self.deferred.insert(from);
                } else {
                    self.give_permission(from, out);
                }
            }
            Message::Grant => {
                if self.lacking.remove(from) && self.is_holding() {
                    out.enter();
                }
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.request = None;
        for peer in mem::take(&mut self.deferred).iter() {
            self.give_permission(peer, out);
        }
    }

    fn waiting_for(&self) -> ProcessSet {
        self.lacking.clone()
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_) => "REQUEST",
            Self::Grant => "GRANT",
        }
    }
}

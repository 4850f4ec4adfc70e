use std::mem;

use crate::actor::{Outbox, ProcessId, ProcessSet};
use crate::lock::Algorithm;

/// Processes 0 and 1 are stores, and each lends itself to one client. A client enters with both.
///
/// Processes 2, 4, 6 and so on take store 0 first, and the rest take store 1 first. One that is
/// refused gives back what it has, and starts again at once. So there is always a way out, but two
/// can refuse each other for ever.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TwoStores {
    /// At a store.
    lent_to: Option<ProcessId>,
    /// At a store that has refused itself. To ask again at once would never end its step.
    wants_itself: bool,
    borrowed: ProcessSet,
    /// The store that it has asked last, until it enters.
    asked: Option<ProcessId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Message {
    Borrow,
    Lend,
    Refuse,
    Return,
}

impl TwoStores {
    fn borrow_next_or_enter(&mut self, out: &mut Outbox<Message>) {
        let order = if out.me() > 0 && out.me().is_multiple_of(2) { [0, 1] } else { [1, 0] };
        let is_missing =
            |&store: &ProcessId| store < out.processes() && !self.borrowed.contains(store);
        self.asked = order.into_iter().find(is_missing);
        match self.asked {
            Some(store) => out.send(store, Message::Borrow),
            None => out.enter(),
        }
    }
}

impl Algorithm for TwoStores {
    const NAME: &'static str = "two-stores";
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        self.borrow_next_or_enter(out);
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Borrow if self.lent_to.is_some() => out.send(from, Message::Refuse),
            Message::Borrow => {
                self.lent_to = Some(from);
                out.send(from, Message::Lend);
            }
            Message::Return => {
                self.lent_to = None;
                if mem::take(&mut self.wants_itself) {
                    self.request(out);
                }
            }
            Message::Lend => {
                self.borrowed.insert(from);
                self.borrow_next_or_enter(out);
            }
            Message::Refuse if from == out.me() && self.borrowed.is_empty() => {
                self.wants_itself = true
            }
            Message::Refuse => {
                self.release(out);
                self.request(out);
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        out.multicast(self.borrowed.iter(), Message::Return);
        self.borrowed.clear();
    }

    fn waiting_for(&self) -> ProcessSet {
        self.asked.into_iter().collect()
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Borrow => "BORROW",
            Self::Lend => "LEND",
            Self::Refuse => "REFUSE",
            Self::Return => "RETURN",
        }
    }
}

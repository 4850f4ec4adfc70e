use super::token::{HasToken, one_token};
use crate::actor::{Outbox, ProcessId, Property, Symmetry};
use crate::lock::Algorithm;

/// Naimi and Trehel (1987): a request follows pointers to the last requester, and turns each
/// pointer that it passes towards itself.
///
/// With one random requester at a time, an entry costs H(N-1) = 1 + 1/2 + ... + 1/(N-1) messages
/// on average. Links may reorder. Process 0 has the token at first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NaimiTrehel {
    /// The last requester that this process knows of, or `None` if that is this process.
    last: Option<ProcessId>,
    /// Who gets the token after this process.
    next: Option<ProcessId>,
    has_token: bool,
    wanted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    /// Names the original requester, whoever forwards it.
    Request(ProcessId),
    Token,
}

impl NaimiTrehel {
    fn pass_token(&mut self, to: ProcessId, out: &mut Outbox<Message>) {
        self.has_token = false;
        out.send(to, Message::Token);
    }
}

impl Algorithm for NaimiTrehel {
    const NAME: &'static str = "naimi-trehel";
    type Message = Message;

    fn new(me: ProcessId, _processes: usize) -> Self {
        Self { last: (me != 0).then_some(0), next: None, has_token: me == 0, wanted: false }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        self.wanted = true;
        if self.has_token {
            out.enter();
        } else if let Some(last) = self.last.take() {
            out.send(last, Message::Request(out.me()));
        }
    }

    fn receive(&mut self, _from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            // Only a duplicate or a restart brings a request home. It would circle for ever.
            Message::Request(requester) if requester == out.me() => {}
            Message::Request(requester) => match self.last.replace(requester) {
                Some(last) => out.send(last, Message::Request(requester)),
                None if self.wanted => self.next = Some(requester),
                None => self.pass_token(requester, out),
            },
            Message::Token => {
                self.has_token = true;
                out.enter();
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.wanted = false;
        if let Some(next) = self.next.take() {
            self.pass_token(next, out);
        }
    }

    fn properties() -> Vec<Property<Self, Message>> {
        vec![one_token()]
    }

    fn symmetry() -> Option<Symmetry<Self, Message>> {
        let symmetry = Symmetry::among(1..)
            .in_states(|it: &mut Self, rename| rename.ids(it.last.iter_mut().chain(&mut it.next)));
        Some(symmetry.in_messages(|message, rename| {
            if let Message::Request(requester) = message {
                rename.ids([requester]);
            }
        }))
    }
}

impl HasToken for NaimiTrehel {
    fn has_token(&self, _me: ProcessId) -> bool {
        self.has_token
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_) => "REQUEST",
            Self::Token => "TOKEN",
        }
    }
}

use std::collections::VecDeque;
use std::mem;

use super::token::{HasToken, one_token};
use crate::actor::{Outbox, ProcessId, ProcessSet, Property};
use crate::lock::Algorithm;

/// Suzuki and Kasami (1985): broadcast a numbered request, and the token comes with its queue.
///
/// An entry costs N messages, or none if the token is already here. Links may reorder.
/// Process 0 has the token at first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SuzukiKasami {
    /// The highest request number heard from each process: RN in the paper.
    requested: Vec<u64>,
    token: Option<Box<Token>>,
    wanted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// The number of each process's last served request: LN in the paper.
    served: Vec<u64>,
    queue: VecDeque<ProcessId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    Request(u64),
    Token(Box<Token>),
}

impl SuzukiKasami {
    /// Queues every request that is not yet served, and sends the token to the first.
    fn pass_token(&mut self, out: &mut Outbox<Message>) {
        let Some(mut token) = self.token.take() else { return };
        let (me, processes) = (out.me(), out.processes());
        token.served[me] = self.requested[me];
        let queued: ProcessSet = token.queue.iter().copied().collect();
        for peer in (me + 1..processes).chain(0..me) {
            if self.requested[peer] > token.served[peer] && !queued.contains(peer) {
                token.queue.push_back(peer);
            }
        }
        match token.queue.pop_front() {
            Some(next) => out.send(next, Message::Token(token)),
            None => self.token = Some(token),
        }
    }
}

impl Algorithm for SuzukiKasami {
    const NAME: &'static str = "suzuki-kasami";
    type Message = Message;

    fn new(me: ProcessId, processes: usize) -> Self {
        let token = || Box::new(Token { served: vec![0; processes], queue: VecDeque::new() });
        Self { requested: vec![0; processes], token: (me == 0).then(token), wanted: false }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        self.wanted = true;
        if self.token.is_some() {
            out.enter();
        } else {
            self.requested[out.me()] += 1;
            out.broadcast(Message::Request(self.requested[out.me()]));
        }
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request(number) => self.requested[from] = self.requested[from].max(number),
            Message::Token(token) => {
                self.token = Some(token);
                out.enter();
            }
        }
        if !self.wanted {
            self.pass_token(out);
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.wanted = false;
        self.pass_token(out);
    }

    fn properties() -> Vec<Property<Self, Message>> {
        vec![one_token()]
    }

    /// Counts each process's requests from its last served one. Older ones have no effect.
    fn rebase(states: &mut [Self], messages: &mut Vec<(ProcessId, ProcessId, Message)>) {
        let held = states.iter_mut().filter_map(|state| state.token.as_mut());
        let sent = messages.iter_mut().filter_map(|(_, _, message)| match message {
            Message::Token(token) => Some(token),
            Message::Request(_) => None,
        });
        let Some(token) = held.chain(sent).next() else { return };
        let zeros = vec![0; token.served.len()];
        let served = mem::replace(&mut token.served, zeros);
        for (number, served) in
            states.iter_mut().flat_map(|one| one.requested.iter_mut().zip(&served))
        {
            *number = number.saturating_sub(*served);
        }
        for (from, _, message) in messages.iter_mut() {
            if let Message::Request(number) = message {
                *number = number.saturating_sub(served[*from]);
            }
        }
        messages.retain(|(_, _, message)| *message != Message::Request(0));
    }
}

impl HasToken for SuzukiKasami {
    fn has_token(&self, _me: ProcessId) -> bool {
        self.token.is_some()
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_) => "REQUEST",
            Self::Token(_) => "TOKEN",
        }
    }

    fn label(&self) -> String {
        match self {
            Self::Request(number) => format!("Request({number})"),
            Self::Token(token) if token.queue.is_empty() => "Token".to_owned(),
            Self::Token(token) => format!("Token{:?}", token.queue),
        }
    }
}

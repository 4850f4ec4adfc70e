use std::time::Duration;

use super::token::{HasToken, one_token};
use crate::actor::{Outbox, ProcessId, Property, Timer};
use crate::lock::Algorithm;

const REST: Timer = Timer::named("rest");
const REST_LENGTH: Duration = Duration::from_millis(4);

/// Le Lann (1977): one token circles the ring, and whoever has it may enter.
///
/// An entry costs one message when everyone wants the lock, and any number when few do.
/// Links may reorder.
///
/// So that an idle ring does not spin, a token that has gone a whole lap unused rests for 4 ms at
/// each process. It starts that way, at process 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TokenRing {
    waiting: bool,
    token_rests_here: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    Token { idle_hops: usize },
}

fn pass_token(idle_hops: usize, out: &mut Outbox<Message>) {
    out.send((out.me() + 1) % out.processes(), Message::Token { idle_hops });
}

impl TokenRing {
    fn let_token_rest(&mut self, out: &mut Outbox<Message>) {
        self.token_rests_here = true;
        out.set_timer(REST, REST_LENGTH);
    }
}

impl Algorithm for TokenRing {
    const NAME: &'static str = "token-ring";
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self { waiting: false, token_rests_here: false }
    }

    fn start(&mut self, out: &mut Outbox<Message>) {
        if out.me() == 0 {
            self.let_token_rest(out);
        }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        if self.token_rests_here {
            self.token_rests_here = false;
            out.cancel_timer(REST);
            out.enter();
        } else {
            self.waiting = true;
        }
    }

    fn receive(&mut self, _from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        let Message::Token { idle_hops } = message;
        if self.waiting {
            self.waiting = false;
            out.enter();
        } else if idle_hops < out.processes() {
            pass_token(idle_hops + 1, out);
        } else {
            self.let_token_rest(out);
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        pass_token(0, out);
    }

    fn timeout(&mut self, _rest: Timer, out: &mut Outbox<Message>) {
        self.token_rests_here = false;
        pass_token(out.processes(), out);
    }

    fn properties() -> Vec<Property<Self, Message>> {
        vec![one_token()]
    }
}

impl HasToken for TokenRing {
    fn has_token(&self, _me: ProcessId) -> bool {
        self.token_rests_here
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Token { .. } => "TOKEN",
        }
    }

    fn label(&self) -> String {
        match self {
            Self::Token { idle_hops: 0 } => "Token".to_owned(),
            Self::Token { idle_hops } => format!("Token(idle for {idle_hops})"),
        }
    }
}

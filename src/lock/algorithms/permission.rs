use std::mem;

use crate::actor::{LamportClock, Outbox, ProcessId, ProcessSet, Timestamp};
use crate::lock::Algorithm;

/// The naive three phases: ask all, grant or defer by priority, and tell all on leaving.
///
/// An entry costs 3(N-1) messages. Links may reorder. Nobody needs the third phase, and leaving
/// it out gives [`RicartAgrawala`](super::RicartAgrawala).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Permission {
    clock: LamportClock,
    state: State,
    deferred: Vec<ProcessId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum State {
    Released,
    Wanted { request: Timestamp, awaiting: ProcessSet },
    Held,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    Request(Timestamp),
    Grant,
    Release,
}

impl Permission {
    fn goes_before(&self, theirs: Timestamp) -> bool {
        match self.state {
            State::Released => false,
            State::Wanted { request, .. } => request < theirs,
            State::Held => true,
        }
    }

    fn enter_if_all_granted(&mut self, out: &mut Outbox<Message>) {
        if matches!(&self.state, State::Wanted { awaiting, .. } if awaiting.is_empty()) {
            self.state = State::Held;
            out.enter();
        }
    }
}

impl Algorithm for Permission {
    const NAME: &'static str = "permission";
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self { clock: LamportClock::default(), state: State::Released, deferred: Vec::new() }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        let request = self.clock.tick(out.me());
        self.state = State::Wanted { request, awaiting: out.peers().collect() };
        out.broadcast(Message::Request(request));
        self.enter_if_all_granted(out);
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request(theirs) => {
                self.clock.witness(theirs);
                if self.goes_before(theirs) {
                    self.deferred.push(from);
                } else {
                    out.send(from, Message::Grant);
                }
            }
            Message::Grant => {
                if let State::Wanted { awaiting, .. } = &mut self.state {
                    awaiting.remove(from);
                }
                self.enter_if_all_granted(out);
            }
            Message::Release => {}
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.state = State::Released;
        out.broadcast(Message::Release);
        for peer in mem::take(&mut self.deferred) {
            out.send(peer, Message::Grant);
        }
    }

    fn waiting_for(&self) -> ProcessSet {
        match &self.state {
            State::Wanted { awaiting, .. } => awaiting.clone(),
            State::Released | State::Held => ProcessSet::new(),
        }
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_) => "REQUEST",
            Self::Grant => "GRANT",
            Self::Release => "RELEASE",
        }
    }
}

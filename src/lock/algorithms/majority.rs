use super::arbiter::{Arbiter, Message};
use super::ballot::Ballot;
use crate::actor::{LamportClock, Outbox, ProcessId, ProcessSet};
use crate::lock::Algorithm;

/// Majority voting: each process guards one replica's vote, and more than half of them suffice.
///
/// An entry costs up to 3(N-1) messages, plus those that move a vote to a better request.
/// Links may reorder. It keeps going while a minority of idle processes is down.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Majority {
    clock: LamportClock,
    voters: usize,
    ballot: Option<Ballot>,
    pub(super) arbiter: Arbiter,
}

impl Algorithm for Majority {
    const NAME: &'static str = "majority";
    type Message = Message;

    fn new(_me: ProcessId, voters: usize) -> Self {
        Self { clock: LamportClock::default(), voters, ballot: None, arbiter: Arbiter::default() }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        let mine = self.clock.tick(out.me());
        self.ballot = Some(Ballot::always_yielding(mine, self.voters / 2 + 1));
        out.multicast(0..self.voters, Message::Request(mine));
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match (message, &mut self.ballot) {
            (Message::Request(theirs), _) => {
                self.clock.witness(theirs);
                // A waiter always yields, so a beaten request needs no FAILED.
                self.arbiter.request(theirs, out);
            }
            (Message::Yield(theirs), _) => self.arbiter.take_back(theirs, out),
            (Message::Release(theirs), _) => self.arbiter.release(theirs, out),
            (reply, Some(ballot)) => ballot.count(from, &reply, out),
            (_late_reply, None) => {}
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        if let Some(ballot) = self.ballot.take() {
            out.multicast(0..self.voters, Message::Release(ballot.request));
        }
    }

    fn holder(&self, _me: ProcessId) -> Option<ProcessId> {
        self.arbiter.holder()
    }

    fn waiting_for(&self) -> ProcessSet {
        self.ballot.iter().flat_map(|ballot| ballot.missing(0..self.voters)).collect()
    }
}

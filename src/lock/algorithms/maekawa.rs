use super::arbiter::{Arbiter, Message};
use super::ballot::Ballot;
use super::quorum;
use crate::actor::{LamportClock, Outbox, ProcessId, ProcessSet};
use crate::lock::Algorithm;

/// Maekawa (1985): collect every vote of a quorum of K, about √N. Any two quorums share a voter.
///
/// An entry costs 3(K-1) messages alone, and about 4(K-1) under load. Links may reorder.
///
/// A requester that has been told FAILED returns the votes that are asked back, which breaks
/// every cycle of waiting. The paper tells only a newly arrived request, and can still deadlock.
/// Here a request that is pushed from the head of a queue is told too, as in Sanders (1987).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Maekawa {
    clock: LamportClock,
    quorum: ProcessSet,
    ballot: Option<Ballot>,
    arbiter: Arbiter,
}

impl Algorithm for Maekawa {
    const NAME: &'static str = "maekawa";
    type Message = Message;

    fn new(me: ProcessId, processes: usize) -> Self {
        Self {
            clock: LamportClock::default(),
            quorum: quorum(me, processes),
            ballot: None,
            arbiter: Arbiter::default(),
        }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        let mine = self.clock.tick(out.me());
        self.ballot = Some(Ballot::yielding_once_failed(mine, self.quorum.len()));
        out.multicast(self.quorum.iter(), Message::Request(mine));
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request(theirs) => {
                self.clock.witness(theirs);
                if let Some(beaten) = self.arbiter.request(theirs, out) {
                    out.send(beaten.process, Message::Failed(beaten));
                }
            }
            Message::Yield(theirs) => self.arbiter.take_back(theirs, out),
            Message::Release(theirs) => self.arbiter.release(theirs, out),
            Message::Grant(_) | Message::Failed(_) | Message::Inquire(_) => {
                if let Some(ballot) = &mut self.ballot {
                    ballot.count(from, &message, out);
                }
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        if let Some(ballot) = self.ballot.take() {
            out.multicast(self.quorum.iter(), Message::Release(ballot.request));
        }
    }

    fn holder(&self, _me: ProcessId) -> Option<ProcessId> {
        self.arbiter.holder()
    }

    fn waiting_for(&self) -> ProcessSet {
        self.ballot.iter().flat_map(|ballot| ballot.missing(self.quorum.iter())).collect()
    }
}

//! The requester's side of [`Maekawa`](super::Maekawa) and [`Majority`](super::Majority).

use super::arbiter::Message;
use crate::actor::{Outbox, ProcessId, ProcessSet, Timestamp};

/// The votes that one request has collected.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ballot {
    pub(super) request: Timestamp,
    needed: usize,
    granted: ProcessSet,
    /// Voters that want their vote back. An INQUIRE can overtake its GRANT.
    inquired: ProcessSet,
    /// Whether a vote that is asked back is returned.
    yields: bool,
}

impl Ballot {
    pub(super) fn yielding_once_failed(request: Timestamp, needed: usize) -> Self {
        let (granted, inquired) = Default::default();
        Self { request, needed, granted, inquired, yields: false }
    }

    pub(super) fn always_yielding(request: Timestamp, needed: usize) -> Self {
        Self { yields: true, ..Self::yielding_once_failed(request, needed) }
    }

    /// Takes a voter's reply, and then enters or yields if it can.
    pub(super) fn count(&mut self, voter: ProcessId, reply: &Message, out: &mut Outbox<Message>) {
        if self.is_won() {
            return;
        }
        match *reply {
            Message::Grant(about) if about == self.request => _ = self.granted.insert(voter),
            Message::Inquire(about) if about == self.request => _ = self.inquired.insert(voter),
            Message::Failed(about) if about == self.request => self.yields = true,
            _ => return,
        }
        if self.is_won() {
            out.enter();
        } else if self.yields {
            self.yield_inquired_votes(out);
        }
    }

    pub(super) fn missing(
        &self,
        voters: impl Iterator<Item = ProcessId>,
    ) -> impl Iterator<Item = ProcessId> {
        voters.filter(|&voter| !self.granted.contains(voter))
    }

    fn is_won(&self) -> bool {
        self.granted.len() >= self.needed
    }

    fn yield_inquired_votes(&mut self, out: &mut Outbox<Message>) {
        for voter in self.inquired.clone().iter() {
            if self.granted.remove(voter) {
                self.inquired.remove(voter);
                out.send(voter, Message::Yield(self.request));
            }
        }
    }
}

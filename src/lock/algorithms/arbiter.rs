//! The voter's side of [`Maekawa`](super::Maekawa) and [`Majority`](super::Majority).

use std::collections::{BTreeMap, BTreeSet};

use crate::actor::{Outbox, ProcessId, Timestamp};

/// Every message names the request that it is about, so that links may reorder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Message {
    Request(Timestamp),
    Grant(Timestamp),
    /// A better request is ahead of yours at this voter.
    Failed(Timestamp),
    /// A better request has come: can I have my vote back?
    Inquire(Timestamp),
    Yield(Timestamp),
    Release(Timestamp),
}

/// Lends one vote to one request at a time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Arbiter {
    holder: Option<Timestamp>,
    inquired: bool,
    queue: BTreeSet<Timestamp>,
    /// The one queued request that has not been told FAILED, because it beats all the others.
    challenger: Option<Timestamp>,
    /// Each requester's highest released time, in case a RELEASE overtakes its REQUEST.
    released: BTreeMap<ProcessId, u64>,
}

impl Arbiter {
    pub(super) fn holder(&self) -> Option<ProcessId> {
        self.holder.map(|request| request.process)
    }

    /// Returns the request that has just fallen behind another, if there is one.
    pub(super) fn request(
        &mut self,
        request: Timestamp,
        out: &mut Outbox<Message>,
    ) -> Option<Timestamp> {
        if self.released.get(&request.process) >= Some(&request.time) {
            return None;
        }
        self.queue.insert(request);
        let Some(holder) = self.holder else {
            self.grant_best(out);
            return None;
        };
        if holder < request || self.queue.first() != Some(&request) {
            return Some(request);
        }
        if !self.inquired {
            self.inquired = true;
            out.send(holder.process, Message::Inquire(holder));
        }
        self.challenger.replace(request)
    }

    pub(super) fn take_back(&mut self, request: Timestamp, out: &mut Outbox<Message>) {
        if self.holder == Some(request) {
            self.queue.insert(request);
            self.grant_best(out);
        }
    }

    pub(super) fn release(&mut self, request: Timestamp, out: &mut Outbox<Message>) {
        let released = self.released.entry(request.process).or_default();
        *released = request.time.max(*released);
        self.queue.remove(&request);
        if self.holder == Some(request) {
            self.grant_best(out);
        }
    }

    fn grant_best(&mut self, out: &mut Outbox<Message>) {
        self.holder = self.queue.pop_first();
        self.inquired = false;
        self.challenger = None;
        if let Some(best) = self.holder {
            out.send(best.process, Message::Grant(best));
        }
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_) => "REQUEST",
            Self::Grant(_) => "GRANT",
            Self::Failed(_) => "FAILED",
            Self::Inquire(_) => "INQUIRE",
            Self::Yield(_) => "YIELD",
            Self::Release(_) => "RELEASE",
        }
    }
}

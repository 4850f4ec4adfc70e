use crate::actor::{LamportClock, Outbox, ProcessId, ProcessSet, Timestamp, shift_down};
use crate::lock::Algorithm;

/// Ricart and Agrawala (1981): ask everyone, and enter when everyone has agreed.
///
/// A process that is inside, or has an earlier request, defers its grant until it leaves.
/// An entry costs 2(N-1) messages. Links may reorder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RicartAgrawala {
    pub(super) clock: LamportClock,
    /// Set from the request until the release.
    pub(super) request: Option<Timestamp>,
    /// The peers that have not yet granted `request`.
    awaiting: ProcessSet,
    deferred: ProcessSet,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Message {
    Request(Timestamp),
    Grant,
}

impl RicartAgrawala {
    pub(super) fn is_holding(&self) -> bool {
        self.request.is_some() && self.awaiting.is_empty()
    }
}

impl Algorithm for RicartAgrawala {
    const NAME: &'static str = "ricart-agrawala";
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self {
            clock: LamportClock::default(),
            request: None,
            awaiting: ProcessSet::new(),
            deferred: ProcessSet::new(),
        }
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        let mine = self.clock.tick(out.me());
        self.request = Some(mine);
        self.awaiting.extend(out.peers());
        out.broadcast(Message::Request(mine));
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
                    out.send(from, Message::Grant);
                }
            }
            Message::Grant => {
                if self.awaiting.remove(from) && self.is_holding() {
                    out.enter();
                }
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.request = None;
        for peer in self.deferred.iter() {
            out.send(peer, Message::Grant);
        }
        self.deferred.clear();
    }

    fn waiting_for(&self) -> ProcessSet {
        self.awaiting.clone()
    }

    fn rebase(states: &mut [Self], messages: &mut Vec<(ProcessId, ProcessId, Message)>) {
        let mut times = Vec::new();
        for Self { clock, request, .. } in states {
            times.push(clock.time_mut());
            times.extend(request.as_mut().map(|request| &mut request.time));
        }
        for (_, _, message) in messages {
            if let Message::Request(stamp) = message {
                times.push(&mut stamp.time);
            }
        }
        shift_down(times);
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

use std::collections::BTreeSet;

use crate::actor::{LamportClock, Outbox, ProcessId, ProcessSet, Timestamp, shift_down};
use crate::lock::Algorithm;

/// Ricart and Agrawala's (1981) variant for readers and writers: a reader never defers another reader.
///
/// All else is as in [`RicartAgrawala`](super::RicartAgrawala). A writer that waits defers every later
/// request, so no stream of readers can starve it. An entry costs 2(N-1) messages. Links may reorder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReadersWriters {
    clock: LamportClock,
    /// Set from the request until the release.
    request: Option<(Timestamp, Mode)>,
    /// The peers that have not yet granted `request`.
    awaiting: ProcessSet,
    deferred: ProcessSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Read,
    Write,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Message {
    Request(Timestamp, Mode),
    Grant,
}

impl ReadersWriters {
    fn ask(&mut self, mode: Mode, out: &mut Outbox<Message>) {
        let mine = self.clock.tick(out.me());
        self.request = Some((mine, mode));
        self.awaiting.extend(out.peers());
        out.broadcast(Message::Request(mine, mode));
        if self.awaiting.is_empty() {
            out.enter();
        }
    }

    fn defers(&self, theirs: Timestamp, their_mode: Mode) -> bool {
        let Some((mine, my_mode)) = self.request else { return false };
        let both_read = my_mode == Mode::Read && their_mode == Mode::Read;
        !both_read && (self.awaiting.is_empty() || mine < theirs)
    }
}

impl Algorithm for ReadersWriters {
    const NAME: &'static str = "readers-writers";
    const READERS_SHARE: bool = true;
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
        self.ask(Mode::Write, out);
    }

    fn request_read(&mut self, out: &mut Outbox<Message>) {
        self.ask(Mode::Read, out);
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Request(theirs, mode) => {
                self.clock.witness(theirs);
                if self.defers(theirs, mode) {
                    self.deferred.insert(from);
                } else {
                    out.send(from, Message::Grant);
                }
            }
            Message::Grant => {
                if self.awaiting.remove(from) && self.awaiting.is_empty() {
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
        let slowest = states.iter_mut().map(|state| *state.clock.time_mut()).min().unwrap_or(0);
        let mut times = Vec::new();
        for Self { clock, request, .. } in states {
            times.push(clock.time_mut());
            times.extend(request.as_mut().map(|(stamp, _)| &mut stamp.time));
        }
        for (_, _, message) in messages {
            if let Message::Request(stamp, _) = message {
                times.push(&mut stamp.time);
            }
        }
        // A reader can stay while others come and go, so its time falls ever further behind. Behind
        // all clocks only the order matters, and the gaps can close.
        let behind =
            BTreeSet::from_iter(times.iter().map(|time| **time).filter(|&it| it < slowest));
        for time in times.iter_mut().filter(|time| ***time < slowest) {
            **time = slowest - behind.range(**time..).count() as u64;
        }
        shift_down(times);
    }
}

impl crate::actor::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_, Mode::Read) => "READ",
            Self::Request(_, Mode::Write) => "WRITE",
            Self::Grant => "GRANT",
        }
    }
}

//! Wrong locks as students write them. Each is an arbiter or Ricart-Agrawala with one mistake.

use std::collections::{HashSet, VecDeque};

use dimex::{
    Algorithm, AnyAlgorithm, LamportClock, Message, Outbox, ProcessId, ProcessSet, Timer, Timestamp,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Note {
    Ask(Option<Timestamp>),
    Grant,
    Release,
}

impl Message for Note {
    fn kind(&self) -> &'static str {
        match self {
            Self::Ask(_) => "ASK",
            Self::Grant => "GRANT",
            Self::Release => "RELEASE",
        }
    }
}

/// It asserts that its holder does not ask again, which only FIFO links make true.
pub const ASSERTS: u8 = 0;
/// It never returns once two wait.
pub const HANGS: u8 = 1;
/// It has room for nine waiters, and forgets a tenth.
pub const FORGETS: u8 = 2;
/// No mistake: a waiter asks again on a timer, and the arbiter ignores one that it knows.
pub const RETRIES: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arbiter<const HOW: u8> {
    queue: VecDeque<ProcessId>,
}

const RETRY: Timer = Timer::named("retry");

pub fn arbiter<const HOW: u8>() -> AnyAlgorithm {
    AnyAlgorithm::of::<Arbiter<HOW>>()
}

impl<const HOW: u8> Algorithm for Arbiter<HOW> {
    const NAME: &'static str = "arbiter";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Note>) {
        if HOW == RETRIES {
            out.set_timer(RETRY, std::time::Duration::from_secs(1));
        }
        out.send(0, Note::Ask(None));
    }

    fn timeout(&mut self, _retry: Timer, out: &mut Outbox<Note>) {
        self.request(out);
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match note {
            Note::Ask(_) if HOW == FORGETS && self.queue.len() == 10 => {}
            Note::Ask(_) if HOW == RETRIES && self.queue.contains(&from) => {}
            Note::Ask(_) => {
                assert!(self.queue.front() != Some(&from), "the holder asks again");
                if HOW == HANGS && self.queue.len() == 2 {
                    loop {
                        std::thread::park();
                    }
                }
                self.queue.push_back(from);
                out.multicast((self.queue.len() == 1).then_some(from), Note::Grant);
            }
            Note::Grant => {
                out.cancel_timer(RETRY);
                out.enter();
            }
            Note::Release => {
                self.queue.pop_front();
                out.multicast(self.queue.front().copied(), Note::Grant);
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Note>) {
        out.send(0, Note::Release);
    }
}

/// It breaks a tie by the order of a fresh `HashSet`.
pub const TOSSES: u8 = 0;
/// It never clears the set of deferred peers.
pub const KEEPS_DEFERRED: u8 = 1;
/// It is correct, but its `rebase` sets only the clocks back.
pub const REBASES_BADLY: u8 = 2;
/// It is correct, and has no `rebase`.
pub const PLAIN: u8 = 3;
/// It is correct, and so is its `rebase`.
pub const REBASES: u8 = 4;

/// Its clock has so many `BITS`, and wraps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Asker<const HOW: u8, const BITS: u8 = 63> {
    clock: LamportClock,
    request: Option<Timestamp>,
    awaiting: ProcessSet,
    deferred: ProcessSet,
}

pub fn asker<const HOW: u8>() -> AnyAlgorithm {
    AnyAlgorithm::of::<Asker<HOW>>()
}

impl<const HOW: u8, const BITS: u8> Algorithm for Asker<HOW, BITS> {
    const NAME: &'static str = "asker";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Note>) {
        let mut mine = self.clock.tick(out.me());
        mine.time %= 1 << BITS;
        (*self.clock.time_mut(), self.request) = (mine.time, Some(mine));
        self.awaiting.extend(out.peers());
        out.broadcast(Note::Ask(self.request));
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        let Note::Ask(Some(theirs)) = note else {
            if self.awaiting.remove(from) && self.awaiting.is_empty() {
                out.enter();
            }
            return;
        };
        self.clock.witness(theirs);
        let wins_toss = || HashSet::from([out.me(), from]).into_iter().next() == Some(out.me());
        let is_ahead = |mine: Timestamp| {
            if HOW == TOSSES && mine.time == theirs.time { wins_toss() } else { mine < theirs }
        };
        if self.request.is_some_and(|mine| self.awaiting.is_empty() || is_ahead(mine)) {
            self.deferred.insert(from);
        } else {
            out.send(from, Note::Grant);
        }
    }

    fn release(&mut self, out: &mut Outbox<Note>) {
        self.request = None;
        out.multicast(self.deferred.iter(), Note::Grant);
        if HOW != KEEPS_DEFERRED {
            self.deferred.clear();
        }
    }

    fn rebase(states: &mut [Self], messages: &mut Vec<(ProcessId, ProcessId, Note)>) {
        if HOW == REBASES_BADLY {
            dimex::shift_down(states.iter_mut().map(|state| state.clock.time_mut()));
        } else if HOW == REBASES {
            let sent = messages.iter_mut().filter_map(|(_, _, note)| match note {
                Note::Ask(Some(stamp)) => Some(&mut stamp.time),
                _ => None,
            });
            let kept = states.iter_mut().flat_map(|Self { clock, request, .. }| {
                request.iter_mut().map(|stamp| &mut stamp.time).chain([clock.time_mut()])
            });
            dimex::shift_down(sent.chain(kept));
        }
    }
}

/// Each waiter asks again on a timer until the arbiter is free.
pub const POLLS: u8 = 0;
/// The same, while processes 0 and 1 play a note back and forth for ever.
pub const POLLS_BESIDE_A_HEARTBEAT: u8 = 1;
/// The arbiter is never free, and each waiter counts its tries.
pub const POLLS_IN_VAIN: u8 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Poller<const HOW: u8> {
    is_taken: bool,
    tries: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Word(&'static str);

impl Message for Word {
    fn kind(&self) -> &'static str {
        self.0
    }
}

pub fn poller<const HOW: u8>() -> AnyAlgorithm {
    AnyAlgorithm::of::<Poller<HOW>>()
}

impl<const HOW: u8> Algorithm for Poller<HOW> {
    const NAME: &'static str = "poller";
    type Message = Word;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self { is_taken: HOW == POLLS_IN_VAIN, tries: 0 }
    }

    fn start(&mut self, out: &mut Outbox<Word>) {
        out.multicast(
            (HOW == POLLS_BESIDE_A_HEARTBEAT && out.me() == 0).then_some(1),
            Word("BEAT"),
        );
    }

    fn request(&mut self, out: &mut Outbox<Word>) {
        self.tries += u64::from(HOW == POLLS_IN_VAIN);
        out.send(0, Word("ASK"));
    }

    fn timeout(&mut self, _retry: Timer, out: &mut Outbox<Word>) {
        self.request(out);
    }

    fn receive(&mut self, from: ProcessId, word: Word, out: &mut Outbox<Word>) {
        match word.0 {
            "ASK" if std::mem::replace(&mut self.is_taken, true) => out.send(from, Word("NO")),
            "ASK" => out.send(from, Word("YES")),
            "YES" => out.enter(),
            "NO" => out.set_timer(RETRY, std::time::Duration::from_millis(1)),
            "FREE" => self.is_taken = false,
            _ => out.send(from, word),
        }
    }

    fn release(&mut self, out: &mut Outbox<Word>) {
        out.send(0, Word("FREE"));
    }
}

//! Protocols whose mistakes no small check shows, each beside a right one that looks much like it.

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use dimex::{
    Actor, Algorithm, AnyAlgorithm, FaultKind, Message, Outbox, ProcessId, ProcessSet, Property,
    Timer,
};

use crate::support::ms;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Say(&'static str, Vec<u64>);

impl Message for Say {
    fn kind(&self) -> &'static str {
        self.0
    }
}

fn say(word: &'static str) -> Say {
    Say(word, Vec::new())
}

const AGAIN: Timer = Timer::named("again");

/// Suzuki-Kasami with no queue: the token goes to the lowest id that waits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LowestFirst {
    requested: Vec<u64>,
    /// The token.
    served: Option<Vec<u64>>,
    wanted: bool,
}

impl Algorithm for LowestFirst {
    const NAME: &'static str = "lowest-first";
    type Message = Say;

    fn new(me: ProcessId, processes: usize) -> Self {
        let zeros = vec![0; processes];
        Self { served: (me == 0).then(|| zeros.clone()), requested: zeros, wanted: false }
    }

    fn request(&mut self, out: &mut Outbox<Say>) {
        self.wanted = true;
        if self.served.is_some() {
            return out.enter();
        }
        self.requested[out.me()] += 1;
        out.broadcast(Say("REQUEST", vec![self.requested[out.me()]]));
    }

    fn receive(&mut self, from: ProcessId, Say(word, numbers): Say, out: &mut Outbox<Say>) {
        if word == "TOKEN" {
            self.served = Some(numbers);
            return out.enter();
        }
        self.requested[from] = self.requested[from].max(numbers[0]);
        if !self.wanted {
            self.release(out);
        }
    }

    fn release(&mut self, out: &mut Outbox<Say>) {
        self.wanted = false;
        let Some(served) = &mut self.served else { return };
        served[out.me()] = self.requested[out.me()];
        if let Some(next) = out.peers().find(|&peer| self.requested[peer] > served[peer]) {
            out.send(next, Say("TOKEN", self.served.take().unwrap()));
        }
    }
}

/// An arbiter that numbers its grants. It serves the newest request first, but not over 300 times
/// in a row. A `rebase` that `FORGETS` that count makes it look as if there were no such limit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Patient<const FORGETS: bool> {
    queue: VecDeque<ProcessId>,
    is_taken: bool,
    grants: u64,
    skipped: u16,
}

impl<const FORGETS: bool> Algorithm for Patient<FORGETS> {
    const NAME: &'static str = "patient";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Say>) {
        out.send(0, say("ASK"));
    }

    fn receive(&mut self, from: ProcessId, Say(word, _): Say, out: &mut Outbox<Say>) {
        match word {
            "GRANT" => return out.enter(),
            "ASK" => self.queue.push_back(from),
            _ => self.is_taken = false,
        }
        if !self.is_taken && !self.queue.is_empty() {
            let skips = self.queue.len() > 1 && self.skipped < 300;
            self.skipped = if skips { self.skipped + 1 } else { 0 };
            let next = if skips { self.queue.pop_back() } else { self.queue.pop_front() };
            (self.is_taken, self.grants) = (true, self.grants + 1);
            out.multicast(next, say("GRANT"));
        }
    }

    fn release(&mut self, out: &mut Outbox<Say>) {
        out.send(0, say("RELEASE"));
    }

    fn rebase(states: &mut [Self], _messages: &mut Vec<(ProcessId, ProcessId, Say)>) {
        if FORGETS {
            (states[0].grants, states[0].skipped) = (0, 0);
        }
    }
}

/// Ask all; a waiter says no; who hears a no asks again after 10 ms, and `STAGGER` more for each id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polite<const STAGGER: u64> {
    is_asking: bool,
    is_refused: bool,
    awaiting: ProcessSet,
}

impl<const STAGGER: u64> Algorithm for Polite<STAGGER> {
    const NAME: &'static str = "polite";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Say>) {
        *self = Self { is_asking: true, is_refused: false, awaiting: out.peers().collect() };
        out.broadcast(say("ASK"));
    }

    fn timeout(&mut self, _again: Timer, out: &mut Outbox<Say>) {
        self.request(out);
    }

    fn receive(&mut self, from: ProcessId, Say(word, _): Say, out: &mut Outbox<Say>) {
        if word == "ASK" {
            return out.send(from, say(if self.is_asking { "NO" } else { "YES" }));
        }
        self.is_refused |= word == "NO";
        self.awaiting.remove(from);
        match (self.awaiting.is_empty(), self.is_refused) {
            (false, _) => {}
            (true, false) => out.enter(),
            (true, true) => {
                self.is_asking = false;
                out.set_timer(AGAIN, ms(10 + STAGGER * out.me() as u64));
            }
        }
    }

    fn release(&mut self, _out: &mut Outbox<Say>) {
        self.is_asking = false;
    }
}

/// Process 1 switches the lamp of process 0 on and then off. It is meant for two processes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lamp<const HOW: u8> {
    has_switched: bool,
    is_on: bool,
    was_off: bool,
    ticks: u64,
}

pub const CLAIMS_DUPLICATION: u8 = 0;
pub const CLAIMS_LOSS: u8 = 1;
/// It counts the ticks of a timer, so that its states have no end.
pub const TICKS: u8 = 2;
pub const STATES_NOTHING: u8 = 3;
/// It says that the lamp is sometimes on after it was off.
pub const HOPES_IN_VAIN: u8 = 4;

pub fn lamp<const HOW: u8>() -> AnyAlgorithm {
    AnyAlgorithm::of_actor::<Lamp<HOW>>()
}

impl<const HOW: u8> Actor for Lamp<HOW> {
    const NAME: &'static str = "lamp";
    const SURVIVES: &'static [FaultKind] = match HOW {
        CLAIMS_DUPLICATION => &[FaultKind::Duplication],
        CLAIMS_LOSS => &[FaultKind::Loss],
        _ => &[],
    };
    type Message = Say;

    fn supports(processes: usize) -> bool {
        processes == 2
    }

    fn new(_me: ProcessId, processes: usize) -> Self {
        assert_eq!(processes, 2);
        Self::default()
    }

    fn inputs(me: ProcessId, _processes: usize) -> Vec<Say> {
        Vec::from_iter((me == 1).then(|| say("SWITCH")))
    }

    fn start(&mut self, out: &mut Outbox<Say>) {
        if HOW == TICKS {
            out.set_timer(AGAIN, ms(1));
        }
    }

    fn timeout(&mut self, _again: Timer, out: &mut Outbox<Say>) {
        self.ticks += 1;
        self.start(out);
    }

    fn receive(&mut self, _from: ProcessId, Say(word, _): Say, out: &mut Outbox<Say>) {
        match word {
            "ON" => self.is_on = true,
            "OFF" => (self.is_on, self.was_off) = (false, true),
            _ if mem::replace(&mut self.has_switched, true) => {}
            _ => ["ON", "OFF"].into_iter().for_each(|word| out.send(0, say(word))),
        }
    }

    fn properties() -> Vec<Property<Self, Say>> {
        let ends_off = Property::<Self, Say>::leads_to(
            "it ends off",
            |world| world.state(0).is_on,
            |world| !world.state(0).is_on,
        );
        let comes_on_again = Property::<Self, Say>::sometimes("it comes on again", |world| {
            world.state(0).is_on && world.state(0).was_off
        });
        match HOW {
            STATES_NOTHING => Vec::new(),
            HOPES_IN_VAIN => vec![comes_on_again],
            _ => vec![ends_off],
        }
    }
}

/// An arbiter that serves the lowest ticket first, and then the lowest id. Its tickets stop at 1,000.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LastTicket {
    queue: BTreeSet<(u16, ProcessId)>,
    is_taken: bool,
    ticket: u16,
}

impl Algorithm for LastTicket {
    const NAME: &'static str = "last-ticket";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Say>) {
        out.send(0, say("ASK"));
    }

    fn receive(&mut self, from: ProcessId, Say(word, _): Say, out: &mut Outbox<Say>) {
        match word {
            "GRANT" => return out.enter(),
            "ASK" => {
                self.ticket = (self.ticket + 1).min(1000);
                self.queue.insert((self.ticket, from));
            }
            _ => self.is_taken = false,
        }
        if !self.is_taken
            && let Some((_, next)) = self.queue.pop_first()
        {
            self.is_taken = true;
            out.send(next, say("GRANT"));
        }
    }

    fn release(&mut self, out: &mut Outbox<Say>) {
        out.send(0, say("RELEASE"));
    }
}

/// It counts its inputs. It says that it sometimes gets to 200, or else that it never does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tally<const EXPECTS_IT: bool>(u64);

impl<const EXPECTS_IT: bool> Actor for Tally<EXPECTS_IT> {
    const NAME: &'static str = "tally";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn inputs(_me: ProcessId, _processes: usize) -> Vec<Say> {
        vec![say("COUNT")]
    }

    fn receive(&mut self, _from: ProcessId, _count: Say, _out: &mut Outbox<Say>) {
        self.0 += 1;
    }

    fn properties() -> Vec<Property<Self, Say>> {
        vec![if EXPECTS_IT {
            Property::sometimes("it gets to 200", |world| world.state(0).0 == 200)
        } else {
            Property::always("it stays below 200", |world| world.state(0).0 < 200)
        }]
    }
}

/// Proposers as in Paxos, which try a higher ballot at once, `TRIES` times in all.
/// Process 0 is the only acceptor.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outbidder<const TRIES: u64> {
    ballot: u64,
    tries: u64,
    is_trying: bool,
}

impl<const TRIES: u64> Actor for Outbidder<TRIES> {
    const NAME: &'static str = "outbidder";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn inputs(me: ProcessId, _processes: usize) -> Vec<Say> {
        Vec::from_iter((me > 0).then(|| Say("PROPOSE", vec![0])))
    }

    fn receive(&mut self, from: ProcessId, Say(word, ballot): Say, out: &mut Outbox<Say>) {
        match word {
            "PROPOSE" if self.is_trying => {}
            "PROPOSE" | "NO" if self.tries < TRIES => {
                (self.is_trying, self.tries) = (true, self.tries + 1);
                self.ballot = (self.ballot.max(ballot[0]) / 100 + 1) * 100 + out.me() as u64;
                out.send(0, Say("PREPARE", vec![self.ballot]));
            }
            "PREPARE" | "ACCEPT" if ballot[0] < self.ballot => {
                out.send(from, Say("NO", vec![self.ballot]));
            }
            "PREPARE" => {
                self.ballot = ballot[0];
                out.send(from, Say("PROMISE", ballot));
            }
            "PROMISE" => out.send(0, Say("ACCEPT", ballot)),
            "ACCEPT" => out.send(from, say("ACCEPTED")),
            _ => (self.is_trying, self.tries) = (false, 0),
        }
    }

    fn properties() -> Vec<Property<Self, Say>> {
        let is_done =
            |world: &dimex::World<'_, Self, Say>| world.states().all(|one| !one.is_trying);
        vec![Property::leads_to("all come to an end", |_| true, is_done)]
    }
}

/// Proposers that try a higher ballot after a refusal and 10 ms, and `STAGGER` more for each id.
/// Process 0 is the only acceptor, and a refusal spoils the ballot that it has promised.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Duel<const STAGGER: u64> {
    ballot: u64,
    is_trying: bool,
}

impl<const STAGGER: u64> Actor for Duel<STAGGER> {
    const NAME: &'static str = "duel";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn inputs(me: ProcessId, _processes: usize) -> Vec<Say> {
        Vec::from_iter((me > 0).then(|| say("PROPOSE")))
    }

    fn timeout(&mut self, _again: Timer, out: &mut Outbox<Say>) {
        self.ballot += 100;
        out.send(0, Say("PREPARE", vec![self.ballot]));
    }

    fn receive(&mut self, from: ProcessId, Say(word, ballot): Say, out: &mut Outbox<Say>) {
        match word {
            "PROPOSE" if mem::replace(&mut self.is_trying, true) => {}
            "PROPOSE" => self.timeout(AGAIN, out),
            "PREPARE" if ballot[0] > self.ballot => {
                self.ballot = ballot[0];
                out.send(from, Say("PROMISE", ballot));
            }
            "PROMISE" => out.send(0, Say("ACCEPT", ballot)),
            "ACCEPT" if ballot[0] == self.ballot => out.send(from, say("ACCEPTED")),
            "ACCEPTED" => self.is_trying = false,
            "PREPARE" | "ACCEPT" => {
                self.ballot += 1;
                out.send(from, Say("NO", vec![self.ballot]));
            }
            _ => {
                self.ballot = ballot[0];
                out.set_timer(AGAIN, ms(10 + STAGGER * out.me() as u64));
            }
        }
    }

    fn properties() -> Vec<Property<Self, Say>> {
        let is_done =
            |world: &dimex::World<'_, Self, Say>| world.states().all(|one| !one.is_trying);
        vec![Property::leads_to("all get through", |_| true, is_done)]
    }
}

/// An arbiter that tidies up after every `EVERY` grants, and keeps only three waiters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tidy<const EVERY: u64> {
    /// The holder, and then those who wait.
    line: VecDeque<ProcessId>,
    grants: u64,
}

impl<const EVERY: u64> Algorithm for Tidy<EVERY> {
    const NAME: &'static str = "tidy";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Say>) {
        out.send(0, say("ASK"));
    }

    fn receive(&mut self, from: ProcessId, Say(word, _): Say, out: &mut Outbox<Say>) {
        match word {
            "GRANT" => return out.enter(),
            "ASK" => self.line.push_back(from),
            _ => _ = self.line.pop_front(),
        }
        if let Some(&next) = self.line.front().filter(|_| word != "ASK" || self.line.len() == 1) {
            out.send(next, say("GRANT"));
            self.grants += 1;
            if self.grants.is_multiple_of(EVERY) {
                self.line.truncate(4);
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Say>) {
        out.send(0, say("RELEASE"));
    }
}

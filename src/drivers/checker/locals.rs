//! Numbers for the states of single processes and for messages, and a cache of their transitions.
//!
//! Millions of global states are made of a few thousand local ones. So an algorithm's handler runs
//! once for each local state and input, and the search itself moves only small integers.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::actor::{Boxed, BoxedMessage, Command, Input, Notice, Outbox, ProcessId};
use crate::drivers::node::{Node, Phase};
use crate::error::{Result, catch_panic};

pub(super) type LocalId = u32;
pub(super) type MessageId = u32;
pub(super) type TransitionId = u32;

/// A guess at the bookkeeping around one interned value, for the memory limit.
const OVERHEAD_BYTES: usize = 256;

/// A process together with its application.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) process: ProcessId,
    pub(super) node: Node<Boxed>,
    /// How many more times it may ask for the lock, or begin a transaction.
    pub(super) remaining: u64,
    /// The transaction on which it has yet to vote.
    pub(super) owes_vote: Option<u64>,
    /// The transactions that it has committed and aborted, a bit each.
    pub(super) decisions: [u32; 2],
}

/// What the search asks about a local state again and again.
#[derive(Clone, Debug)]
pub(super) struct Facts {
    pub(super) is_holding: bool,
    pub(super) is_waiting: bool,
    pub(super) is_down: bool,
    pub(super) owes_vote: bool,
    pub(super) decisions: [u32; 2],
    /// The transitions that need no message, once they have been worked out.
    own: Option<Range<TransitionId>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    pub(super) from: u16,
    pub(super) to: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Transition {
    pub(super) next: LocalId,
    pub(super) cause: Cause,
    /// How it changes the fingerprint of a state whose links may reorder.
    pub(super) difference: u64,
    sends: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Start,
    Crash,
    Delivery,
    Command(Command),
    /// The index among the node's running timers.
    Timeout(u16),
}

pub(super) struct Locals {
    processes: usize,
    is_lock: bool,
    may_crash: bool,
    states: IndexSet<Local, FxBuildHasher>,
    facts: Vec<Facts>,
    messages: IndexSet<(ProcessId, ProcessId, BoxedMessage), FxBuildHasher>,
    routes: Vec<Route>,
    transitions: Vec<Transition>,
    sends: Vec<MessageId>,
    deliveries: FxHashMap<(LocalId, MessageId), TransitionId>,
    pub(super) bytes: usize,
}

/// Spreads a number over 64 bits (the finaliser of SplitMix64).
pub(super) fn scramble(number: u64) -> u64 {
    let mixed = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

/// A state's fingerprint is the sum of the keys of its parts.
pub(super) fn local_key(local: LocalId) -> u64 {
    scramble(u64::from(local))
}

/// `place` is the message's place in the queue of a FIFO link, or else 0.
pub(super) fn message_key(message: MessageId, place: u64) -> u64 {
    scramble((place + 2) << 32 | u64::from(message))
}

pub(super) fn budget_key(budget: u32) -> u64 {
    scramble(1 << 32 | u64::from(budget))
}

impl Locals {
    pub(super) fn new(processes: usize, is_lock: bool, may_crash: bool) -> Self {
        Self {
            processes,
            is_lock,
            may_crash,
            states: IndexSet::default(),
            facts: Vec::new(),
            messages: IndexSet::default(),
            routes: Vec::new(),
            transitions: Vec::new(),
            sends: Vec::new(),
            deliveries: FxHashMap::default(),
            bytes: 0,
        }
    }

    pub(super) fn facts(&self, local: LocalId) -> &Facts {
        &self.facts[local as usize]
    }

    pub(super) fn route(&self, message: MessageId) -> Route {
        self.routes[message as usize]
    }

    pub(super) fn message(&self, message: MessageId) -> &BoxedMessage {
        &self.messages[message as usize].2
    }

    pub(super) fn transition(&self, transition: TransitionId) -> &Transition {
        &self.transitions[transition as usize]
    }

    pub(super) fn sends(&self, transition: &Transition) -> &[MessageId] {
        &self.sends[transition.sends.start as usize..transition.sends.end as usize]
    }

    pub(super) fn start(&mut self, fresh: Local) -> Result<TransitionId> {
        let local = self.intern(fresh);
        self.work_out(local, Cause::Start, Input::Start, 0)
    }

    #[inline]
    pub(super) fn delivery(&mut self, local: LocalId, message: MessageId) -> Result<TransitionId> {
        match self.deliveries.get(&(local, message)) {
            Some(&known) => Ok(known),
            None => self.work_out_delivery(local, message),
        }
    }

    /// The transitions that a process can make without a message.
    #[inline]
    pub(super) fn own_transitions(&mut self, local: LocalId) -> Result<Range<TransitionId>> {
        match &self.facts(local).own {
            Some(known) => Ok(known.clone()),
            None => self.work_out_own(local),
        }
    }

    #[cold]
    fn work_out_delivery(&mut self, local: LocalId, message: MessageId) -> Result<TransitionId> {
        let (from, _, payload) = self.messages[message as usize].clone();
        let transition = self.work_out(
            local,
            Cause::Delivery,
            Input::Message(from, payload),
            message_key(message, 0),
        )?;
        self.deliveries.insert((local, message), transition);
        Ok(transition)
    }

    #[cold]
    fn work_out_own(&mut self, local: LocalId) -> Result<Range<TransitionId>> {
        let first = self.transitions.len() as TransitionId;
        for (cause, input) in self.own_inputs(&self.states[local as usize]) {
            self.work_out(local, cause, input, 0)?;
        }
        let own = first..self.transitions.len() as TransitionId;
        self.facts[local as usize].own = Some(own.clone());
        Ok(own)
    }

    fn own_inputs(&self, local: &Local) -> Vec<(Cause, Input<BoxedMessage>)> {
        if local.node.phase() == Phase::Crashed {
            return vec![(Cause::Start, Input::Start)];
        }
        let more = (local.remaining > 0).then_some(if self.is_lock {
            Command::Request
        } else {
            Command::Begin
        });
        let votes = local
            .owes_vote
            .into_iter()
            .flat_map(|transaction| [true, false].map(|yes| Command::Vote { transaction, yes }));
        let commands = more
            .into_iter()
            .chain(votes)
            .chain([Command::Release])
            .filter(|&command| local.node.accepts(command));
        let timers = (0..)
            .zip(local.node.timers())
            .map(|(index, &timer)| (Cause::Timeout(index), Input::Timeout(timer)));
        let crash = self.may_crash.then_some((Cause::Crash, Input::Crash));
        commands
            .map(|command| (Cause::Command(command), Input::Command(command)))
            .chain(timers)
            .chain(crash)
            .collect()
    }

    /// Runs the handler. `consumed` is the key of the message that it takes, or 0.
    fn work_out(
        &mut self,
        from: LocalId,
        cause: Cause,
        input: Input<BoxedMessage>,
        consumed: u64,
    ) -> Result<TransitionId> {
        let mut local = self.states[from as usize].clone();
        let sender = local.process;
        let mut out = Outbox::new(sender, self.processes);
        catch_panic(sender, || local.node.step(input, &mut out))?;
        local.follow(cause, &out);
        let next = self.intern(local);
        let mut difference = local_key(next).wrapping_sub(local_key(from)).wrapping_sub(consumed);
        let first = self.sends.len() as u32;
        for (to, payload) in out.sends {
            let message = self.intern_message(sender, to, payload);
            difference = difference.wrapping_add(message_key(message, 0));
            self.sends.push(message);
        }
        let sends = first..self.sends.len() as u32;
        self.bytes += 2 * (size_of::<Transition>() + size_of::<MessageId>() * (3 + sends.len()));
        self.transitions.push(Transition { next, cause, difference, sends });
        Ok(self.transitions.len() as TransitionId - 1)
    }

    fn intern(&mut self, local: Local) -> LocalId {
        let (index, is_new) = self.states.insert_full(local);
        if is_new {
            let local = &self.states[index];
            self.bytes += estimate_bytes(local);
            self.facts.push(Facts {
                is_holding: local.node.phase() == Phase::Holding,
                is_waiting: local.node.is_waiting(),
                is_down: local.node.phase() == Phase::Crashed,
                owes_vote: local.owes_vote.is_some(),
                decisions: local.decisions,
                own: None,
            });
        }
        index as LocalId
    }

    fn intern_message(
        &mut self,
        from: ProcessId,
        to: ProcessId,
        payload: BoxedMessage,
    ) -> MessageId {
        let (index, is_new) = self.messages.insert_full((from, to, payload));
        if is_new {
            self.bytes += estimate_bytes(&self.messages[index]);
            self.routes.push(Route { from: from as u16, to: to as u16 });
        }
        index as MessageId
    }
}

impl Local {
    /// Keeps the application's part of the state in step with the node's.
    fn follow(&mut self, cause: Cause, out: &Outbox<BoxedMessage>) {
        match cause {
            Cause::Command(Command::Request) => self.remaining -= 1,
            // A coordinator that is still busy ignores the command.
            Cause::Command(Command::Begin) => self.remaining -= u64::from(!out.is_empty()),
            Cause::Command(Command::Vote { .. }) | Cause::Crash => self.owes_vote = None,
            _ => {}
        }
        for notice in &out.notices {
            match *notice {
                Notice::Prepare { transaction } => self.owes_vote = Some(transaction),
                Notice::Decide { transaction, commit } => {
                    self.owes_vote.take_if(|owed| *owed == transaction);
                    self.decisions[usize::from(commit)] |= 1 << transaction;
                }
                _ => {}
            }
        }
    }
}

/// Hashing visits all of a value's data, so it can measure a value of any type.
fn estimate_bytes(value: &impl Hash) -> usize {
    struct Ruler(usize);

    impl Hasher for Ruler {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len();
        }

        fn finish(&self) -> u64 {
            self.0 as u64
        }
    }

    let mut ruler = Ruler(0);
    value.hash(&mut ruler);
    OVERHEAD_BYTES + 2 * ruler.0
}

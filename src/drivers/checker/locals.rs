//! Numbers for the states of single processes and for messages, and a cache of their transitions.
//!
//! Millions of global states are made of a few thousand local ones. So a handler runs only a few
//! times for each local state and input, and the search itself moves only small integers.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fingerprint::{local_key, message_key, scramble};
use crate::actor::{BoxedMessage, Message, ProcessId, Standing, Timer};
use crate::drivers::boxed::Boxed;
use crate::drivers::choices::{Allowance, Budgets, OwnStep};
use crate::drivers::handler::{self, Call, Effects};
use crate::drivers::node::Node;
use crate::drivers::protocol::{Input, Observable};
use crate::drivers::spec::Addressed;
use crate::error::{Error, Result};
use crate::trace::{Inputs, Role};

pub(super) type LocalId = u32;
pub(super) type MessageId = u32;
pub(super) type TransitionId = u32;

/// A guess at the bookkeeping around one interned value, for the memory limit.
const OVERHEAD_BYTES: usize = 256;
/// Every handler runs twice, to see that it is pure. The first transitions run more often, so that
/// a coin which one of them tosses cannot land alike each time.
const EARLY_TRANSITIONS: usize = 512;
const EARLY_REPEATS: usize = 15;

/// A process together with its application.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) process: ProcessId,
    pub(super) node: Node<Boxed>,
    pub(super) allowance: Allowance,
}

/// What the search asks about a local state again and again.
#[derive(Clone, Debug)]
pub(super) struct Facts {
    pub(super) standing: Standing,
    pub(super) owes_reply: bool,
    /// A hash of its notices in force, or 0 if it has none.
    pub(super) notices_key: u64,
    /// The transitions that need no message, once they have been worked out.
    own: Option<Range<TransitionId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub(super) from: u16,
    pub(super) to: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Transition {
    pub(super) next: LocalId,
    /// How it changes a fingerprint, where every message is first on its link.
    pub(super) difference: u64,
    sends: Range<u32>,
}

/// The part of a transition that the search seldom needs.
#[derive(Clone, Debug)]
pub(super) struct Details {
    pub(super) before: LocalId,
    pub(super) cause: Cause,
    /// The timers that it sets or cancels.
    pub(super) timers: Box<[Timer]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Delivery(MessageId),
    Own(OwnStep),
}

pub(super) struct Locals {
    processes: usize,
    /// Those at the start. A step that they do not allow is never worked out.
    budgets: Budgets,
    inputs: Inputs,
    states: IndexSet<Local, FxBuildHasher>,
    facts: Vec<Facts>,
    messages: IndexSet<Addressed, FxBuildHasher>,
    links: Vec<Link>,
    pub(super) transitions: Vec<Transition>,
    pub(super) details: Vec<Details>,
    sends: Vec<MessageId>,
    deliveries: FxHashMap<(LocalId, MessageId), TransitionId>,
    pub(super) bytes: usize,
}

impl Locals {
    pub(super) fn new(processes: usize, budgets: Budgets, inputs: Inputs) -> Self {
        Self {
            processes,
            budgets,
            inputs,
            states: IndexSet::default(),
            facts: Vec::new(),
            messages: IndexSet::default(),
            links: Vec::new(),
            transitions: Vec::new(),
            details: Vec::new(),
            sends: Vec::new(),
            deliveries: FxHashMap::default(),
            bytes: 0,
        }
    }

    pub(super) fn count(&self) -> usize {
        self.states.len()
    }

    pub(super) fn local(&self, local: LocalId) -> &Local {
        &self.states[local as usize]
    }

    pub(super) fn facts(&self, local: LocalId) -> &Facts {
        &self.facts[local as usize]
    }

    pub(super) fn link(&self, message: MessageId) -> Link {
        self.links[message as usize]
    }

    pub(super) fn message(&self, message: MessageId) -> &Addressed {
        &self.messages[message as usize]
    }

    pub(super) fn transition(&self, transition: TransitionId) -> &Transition {
        &self.transitions[transition as usize]
    }

    pub(super) fn sends(&self, transition: &Transition) -> &[MessageId] {
        &self.sends[transition.sends.start as usize..transition.sends.end as usize]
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
        let transition = self.work_out(local, Cause::Delivery(message))?;
        self.deliveries.insert((local, message), transition);
        Ok(transition)
    }

    #[cold]
    fn work_out_own(&mut self, local: LocalId) -> Result<Range<TransitionId>> {
        let first = self.transitions.len() as TransitionId;
        let Local { node, allowance, .. } = self.local(local);
        for step in allowance.steps_of(node) {
            if self.budgets.need(step, || true).is_some() {
                self.work_out(local, Cause::Own(step))?;
            }
        }
        let own = first..self.transitions.len() as TransitionId;
        self.facts[local as usize].own = Some(own.clone());
        Ok(own)
    }

    fn work_out(&mut self, before: LocalId, cause: Cause) -> Result<TransitionId> {
        let sender = self.local(before).process;
        let (local, Effects { out, .. }) = self.run_pure(before, cause)?;
        let next = self.intern(local);
        let mut difference = local_key(next).wrapping_sub(local_key(before));
        if let Cause::Delivery(message) = cause {
            difference = difference.wrapping_sub(message_key(message, 0));
        }
        let first = self.sends.len();
        for (to, payload) in out.sends {
            let message = self.intern_message((sender, to, payload));
            difference = difference.wrapping_add(message_key(message, 0));
            self.sends.push(message);
        }
        // Each link keeps its order, and so the messages of one link lie side by side.
        self.sends[first..].sort_by_key(|&message| self.links[message as usize]);
        let sends = first as u32..self.sends.len() as u32;
        let own_bytes =
            size_of::<(Transition, Details)>() + size_of::<MessageId>() * (3 + sends.len());
        self.bytes += 2 * own_bytes;
        self.transitions.push(Transition { next, difference, sends });
        let timers = out.timers.iter().map(|&(timer, _)| timer).collect();
        self.details.push(Details { before, cause, timers });
        Ok(self.transitions.len() as TransitionId - 1)
    }

    /// Runs the handler more than once, and fails if it does not do the same each time.
    fn run_pure(&self, before: LocalId, cause: Cause) -> Result<(Local, Effects)> {
        let before = self.local(before);
        let input = self.input(before.process, cause);
        let run = || {
            let mut node = before.node.clone();
            let effects = handler::step(&mut node, before.process, self.processes, input.clone())?;
            Ok::<_, Error>((node, effects))
        };
        let (node, effects) = run()?;
        let repeats = if self.transitions.len() < EARLY_TRANSITIONS { EARLY_REPEATS } else { 1 };
        for _ in 0..repeats {
            let is_alike = run().is_ok_and(|(other_node, other)| {
                // The order of sends to different processes makes no state of its own, but a trace
                // numbers its messages by it.
                (&other_node, &other.out.sends) == (&node, &effects.out.sends)
            });
            if !is_alike {
                return Err(impure(before, &input));
            }
        }
        let mut allowance = before.allowance.clone();
        if let Cause::Own(step) = cause {
            allowance.spend(step);
        }
        Ok((Local { process: before.process, node, allowance }, effects))
    }

    fn input(&self, process: ProcessId, cause: Cause) -> Input<BoxedMessage> {
        match cause {
            Cause::Delivery(message) => {
                let (from, _, payload) = self.message(message).clone();
                Input::Message(from, payload)
            }
            Cause::Own(OwnStep::Tell(number)) => {
                Input::Message(process, self.inputs.get(process, number).expect("it is listed"))
            }
            Cause::Own(OwnStep::Command(command)) => Input::Command(command),
            Cause::Own(OwnStep::Timeout(timer)) => Input::Timeout(timer),
            Cause::Own(OwnStep::Crash) => Input::Crash,
            Cause::Own(OwnStep::Restart) => Input::Start,
        }
    }

    pub(super) fn intern(&mut self, local: Local) -> LocalId {
        let (index, is_new) = self.states.insert_full(local);
        if is_new {
            let Local { process, node, .. } = &self.states[index];
            self.bytes += estimate_bytes(node);
            let notices = node.protocol.notices_in_force();
            let key = || scramble(FxBuildHasher.hash_one((process, &notices)));
            self.facts.push(Facts {
                standing: node.standing(),
                owes_reply: node.command_in(Role::Reply).is_some(),
                notices_key: if notices.is_empty() { 0 } else { key() },
                own: None,
            });
        }
        index as LocalId
    }

    pub(super) fn intern_message(&mut self, message: Addressed) -> MessageId {
        let link = Link { from: message.0 as u16, to: message.1 as u16 };
        let (index, is_new) = self.messages.insert_full(message);
        if is_new {
            self.bytes += estimate_bytes(&self.messages[index]);
            self.links.push(link);
        }
        index as MessageId
    }
}

fn impure(local: &Local, input: &Input<BoxedMessage>) -> Error {
    let message = match input {
        Input::Message(_, message) => format!(" and the message {}", message.label()),
        _ => String::new(),
    };
    Error::Impure(format!(
        "{} does not always do the same with the state {:?}{message}",
        Call::of(local.process, input),
        local.node.protocol
    ))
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

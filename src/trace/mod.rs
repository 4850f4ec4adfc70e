//! Traces: steps, and the events that follow from them.

mod coverage;
mod event;
mod monitor;
mod operation;
mod quote;

mod inputs;
mod step;
mod story;

use std::collections::BTreeMap;
use std::ops::Not;

pub use coverage::Coverage;
pub use event::{Event, EventKind};
pub(crate) use inputs::Inputs;
pub(crate) use monitor::Monitor;
pub(crate) use operation::{Operation, Output, Role, Signature};
pub(crate) use quote::{MAX_ECHOED_CHARS, abridge, abridge_note, echo};
use serde::{Deserialize, Serialize};
pub(crate) use step::{Fate, Groups, MessageIds, Remark, Step};
pub(crate) use story::Narrator;

use crate::actor::{Caller, ProcessId, ProcessSet, Verdict};

/// What happened in a run, or in a counterexample, event by event.
///
/// Each process's events are in its own order, a send comes before its receive, and entries and
/// exits are in the order in which the resource saw them. The last event is an
/// [`End`](EventKind::End).
#[derive(Clone, Debug)]
pub struct Trace {
    pub(crate) header: Header,
    pub(crate) events: Vec<Event>,
    /// Each event's line in the file that it was read from, if any.
    pub(crate) lines: Vec<usize>,
    /// A file has only their labels.
    pub(crate) inputs: Inputs,
}

/// All that a replay needs besides the events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    /// The algorithm's [name](crate::Algorithm::NAME).
    pub algorithm: String,
    /// How many processes there are.
    pub processes: usize,
    /// What made the trace.
    pub source: Source,
    /// Whether links may reorder.
    pub reorder: bool,
    /// Whether recovery wraps the algorithm.
    pub recover: bool,
    /// Whether the resource refuses a deposed holder.
    pub fencing: bool,
    /// The seed of the run, if it was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The extra delay of each [slow](crate::Setup::slow) process. It explains the times, and a
    /// replay does not need it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub slow_ns: BTreeMap<ProcessId, u64>,
    /// The protocol's [parameters](crate::Protocol::parameter), from which it can be built again.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// The [role](crate::Protocol::role) of each process that has one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub roles: BTreeMap<ProcessId, String>,
    /// Whether the network is a [set](crate::Bounds::message_set), in which a message stays once it has arrived.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub message_set: bool,
    /// Whether [time](crate::Protocol::timed) passes in steps of its own, and each timer fires just when it is due.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub timed: bool,
    /// The longest that a message then takes, if there is a [bound](crate::Protocol::max_delay).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_delay_ns: Option<u64>,
    /// Whether recovery has no clock, and its [suspicions](EventKind::Suspect) and
    /// [heartbeats](EventKind::Repeat) are steps of their own, as in a [check](crate::Bounds::recover).
    #[serde(default, skip_serializing_if = "Not::not")]
    pub oracle: bool,
    /// Whether it then needs no receipts, since no link loses, doubles or reorders a message.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub perfect_links: bool,
    /// The revision of dimex's rules that the trace was made under.
    #[serde(default, skip_serializing_if = "is_first")]
    pub revision: u32,
}

fn is_first(revision: &u32) -> bool {
    *revision == 0
}

/// What made a trace, which decides what its times mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// Real threads, in real time.
    Threads,
    /// The simulator, in virtual time.
    Simulator,
    /// The checker. Each step takes a nominal microsecond.
    Checker,
    /// Shrinking. Each step takes a nominal microsecond.
    Shrinker,
    /// A loom model. Each step takes a nominal microsecond.
    Loom,
}

impl Header {
    /// That of a run with FIFO links, and no recovery.
    pub(crate) fn new(algorithm: &str, processes: usize, source: Source) -> Self {
        Self {
            algorithm: algorithm.to_owned(),
            processes,
            source,
            reorder: false,
            recover: false,
            fencing: true,
            seed: None,
            slow_ns: BTreeMap::new(),
            parameters: BTreeMap::new(),
            roles: BTreeMap::new(),
            message_set: false,
            timed: false,
            max_delay_ns: None,
            oracle: false,
            perfect_links: false,
            revision: 0,
        }
    }
}

impl Trace {
    /// The most events that a trace may have.
    pub const MAX_EVENTS: usize = 5_000_000;

    pub(crate) fn new(header: Header, events: Vec<Event>, inputs: Inputs) -> Self {
        Self { header, events, lines: Vec::new(), inputs }
    }

    /// What was run, and how.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The events, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// How many steps there are: requests, deliveries, exits, timers and faults.
    pub fn steps(&self) -> usize {
        self.events.iter().filter(|event| event.kind.is_step()).count()
    }

    /// The verdict that the trace states. A [replay](crate::AnyAlgorithm::replay) tests it.
    pub fn verdict(&self) -> Verdict {
        match self.events.last().map(|event| &event.kind) {
            Some(EventKind::End { verdict, .. }) => *verdict,
            _ => unreachable!("every trace has an end"),
        }
    }

    /// The name of the [`Property`](crate::Property) that the trace violates, if it does.
    pub fn property(&self) -> Option<&str> {
        match &self.events.last()?.kind {
            EventKind::End { property, .. } => property.as_deref(),
            _ => None,
        }
    }

    /// How many steps lead to the loop, if the trace ends in one. The other steps go round it once.
    pub fn loop_after(&self) -> Option<usize> {
        match self.events.last()?.kind {
            EventKind::End { loop_after, .. } => loop_after,
            _ => None,
        }
    }

    /// The calls that no order explains, if the trace violates a property that asks for one.
    pub fn unordered(&self) -> &[Caller] {
        match self.events.last().map(|event| &event.kind) {
            Some(EventKind::End { unordered, .. }) => unordered,
            _ => &[],
        }
    }

    /// Makes one step of each run of steps in which time passes.
    pub(crate) fn with_waits_joined(mut self) -> Self {
        let (loop_start, mut joined) = (self.loop_after(), Vec::new());
        let mut steps = usize::from(self.events[0].kind.is_step());
        self.events.dedup_by(|next, event| {
            steps += usize::from(next.kind.is_step());
            let (EventKind::Elapse { ns }, EventKind::Elapse { ns: more }) =
                (&mut event.kind, &next.kind)
            else {
                return false;
            };
            let stays_apart = loop_start == Some(steps - 1);
            if !stays_apart {
                (*ns, event.time_ns) = (ns.saturating_add(*more), next.time_ns);
                joined.push(steps);
            }
            !stays_apart
        });
        if let Some(EventKind::End { broken_after, loop_after, .. }) =
            self.events.last_mut().map(|end| &mut end.kind)
        {
            for steps in broken_after.iter_mut().chain(loop_after) {
                *steps -= joined.partition_point(|step| step <= steps);
            }
        }
        self
    }

    /// Whether the trace shows less than a whole run, and why.
    pub fn coverage(&self) -> Coverage {
        match self.events.last().map(|event| &event.kind) {
            Some(EventKind::End { coverage, .. }) => *coverage,
            _ => unreachable!("every trace has an end"),
        }
    }

    /// Who has given up or been refused, and has not entered since.
    pub(crate) fn retrying(&self) -> ProcessSet {
        let mut retrying = ProcessSet::new();
        for event in self.events.iter().filter(|_| self.is_of_run()) {
            match event.kind {
                EventKind::Abandon | EventKind::Refused => _ = retrying.insert(event.process),
                EventKind::Enter { .. } => _ = retrying.remove(event.process),
                _ => {}
            }
        }
        retrying
    }

    pub(crate) fn is_of_run(&self) -> bool {
        matches!(self.header.source, Source::Threads | Source::Simulator)
    }

    pub(crate) fn line_of(&self, event: usize) -> usize {
        self.lines.get(event).copied().unwrap_or(event + 2)
    }
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        (&self.header, &self.events) == (&other.header, &other.events)
    }
}

impl Eq for Trace {}

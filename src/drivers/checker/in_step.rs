//! Timers of one length that run out together.
//!
//! A loop lets a timer fire only when no message is due. But two processes that back off for the
//! same time wake at the same moment, so the second fires before it hears from the first.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::edges::Edge;
use super::model::Model;
use super::tables::{Cause, LocalId, State};
use crate::actor::{ProcessId, Timer};
use crate::drivers::choices::{Need, OwnStep};
use crate::error::Result;

/// How long the running timers are. That is no part of a state.
#[derive(Default)]
pub(super) struct TimerLengths {
    /// On the first way to that local state.
    by_local: FxHashMap<(LocalId, Timer), Duration>,
    /// For a local state that no step has led to, such as the first or a shifted one.
    latest: FxHashMap<(ProcessId, Timer), Duration>,
}

/// A timer has just fired, and others of its length may follow at once.
#[derive(Clone, Copy, Hash)]
pub(super) struct InStep {
    length: Duration,
    /// Their order makes no difference, so they follow in that of the processes.
    next_process: u16,
}

impl TimerLengths {
    pub(super) fn note_set(&mut self, process: ProcessId, set: &[(Timer, Option<Duration>)]) {
        let set = set.iter().filter_map(|&(timer, length)| Some(((process, timer), length?)));
        self.latest.extend(set);
    }

    /// A step from one local state to another has left `timer` running.
    pub(super) fn note_running(
        &mut self,
        (before, after): (LocalId, LocalId),
        timer: Timer,
        set: &[(Timer, Option<Duration>)],
    ) {
        let anew = set.iter().rfind(|(one, _)| *one == timer).and_then(|(_, length)| *length);
        if let Some(length) = anew.or(self.by_local.get(&(before, timer)).copied()) {
            self.by_local.entry((after, timer)).or_insert(length);
        }
    }

    fn get(&self, process: ProcessId, local: LocalId, timer: Timer) -> Option<Duration> {
        self.by_local.get(&(local, timer)).or(self.latest.get(&(process, timer))).copied()
    }
}

impl InStep {
    /// `None` unless `edge` is a timeout, and another may follow it.
    pub(super) fn after(model: &mut Model<'_>, state: &State, edge: &Edge) -> Result<Option<Self>> {
        let Some(length) = timer_length(model, state, edge) else { return Ok(None) };
        let in_step = Self { length, next_process: edge.process + 1 };
        Ok((!in_step.followers(model, state)?.is_empty()).then_some(in_step))
    }

    /// The timeouts that may follow. They are not early, and so spend no budget.
    pub(super) fn timeouts(self, model: &mut Model<'_>, state: &State) -> Result<Vec<Edge>> {
        let mut edges = self.followers(model, state)?;
        for edge in &mut edges {
            let after = model.state_after(state, edge)?;
            edge.after = model.tables().fingerprint(&after);
        }
        Ok(edges)
    }

    fn followers(self, model: &mut Model<'_>, state: &State) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        for process in self.next_process..model.bounds.processes as u16 {
            let local = state[usize::from(process)];
            for own in model.locals.ask(|tables| tables.own_transitions(local))? {
                let (need, transition) = (Need::Inevitable, Some(own));
                let edge = Edge { process, need, message: None, transition, after: 0 };
                edges.extend(
                    (timer_length(model, state, &edge) == Some(self.length)).then_some(edge),
                );
            }
        }
        Ok(edges)
    }
}

fn timer_length(model: &Model<'_>, state: &State, edge: &Edge) -> Option<Duration> {
    let Cause::Own(OwnStep::Timeout(timer)) = model.tables().details(edge.transition?).cause else {
        return None;
    };
    let process = usize::from(edge.process);
    model.locals.timer_lengths.get(process, state[process], timer)
}

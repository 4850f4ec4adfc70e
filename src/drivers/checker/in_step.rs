//! Timers of one length that run out together.
//!
//! A loop lets a timer fire only when no message is due. But two processes that back off for the
//! same time wake at the same moment, so the second fires before it hears from the first.

use std::time::Duration;

use super::edges::Edge;
use super::model::Model;
use super::tables::State;
use crate::drivers::choices::Need;
use crate::error::Result;
use crate::trace::Step;

/// A timer has just fired, and others of its length may follow at once.
#[derive(Clone, Copy, Hash)]
pub(super) struct InStep {
    length: Duration,
    /// Their order makes no difference, so they follow in that of the processes.
    next_process: u16,
}

impl InStep {
    /// `None` unless `edge` is a timeout, and another may follow it.
    pub(super) fn after(model: &mut Model, state: &State, edge: &Edge) -> Result<Option<Self>> {
        // Where time passes in steps, timers that are due together fire together anyway.
        let length = timer_length(model, state, edge).filter(|_| model.tables().unit.is_none());
        let Some(length) = length else { return Ok(None) };
        let in_step = Self { length, next_process: edge.process + 1 };
        Ok((!in_step.followers(model, state)?.is_empty()).then_some(in_step))
    }

    /// The timeouts that may follow. They are not early, and so spend no budget.
    pub(super) fn timeouts(self, model: &mut Model, state: &State) -> Result<Vec<Edge>> {
        let mut edges = self.followers(model, state)?;
        for edge in &mut edges {
            let after = model.state_after(state, edge)?;
            edge.after = model.tables().fingerprint(&after);
        }
        Ok(edges)
    }

    fn followers(self, model: &mut Model, state: &State) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        for process in self.next_process..model.bounds.processes as u16 {
            let local = state[usize::from(process)];
            for own in model.locals.ask(|tables| tables.own_transitions(local))? {
                let edge = Edge::new(process, Need::Inevitable, Some(own));
                edges.extend(
                    (timer_length(model, state, &edge) == Some(self.length)).then_some(edge),
                );
            }
        }
        Ok(edges)
    }
}

fn timer_length(model: &Model, state: &State, edge: &Edge) -> Option<Duration> {
    let Step::Timeout(timer) = model.tables().details(edge.transition?).step else {
        return None;
    };
    let process = usize::from(edge.process);
    model.locals.timer_lengths.get(process, state[process], timer)
}

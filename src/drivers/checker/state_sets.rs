//! The model for someone who invokes the operations and sees no message, and so needs whole sets
//! of states.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::edges::Edge;
use super::model::{Model, Premises};
use super::stuck::ProgressSearch;
use super::tables::{LocalId, State, TransitionId};
use crate::actor::{Phase, ProcessId};
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::Need;
use crate::drivers::quota::Quota;
use crate::drivers::stepper::{Position, Shape};
use crate::error::Result;
use crate::trace::{Operation, Step};

pub(crate) struct StateSets {
    model: Model,
    progress: ProgressSearch,
    invocations: FxHashMap<(LocalId, Operation), TransitionId>,
}

impl StateSets {
    /// Also returns the first state.
    pub(crate) fn new(start: &Position, bounds: &Bounds) -> Result<(Self, Vec<u32>)> {
        let mut model = Model::new(start, bounds, &Quota::unlimited(), Premises::of(start))?;
        model.locals.has_outside_clients = true;
        let first = model.first.clone();
        Ok((Self { model, progress: Default::default(), invocations: Default::default() }, first))
    }

    pub(crate) fn phases(&self, state: &State) -> impl Iterator<Item = Phase> {
        self.model.tables().phases(state)
    }

    pub(crate) fn invoke(
        &mut self,
        state: &State,
        process: ProcessId,
        operation: Operation,
    ) -> Result<Vec<u32>> {
        let key = (state[process], operation);
        if !self.invocations.contains_key(&key) {
            self.invocations
                .insert(key, self.model.locals.work_out(key.0, Step::Invoke(operation))?);
        }
        let (process, transition) = (process as u16, self.invocations.get(&key).copied());
        self.model.state_after(state, &Edge::new(process, Need::Optional, transition))
    }

    /// Adds all that deliveries and timers lead to, but stops beyond the bound on states.
    pub(crate) fn close(&mut self, states: &mut IndexSet<Vec<u32>, FxBuildHasher>) -> Result<()> {
        for next in 0..self.model.bounds.max_states as usize {
            let Some(state) = states.get_index(next).cloned() else { break };
            for edge in self.model.edges(&state)? {
                states.insert(self.model.state_after(&state, &edge)?);
            }
        }
        Ok(())
    }

    /// The state in full, if it is one in which no wait ever ends.
    pub(crate) fn if_stuck(&mut self, state: &State) -> Result<Option<Shape>> {
        let waits = self.model.tables().has_waiter(state)
            && self.phases(state).all(|phase| phase != Phase::Served);
        let is_stuck = waits && self.progress.is_stuck(&mut self.model, state)? == Some(true);
        Ok(is_stuck.then(|| self.model.shape(state)))
    }
}

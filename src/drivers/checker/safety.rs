//! Shows a state of the model to the rules: the protocol's monitor, and its properties.

use rustc_hash::FxHashSet;

use super::model::Model;
use super::tables::State;
use crate::actor::Verdict;
use crate::drivers::machine::StateMachine;
use crate::drivers::properties::PropertySet;
use crate::error::Result;
use crate::trace::Monitor;

/// Finds the states that must never be.
pub(super) struct Safety {
    /// One that has heard nothing yet.
    monitor: Box<dyn Monitor>,
    /// The sets of events in force that the monitor has passed. There are few.
    pub(super) passed: FxHashSet<u64>,
    /// The *sometimes* properties that some state has borne out.
    pub(super) witnessed: PropertySet,
    /// Whether some state has broken an *always*.
    pub(super) has_broken: bool,
}

impl Safety {
    pub(super) fn new(monitor: Box<dyn Monitor>) -> Self {
        Self { monitor, passed: FxHashSet::default(), witnessed: 0, has_broken: false }
    }

    #[inline]
    pub(super) fn judge(&mut self, model: &Model, state: &State) -> Result<Option<Verdict>> {
        let key = model.tables().events_key(state);
        if !self.passed.contains(&key) {
            if let Some(failure) = self.ask_monitor(model, state) {
                return Ok(Some(failure));
            }
            self.passed.insert(key);
        }
        if model.properties.is_empty() {
            return Ok(None);
        }
        let assessment = model.properties.assess(0, &(model, state), 0)?;
        self.witnessed |= assessment.witnessed;
        model.locals.quota.charge(1);
        let is_broken = assessment.broken & !model.bounds.ignored != 0;
        self.has_broken |= is_broken;
        Ok((is_broken && model.counts(Verdict::Violated)).then_some(Verdict::Violated))
    }

    #[cold]
    fn ask_monitor(&self, model: &Model, state: &State) -> Option<Verdict> {
        let mut monitor = self.monitor.clone();
        for (process, &local) in model.tables().locals(state).iter().enumerate() {
            for mut event in model.locals.local(local).node.machine.events_in_force() {
                monitor.observe(process, &mut event);
            }
        }
        monitor.failure()
    }
}

//! Shows a state of the model to the rules: the protocol's monitor, and its properties.

use rustc_hash::FxHashSet;

use super::fingerprint::scramble;
use super::model::Model;
use super::symmetry::wrong_symmetry;
use super::tables::State;
use crate::actor::Verdict;
use crate::drivers::machine::StateMachine;
use crate::drivers::properties::PropertySet;
use crate::error::Result;
use crate::trace::Monitor;

/// The rules must not tell interchangeable processes apart. That is tested on so many renamings of each early
/// state, and on so many in all. A later state has one.
const RENAMINGS: (usize, usize) = (1000, 200_000);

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
    renamings_left: usize,
    pub(super) has_tried_all_renamings: bool,
}

impl Safety {
    pub(super) fn new(monitor: Box<dyn Monitor>) -> Self {
        Self {
            monitor,
            passed: FxHashSet::default(),
            witnessed: 0,
            has_broken: false,
            renamings_left: RENAMINGS.1,
            has_tried_all_renamings: true,
        }
    }

    #[inline]
    pub(super) fn judge(&mut self, model: &Model, state: &State) -> Result<Option<Verdict>> {
        let key = model.tables().events_key(state);
        let asks_properties = model.properties.of_states() != 0;
        if model.tables().uses_symmetry
            && (asks_properties || model.constraints != 0 || !self.passed.contains(&key))
        {
            self.test_symmetry(model, state)?;
        }
        if !self.passed.contains(&key) {
            if let Some(failure) = self.ask_monitor(model, state) {
                return Ok(Some(failure));
            }
            self.passed.insert(key);
        }
        let mut broken = model.tables().broken(state);
        if asks_properties {
            let assessment = model.properties.assess(0, &(model, state), 0)?;
            self.witnessed |= assessment.witnessed;
            model.locals.quota.charge(1);
            broken |= assessment.broken;
        }
        let is_broken = broken & !model.bounds.ignored != 0;
        self.has_broken |= is_broken;
        Ok((is_broken && model.counts(Verdict::Violated)).then_some(Verdict::Violated))
    }

    fn test_symmetry(&mut self, model: &Model, state: &State) -> Result<()> {
        let (tables, properties) = (model.tables(), &model.properties);
        let swaps = Vec::from_iter(0..tables.renamings.swaps.len());
        let states = if self.renamings_left > 0 {
            Vec::from_iter(tables.orbit(state, &swaps, RENAMINGS.0).into_iter().map(|one| one.1))
        } else {
            let (mut renamed, mut random) = (state.to_vec(), tables.fingerprint(state));
            for _ in 0..2 * swaps.len() + (random & 1) as usize {
                random = scramble(random);
                tables.rename(&mut renamed, random as usize % swaps.len());
            }
            vec![renamed]
        };
        let is_all = self.renamings_left > 0 && states.len() < RENAMINGS.0;
        self.has_tried_all_renamings &= is_all;
        self.renamings_left = self.renamings_left.saturating_sub(states.len());
        model.locals.quota.charge(states.len());
        // A leads-to that is owed already shows its response.
        let ask = |state: &State| -> Result<_> {
            let (new, owed) = (
                properties.assess(0, &(model, state), 0)?,
                properties.assess(!properties.leads_to(), &(model, state), !0)?,
            );
            let exceeded = properties.exceeded(model.constraints, &(model, state))?;
            Ok((
                self.ask_monitor(model, state),
                [new.broken | new.witnessed | new.pending | exceeded, owed.pending],
            ))
        };
        let (monitor, sets) = ask(state)?;
        for renamed in states {
            let (other_monitor, others) = ask(&renamed)?;
            let property = properties.first((sets[0] ^ others[0]) | (sets[1] ^ others[1]));
            if let Some(name) = property.or((monitor != other_monitor).then_some("may_share")) {
                return Err(wrong_symmetry(
                    &model.spec,
                    None,
                    &format!("`{}` tells them apart", name.escape_debug()),
                ));
            }
        }
        Ok(())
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

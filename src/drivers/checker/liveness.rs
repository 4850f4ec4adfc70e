//! Finds the states that lie on a loop which shows a failure: stuck, livelock, starvation, or a
//! leads-to with no response.
//!
//! The breadth-first search shows it every state. From each wait that it has not met, it explores
//! the [`Region`] and marks the bad loops there. The search then meets the nearest of them first.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::acyclic::may_control_loop;
use super::counterexample::Counterexample;
use super::fairness::Eventuality;
use super::fingerprint::scramble;
use super::limits::Limits;
use super::model::Model;
use super::region::{Region, Scope};
use super::stuck::ProgressSearch;
use super::tables::State;
use crate::actor::Verdict;
use crate::drivers::choices::Obligation;
use crate::error::{Error, Result};

/// A region may have no end, and must not keep the search from a failure that is near. So on a
/// first try it is cut off at this size, and all regions together stay in step with the search.
const FIRST_TRY_STATES: usize = 1 << 14;
const REGION_STATES_PER_STATE: usize = 16;

pub(super) struct Liveness {
    is_first_try: bool,
    /// Under an oracle, a loop passes a state with no control message on its way, unless those keep
    /// each other going. Few states are such, and regions then begin only there.
    skips_control: bool,
    /// Whether some loop may have been missed.
    is_cut_short: bool,
    /// A step ahead panics. The search will come to it by itself, and by a shortest way.
    has_panic: bool,
    /// A key for each state and wait whose region has been explored.
    done: FxHashSet<u64>,
    /// By fingerprint: the verdict, the index in `regions`, and the node there.
    bad: FxHashMap<u64, (Verdict, usize, u32)>,
    regions: Vec<Region>,
    progress: ProgressSearch,
    states_met: usize,
}

impl Liveness {
    pub(super) fn new(is_first_try: bool, model: &Model) -> Self {
        Self {
            is_first_try,
            skips_control: model.tables().has_oracle && !may_control_loop(model.tables()),
            is_cut_short: false,
            has_panic: false,
            done: FxHashSet::default(),
            bad: FxHashMap::default(),
            regions: Vec::new(),
            progress: ProgressSearch::default(),
            states_met: 0,
        }
    }

    pub(super) fn may_have_missed(&self, model: &Model) -> bool {
        self.is_cut_short || (self.skips_control && may_control_loop(model.tables()))
    }

    pub(super) fn bytes(&self) -> usize {
        let regions: usize = self.regions.iter().map(|region| region.bytes).sum();
        self.done.capacity() * 2 * size_of::<u64>() + regions + self.progress.bytes()
    }

    /// The failure, if `state` is on a bad loop. The search itself uses `other_bytes`.
    pub(super) fn judge(
        &mut self,
        model: &mut Model,
        state: &State,
        fingerprint: u64,
        limits: &Limits,
        other_bytes: usize,
    ) -> Result<Option<Counterexample>> {
        self.states_met += 1;
        let is_skipped = self.skips_control && model.tables().has_control(state);
        for wait in if is_skipped { Vec::new() } else { Eventuality::all_in(model, state) } {
            let scope = Scope { wait, is_never_quiet: false };
            if !model.counts(wait.gravest_failure())
                || self.bad.contains_key(&fingerprint)
                || self.done.contains(&key(scope, fingerprint))
            {
                continue;
            }
            let allowed = REGION_STATES_PER_STATE * (self.states_met + FIRST_TRY_STATES);
            if self.has_panic || (self.is_first_try && self.done.len() > allowed) {
                self.is_cut_short = true;
                continue;
            }
            match self.explore(model, Region::new(scope, state, fingerprint), limits, other_bytes) {
                Err(Error::Panicked { .. }) => (self.has_panic, self.is_cut_short) = (true, true),
                explored => explored?,
            }
        }
        let Some(&(verdict, region, node)) = self.bad.get(&fingerprint) else { return Ok(None) };
        let region = &self.regions[region];
        // Where there is no way out at all, any loop would do, and the way in says enough.
        let round =
            if verdict == Verdict::Stuck { Vec::new() } else { region.fair_loop(model, node)? };
        let response = if let Eventuality::Response(property) = region.scope.wait {
            Some(property)
        } else {
            None
        };
        Ok(Some(Counterexample { round, response, ..Counterexample::new(verdict) }))
    }

    fn explore(
        &mut self,
        model: &mut Model,
        mut region: Region,
        limits: &Limits,
        other_bytes: usize,
    ) -> Result<()> {
        let (scope, used) = (region.scope, other_bytes + self.bytes());
        while !region.is_whole() {
            let bytes = used + region.bytes + model.bytes();
            if (self.is_first_try && region.len() > FIRST_TRY_STATES)
                || limits.is_exceeded(region.len(), bytes)
            {
                self.is_cut_short = true;
                break;
            }
            region.grow(model, |state| self.done.contains(&key(scope, state)))?;
        }
        self.done.extend(region.fingerprints().map(|state| key(scope, state)));
        model.has_left_out_timers |= region.lacks_early_timer;
        let (known, mut never_quiet) = (self.bad.len(), Vec::new());
        for members in region.loops() {
            let neglected = region.neglected(model, &members)?;
            let is_for_timers = neglected
                .iter()
                .all(|obligation| matches!(obligation, Obligation::Timer(..) | Obligation::Time));
            let is_quiet = |&node: &u32| model.tables().is_quiet(region.state(node));
            if !neglected.is_empty() && is_for_timers && !members.iter().any(is_quiet) {
                never_quiet
                    .push((region.state(members[0]).to_vec(), region.fingerprint(members[0])));
            }
            if let Some(verdict) =
                self.verdict_on(model, &region, &members, neglected.is_empty())?
            {
                for node in members {
                    let place = (verdict, self.regions.len(), node);
                    self.bad.entry(region.fingerprint(node)).or_insert(place);
                }
            }
        }
        self.regions.extend((self.bad.len() > known).then_some(region));
        // Without this, a heartbeat would make every loop with a timer unfair, and any proof empty.
        let scope = Scope { is_never_quiet: true, ..scope };
        for (state, fingerprint) in never_quiet {
            if model.tables().shared(&state).budgets.limit_timeouts() {
                self.is_cut_short = true;
            } else if !self.done.contains(&key(scope, fingerprint)) {
                self.explore(model, Region::new(scope, &state, fingerprint), limits, other_bytes)?;
            }
        }
        Ok(())
    }

    fn verdict_on(
        &mut self,
        model: &mut Model,
        region: &Region,
        members: &[u32],
        is_fair: bool,
    ) -> Result<Option<Verdict>> {
        let if_fair = match region.scope.wait {
            Eventuality::Anyone => match self.progress.is_stuck(model, region.state(members[0]))? {
                Some(true) => return Ok(Some(Verdict::Stuck)),
                is_stuck => {
                    self.is_cut_short |= is_stuck.is_none();
                    Verdict::Livelock
                }
            },
            Eventuality::Process(_) if region.has_new_work(members) => Verdict::Starvation,
            Eventuality::Process(_) => return Ok(None),
            Eventuality::Response(_) => Verdict::Violated,
        };
        Ok((is_fair && model.counts(if_fair)).then_some(if_fair))
    }
}

fn key(scope: Scope, fingerprint: u64) -> u64 {
    fingerprint.wrapping_add(scramble(FxBuildHasher.hash_one(scope)))
}

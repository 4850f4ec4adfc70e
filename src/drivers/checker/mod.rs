//! The driver that takes every order of events, breadth first.

// The model.
mod canonical;
mod edges;
mod fingerprint;
mod locals;
mod model;
mod obsolete;
mod oracle;
mod orbits;
mod rebase;
mod renamings;
mod symmetry;
mod tables;
mod timer_lengths;

// Loops.
mod acyclic;
mod components;
mod fairness;
mod in_step;
mod liveness;
mod region;
mod stuck;

// The search.
mod caveats;
mod cores;
mod counterexample;
mod frontier;
mod limits;
mod safety;
mod search;
mod seen;
#[cfg(feature = "loom")]
mod state_sets;

use std::mem;

use caveats::{caveats, cut_by};
use limits::Limits;
use liveness::Liveness;
use model::{Model, Premises};
use safety::Safety;
use search::{End, Goal, Search};
#[cfg(feature = "loom")]
pub(crate) use state_sets::StateSets;

use super::bounds::Bounds;
use super::properties::{PropertySet, undecided};
use super::quota::Quota;
use super::spec::{Options, Spec};
use super::stepper::{Position, Stepper};
use crate::actor::Verdict;
use crate::error::{Error, Result};
use crate::trace::Trace;

/// How often the processes are built and started, to see that this is pure.
const STARTS: usize = 8;
/// Where the states may well have no end, a graver failure is looked for in so many times the states
/// that the first took, or in this least number.
const FURTHER_STATES: (u64, u64) = (16, 100_000);

/// What a check found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// The gravest failure that was found. `Ok` only if every state within the bounds was explored.
    pub verdict: Verdict,
    /// How many different states were reached.
    pub states: u64,
    /// The way to the failure, if there is one. It may end in a [loop](Trace::loop_after).
    pub counterexample: Option<Trace>,
    /// Whether no way to that failure is shorter. That is so unless a long run has found it.
    pub is_shortest: bool,
    /// Whether every state was explored, and none had an overlap or a split decision or broke an
    /// *always*. A no does not say that one did, since a limit may have come first.
    pub is_safe: bool,
    /// The name of the [`Property`](crate::Property) that failed, if the verdict is violated.
    pub property: Option<&'static str>,
    /// What the search has left out, in words for people.
    pub caveats: Vec<String>,
    /// Each constraint that has kept the search from some states, and the depth if it has, in words for people.
    /// A pass holds only within these.
    pub cut_by: Vec<String>,
    /// The *sometimes* properties that some state bore out.
    pub(crate) witnessed: PropertySet,
    /// Whether it has shifted clocks down, and so holds only if `rebase` is right.
    pub(crate) rests_on_rebase: bool,
}

impl Check {
    fn new(
        verdict: Verdict,
        states: u64,
        counterexample: Option<Trace>,
        property: Option<&'static str>,
    ) -> Self {
        Self {
            verdict,
            states,
            counterexample,
            property,
            is_shortest: true,
            is_safe: false,
            caveats: Vec::new(),
            cut_by: Vec::new(),
            witnessed: 0,
            rests_on_rebase: false,
        }
    }

    /// Turns a pass into a failure that was found in another way, and so may not be a shortest one.
    pub(crate) fn fail_with(self, spec: &Spec, trace: Trace) -> Result<Self> {
        Ok(Self {
            verdict: trace.verdict(),
            property: spec.checked_properties()?.find(trace.property()),
            counterexample: Some(trace),
            is_safe: false,
            is_shortest: false,
            caveats: vec![
                "`rebase` hides this failure from the search; a long run found it".into(),
            ],
            ..self
        })
    }
}

/// Under recovery, the layers can hide a loop of the algorithm. It is then looked for without them.
pub(crate) fn check(spec: &Spec, bounds: &Bounds, quota: &Quota) -> Result<Check> {
    let mut whole = check_once(spec, bounds, quota)?;
    if !bounds.recover || bounds.safety || whole.verdict != Verdict::Ok {
        return Ok(whole);
    }
    let perfect = bounds.without_link_faults();
    let bare = perfect.clone().recover(false).suspicions(0).fencing(true).crashes(0);
    // Links number their messages, so no state comes round again.
    let hides_loops = bounds.has_link_faults() && !whole.cut_by.is_empty();
    let has_leads_to = spec.checked_properties()?.leads_to() != 0;
    let layers = [
        (hides_loops, perfect, "loops that send messages were looked for only over perfect links"),
        (has_leads_to, bare, "a leads-to was judged only without recovery and faults"),
    ];
    for (_, bounds, caveat) in layers.into_iter().filter(|(is_needed, ..)| *is_needed) {
        let part = check_once(spec, &bounds, quota)?;
        if part.verdict != Verdict::Ok {
            return Ok(part);
        }
        whole.caveats.push(caveat.to_owned());
    }
    Ok(whole)
}

fn check_once(spec: &Spec, bounds: &Bounds, quota: &Quota) -> Result<Check> {
    let spec = if spec.rebases(bounds.starvation) { spec.clone() } else { spec.without_rebase() };
    let (bounds, own_quota) = (bounds.clone(), quota.clone());
    quota.watch(move || {
        let start = Position::start(&spec, &bounds)?;
        for _ in 1..STARTS {
            let (one, other) = (&start.execution, Position::start(&spec, &bounds)?.execution);
            if (&one.nodes, &one.events) != (&other.nodes, &other.events) {
                return Err(Error::Impure(
                    "`new` or `start` does not always do the same".to_owned(),
                ));
            }
        }
        check_on_premises(&start, &bounds, &own_quota, true)
    })
}

/// Goes on from a position that has not failed, on this thread.
pub(crate) fn check_from(start: &Position, bounds: &Bounds, quota: &Quota) -> Result<Check> {
    check_on_premises(start, bounds, quota, false)
}

/// Begins again whenever a premise proves wrong, as at a timer that takes a smaller unit of time.
fn check_on_premises(
    start: &Position,
    bounds: &Bounds,
    quota: &Quota,
    is_whole: bool,
) -> Result<Check> {
    let mut premises = Premises::of(start);
    loop {
        let mut checker = Checker::new(start, bounds, quota, premises)?;
        let found = checker.search_gravest();
        let Model { locals, has_dropped_wrongly, .. } = &checker.model;
        let unit = locals.unit.unwrap_or(premises.unit);
        let learnt =
            Premises { unit, drops_messages: premises.drops_messages && !has_dropped_wrongly };
        if mem::replace(&mut premises, learnt) == learnt {
            return checker.conclude(found?, start, is_whole);
        }
    }
}

impl Stepper {
    /// Explores every order of events from here on, within what is left of the bounds.
    ///
    /// A counterexample begins with the steps so far. No *sometimes* property fails here, since it
    /// may have held on another way.
    pub fn check(&self) -> Result<Check> {
        let (start, bounds, quota) = (self.now.clone(), self.bounds.clone(), self.bounds.quota());
        if let Some(verdict) = start.execution.violation() {
            return Ok(Check::new(
                verdict,
                1,
                Some(self.trace()),
                start.execution.property(verdict),
            ));
        }
        let mut check = quota.clone().watch(move || check_from(&start, &bounds, &quota))?;
        if check.verdict == Verdict::Ok && check.rests_on_rebase {
            check
                .caveats
                .push("it rests on `rebase`, which no long run has tested here".to_owned());
        }
        Ok(check)
    }
}

struct Checker {
    model: Model,
    safety: Safety,
    limits: Limits,
}

impl Checker {
    fn new(start: &Position, bounds: &Bounds, quota: &Quota, premises: Premises) -> Result<Self> {
        let monitor = start.execution.spec.monitor(&Options::of(&start.execution.header));
        let (safety, limits) = (Safety::new(monitor), Limits::new(bounds, quota));
        Ok(Self { model: Model::new(start, bounds, quota, premises)?, safety, limits })
    }

    /// `is_whole` says that `start` is the first state of all.
    fn conclude(
        &mut self,
        (end, states, is_exhausted): (End, u64, bool),
        start: &Position,
        is_whole: bool,
    ) -> Result<Check> {
        let (properties, cut_by) = (self.model.properties.clone(), cut_by(&self.model));
        if let Some(name) = properties
            .first(self.model.exceeded)
            .filter(|_| is_whole && states == 1 && matches!(end, End::Exhausted))
        {
            return Err(Error::Invalid(format!(
                "the constraint `{}` is false at the start, so nothing can be checked; make it true of the states to search",
                name.escape_debug()
            )));
        }
        let too_hard = properties.first(self.model.locals.undecided & !self.model.bounds.ignored);
        let unseen = properties
            .first(properties.sometimes() & !self.safety.witnessed & !self.model.bounds.ignored)
            .filter(|_| is_whole);
        let (verdict, counterexample, property) = match end {
            End::Exhausted if unseen.is_some() && !cut_by.is_empty() => {
                (Verdict::Inconclusive, None, None)
            }
            End::Exhausted if too_hard.is_some() => (Verdict::Inconclusive, None, None),
            End::Exhausted if unseen.is_some() => (Verdict::Violated, None, unseen),
            End::Exhausted => (Verdict::Ok, None, None),
            End::Limit | End::MayLoop => (Verdict::Inconclusive, None, None),
            End::Failure(failure) => {
                let trace = counterexample::trace(&mut self.model, start, &failure)?;
                let property = properties.find(trace.property());
                (failure.verdict, Some(trace), property)
            }
        };
        let is_mild = counterexample.is_some() && !is_final(verdict);
        let caveats = match verdict {
            Verdict::Ok => caveats(&self.model, &self.safety, states),
            Verdict::Inconclusive if is_exhausted => {
                let unseen = unseen.map(|name| {
                    format!(
                        "`{}` holds in no state within {}",
                        name.escape_debug(),
                        cut_by.join(" and ")
                    )
                });
                Vec::from_iter(too_hard.map(undecided).or(unseen))
            }
            _ if is_mild && !is_exhausted => {
                vec![format!("a graver failure may lie beyond the first {states} states")]
            }
            _ => Vec::new(),
        };
        Ok(Check {
            is_safe: is_exhausted && !self.safety.has_broken && too_hard.is_none(),
            cut_by,
            caveats,
            witnessed: self.safety.witnessed,
            rests_on_rebase: self.model.rebased.has_shifted(),
            ..Check::new(verdict, states, counterexample, property)
        })
    }

    /// Searches again after each failure, for a graver one. If a limit ends that, the failure
    /// stands. Also returns the number of states, and whether those are all.
    fn search_gravest(&mut self) -> Result<(End, u64, bool)> {
        let (mut end, mut states) = self.search_all()?;
        while let End::Failure(failure) = &end
            && !is_final(failure.verdict)
        {
            self.model.found = Some(failure.verdict);
            if self.model.bounds.starvation || self.safety.has_broken {
                let most = (FURTHER_STATES.0 * states).max(FURTHER_STATES.1);
                self.limits.states = self.limits.states.min(most);
            }
            match self.search_all()? {
                graver @ (End::Failure(_), _) => (end, states) = graver,
                (further, reached) => {
                    return Ok((end, states.max(reached), matches!(further, End::Exhausted)));
                }
            }
        }
        let is_exhausted = matches!(end, End::Exhausted);
        Ok((end, states, is_exhausted))
    }

    /// Searches for any failure that counts, and for loops only once they cannot be ruled out.
    fn search_all(&mut self) -> Result<(End, u64)> {
        let gravest_wait = if self.model.has_leads_to { Verdict::Violated } else { Verdict::Stuck };
        if self.model.bounds.safety || !self.model.counts(gravest_wait) {
            return self.search(Goal::Safety);
        }
        // Shifted clocks close loops that no local transition shows.
        // A repetition looks like a loop to them.
        let may_loop =
            self.model.bounds.starvation || self.model.rebases || self.model.tables().has_oracle;
        let mut found = if may_loop { (End::MayLoop, 0) } else { self.search(Goal::FinalStates)? };
        let mut states = found.1;
        if matches!(found.0, End::MayLoop) {
            // A loop up to renaming may be unfair although it looks fair, and the other way round.
            self.model.locals.tables.uses_symmetry = false;
            if let Some(ended) = self.find_horizon()? {
                return Ok(ended);
            }
            found = self.search(Goal::Loops(Liveness::new(true, &self.model)))?;
            states = states.max(found.1);
        }
        if matches!(found.0, End::MayLoop) {
            found = self.search(Goal::Loops(Liveness::new(false, &self.model)))?;
        }
        Ok(if matches!(found.0, End::Failure(_)) { found } else { (found.0, states) })
    }

    /// Keeps the search for loops within the depth. Returns how that has ended, unless all went well.
    fn find_horizon(&mut self) -> Result<Option<(End, u64)>> {
        if self.model.bounds.depth.is_none() || self.model.horizon.is_some() {
            return Ok(None);
        }
        let mut search =
            Search::new(&mut self.model, &mut self.safety, &self.limits, Goal::Safety)?;
        match search.run()? {
            End::Exhausted => self.model.horizon = Some(search.into_seen()),
            end => return Ok(Some((end, search.states()))),
        }
        Ok(None)
    }

    /// Also returns how many states it reached.
    fn search(&mut self, goal: Goal) -> Result<(End, u64)> {
        let mut search = Search::new(&mut self.model, &mut self.safety, &self.limits, goal)?;
        Ok((search.run()?, search.states()))
    }
}

/// Whether all that may follow such a failure is only its consequence.
fn is_final(failure: Verdict) -> bool {
    failure.gravity() > Verdict::Violated.gravity()
}

//! The driver that takes every order of events, breadth first.

// The model.
mod edges;
mod fingerprint;
mod locals;
mod model;
mod rebase;
mod tables;
mod view;

// Loops.
mod acyclic;
mod components;
mod fairness;
mod liveness;
mod region;
mod stuck;

// The search.
mod counterexample;
mod frontier;
mod limits;
mod search;
mod seen;

use std::time::Instant;

use limits::Limits;
use liveness::Liveness;
use model::Model;
use search::{End, Goal, Search};
use view::Safety;

use super::bounds::Bounds;
use super::handler;
use super::properties::PropertySet;
use super::spec::{Options, Spec};
use super::stepper::{Position, Stepper};
use crate::actor::Verdict;
use crate::error::{Error, Result};
use crate::trace::Trace;

/// How often the processes are built and started, to see that this is pure.
const STARTS: usize = 8;

/// What a check found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// `Ok` only if every state within the bounds was explored.
    pub verdict: Verdict,
    /// How many different states were reached.
    pub states: u64,
    /// A shortest way to the failure, if there is one. It may end in a [loop](Trace::loop_after).
    pub counterexample: Option<Trace>,
    /// Whether every state was explored, and none had an overlap or a split decision or broke an
    /// *always*. A no does not say that one did: a check ends at its first failure.
    ///
    /// [`Bounds::safety`] goes on past states that are stuck, as a check of two-phase commit does.
    pub is_safe: bool,
    /// The name of the [`Property`](crate::Property) that failed, if the verdict is violated.
    pub property: Option<&'static str>,
    /// Each way in which an `Ok` says less than it may seem to, in words for people.
    pub caveats: Vec<String>,
    /// The *sometimes* properties that some state bore out.
    pub(crate) witnessed: PropertySet,
}

pub(crate) fn check(spec: &Spec, bounds: &Bounds) -> Result<Check> {
    let (spec, bounds, deadline) = (*spec, bounds.clone(), bounds.deadline());
    handler::until(deadline, move || {
        let start = Position::start(&spec, &bounds)?;
        for _ in 1..STARTS {
            let (one, other) = (&start.execution, Position::start(&spec, &bounds)?.execution);
            if (&one.nodes, &one.events) != (&other.nodes, &other.events) {
                return Err(Error::Impure(
                    "`new` or `start` does not always do the same".to_owned(),
                ));
            }
        }
        Checker::new(&start, &bounds, deadline)?.check(&start, true)
    })
}

/// Goes on from a position that has not failed, on this thread.
pub(crate) fn check_from(
    start: &Position,
    bounds: &Bounds,
    deadline: Option<Instant>,
) -> Result<Check> {
    Checker::new(start, bounds, deadline)?.check(start, false)
}

impl Stepper {
    /// Explores every order of events from here on, within what is left of the bounds.
    ///
    /// A counterexample begins with the steps so far. No *sometimes* property fails here, since it
    /// may have held on another way.
    pub fn check(&self) -> Result<Check> {
        let (start, bounds, deadline) =
            (self.now.clone(), self.bounds.clone(), self.bounds.deadline());
        if let Some(verdict) = start.execution.violation() {
            let (counterexample, property) =
                (Some(self.trace()), start.execution.property(verdict));
            return Ok(Check {
                verdict,
                states: 1,
                counterexample,
                is_safe: false,
                property,
                caveats: Vec::new(),
                witnessed: 0,
            });
        }
        handler::until(deadline, move || check_from(&start, &bounds, deadline))
    }
}

struct Checker<'a> {
    model: Model<'a>,
    safety: Safety,
    limits: Limits,
}

impl<'a> Checker<'a> {
    fn new(start: &Position, bounds: &'a Bounds, deadline: Option<Instant>) -> Result<Self> {
        let monitor = (start.execution.spec.monitor)(&Options::of(&start.execution.header));
        let (safety, limits) = (Safety::new(monitor), Limits::new(bounds, deadline));
        Ok(Self { model: Model::new(start, bounds)?, safety, limits })
    }

    /// `is_whole` says that `start` is the first state of all.
    fn check(&mut self, start: &Position, is_whole: bool) -> Result<Check> {
        let is_safety_alone = self.model.bounds.safety;
        let is_safety_first = is_safety_alone || self.model.spec.family.may_block;
        let (mut end, states) =
            if is_safety_first { self.search(Goal::Safety)? } else { self.search_all()? };
        let is_safe = matches!(end, End::Exhausted);
        if is_safe && is_safety_first && !is_safety_alone {
            end = self.search_all()?.0;
        }
        let properties = self.model.properties.clone();
        let unseen = properties
            .first(properties.sometimes() & !self.safety.witnessed & !self.model.bounds.ignored)
            .filter(|_| is_whole);
        let (verdict, counterexample, property) = match end {
            End::Exhausted if unseen.is_some() => (Verdict::Violated, None, unseen),
            End::Exhausted => (Verdict::Ok, None, None),
            End::Limit | End::MayLoop => (Verdict::Inconclusive, None, None),
            End::Failure(failure) => {
                let trace = counterexample::trace(&mut self.model, start, &failure)?;
                let property =
                    trace.property().and_then(|name| properties.first(properties.named(name)));
                (failure.verdict, Some(trace), property)
            }
        };
        Ok(Check {
            verdict,
            states,
            counterexample,
            is_safe,
            property,
            caveats: if verdict == Verdict::Ok { self.caveats(states) } else { Vec::new() },
            witnessed: self.safety.witnessed,
        })
    }

    fn caveats(&self, states: u64) -> Vec<String> {
        let all = [
            (
                states == 1,
                "nothing can happen at all; an actor lists its messages from outside in `inputs`",
            ),
            (
                self.model.has_left_out_timers,
                "a loop does not count if a timer fires in each round while a message is still on its way",
            ),
            (
                self.model.rebased.has_shifted(),
                "what holds for any number of entries does so only if `rebase` changes nothing that matters",
            ),
        ];
        all.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()).collect()
    }

    /// Searches for any failure, and for loops only once they cannot be ruled out.
    fn search_all(&mut self) -> Result<(End, u64)> {
        // Shifted clocks close loops that no local transition shows.
        let goal = if self.model.bounds.starvation {
            Goal::Loops(Liveness::new(true))
        } else {
            Goal::FinalStates
        };
        let mut found = self.search(goal)?;
        let mut states = found.1;
        if matches!(found.0, End::MayLoop) && !self.model.bounds.starvation {
            found = self.search(Goal::Loops(Liveness::new(true)))?;
            states = states.max(found.1);
        }
        if matches!(found.0, End::MayLoop) {
            found = self.search(Goal::Loops(Liveness::new(false)))?;
        }
        Ok(if matches!(found.0, End::Failure(_)) { found } else { (found.0, states) })
    }

    /// Also returns how many states it reached.
    fn search(&mut self, goal: Goal) -> Result<(End, u64)> {
        let mut search = Search::new(&mut self.model, &mut self.safety, &self.limits, goal);
        Ok((search.run()?, search.states()))
    }
}

//! Looks for an execution with the same failure that is easier to follow.

use std::mem::discriminant;

use super::reorder::{reorder, trim};
use crate::model::graph::{Choice, Event, Limits, Role};
use crate::model::runtime::{Cause, Evidence, Rules, is_spoilt};
use crate::model::search::{End, Plan, Step, Strategy, Worker};

/// Each search for a simpler failure may add so many events.
const EVENTS_FOR_A_SEARCH: usize = 50_000;
const MOST_PREEMPTIONS: usize = 2;

struct Simplifier<'a, 'b> {
    worker: &'a mut Worker<'b>,
    rules: &'a Rules,
    best: Evidence,
}

pub(crate) fn simplify(worker: &mut Worker<'_>, rules: &Rules, found: Evidence) -> Evidence {
    if !found.cause.is_the_programs() {
        return found;
    }
    let mut simplifier = Simplifier { worker, rules, best: found.clone() };
    simplifier.consider(found);

    let sequential = Limits { is_sequential: true, spurious: 0 };
    let bounded = (0..=MOST_PREEMPTIONS).map(Strategy::Bounded);
    if !bounded.clone().any(|strategy| simplifier.search(strategy, sequential))
        && oddities(&simplifier.best) > 0
    {
        _ = simplifier.search(Strategy::Exhaustive, sequential)
            || bounded.into_iter().any(|strategy| simplifier.search(strategy, rules.limits));
    }
    while simplifier.drop_an_oddity() {}
    simplifier.best
}

/// How many of its steps are stale or spurious.
pub(super) fn oddities(evidence: &Evidence) -> usize {
    evidence.graph.events()[..evidence.told_events()].iter().filter(|event| is_odd(event)).count()
}

fn is_odd(event: &Event) -> bool {
    event.choice.is_spurious || event.request.is_access() && event.choice.index > 0
}

fn cost(evidence: &Evidence) -> (usize, usize, usize) {
    let events = &evidence.graph.events()[..evidence.told_events()];
    (oddities(evidence), events.chunk_by(|a, b| a.thread == b.thread).count(), events.len())
}

fn is_same_failure(a: &Evidence, b: &Evidence) -> bool {
    match (&a.cause, &b.cause) {
        (Cause::Panic { panic: a, .. }, Cause::Panic { panic: b, .. }) => a.location == b.location,
        (a, b) => discriminant(a) == discriminant(b),
    }
}

impl Simplifier<'_, '_> {
    /// Returns whether it found the failure.
    fn search(&mut self, strategy: Strategy, limits: Limits) -> bool {
        let is_wanted = |other: &Evidence| is_same_failure(&self.best, other);
        let max_events = self.worker.events + EVENTS_FOR_A_SEARCH;
        let plan = Plan { max_events, is_wanted: &is_wanted, ..Plan::new(strategy) };
        let (end, _) = plan.search(self.worker, &mut Rules { limits, ..self.rules.clone() });
        let End::Failed(found) = end else { return false };
        self.consider(*found);
        true
    }

    /// Returns whether a step could be made ordinary.
    fn drop_an_oddity(&mut self) -> bool {
        let (events, before) =
            (self.best.graph.events()[..self.best.told_events()].to_vec(), cost(&self.best));
        let odd =
            (0..events.len()).filter(|&at| is_odd(&events[at]) && events[at].role != Role::Filler);
        odd.take(100).any(|at| {
            let mut steps: Vec<_> = Step::all(&events).collect();
            steps[at].choice = Choice::default();
            self.follow(&steps).into_iter().for_each(|found| self.consider(found));
            cost(&self.best) < before
        })
    }

    fn consider(&mut self, found: Evidence) {
        // What threads share unseen can tie them to their order, so the new one has to be tried.
        let mut steps = reorder(&found);
        let reordered = self.follow(&steps);
        steps.retain(|step| step.role != Role::Filler || step.waits);
        let without_filler = self.follow(&steps);
        let trimmed = self.follow(&trim(&found));
        for candidate in [Some(found), trimmed, reordered, without_filler].into_iter().flatten() {
            if cost(&candidate) <= cost(&self.best) {
                self.best = candidate;
            }
        }
    }

    /// Takes the steps as far as they fit, and returns the failure if it is still there.
    fn follow(&mut self, steps: &[Step]) -> Option<Evidence> {
        if is_spoilt() {
            return None;
        }
        let outcome = self.worker.execute(self.rules, |execution| {
            for step in steps {
                let plain = Step {
                    choice: execution.default_choice(step.thread),
                    signature: None,
                    ..*step
                };
                if let Some(step) = [*step, plain].into_iter().find(|step| step.fits(execution)) {
                    step.take(execution)?;
                }
            }
            execution.finish()
        });
        outcome.failure.filter(|found| is_same_failure(&self.best, found))
    }
}

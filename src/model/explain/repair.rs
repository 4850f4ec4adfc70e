//! Looks for one or two orderings that, made stronger, let the whole model pass.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use super::simplify::oddities;
use crate::model::graph::{Event, Op, Site};
use crate::model::runtime::{Cause, Evidence, Rules, Upgrade, is_spoilt};
use crate::model::search::{End, Plan, Schedule, Strategy, Worker};

/// All the searches together may add so many events, which takes a few seconds.
const EVENTS: usize = if cfg!(debug_assertions) { 300_000 } else { 5_000_000 };

/// An ordering in the source, and what it is to become.
#[derive(Clone, Copy)]
struct Change {
    upgrade: Upgrade,
    from: Ordering,
    op: Op,
}

struct Repairer<'a, 'b> {
    worker: &'a mut Worker<'b>,
    rules: Rules,
    plan: Plan<'static>,
}

enum Trial {
    Passes(Strategy),
    Fails(Box<Evidence>),
    Unknown,
}

/// Returns the advice in words, and the places that it changes. `strategy` is how far the model has
/// to pass.
pub(crate) fn repair(
    worker: &mut Worker<'_>,
    rules: &Rules,
    strategy: Strategy,
    failure: &Evidence,
) -> Option<(String, Vec<Site>)> {
    let is_weak = matches!(failure.cause, Cause::DataRace { .. }) || oddities(failure) > 0;
    if !failure.cause.is_the_programs() || !is_weak {
        return None;
    }
    let plan = Plan { max_events: worker.events + EVENTS, ..Plan::new(strategy) };
    let mut repairer = Repairer { worker, rules: rules.clone(), plan };
    let (mut changes, mut reach) = repairer.strongest(failure)?;
    for index in 0..changes.len() {
        for order in changes[index].weaker_orders() {
            let mut weaker = changes.clone();
            weaker[index].upgrade.order = order;
            if let Trial::Passes(strategy) = repairer.attempt(&weaker, failure) {
                (changes, reach) = (weaker, strategy);
                break;
            }
        }
    }
    let what = match reach {
        Strategy::Bounded(most) => {
            format!("Every execution with at most {most} preemptions passes")
        }
        Strategy::Sampled { executions, .. } => format!("All {executions} samples pass"),
        _ => "The whole model passes".to_owned(),
    };
    let lines: String = changes.iter().map(|change| format!("\n  {}", change.words())).collect();
    let advice = format!(
        "{what} with {}:{lines}",
        if changes.len() == 1 { "this change" } else { "these two changes" }
    );
    Some((advice, changes.iter().map(|change| change.upgrade.site).collect()))
}

impl Repairer<'_, '_> {
    /// Each failure that is left names the orderings that are worth trying next.
    fn strongest(&mut self, failure: &Evidence) -> Option<(Vec<Change>, Strategy)> {
        let mut not_enough = Vec::new();
        for first in Change::all(failure) {
            match self.attempt(&[first], failure) {
                Trial::Passes(reach) => return Some((vec![first], reach)),
                Trial::Fails(left) => not_enough.push((first, left)),
                Trial::Unknown => return None,
            }
        }
        for (first, left) in not_enough {
            for second in Change::all(&left) {
                match self.attempt(&[first, second], &left) {
                    Trial::Passes(reach) => return Some((vec![first, second], reach)),
                    Trial::Fails(_) => {}
                    Trial::Unknown => return None,
                }
            }
        }
        None
    }

    /// The failure that is `known` is tried first, which rules out most changes in one run.
    fn attempt(&mut self, changes: &[Change], known: &Evidence) -> Trial {
        if is_spoilt() || self.worker.events >= self.plan.max_events {
            return Trial::Unknown;
        }
        self.rules.upgrades = changes.iter().map(|change| change.upgrade).collect();
        let schedule = Schedule::of(&known.graph.events()[..known.told_events()]);
        let again =
            self.worker.execute(&self.rules, |execution| schedule.replay(execution)).failure;
        if let Some(failure) = again.filter(|it| it.cause.is_the_programs()) {
            return Trial::Fails(Box::new(failure));
        }
        match self.plan.search(self.worker, &mut self.rules).0 {
            End::Done(reach) => Trial::Passes(reach),
            End::Failed(failure) => Trial::Fails(failure),
            End::Stopped => Trial::Unknown,
        }
    }
}

impl Change {
    /// To `SeqCst`, for each of the user's orderings in the failure that is weaker.
    fn all(failure: &Evidence) -> Vec<Self> {
        let mut changes: Vec<Self> = Vec::new();
        for change in failure.graph.events()[..failure.told_events()].iter().filter_map(Self::of) {
            if changes.iter().all(|other| other.upgrade != change.upgrade) {
                changes.push(change);
            }
        }
        changes
    }

    fn of(event: &Event) -> Option<Self> {
        let op = event.request.op;
        let on_failure = matches!(op, Op::Update(_)) && event.written.is_none();
        let upgrade = Upgrade { site: event.request.site?, on_failure, order: SeqCst };
        (event.request.words.is_none() && event.order != SeqCst).then_some(Self {
            upgrade,
            from: event.order,
            op,
        })
    }

    fn weaker_orders(&self) -> Vec<Ordering> {
        let orders: &[Ordering] = match self.op {
            Op::Store(_) => &[Release],
            Op::Load => &[Acquire],
            _ if self.upgrade.on_failure => &[Acquire],
            _ => &[Acquire, Release, AcqRel],
        };
        let is_stronger =
            |order: &Ordering| self.from == Relaxed || *order == AcqRel && self.from != AcqRel;
        orders.iter().copied().filter(is_stronger).collect()
    }

    fn words(&self) -> String {
        let what = match self.op {
            Op::Load => "load",
            Op::Store(_) => "store",
            Op::Fence => "fence",
            _ if self.upgrade.on_failure => "failure of the exchange",
            _ => "update",
        };
        let Upgrade { site, order, .. } = self.upgrade;
        format!("make the {what} at {site} {order:?}, not {:?}", self.from)
    }
}

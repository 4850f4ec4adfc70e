//! One random run with the stepper.
//!
//! Choosing evenly among the enabled steps would hardly ever let one message lag far behind the
//! rest, and that is what races need. So each run first draws a speed for every link and process.

use std::time::Instant;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::card::Extent;
use super::causal_order::CausalOrder;
use super::effort::{Effort, MOST_ENTRIES};
use super::findings::Failure;
use crate::actor::Verdict;
use crate::drivers::bounds::Bounds;
use crate::drivers::checker::check_from;
use crate::drivers::choices::{Need, OwnStep};
use crate::drivers::properties::PropertySet;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::{Action, Look, Move, Position, Settled, ShrinkLimit, settle, shrink};
use crate::error::{Error, Result};
use crate::trace::Trace;

/// The slowest link is at most about 2 to this power times as slow as the quickest.
const WIDEST_SPREAD: f64 = 10.0;
/// A run in which nobody has got on for so many steps, times N², is given to the checker.
const IDLE_STEPS_PER_PAIR: usize = 50;
/// How far the checker looks from there.
const STATES_AHEAD: u64 = 20_000;

pub(super) enum Sample {
    /// No safety rule failed.
    Held {
        ending: Ending,
        causal_order: CausalOrder,
        witnessed: PropertySet,
    },
    Failed(Failure),
    OutOfTime,
}

/// What became of the waits of a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Served,
    /// Some went on for long under a fair schedule, but no state came round again to prove that
    /// they would for ever.
    Unserved,
    Unknown,
}

/// The size and the random numbers of the run of that number. The largest comes first.
pub(super) fn draw(effort: &Effort, number: u64) -> (Extent, Pcg64Mcg) {
    let mut rng = Pcg64Mcg::seed_from_u64(effort.seed.rotate_left(32) ^ number);
    let counts = &effort.processes;
    let (index, entries) = match number {
        0 => (counts.len() - 1, MOST_ENTRIES),
        _ => (
            rng.random_range(0..counts.len()),
            rng.random_range(1..=2 * MOST_ENTRIES).min(MOST_ENTRIES),
        ),
    };
    (Extent { processes: counts[index], entries: Some(entries), early_timeouts: None }, rng)
}

pub(super) fn run(
    spec: &Spec,
    bounds: Bounds,
    rng: &mut Pcg64Mcg,
    deadline: Instant,
) -> Result<Sample> {
    let mut position = Position::start(spec, &bounds)?;
    let speeds = Speeds::draw(bounds.processes, rng);
    let mut idle_steps = 0;
    while position.execution.violation().is_none() {
        if Instant::now() >= deadline {
            return Ok(Sample::OutOfTime);
        }
        let moves = position.moves();
        // Being stuck does not depend on new work, which could only hide it.
        let must_go_on = moves.iter().any(|one| one.need == Need::Inevitable);
        if !must_go_on && !bounds.safety && position.verdict() != Verdict::Ok {
            break;
        }
        if idle_steps > IDLE_STEPS_PER_PAIR * bounds.processes.pow(2) {
            return look_ahead(position, bounds, deadline);
        }
        let Ok(&chosen) = moves.choose_weighted(rng, |one| speeds.of(one, moves.len())) else {
            return Ok(held(
                &position,
                if bounds.safety { Ending::Unknown } else { Ending::Served },
            ));
        };
        let standing = |position: &Position| position.execution.nodes[chosen.process].standing();
        let before = standing(&position);
        match position.take(chosen) {
            Err(panic @ Error::Panicked { .. }) => {
                let trace =
                    shrunk(spec, &bounds, position.execution.into_trace(Verdict::Panicked, None))?;
                return Err(panic.with_trace(Some(trace)));
            }
            taken => taken?,
        }
        let has_got_on = chosen.need == Need::Optional || standing(&position) != before;
        idle_steps = if has_got_on { 0 } else { idle_steps + 1 };
    }
    let verdict = position.verdict();
    Ok(Sample::Failed(Failure::of(shrunk(
        spec,
        &bounds,
        position.execution.into_trace(verdict, None),
    )?)))
}

/// Messages go on, as in an idle ring, but that may also be a loop which serves nobody.
fn look_ahead(position: Position, bounds: Bounds, deadline: Instant) -> Result<Sample> {
    let settled = (!bounds.safety).then(|| settle(&mut position.execution.clone(), Look::Quick));
    let ending = match settled.transpose()? {
        Some(Settled::Served) => return Ok(held(&position, Ending::Served)),
        None => return Ok(held(&position, Ending::Unknown)),
        Some(Settled::Flooded) => Ending::Unknown,
        Some(_) => Ending::Unserved,
    };
    let bounds = bounds.entries(0).max_states(STATES_AHEAD);
    let (spec, position) = (position.execution.spec, Position::at(position.execution, &bounds));
    Ok(match check_from(&position, &bounds, Some(deadline))?.counterexample {
        Some(trace) => Sample::Failed(Failure::of(shrunk(&spec, &bounds, trace)?)),
        None => held(&position, ending),
    })
}

fn held(Position { execution, .. }: &Position, ending: Ending) -> Sample {
    let causal_order = CausalOrder::of(&execution.events, execution.nodes.len());
    Sample::Held { ending, causal_order, witnessed: execution.judge.witnessed }
}

fn shrunk(spec: &Spec, bounds: &Bounds, trace: Trace) -> Result<Trace> {
    match shrink(spec, &trace, ShrinkLimit::until(bounds.interrupt.clone())) {
        // A replay looks only so far ahead, and may not confirm what the checker has shown.
        Err(Error::Trace { .. }) if trace.verdict() == Verdict::Stuck => Ok(trace),
        Err(Error::Trace { problem, .. }) => {
            Err(Error::Impure(format!("a run does not replay ({problem})")))
        }
        shrunk => shrunk,
    }
}

/// How likely each kind of step is to come next.
struct Speeds {
    processes: usize,
    /// By sender and receiver. A process's own steps are on the diagonal.
    links: Vec<f64>,
    new_work: f64,
    timers: f64,
}

impl Speeds {
    fn draw(processes: usize, rng: &mut Pcg64Mcg) -> Self {
        let spread = rng.random_range(0.0..WIDEST_SPREAD);
        let mut speed = |spread: f64| (-spread * rng.random::<f64>()).exp2();
        let links = (0..processes * processes).map(|_| speed(spread)).collect();
        Self {
            processes,
            links,
            new_work: 4.0 * speed(WIDEST_SPREAD),
            timers: speed(WIDEST_SPREAD),
        }
    }

    fn of(&self, one: &Move, enabled: usize) -> f64 {
        let link = |from: usize| self.links[from * self.processes + one.process];
        match one.action {
            Action::Message { from, .. } => link(from),
            // Or a process that sends again on a timer would flood its slowest link.
            Action::Own(OwnStep::Timeout(_)) => link(one.process) * self.timers / enabled as f64,
            Action::Own(step) if step.opening().is_some() => link(one.process) * self.new_work,
            Action::Own(_) => link(one.process),
        }
    }
}

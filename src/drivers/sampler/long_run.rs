//! One run that is long enough to wrap a 16-bit counter.
//!
//! A wrap does harm only if a race falls into the few steps around it. So where a counter has
//! wrapped, the run goes back a little, and takes that stretch again in many other orders.
//!
//! A counter that stops at its largest value does no harm in a race, but it no longer keeps the
//! waiters in order. So the run also branches off now and then, to try to starve a process.

use std::mem;

use rand_pcg::Pcg64Mcg;
use serde::Serialize;

use super::counters::Counters;
use super::speeds::Speeds;
use super::starver::{Passed, starve_one};
use super::walk::{Mark, Walk};
use super::{Stop, Waits};
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::{Allowance, Move};
use crate::drivers::machine::Input;
use crate::drivers::properties::PropertySet;
use crate::drivers::quota::Quota;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Shape;
use crate::error::{Error, Result};
use crate::trace::{Step, Trace};

/// For each process. That wraps a counter of 16 bits even if it counts only two operations in three.
const OPERATIONS: u64 = 100_000;
/// The steps from one look at the counters to the next.
const STRETCH: usize = 64;
const STRETCHES_PER_MARK: usize = 64;
/// How far a rerun goes back, and how long it is, in stretches.
const RERUN: (usize, usize) = (2, 4);
const RERUNS: usize = 100;
/// So many of them test `rebase` at every step. Elsewhere it is tested once in a stretch.
const RERUNS_WITH_REBASE: usize = 4;
/// The most waits that it tries to starve, each time that its length has doubled.
const WAITS_TO_STARVE: usize = 32;
/// A state that keeps its history makes each step slower than the last.
const LARGEST_STATE_BYTES: usize = 64 << 10;
/// A failure must still fit into a trace.
const MOST_EVENTS: usize = Trace::MAX_EVENTS - Trace::MAX_EVENTS / 16;
/// Most of a long failure is needed, so shrinking it soon stops paying.
const EVENTS_TO_SHRINK: usize = 300_000;

/// How far a long run went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LongRun {
    /// How many processes.
    pub processes: usize,
    /// The most entries, transactions or inputs that one of them had.
    pub entries: u64,
    /// How many steps.
    pub steps: usize,
    /// Whether a limit ended it before a counter of 16 bits could have wrapped.
    pub cut_short: bool,
}

pub(crate) struct Outcome {
    pub(crate) run: LongRun,
    pub(crate) end: Result<Waits, Stop>,
    /// What `rebase` got wrong, if anything.
    pub(crate) wrong_rebase: Option<Error>,
    pub(crate) passed: Passed,
    /// The *sometimes* properties that it bore out.
    pub(crate) witnessed: PropertySet,
}

struct Runner<'a> {
    walk: Walk<'a>,
    spec: &'a Spec,
    is_lock: bool,
    rng: &'a mut Pcg64Mcg,
    wrong_rebase: Option<Error>,
    passed: Passed,
    /// The steps of the run itself, without its branches.
    steps: usize,
    /// What the run itself has left of the entries.
    allowances: Vec<Allowance>,
}

/// It has FIFO links and no faults, and at most as many steps as `bounds` allows states.
pub(crate) fn long_run(
    spec: &Spec,
    bounds: &Bounds,
    is_lock: bool,
    rng: &mut Pcg64Mcg,
    quota: &Quota,
) -> Result<Outcome> {
    let bounds = bounds.clone().entries(OPERATIONS).starvation(false).reorder(false);
    let bounds = bounds.losses(0).duplicates(0).crashes(0).abandons(0);
    let mut walk = Walk::start(spec, &bounds, quota)?;
    walk.shrink_limit.events = EVENTS_TO_SHRINK;
    let first = walk.position.allowances.clone();
    let (passed, allowances) = (Passed::NEVER, first.clone());
    let mut runner =
        Runner { walk, spec, is_lock, rng, wrong_rebase: None, passed, steps: 0, allowances };
    let end = runner.run(&bounds);
    let allowances = runner.allowances.iter().zip(&first);
    let entries = allowances.map(|(now, first)| now.most_spent_since(first)).max().unwrap_or(0);
    let cut_short = matches!(end, Err(Stop::Limit)) && entries <= u16::MAX.into();
    let run = LongRun { processes: bounds.processes, entries, steps: runner.steps, cut_short };
    let witnessed = runner.walk.position.execution.judge.witnessed;
    Ok(Outcome { run, end, wrong_rebase: runner.wrong_rebase, passed: runner.passed, witnessed })
}

impl Runner<'_> {
    fn run(&mut self, bounds: &Bounds) -> Result<Waits, Stop> {
        let (speeds, mut counters) = (Speeds::even(bounds.processes), Counters::default());
        let catching_up = Speeds::even(bounds.processes).without_new_work();
        let (mut older, mut newer) = (self.walk.mark(), self.walk.mark());
        for stretches in 1_usize.. {
            // Or work from outside would pile up in the states, faster than it is done.
            let is_behind = self.walk.position.execution.judge.pending() != 0;
            let goes_on = self.take_stretch(if is_behind { &catching_up } else { &speeds }, 1)?;
            self.steps = self.walk.steps();
            self.allowances.clone_from(&self.walk.position.allowances);
            let execution = &self.walk.position.execution;
            if !goes_on || execution.written > MOST_EVENTS {
                break;
            }
            let sight = counters.look_at(execution);
            if sight.bytes > LARGEST_STATE_BYTES || self.steps as u64 > bounds.max_states {
                return Err(Stop::Limit);
            }
            if sight.has_wrapped {
                self.rerun_the_end(&older, &speeds)?;
            }
            if stretches % STRETCHES_PER_MARK == 0 {
                // One process may wait for ever, while the others keep the run going.
                if self.walk.look_ahead()? == Waits::Unserved {
                    return Ok(Waits::Unserved);
                }
                older = mem::replace(&mut newer, self.walk.mark());
                if stretches.is_power_of_two() {
                    self.try_to_starve()?;
                }
            }
        }
        let waits = self.walk.look_ahead()?;
        if waits == Waits::Served {
            self.try_to_starve()?;
        }
        Ok(waits)
    }

    /// Where waits are long, it begins no more once they have taken half as long as the run.
    fn try_to_starve(&mut self) -> Result<(), Stop> {
        self.walk.position.execution.events.clear();
        let (fork, mut steps) = (self.walk.mark(), 0);
        for _ in 0..WAITS_TO_STARVE {
            let is_over = self.passed.waits == Waits::Unserved || steps > self.steps / 2;
            if is_over || !self.is_lock {
                break;
            }
            self.walk.lift_bound();
            starve_one(&mut self.walk, self.rng, &mut self.passed)?;
            steps += self.walk.return_to(&fork).len();
        }
        Ok(())
    }

    /// Tests `rebase` at the first `tests` steps. Returns whether any move is left.
    fn take_stretch(&mut self, speeds: &Speeds, tests: usize) -> Result<bool, Stop> {
        self.walk.position.execution.events.clear();
        for step in 0..STRETCH {
            let Some(place) = self.walk.choose(speeds, self.rng) else { return Ok(false) };
            let is_tested = step < tests && self.wrong_rebase.is_none();
            let before = is_tested.then(|| Shape::of(&self.walk.position.execution));
            let chosen = self.walk.moves[place].clone();
            self.walk.take(place)?;
            if let Some(before) = before {
                self.wrong_rebase = self.test_rebase(&before, chosen).err();
            }
        }
        Ok(true)
    }

    fn rerun_the_end(&mut self, mark: &Mark, even: &Speeds) -> Result<(), Stop> {
        let choices = self.walk.return_to(mark);
        let (way_in, end) = choices.split_at(choices.len().saturating_sub(RERUN.0 * STRETCH));
        self.walk.follow(way_in)?;
        self.walk.position.execution.events.clear();
        let fork = self.walk.mark();
        for rerun in 0..RERUNS {
            let drawn = Speeds::draw(self.walk.position.execution.nodes.len(), self.rng);
            let (speeds, tests) =
                if rerun < RERUNS_WITH_REBASE { (even, STRETCH) } else { (&drawn, 0) };
            for _ in 0..RERUN.1 {
                self.take_stretch(speeds, tests)?;
            }
            self.walk.look_ahead()?;
            self.walk.return_to(&fork);
        }
        self.walk.follow(end)
    }

    /// Fails unless shifting before the step that was just taken comes to the same as after it.
    fn test_rebase(&self, before: &Shape, Move { process, from, step, .. }: Move) -> Result<()> {
        let execution = &self.walk.position.execution;
        let mut shifted = before.clone().shifted(self.spec)?;
        let after = Shape::of(execution).shifted(self.spec)?;
        // The second is so where a message arrives that `rebase` drops.
        if shifted == *before || shifted == after {
            return Ok(());
        }
        let input = match step {
            Step::Message(..) => {
                shifted.receive(from, process).map(|message| Input::Message(from, message))
            }
            Step::Invoke(operation) if operation.input().is_none() => {
                Some(Input::Invoke(operation, None))
            }
            Step::Timeout(timer) => Some(Input::Timeout(timer)),
            _ => return Ok(()),
        };
        let has_stepped = input.is_some_and(|input| shifted.step(process, input).is_ok());
        if has_stepped && shifted.shifted(self.spec)? == after {
            return Ok(());
        }
        Err(before.wrong_rebase(self.spec))
    }
}

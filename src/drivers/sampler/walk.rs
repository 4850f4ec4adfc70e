//! An execution that notes only its choices, and takes them again for a trace if it fails.

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::speeds::Speeds;
use crate::actor::Verdict;
use crate::drivers::bounds::Bounds;
use crate::drivers::checker::check_from;
use crate::drivers::choices::{Move, Need};
use crate::drivers::quota::Quota;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::{Look, Position, Settled, ShrinkLimit, settle, shrink};
use crate::error::{Error, Result};
use crate::trace::{Step, Trace};

/// A walk is idle once nobody has got on for so many steps, times N².
pub(super) const IDLE_STEPS_PER_PAIR: usize = 50;
/// How far the checker looks ahead.
pub(super) const STATES_AHEAD: u64 = 20_000;
/// Listing so many moves takes about as long as one step.
const MOVES_PER_STEP: usize = 8;
/// A longer failure needs its length, to make a counter wrap.
const LONGEST_TO_SHRINK: usize = 20_000;

/// Why a run has not come to its own end.
pub(crate) enum Stop {
    Failed(Box<Trace>),
    /// The quota is spent, or the user has had enough.
    Limit,
    /// A panic comes with its trace.
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// What became of the waits of a run in which nothing failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waits {
    Served,
    /// Some went on for long under a fair schedule, but no state came round again to prove that
    /// they would for ever.
    Unserved,
    Unknown,
}

pub(super) struct Walk<'a> {
    pub(super) position: Position,
    /// Those that the position allows.
    pub(super) moves: Vec<Move>,
    /// Whether it goes on although the quota is spent.
    pub(super) may_overrun: bool,
    pub(super) shrink_limit: ShrinkLimit,
    pub(super) bounds: &'a Bounds,
    quota: &'a Quota,
    /// The place of each step among the moves that there were.
    choices: Vec<u32>,
    /// After so many steps, the entries have no bound.
    unbounded_from: Option<usize>,
    idle_steps: usize,
}

/// A point to come back to.
pub(super) struct Mark {
    position: Position,
    steps: usize,
    unbounded_from: Option<usize>,
}

impl<'a> Walk<'a> {
    pub(super) fn start(spec: &Spec, bounds: &'a Bounds, quota: &'a Quota) -> Result<Self> {
        let mut position = Position::start(&spec.without_rebase(), bounds)?;
        position.execution.writes_labels = false;
        // The bounds may ignore a *sometimes*, so that it fails nothing. It must still be seen.
        position.execution.judge.focus |= position.execution.judge.properties.sometimes();
        quota.charge(bounds.processes);
        Ok(Self {
            moves: position.moves(),
            position,
            may_overrun: false,
            shrink_limit: ShrinkLimit::until(bounds.interrupt.clone()),
            bounds,
            quota,
            choices: Vec::new(),
            unbounded_from: None,
            idle_steps: 0,
        })
    }

    pub(super) fn steps(&self) -> usize {
        self.choices.len()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.idle_steps > IDLE_STEPS_PER_PAIR * self.bounds.processes.pow(2)
    }

    /// `None` if no move is left.
    pub(super) fn choose(&self, speeds: &Speeds, rng: &mut Pcg64Mcg) -> Option<usize> {
        let in_flight = &self.position.execution.in_flight;
        let is_behind = speeds.backlog.is_some_and(|most| in_flight.len() > most);
        let weight = |one: &Move| {
            if is_behind && !one.step.is_of_message() {
                0.0
            } else {
                speeds.of(one, self.moves.len())
            }
        };
        let mut left = rng.random::<f64>() * self.moves.iter().map(weight).sum::<f64>();
        let is_reached = |one: &Move| {
            left -= weight(one);
            left < 0.0
        };
        self.moves.iter().position(is_reached).or((!self.moves.is_empty()).then_some(0))
    }

    /// Returns whether a move was left.
    pub(super) fn take_random(
        &mut self,
        speeds: &Speeds,
        rng: &mut Pcg64Mcg,
    ) -> Result<bool, Stop> {
        self.choose(speeds, rng).map_or(Ok(false), |place| self.take(place).map(|()| true))
    }

    /// Takes the move at that place among the [`moves`](Self::moves).
    pub(super) fn take(&mut self, place: usize) -> Result<(), Stop> {
        if self.bounds.interrupt.is_set() || (!self.may_overrun && self.quota.is_spent()) {
            return Err(Stop::Limit);
        }
        self.quota.charge(1 + self.moves.len() / MOVES_PER_STEP);
        let chosen = &self.moves.get(place).ok_or_else(does_not_replay)?.clone();
        let phase = |position: &Position| position.execution.nodes[chosen.process].phase();
        let before = phase(&self.position);
        self.choices.push(place as u32);
        if let Err(error) = self.position.take(chosen) {
            let mut position = self.retaken(self.steps() - 1)?;
            _ = position.take(chosen);
            return Err(self.with_steps(error, position)?.into());
        }
        let has_got_on = chosen.is_new_work() || phase(&self.position) != before;
        self.idle_steps = if has_got_on { 0 } else { self.idle_steps + 1 };
        self.moves = self.position.moves();
        self.judge()
    }

    /// From here on, each process may enter any number of times.
    pub(super) fn lift_bound(&mut self) {
        self.unbounded_from = Some(self.steps());
        self.position = self.without_bound(self.position.clone());
        self.moves = self.position.moves();
    }

    fn without_bound(&self, position: Position) -> Position {
        let unbounded = Position::at(position.execution, &self.bounds.clone().starvation(true));
        Position { budgets: position.budgets, ..unbounded }
    }

    pub(super) fn mark(&self) -> Mark {
        let (steps, unbounded_from) = (self.steps(), self.unbounded_from);
        Mark { position: self.position.clone(), steps, unbounded_from }
    }

    /// Returns the choices that it has made since.
    pub(super) fn return_to(&mut self, mark: &Mark) -> Vec<u32> {
        (self.position, self.moves) = (mark.position.clone(), mark.position.moves());
        (self.unbounded_from, self.idle_steps) = (mark.unbounded_from, 0);
        self.choices.split_off(mark.steps)
    }

    pub(super) fn follow(&mut self, choices: &[u32]) -> Result<(), Stop> {
        choices.iter().try_for_each(|&place| self.take(place as usize))
    }

    /// The position after so many of its steps, with all events and their labels.
    pub(super) fn retaken(&self, steps: usize) -> Result<Position> {
        let mut position = Position::start(&self.position.execution.spec, self.bounds)?;
        for (step, &place) in self.choices[..steps].iter().enumerate() {
            if self.unbounded_from == Some(step) {
                position = self.without_bound(position);
            }
            let moves = position.moves();
            let chosen = moves.get(place as usize).ok_or_else(does_not_replay)?;
            position.take(chosen).map_err(|_| does_not_replay())?;
        }
        Ok(position)
    }

    /// Sees whether all who wait would be served, with no new work and no new fault. Messages may go
    /// on, as in an idle ring, but that may also be a loop which serves nobody.
    pub(super) fn look_ahead(&mut self) -> Result<Waits, Stop> {
        self.judge()?;
        let is_restart = |one: &Move| one.step == Step::Restart;
        while let Some(place) = self.moves.iter().position(is_restart) {
            self.take(place)?;
        }
        if self.bounds.safety {
            return Ok(Waits::Unknown);
        }
        let mut ahead = self.position.execution.clone();
        let settled = settle(&mut ahead, Look::Staggered);
        self.quota.charge(ahead.steps - self.position.execution.steps);
        let waits = match settled {
            Ok(Settled::Served) => return Ok(Waits::Served),
            Ok(Settled::Looping | Settled::Waiting) => Waits::Unserved,
            Ok(Settled::Flooded) => Waits::Unknown,
            Ok(Settled::Deadlocked) | Err(_) => {
                let mut position = self.retaken(self.steps())?;
                return Err(match settle(&mut position.execution, Look::Staggered) {
                    Ok(_) => self.failure_at(position)?,
                    Err(error) => self.with_steps(error, position)?.into(),
                });
            }
        };
        let bounds = self.bounds.clone().entries(0).starvation(false).max_states(STATES_AHEAD);
        let mut bounds = bounds.losses(0).duplicates(0).crashes(0);
        bounds.ignored |= ahead.judge.properties.constraints();
        let position = Position::at(self.retaken(self.steps())?.execution, &bounds);
        let check = check_from(&position, &bounds, &self.quota.without_end())?;
        match check.counterexample {
            Some(trace) => Err(Stop::Failed(self.shrunk(trace)?.into())),
            None if check.verdict == Verdict::Ok => Ok(Waits::Served),
            None if bounds.interrupt.is_set() => Err(Stop::Limit),
            None => Ok(waits),
        }
    }

    fn judge(&self) -> Result<(), Stop> {
        if self.position.execution.judge.undecided().is_some() {
            return Err(Stop::Limit);
        }
        // Being stuck does not depend on new work, which could only hide it.
        let may_be_stuck =
            !self.bounds.safety && self.moves.iter().all(|one| one.need != Need::Inevitable);
        let has_failed = self.position.execution.violation().is_some()
            || (may_be_stuck && self.position.verdict() != Verdict::Ok);
        if has_failed { Err(self.failure_at(self.retaken(self.steps())?)?) } else { Ok(()) }
    }

    fn failure_at(&self, position: Position) -> Result<Stop> {
        match position.verdict() {
            Verdict::Ok => Err(does_not_replay()),
            verdict => {
                Ok(Stop::Failed(self.shrunk(position.execution.into_trace(verdict, None))?.into()))
            }
        }
    }

    /// Gives a panic its trace. `position` is just after it.
    fn with_steps(&self, error: Error, position: Position) -> Result<Error> {
        if !matches!(error, Error::Panicked { .. }) {
            return Ok(error);
        }
        let trace = self.shrunk(position.execution.into_trace(Verdict::Panicked, None))?;
        Ok(error.with_trace(Some(trace)))
    }

    fn shrunk(&self, trace: Trace) -> Result<Trace> {
        // Shrinking would leave a restart out, and show a process that stays down.
        if self.bounds.restarts || trace.steps() > LONGEST_TO_SHRINK {
            return Ok(trace);
        }
        match shrink(&self.position.execution.spec, &trace, self.shrink_limit.clone()) {
            // A replay looks only so far ahead, and may not confirm what the checker has shown.
            Err(Error::Trace { .. }) if trace.verdict() == Verdict::Stuck => Ok(trace),
            Err(Error::Trace { .. }) => Err(does_not_replay()),
            shrunk => shrunk,
        }
    }
}

fn does_not_replay() -> Error {
    Error::Impure("the same steps do not lead to the same state again".to_owned())
}

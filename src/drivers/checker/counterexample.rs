//! Takes a way through the model again with the stepper, which makes it a trace.

use super::edges::Edge;
use super::model::Model;
use super::tables::State;
use crate::actor::Verdict;
use crate::drivers::choices::Move;
use crate::drivers::properties::PropertySet;
use crate::drivers::stepper::{Position, Shape, replay};
use crate::error::{Error, Result};
use crate::trace::{Fate, Role, Step, Trace};

/// How often a loop that only `rebase` closes is really gone round, to see that nothing ends it.
const ROUNDS_TO_CONFIRM: usize = 1000;

pub(super) struct Counterexample {
    pub(super) verdict: Verdict,
    pub(super) way_in: Vec<Hop>,
    /// Once round the loop, if there is one.
    pub(super) round: Vec<Hop>,
    /// The leads-to that has no response on that loop.
    pub(super) response: Option<PropertySet>,
    /// Whether its states stand for their renamings.
    pub(super) uses_symmetry: bool,
}

impl Counterexample {
    pub(super) fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            way_in: Vec::new(),
            round: Vec::new(),
            response: None,
            uses_symmetry: false,
        }
    }
}

/// One step of a way.
pub(super) struct Hop {
    /// The stepper has another id for its message.
    like: Move,
    /// The fingerprint of the state that it leads to.
    after: u64,
}

impl Hop {
    pub(super) fn new(model: &Model, state: &State, edge: &Edge) -> Self {
        let barrier = |place| Some(&model.tables().barrier_steps(state).ok()?[usize::from(place)]);
        let (from, step) = match (edge.message, edge.transition) {
            _ if let Some(barrier) = edge.barrier.and_then(barrier) => (0, barrier.step.clone()),
            (Some((place, fate)), _) => {
                (model.tables().link(state[place as usize]).from, Step::Message(0, fate))
            }
            (_, Some(own)) => (edge.process, model.tables().details(own).step.clone()),
            _ => (0, Step::Elapse(model.tables().unit.unwrap_or(0))),
        };
        Self {
            like: Move { process: edge.process.into(), from: from.into(), step, need: edge.need },
            after: edge.after,
        }
    }

    /// The moves that it may stand for.
    fn candidates(&self, model: &Model, position: &Position) -> Vec<Move> {
        if model.tables().uses_symmetry && !matches!(self.like.step, Step::Elapse(_)) {
            return position.moves();
        } else if !self.like.step.is_of_message() {
            return vec![self.like.clone()];
        }
        position.moves().into_iter().filter(|one| one.is_like(&self.like)).collect()
    }
}

/// A failure that is a panic comes as the error, with its trace.
pub(super) fn trace(
    model: &mut Model,
    start: &Position,
    failure: &Counterexample,
) -> Result<Trace> {
    model.locals.tables.uses_symmetry = failure.uses_symmetry;
    let mut position = start.clone();
    position.execution.judge.entries_kept = usize::MAX;
    position = walk(model, position, &failure.way_in)?;
    if failure.verdict == Verdict::Panicked {
        return Err(panic_at(&position).unwrap_or_else(|| does_not_replay(model, &position)));
    }
    // A loop cannot close while messages that the model has dropped are still on their way.
    if model.tables().has_oracle && !failure.round.is_empty() {
        position = walk(model, position, &failure.round)?;
        while let Some(next) = clear(model, &position, |_| true)? {
            position = next;
        }
    }
    let loop_after = (!failure.round.is_empty()).then_some(position.execution.steps);
    position = walk(model, position, &failure.round)?;
    if loop_after.is_some() && model.rebased.has_shifted() {
        (0..ROUNDS_TO_CONFIRM).try_fold(position.clone(), |mut again, _| {
            again.execution.events.clear();
            walk(model, again, &failure.round)
        })?;
    }
    position.execution.judge.focus = failure.response.unwrap_or(position.execution.judge.focus);
    let trace =
        position.execution.clone().into_trace(failure.verdict, loop_after).with_waits_joined();
    // A replay looks only a bounded way ahead, which the search has done in full for `Stuck`.
    if failure.verdict != Verdict::Stuck {
        replay(&model.spec, &trace, &mut |_, _| {})
            .map_err(|_| does_not_replay(model, &position))?;
    }
    Ok(trace)
}

fn walk(model: &mut Model, mut position: Position, hops: &[Hop]) -> Result<Position> {
    let deliveries = |position: &Position| {
        let mut moves = position.moves();
        moves.retain(|one| matches!(one.step, Step::Message(_, Fate::Deliver)));
        moves
    };
    for hop in hops {
        let is_in_the_way =
            |one: &Move| (one.from, one.process) == (hop.like.from, hop.like.process);
        position = loop {
            if let Some(next) = take(model, &position, hop.candidates(model, &position), hop.after)?
            {
                break next;
            }
            position = clear(model, &position, is_in_the_way)?
                .ok_or_else(|| does_not_replay(model, &position))?;
        };
        // The messages that `rebase` has dropped from the model must really arrive.
        while model.rebases
            && let Some(next) = take(model, &position, deliveries(&position), hop.after)?
            && next.execution.in_flight.copies().count()
                < position.execution.in_flight.copies().count()
        {
            position = next;
        }
    }
    Ok(position)
}

/// Takes one of the messages that the model has dropped as obsolete off its link.
fn clear(
    model: &mut Model,
    position: &Position,
    is_wanted: impl Fn(&Move) -> bool,
) -> Result<Option<Position>> {
    let mut moves = position.moves();
    moves.retain(|one| model.tables().has_oracle && one.step.is_of_message() && is_wanted(one));
    let state = model.state_of(position)?;
    take(model, position, moves, model.tables().fingerprint(&state))
}

/// Takes the first of the candidates that leads to that fingerprint.
fn take(
    model: &mut Model,
    position: &Position,
    candidates: Vec<Move>,
    fingerprint: u64,
) -> Result<Option<Position>> {
    for candidate in candidates {
        let mut next = position.clone();
        if next.execution.obstacle(candidate.place(), &candidate.step).is_none()
            && next.take(&candidate).is_ok()
        {
            let state = model.state_of(&next)?;
            if model.tables().fingerprint(&state) == fingerprint {
                return Ok(Some(next));
            }
        }
    }
    Ok(None)
}

fn panic_at(position: &Position) -> Option<Error> {
    let panic = |candidate| {
        let mut next = position.clone();
        let Err(error) = next.take(candidate) else {
            // The model has tried the message of a repetition, to see whether that is in vain.
            return candidate.step.has_role(Role::Repetition).then(|| panic_at(&next))?;
        };
        Some(error.with_trace(Some(next.execution.into_trace(Verdict::Panicked, None))))
    };
    position.moves().iter().find_map(panic)
}

/// The real steps have parted from the model's at `position`.
fn does_not_replay(model: &Model, position: &Position) -> Error {
    if model.rebased.has_shifted() {
        return Shape::of(&position.execution).wrong_rebase(&model.spec);
    }
    Error::Impure("the same steps do not lead to the same failure again".to_owned())
}

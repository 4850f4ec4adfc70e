//! Takes a way through the model again with the stepper, which makes it a trace.

use super::edges::Edge;
use super::model::Model;
use super::search::Failure;
use super::tables::{Cause, State};
use crate::actor::{ProcessId, Verdict};
use crate::drivers::choices::{Fate, Need, OwnStep};
use crate::drivers::stepper::{Action, Move, Position, Shape, replay};
use crate::error::{Error, Result};
use crate::trace::Trace;

/// How often a loop that only `rebase` closes is really gone round, to see that nothing ends it.
const ROUNDS_TO_CONFIRM: usize = 1000;

/// One step of a way, in terms that the stepper has too.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hop {
    process: ProcessId,
    kind: Kind,
    /// The fingerprint of the state that it leads to.
    after: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Own(OwnStep, Need),
    Message { from: ProcessId, fate: Fate },
}

impl Hop {
    pub(super) fn new(model: &Model<'_>, state: &State, edge: &Edge) -> Self {
        let cause = edge.transition.map(|transition| model.tables().details(transition).cause);
        let kind = match (cause, edge.message) {
            (Some(Cause::Own(step)), _) => Kind::Own(step, edge.need),
            (_, Some((place, fate))) => {
                Kind::Message { from: model.tables().link(state[place as usize]).from.into(), fate }
            }
            _ => unreachable!("an edge is about a message, or is a process's own"),
        };
        Self { process: edge.process.into(), kind, after: edge.after }
    }

    /// The moves that it may stand for.
    fn candidates(&self, position: &Position) -> Vec<Move> {
        let process = self.process;
        let fits = |one: &Move| {
            matches!(one.action, Action::Message { from, fate, .. }
                if (one.process, Kind::Message { from, fate }) == (process, self.kind))
        };
        match self.kind {
            Kind::Own(step, need) => vec![Move { process, action: Action::Own(step), need }],
            Kind::Message { .. } => position.moves().into_iter().filter(fits).collect(),
        }
    }
}

/// A failure that is a panic comes as the error, with its trace.
pub(super) fn trace(model: &mut Model<'_>, start: &Position, failure: &Failure) -> Result<Trace> {
    let mut position = walk(model, start.clone(), &failure.way_in)?;
    if failure.verdict == Verdict::Panicked {
        return Err(panic_at(&position).unwrap_or_else(|| does_not_replay(model, &position)));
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
    let trace = position.execution.clone().into_trace(failure.verdict, loop_after);
    // A replay looks only a bounded way ahead, which the search has done in full for `Stuck`.
    if failure.verdict != Verdict::Stuck {
        replay(&model.spec, &trace, &mut |_, _| {})
            .map_err(|_| does_not_replay(model, &position))?;
    }
    Ok(trace)
}

fn walk(model: &mut Model<'_>, mut position: Position, hops: &[Hop]) -> Result<Position> {
    let deliveries = |position: &Position| {
        let mut moves = position.moves();
        moves.retain(|one| matches!(one.action, Action::Message { fate: Fate::Deliver, .. }));
        moves
    };
    for hop in hops {
        position = take(model, &position, hop.candidates(&position), hop.after)?
            .ok_or_else(|| does_not_replay(model, &position))?;
        // The messages that `rebase` has dropped from the model must really arrive.
        while model.bounds.starvation
            && let Some(next) = take(model, &position, deliveries(&position), hop.after)?
            && next.execution.in_flight.copies().count()
                < position.execution.in_flight.copies().count()
        {
            position = next;
        }
    }
    Ok(position)
}

/// Takes the first of the candidates that leads to that fingerprint.
fn take(
    model: &mut Model<'_>,
    position: &Position,
    candidates: Vec<Move>,
    fingerprint: u64,
) -> Result<Option<Position>> {
    for candidate in candidates {
        let (mut next, (process, step)) = (position.clone(), candidate.step());
        if next.execution.obstacle(process, &step).is_none() && next.take(candidate).is_ok() {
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
        let error = next.take(candidate).err()?;
        Some(error.with_trace(Some(next.execution.into_trace(Verdict::Panicked, None))))
    };
    position.moves().into_iter().find_map(panic)
}

/// The real steps have parted from the model's at `position`.
fn does_not_replay(model: &Model<'_>, position: &Position) -> Error {
    if model.rebased.has_shifted() {
        return Shape::of(&position.execution).wrong_rebase(&model.spec);
    }
    Error::Impure("the same steps do not lead to the same failure again".to_owned())
}

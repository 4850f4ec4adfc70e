//! Takes a way through the model again with the stepper, which makes it a trace.

use super::edges::Edge;
use super::model::Model;
use super::search::Failure;
use super::tables::{Cause, State};
use crate::actor::{ProcessId, Verdict};
use crate::drivers::choices::{Fate, OwnStep};
use crate::drivers::stepper::{Action, Move, Position, replay};
use crate::error::{Error, Result};
use crate::trace::Trace;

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
    Own(OwnStep),
    Message { from: ProcessId, fate: Fate },
}

impl Hop {
    pub(super) fn new(model: &Model<'_>, state: &State, edge: &Edge) -> Self {
        let cause = edge.transition.map(|transition| model.tables().details(transition).cause);
        let kind = match (cause, edge.message) {
            (Some(Cause::Own(step)), _) => Kind::Own(step),
            (_, Some((place, fate))) => {
                Kind::Message { from: model.tables().link(state[place as usize]).from.into(), fate }
            }
            _ => unreachable!("an edge is about a message, or is a process's own"),
        };
        Self { process: edge.process.into(), kind, after: edge.after }
    }

    fn fits(&self, one: &Move) -> bool {
        let kind = match one.action {
            Action::Own(step) => Kind::Own(step),
            Action::Message { from, fate, .. } => Kind::Message { from, fate },
        };
        (one.process, kind) == (self.process, self.kind)
    }
}

/// A failure that is a panic comes as the error, with its trace.
pub(super) fn trace(model: &mut Model<'_>, start: &Position, failure: &Failure) -> Result<Trace> {
    let mut position = walk(model, start.clone(), &failure.way_in)?;
    if failure.verdict == Verdict::Panicked {
        return Err(panic_at(&position));
    }
    let loop_after = (!failure.round.is_empty()).then_some(position.execution.steps);
    position = walk(model, position, &failure.round)?;
    position.execution.judge.focus = failure.response.unwrap_or(position.execution.judge.focus);
    let trace = position.execution.into_trace(failure.verdict, loop_after);
    // A replay looks only a bounded way ahead, which the search has done in full for `Stuck`.
    if failure.verdict != Verdict::Stuck {
        replay(&model.spec, &trace, &mut |_, _| {}).map_err(|_| does_not_replay())?;
    }
    Ok(trace)
}

fn walk(model: &mut Model<'_>, mut position: Position, hops: &[Hop]) -> Result<Position> {
    for hop in hops {
        position =
            take(model, &position, |one| hop.fits(one), hop.after)?.ok_or_else(does_not_replay)?;
        // The messages that `rebase` has dropped from the model must really arrive.
        let is_delivery =
            |one: &Move| matches!(one.action, Action::Message { fate: Fate::Deliver, .. });
        while model.bounds.starvation
            && let Some(next) = take(model, &position, is_delivery, hop.after)?
            && next.execution.in_flight.copies().count()
                < position.execution.in_flight.copies().count()
        {
            position = next;
        }
    }
    Ok(position)
}

/// Takes the first of the moves that `is_candidate` which leads to that fingerprint.
fn take(
    model: &mut Model<'_>,
    position: &Position,
    is_candidate: impl Fn(&Move) -> bool,
    fingerprint: u64,
) -> Result<Option<Position>> {
    for candidate in position.moves().into_iter().filter(is_candidate) {
        let mut next = position.clone();
        if next.take(candidate).is_ok() {
            let state = model.state_of(&next)?;
            if model.tables().fingerprint(&state) == fingerprint {
                return Ok(Some(next));
            }
        }
    }
    Ok(None)
}

fn panic_at(position: &Position) -> Error {
    let panic = |candidate| {
        let mut next = position.clone();
        let error = next.take(candidate).err()?;
        Some(error.with_trace(Some(next.execution.into_trace(Verdict::Panicked, None))))
    };
    position.moves().into_iter().find_map(panic).unwrap_or_else(does_not_replay)
}

fn does_not_replay() -> Error {
    Error::Impure("the same steps do not lead to the same failure again".to_owned())
}

//! Lets an execution run on fairly, with no new work and no new fault, to see who is never served.
//! A partition or a cut that has not ended stays in force.

use std::hash::RandomState;

use super::{Execution, Shape};
use crate::drivers::choices::Move;
use crate::error::Result;
use crate::trace::{Role, Step};

/// Timers fire once nothing else can happen, or else after so many rounds of messages.
const ROUNDS_PER_TIMEOUT: usize = 16;
/// The rounds that timeouts and changes of view may take, however few the processes are.
const FEWEST_ROUNDS: usize = 4 * ROUNDS_PER_TIMEOUT;
const THOROUGHNESS: usize = 16;
/// The least and the most that the limit on steps in which nobody is served can be.
const IDLE_STEPS: (usize, usize) = (200_000, 4_000_000);

/// How long to wait for somebody to be served.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Look {
    /// For the rounds that a correct algorithm may need.
    Quick,
    /// For many times that.
    Thorough,
    /// The same, but only timers of one length fire together, and they wait longer for messages.
    Staggered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Settled {
    /// Nobody waits any more, and no leads-to is open.
    Served,
    /// Some wait, and nothing is left to happen.
    Deadlocked,
    /// Some wait, and a state has come round again, so it would for ever.
    Looping,
    /// Some still wait after many rounds, though no state has come round again. That is no proof.
    Waiting,
    /// The limit on steps came after too few rounds to say anything.
    Flooded,
}

/// Finds a loop with one saved state, which is renewed at doubling distances (Brent's method).
#[derive(Default)]
struct LoopFinder {
    order: RandomState,
    saved: Option<Shape>,
    seen: usize,
}

pub(crate) fn settle(execution: &mut Execution, look: Look) -> Result<Settled> {
    let waiters = |execution: &Execution| {
        let processes = execution.nodes.iter().filter(|node| node.is_waiting()).count();
        processes + execution.judge.pending().count_ones() as usize
    };
    let processes = execution.nodes.len();
    // Enough for a token to make several laps, each hop of which may take a round and a timer.
    let most_rounds =
        (8 * processes + FEWEST_ROUNDS) * if look == Look::Quick { 1 } else { THOROUGHNESS };
    let most_steps = (FEWEST_ROUNDS * processes.pow(2)).clamp(IDLE_STEPS.0, IDLE_STEPS.1);
    'served: while let waiting @ 1.. = waiters(execution) {
        let (mut finder, first_step) = (LoopFinder::default(), execution.steps);
        let mut last_timeout = 0;
        for rounds in 1..=most_rounds {
            if execution.steps - first_step > most_steps {
                return Ok(if rounds < FEWEST_ROUNDS {
                    Settled::Flooded
                } else {
                    Settled::Waiting
                });
            }
            // A fixed beat could fall into each attempt that would have got through.
            let must_time_out = match look {
                Look::Staggered => rounds - last_timeout >= ROUNDS_PER_TIMEOUT + 2 * processes,
                Look::Quick | Look::Thorough => rounds.is_multiple_of(ROUNDS_PER_TIMEOUT),
            };
            if must_time_out || execution.is_quiet() {
                last_timeout = rounds;
            }
            // Which timers are next is no part of a state.
            if must_time_out && look != Look::Staggered && finder.has_come_round(execution)? {
                return Ok(Settled::Looping);
            }
            if !play_round(execution, must_time_out, look)? {
                return Ok(Settled::Deadlocked);
            }
            if waiters(execution) < waiting {
                continue 'served;
            }
        }
        return Ok(Settled::Waiting);
    }
    Ok(Settled::Served)
}

impl LoopFinder {
    fn has_come_round(&mut self, execution: &Execution) -> Result<bool> {
        // A real detector counts how long each peer has been silent, so its states do not come round.
        if execution.header.recover && !execution.header.oracle {
            return Ok(false);
        }
        let shape = Some(Shape::canonical(execution, &self.order)?);
        let has_come_round = shape == self.saved;
        self.seen += 1;
        if self.seen.is_power_of_two() {
            self.saved = shape;
        }
        Ok(has_come_round)
    }
}

/// Returns whether anything was left to happen.
fn play_round(execution: &mut Execution, must_time_out: bool, look: Look) -> Result<bool> {
    let round = next_round(execution, must_time_out, look);
    for Move { process, step, .. } in &round {
        // Each copy of a message arrives, or the first would hold up its link for the whole round.
        while execution.obstacle(*process, step).is_none() {
            execution.take_unrecorded(*process, step)?;
            if !step.is_of_message() {
                break;
            }
        }
    }
    Ok(!round.is_empty())
}

/// What each client owes comes first, then the messages, and then perhaps the timers.
fn next_round(execution: &Execution, must_time_out: bool, look: Look) -> Vec<Move> {
    let (mut timeouts, mut round): (Vec<_>, Vec<_>) =
        execution.due().into_iter().partition(|one| one.step.takes_time(execution.header.timed));
    round.sort_by_key(|one| one.step.is_of_message());
    let is_reply = |one: &Move| matches!(one.step, Step::Invoke(it) if it.role() == Role::Reply);
    round.dedup_by(|one, other| one.process == other.process && is_reply(one) && is_reply(other));
    let set = |one: &Move| match one.step {
        Step::Timeout(timer) => execution.timers_set.get(&(one.process, timer)),
        _ => None,
    };
    if let Some(&(_, length)) = timeouts.iter().filter_map(set).min()
        && look == Look::Staggered
    {
        timeouts.retain(|one| set(one).is_some_and(|set| set.1 == length));
    }
    if round.is_empty() || must_time_out {
        round.extend(timeouts);
    }
    round
}

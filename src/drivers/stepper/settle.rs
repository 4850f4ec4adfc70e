//! Lets an execution run on fairly, with no new request and no new fault, to see who never enters.

use super::Execution;
use crate::actor::{LossCause, ProcessId};
use crate::error::Result;
use crate::trace::{Role, Step};

/// Timers fire once nothing else can happen, or else after so many rounds of messages.
const ROUNDS_PER_TIMEOUT: usize = 16;
/// The most steps without an entry. It ends an algorithm that floods the network.
const MAX_IDLE_STEPS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Settled {
    /// Nobody waits any more, and no leads-to is open.
    Served,
    /// Some wait, and nothing is left to happen.
    Deadlocked,
    /// Some wait, although messages or timers go on.
    Circling,
}

pub(super) fn settle(execution: &mut Execution) -> Result<Settled> {
    let waiters = |execution: &Execution| {
        let processes = execution.nodes.iter().filter(|node| node.is_waiting()).count();
        processes + execution.judge.pending().count_ones() as usize
    };
    // Enough for a token to make several laps, each hop of which may take a round and a timer.
    let most_idle_rounds = 8 * execution.nodes.len() + 4 * ROUNDS_PER_TIMEOUT;
    let (mut waiting, mut idle_rounds, mut idle_steps) = (waiters(execution), 0, 0);
    while waiting > 0 {
        if idle_rounds > most_idle_rounds || idle_steps > MAX_IDLE_STEPS {
            return Ok(Settled::Circling);
        }
        idle_rounds += 1;
        let round = next_round(execution, idle_rounds.is_multiple_of(ROUNDS_PER_TIMEOUT));
        if round.is_empty() {
            return Ok(Settled::Deadlocked);
        }
        idle_steps += round.len();
        for (process, step) in round {
            if execution.obstacle(process, &step).is_none() {
                execution.take_next(process, &step)?;
            }
        }
        if waiters(execution) < waiting {
            (idle_rounds, idle_steps) = (0, 0);
        }
        waiting = waiters(execution);
    }
    Ok(Settled::Served)
}

fn next_round(execution: &Execution, must_time_out: bool) -> Vec<(ProcessId, Step)> {
    let nodes = || execution.nodes.iter().enumerate();
    let exits = nodes().filter_map(|(id, node)| Some((id, node.command_in(Role::Closing)?)));
    let mut round: Vec<_> = exits.map(|(id, command)| (id, Step::Command(command))).collect();
    round.extend(execution.in_flight.all().map(|(id, flight)| {
        let is_down = execution.nodes[flight.to].is_down();
        (
            flight.to,
            if is_down { Step::Lose(id, LossCause::ReceiverCrashed) } else { Step::Deliver(id) },
        )
    }));
    if round.is_empty() || must_time_out {
        let timers =
            nodes().flat_map(|(id, node)| node.timers().iter().map(move |&timer| (id, timer)));
        round.extend(timers.map(|(id, timer)| (id, Step::Timeout(timer.name.into()))));
    }
    round
}

//! Searches for a fair order of messages in which a wait goes on and on, with no new work.
//!
//! Two proposers of Paxos can outbid each other for ever. Their ballots grow, so the checker sees no
//! loop, and chance soon lets one of them through. So this search goes depth first, and takes back the
//! steps that have ended the wait.

use std::collections::VecDeque;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::speeds::Speeds;
use super::walk::{Mark, STATES_AHEAD, Walk};
use super::{Stop, Waits};
use crate::actor::Phase;
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::Move;
use crate::drivers::properties::PropertySet;
use crate::drivers::quota::Quota;
use crate::drivers::spec::Spec;
use crate::trace::{Role, Step};

/// A message or a timer is overdue after so many steps, for each process.
const STEPS_TO_BE_OVERDUE: usize = 4;
/// The most steps that it can take back.
const FORKS: usize = 256;
/// It gives up after so many steps that get no further than earlier ones.
const STEPS_IN_VAIN: usize = 1000;

/// A state on the way, and the moves from it that are still to be tried.
struct Fork {
    mark: Mark,
    places: Vec<usize>,
    /// Those on their way, by their ids.
    messages: Vec<u64>,
    /// The *leads-to* that have waited all the way.
    pending: PropertySet,
}

/// It is `Unserved` if a wait lasts for more steps than a run looks ahead, and else `Unknown`.
pub(crate) fn try_to_stall(
    spec: &Spec,
    bounds: &Bounds,
    rng: &mut Pcg64Mcg,
    quota: &Quota,
) -> Result<Waits, Stop> {
    let mut walk = Walk::start(spec, bounds, quota)?;
    let speeds = Speeds::draw(bounds.processes, rng);
    for _ in 0..rng.random_range(0..2 * bounds.processes) {
        walk.take_random(&speeds, rng)?;
    }
    while let Some(place) = walk.moves.iter().position(Move::is_new_work) {
        walk.take(place)?;
    }
    let (mut forks, mut furthest, mut in_vain) = (VecDeque::new(), 0, 0);
    // The trigger of a *leads-to* may be a few messages away.
    let start = walk.steps() + rng.random_range(0..STEPS_TO_BE_OVERDUE * bounds.processes);
    while in_vain < STEPS_IN_VAIN {
        if walk.steps() as u64 > STATES_AHEAD {
            return Ok(Waits::Unserved);
        }
        in_vain = if walk.steps() > furthest { 0 } else { in_vain + 1 };
        furthest = furthest.max(walk.steps());
        // Whether a long wait ends must not depend on the speed of the machine.
        walk.may_overrun = furthest > FORKS;
        let execution = &walk.position.execution;
        let pending = match forks.back() {
            Some(Fork { pending, .. }) if walk.steps() > start => {
                pending & execution.judge.pending()
            }
            _ => PropertySet::MAX,
        };
        let is_waiting = pending != 0 || execution.nodes.iter().any(|node| node.is_waiting());
        let mut places = if is_waiting { fair_moves(&walk, &forks) } else { Vec::new() };
        places.shuffle(rng);
        let place = if let Some(place) = places.pop() {
            walk.position.execution.events.clear();
            let messages = walk.position.execution.in_flight.all().map(|(id, _)| id).collect();
            forks.push_back(Fork { mark: walk.mark(), places, messages, pending });
            forks.drain(..forks.len().saturating_sub(FORKS));
            place
        } else {
            while forks.pop_back_if(|fork| fork.places.is_empty()).is_some() {}
            let Some(fork) = forks.back_mut() else { break };
            walk.return_to(&fork.mark);
            fork.places.pop().expect("the forks with none are gone")
        };
        walk.take(place)?;
    }
    Ok(Waits::Unknown)
}

/// What a client owes comes first, and then the messages that are overdue.
///
/// No timer fires, since it would be early. So there are none if a timer is overdue, if a fair action
/// could be put off for ever, or in a flood of messages.
fn fair_moves(walk: &Walk<'_>, forks: &VecDeque<Fork>) -> Vec<usize> {
    let execution = &walk.position.execution;
    let patience = STEPS_TO_BE_OVERDUE * execution.nodes.len();
    let may_be_put_off = |one: &Move| match one.step {
        Step::Timeout(timer) => {
            execution.timers_set[&(one.process, timer)].0 + patience < execution.steps
        }
        Step::Invoke(operation) if operation.role() == Role::Closing => {
            execution.nodes[one.process].phase() != Phase::Served
        }
        _ => false,
    };
    if execution.in_flight.len() > patience * execution.nodes.len()
        || walk.moves.iter().any(may_be_put_off)
    {
        return Vec::new();
    }
    let overdue = forks.iter().nth_back(patience).map_or(&[][..], |fork| &fork.messages);
    let urgency = |place: &usize| match walk.moves[*place].step {
        Step::Invoke(operation) if operation.role() != Role::Action => Some(2),
        Step::Message(id, _) => Some(u8::from(overdue.contains(&id))),
        _ => None,
    };
    let places = 0..walk.moves.len();
    let most = places.clone().filter_map(|place| urgency(&place)).max();
    places.filter(|place| most.is_some() && urgency(place) == most).collect()
}

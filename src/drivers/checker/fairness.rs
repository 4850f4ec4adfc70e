//! Which waits must end, what is due meanwhile, and which steps a loop may take.
//!
//! A loop is fair if everything that is due all the way round is done somewhere on it. Faults are
//! finitely many, and so are timers that fire while messages are due, so a loop has neither. But
//! where messages never stop, a timer cannot wait for them, and timers may run
//! [in step](super::in_step).

use super::edges::Edge;
use super::model::Model;
use super::tables::{Cause, Link, MessageId, State};
use crate::actor::{ProcessId, Standing, Verdict};
use crate::drivers::choices::{Duty, Need, OwnStep};
use crate::drivers::properties::PropertySet;
use crate::error::Result;

/// What must not go on for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wait {
    /// Somebody waits, and nobody asks, enters or leaves.
    Anyone,
    /// This process waits, whatever the others do.
    Process(ProcessId),
    /// This leads-to has had no response.
    Response(PropertySet),
}

impl Wait {
    /// Those that go on in `state`.
    pub(super) fn all_in(model: &Model<'_>, state: &State) -> Vec<Self> {
        let waiters = model
            .tables()
            .standings(state)
            .enumerate()
            .filter(|(_, one)| *one == Standing::Waiting);
        // With bounded entries, nobody can enter on a loop.
        let waiters = waiters.filter(|_| model.bounds.starvation).map(|(id, _)| Self::Process(id));
        let pending = model.tables().shared(state).pending;
        let responses = (0..PropertySet::BITS - pending.leading_zeros()).map(|bit| 1 << bit);
        let responses = responses.filter(|one| pending & one != 0).map(Self::Response);
        model
            .tables()
            .has_waiter(state)
            .then_some(Self::Anyone)
            .into_iter()
            .chain(waiters)
            .chain(responses)
            .collect()
    }

    /// The worst that can come of it.
    pub(super) fn gravest_failure(self) -> Verdict {
        match self {
            Self::Anyone => Verdict::Stuck,
            Self::Process(_) => Verdict::Starvation,
            Self::Response(_) => Verdict::Violated,
        }
    }

    /// Whether a loop may take `edge`, as far as can be told before it is taken.
    pub(super) fn admits(self, model: &Model<'_>, state: &State, edge: &Edge) -> bool {
        let standing = |local| model.tables().facts(local).standing;
        let own = edge.transition.map(|one| standing(model.tables().transition(one).next));
        let keeps_standing =
            own.is_none_or(|own| own == standing(state[usize::from(edge.process)]));
        match (edge.need, self) {
            (Need::Spends(_), _) | (Need::Optional, Self::Anyone) => false,
            (_, Self::Anyone) => keeps_standing,
            (_, Self::Process(waiter)) => keeps_standing || waiter != usize::from(edge.process),
            (_, Self::Response(_)) => true,
        }
    }
}

pub(super) fn is_timeout(model: &Model<'_>, edge: &Edge) -> bool {
    let cause = edge.transition.map(|one| model.tables().details(one).cause);
    matches!(cause, Some(Cause::Own(OwnStep::Timeout(_))))
}

/// Whether a timer runs although a message or a reply is due.
pub(super) fn has_early_timer(model: &Model<'_>, state: &State) -> bool {
    let has_timer = |&local: &u32| !model.locals.local(local).node.timers().is_empty();
    !model.tables().is_quiet(state) && model.tables().locals(state).iter().any(has_timer)
}

/// What is due in a state.
pub(super) fn duties(model: &mut Model<'_>, state: &State) -> Result<Vec<Duty<MessageId>>> {
    let mut duties: Vec<_> =
        model.tables().messages(state).iter().map(|&one| arrival(model, one)).collect();
    for (process, &local) in model.tables().locals(state).iter().enumerate() {
        for transition in model.locals.ask(|tables| tables.own_transitions(local))? {
            if let Cause::Own(step) = model.tables().details(transition).cause {
                duties.extend(step.duty(process));
            }
        }
    }
    Ok(duties)
}

fn arrival(model: &Model<'_>, message: MessageId) -> Duty<MessageId> {
    let Link { from, to } = model.tables().link(message);
    if model.bounds.reorder { Duty::Message(message) } else { Duty::Link(from.into(), to.into()) }
}

pub(super) fn does(model: &Model<'_>, state: &State, edge: &Edge, duty: &Duty<MessageId>) -> bool {
    let process = edge.process.into();
    let arrives =
        edge.message.is_some_and(|(place, _)| arrival(model, state[place as usize]) == *duty);
    arrives
        || edge.transition.map(|one| model.tables().details(one)).is_some_and(|details| {
            matches!(details.cause, Cause::Own(step) if step.duty(process).as_ref() == Some(duty))
                || details.timers.iter().any(|&timer| Duty::Timer(process, timer) == *duty)
        })
}

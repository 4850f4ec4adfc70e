//! Which waits must end, what is due meanwhile, and which steps a loop may take.
//!
//! A loop is fair if everything that is due all the way round is done somewhere on it. Faults are
//! finitely many, and so are timers that fire while messages are due, so a loop has neither. But
//! where messages never stop, a timer cannot wait for them, and timers may run
//! [in step](super::in_step).

use super::edges::Edge;
use super::model::Model;
use super::tables::{Link, MessageId, State};
use crate::actor::{Phase, ProcessId, Verdict};
use crate::drivers::choices::{Need, Obligation};
use crate::drivers::properties::PropertySet;
use crate::error::Result;
use crate::trace::Role;

/// What must not go on for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Eventuality {
    /// Somebody waits, and no process changes its phase.
    Anyone,
    /// This process waits, whatever the others do.
    Process(ProcessId),
    /// This leads-to has had no response.
    Response(PropertySet),
}

impl Eventuality {
    /// Those that go on in `state`.
    pub(super) fn all_in(model: &Model, state: &State) -> Vec<Self> {
        let waiters =
            model.tables().phases(state).enumerate().filter(|(_, one)| *one == Phase::Waiting);
        // With bounded work, nobody can be served on a loop.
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
    pub(super) fn admits(self, model: &Model, state: &State, edge: &Edge) -> bool {
        let phase = |local| model.tables().facts(local).phase;
        let own = edge.transition.map(|one| phase(model.tables().transition(one).next));
        let keeps_phase = own.is_none_or(|own| own == phase(state[usize::from(edge.process)]));
        match (edge.need, self) {
            (Need::Spends(_), _) | (Need::Optional, Self::Anyone) => false,
            (_, Self::Anyone) => keeps_phase,
            (_, Self::Process(waiter)) => keeps_phase || waiter != usize::from(edge.process),
            (_, Self::Response(_)) => true,
        }
    }
}

/// Whether the edge stands for a wait.
pub(super) fn takes_time(model: &Model, edge: &Edge) -> bool {
    let (tables, is_timed) = (model.tables(), model.tables().unit.is_some());
    edge.is_of_time()
        || edge.transition.is_some_and(|one| tables.details(one).step.takes_time(is_timed))
}

fn has_timer(model: &Model, state: &State) -> bool {
    model
        .tables()
        .locals(state)
        .iter()
        .any(|&local| !model.locals.local(local).node.timers().is_empty())
}

/// Whether a timer runs although a message or a reply is due.
pub(super) fn has_early_timer(model: &Model, state: &State) -> bool {
    !model.tables().is_quiet(state) && has_timer(model, state)
}

/// What is due in a state.
pub(super) fn obligations(model: &mut Model, state: &State) -> Result<Vec<Obligation<MessageId>>> {
    let mut obligations: Vec<_> =
        model.tables().messages(state).iter().map(|&one| arrival(model, one)).collect();
    for (process, &local) in model.tables().locals(state).iter().enumerate() {
        for transition in model.locals.ask(|tables| tables.own_transitions(local))? {
            let is_vain = model.locals.ask(|tables| tables.repeats_in_vain(state, transition))?;
            let (tables, step) = (model.tables(), &model.tables().details(transition).step);
            let is_wrong = step.has_role(Role::Suspicion)
                && !tables.is_timely(state, process as u16, transition);
            obligations.extend(Obligation::of(step, process).filter(|_| !(is_vain || is_wrong)));
        }
    }
    let tables = model.tables();
    let heals =
        tables.has_barriers && !tables.barriers(state).is_empty() && !tables.can_heal_wait(state);
    obligations.extend(heals.then_some(Obligation::Heal));
    obligations.extend(
        (model.tables().unit.is_some() && has_timer(model, state)).then_some(Obligation::Time),
    );
    Ok(obligations)
}

fn arrival(model: &Model, message: MessageId) -> Obligation<MessageId> {
    let Link { from, to } = model.tables().link(message);
    Obligation::arrival(from.into(), to.into(), message, model.bounds.reorder)
}

pub(super) fn does(
    model: &Model,
    state: &State,
    edge: &Edge,
    obligation: &Obligation<MessageId>,
) -> bool {
    let process = edge.process.into();
    let arrives =
        edge.message.is_some_and(|(place, _)| arrival(model, state[place as usize]) == *obligation);
    arrives
        || (edge.is_of_time() && *obligation == Obligation::Time)
        || edge.transition.map(|one| model.tables().details(one)).is_some_and(|details| {
            Obligation::of(&details.step, process).as_ref() == Some(obligation)
                || details
                    .timers
                    .iter()
                    .any(|&timer| Obligation::Timer(process, timer) == *obligation)
        })
}

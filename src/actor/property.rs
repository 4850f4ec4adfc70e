//! What users claim of their protocols.

use super::history::{History, HistoryJudge, HistoryRule, Progress, Specification};
use super::{Message, ProcessId, Snapshot, World};

type Condition<S, M> = fn(&World<'_, S, M>) -> bool;

/// A named claim about processes of state `S` that send messages `M`.
///
/// When one fails, the verdict is [`Violated`](crate::Verdict::Violated), with its name.
#[derive(Clone, Copy, Debug)]
pub struct Property<S, M> {
    name: &'static str,
    claim: Claim<Condition<S, M>, HistoryRule<M>>,
    unique: Option<Unique<Has<S, M>>>,
}

type Has<S, M> = fn(&World<'_, S, M>, ProcessId) -> bool;

/// Something of which there is at most one: with a process, or in a message of this kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unique<Has> {
    pub(crate) kind: &'static str,
    /// It looks at that one process alone.
    pub(crate) has: Has,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Claim<Condition, Rule> {
    Always(Condition),
    Sometimes(Condition),
    LeadsTo(Condition, Condition),
    /// No claim, but a bound on the check.
    Constraint(Condition),
    History(Rule),
}

/// A [`HistoryRule`] for any messages.
pub(crate) struct AnyHistoryRule {
    pub(crate) judge: Box<dyn Fn(Progress) -> Box<dyn HistoryJudge> + Send + Sync>,
    /// Whether it asks for an order of the calls, which fewer answers can only make easier.
    pub(crate) asks_for_order: bool,
}

/// A [`Property`] of any protocol.
pub(crate) struct AnyProperty {
    pub(crate) name: &'static str,
    pub(crate) claim: Claim<AnyCondition, AnyHistoryRule>,
    pub(crate) unique: Option<Unique<AnyHas>>,
}

type AnyHas = Box<dyn Fn(&dyn Snapshot, ProcessId) -> bool + Send + Sync>;
type AnyCondition = Box<dyn Fn(&dyn Snapshot) -> bool + Send + Sync>;

impl<S: 'static, M: 'static> Property<S, M> {
    /// `condition` holds in every state.
    pub fn always(name: &'static str, condition: Condition<S, M>) -> Self {
        Self { name, claim: Claim::Always(condition), unique: None }
    }

    /// `condition` holds in some state. It shows that the other properties do not hold just because
    /// nothing happens. Only a whole check can fail it, and there is no trace then.
    pub fn sometimes(name: &'static str, condition: Condition<S, M>) -> Self {
        Self { name, claim: Claim::Sometimes(condition), unique: None }
    }

    /// Whenever `trigger` holds, `response` holds then or later.
    ///
    /// It may count on messages, timers and exits, but not on anything more from outside.
    pub fn leads_to(
        name: &'static str,
        trigger: Condition<S, M>,
        response: Condition<S, M>,
    ) -> Self {
        Self { name, claim: Claim::LeadsTo(trigger, response), unique: None }
    }

    /// Bounds a check to the states in which `condition` holds, for a protocol that has no end of states.
    ///
    /// A state beyond is still judged, but nothing that follows it. A pass names the constraint. Runs ignore it.
    pub fn constraint(name: &'static str, condition: Condition<S, M>) -> Self {
        Self { name, claim: Claim::Constraint(condition), unique: None }
    }

    /// Says that this *always* holds while there is at most one such thing. A driver can then keep
    /// count, and need not look at the whole world after each step.
    pub(crate) fn counting(self, kind: &'static str, has: Has<S, M>) -> Self {
        Self { unique: Some(Unique { kind, has }), ..self }
    }
}

impl<S: 'static, M: Message> Property<S, M> {
    /// The calls to all actors are [linearizable](History::is_linearizable): each seems to take effect at one
    /// moment before it returns, on a single `Object` that begins as its `Default`.
    pub fn linearizable<Object: Specification<M> + Default>(name: &'static str) -> Self {
        Self { name, claim: Claim::History(HistoryRule::linearizable::<Object>()), unique: None }
    }

    /// The calls are [sequentially consistent](History::is_sequentially_consistent), with each actor as
    /// one client. A run keeps its whole history for that.
    pub fn sequentially_consistent<Object: Specification<M> + Default>(name: &'static str) -> Self {
        Self { name, claim: Claim::History(HistoryRule::sequential::<Object>()), unique: None }
    }

    /// `condition` holds of the history so far, after each invocation and each return. A run keeps its whole
    /// history for that, and so slows down as it grows.
    pub fn of_history(name: &'static str, condition: fn(&History<M>) -> bool) -> Self {
        Self { name, claim: Claim::History(HistoryRule::Condition(condition)), unique: None }
    }

    pub(crate) fn erase(self) -> AnyProperty {
        let erase = |condition: Condition<S, M>| -> AnyCondition {
            Box::new(move |snapshot| condition(&World::new(snapshot)))
        };
        let claim = match self.claim {
            Claim::Always(condition) => Claim::Always(erase(condition)),
            Claim::Sometimes(condition) => Claim::Sometimes(erase(condition)),
            Claim::LeadsTo(trigger, response) => Claim::LeadsTo(erase(trigger), erase(response)),
            Claim::Constraint(condition) => Claim::Constraint(erase(condition)),
            Claim::History(rule) => Claim::History(AnyHistoryRule {
                asks_for_order: matches!(rule, HistoryRule::Order(_)),
                judge: Box::new(move |progress| rule.clone().judge(progress)),
            }),
        };
        let unique = self.unique.map(|Unique { kind, has }| {
            let has: AnyHas = Box::new(move |snapshot, id| has(&World::new(snapshot), id));
            Unique { kind, has }
        });
        AnyProperty { name: self.name, claim, unique }
    }
}

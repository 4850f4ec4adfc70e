//! What an actor does of its own accord.

use super::Outbox;

/// A step that an actor of state `S` may take whenever a guard holds. List it in [`Actor::actions`](crate::Actor::actions).
///
/// The checker tries it at every such moment. In a run it comes after a delay that is drawn from the seed.
#[derive(Clone, Copy, Debug)]
pub struct Action<S, M> {
    pub(crate) name: &'static str,
    pub(crate) guard: fn(&S) -> bool,
    pub(crate) effect: fn(&mut S, &mut Outbox<M>),
    pub(crate) is_fair: bool,
}

impl<S, M> Action<S, M> {
    /// One that may never come, so nobody can count on it. Traces know it by its name.
    pub fn new(
        name: &'static str,
        guard: fn(&S) -> bool,
        effect: fn(&mut S, &mut Outbox<M>),
    ) -> Self {
        Self { name, guard, effect, is_fair: false }
    }

    /// It is bound to come if its guard goes on holding. That is weak fairness.
    #[must_use]
    pub fn fair(self) -> Self {
        Self { is_fair: true, ..self }
    }
}

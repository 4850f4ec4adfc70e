//! What a history is held against.

use std::hash::Hash;

/// The most orders that a search tries for one return. Both questions are NP-complete.
pub(super) const MOST_TRIES: usize = 500_000;

/// An object that takes one operation at a time. Operations and answers are messages `M`.
///
/// Like an actor it must be pure. A [property](crate::Property::linearizable) starts from its `Default`.
pub trait Specification<M>: Clone + Eq + Hash + Send + 'static {
    /// Carries the operation out, and returns the right answer.
    fn apply(&mut self, operation: &M) -> M;
}

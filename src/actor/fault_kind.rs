//! The faults that a protocol can claim to survive.

/// A fault that a protocol can claim to survive, in [`Algorithm::SURVIVES`](crate::Algorithm::SURVIVES)
/// or [`Actor::SURVIVES`](crate::Actor::SURVIVES).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// A message never arrives.
    Loss,
    /// A message arrives twice. On a FIFO link the copy comes right behind it.
    Duplication,
    /// One process crashes, and stays down.
    Crash,
    /// One process crashes, and then restarts with what it has kept on stable storage.
    Restart,
    /// A message overtakes an earlier one on the same link.
    Reordering,
}

//! What reaches a process, and what it sends through.

use std::any::Any;

use crate::actor::ProcessId;
use crate::drivers::network::{Fault, Time};
use crate::trace::Operation;

/// The world around a process.
pub(crate) trait Driver<M> {
    const SHORTEST_TIMER: Time = 0;
    fn now(&mut self) -> Time;
    /// As `now`, but a reading since the latest mail will do, if it is at least `earliest`.
    fn about_now(&mut self, _earliest: Time) -> Time {
        self.now()
    }
    fn send(&mut self, to: ProcessId, envelope: Envelope<M>);
    /// Hands a fault of the network to every other process.
    fn spread(&mut self, from: ProcessId, fault: &Fault);
}

/// A message on its way.
#[derive(Clone, Debug)]
pub(crate) struct Envelope<M> {
    pub(super) from: ProcessId,
    pub(super) id: u64,
    /// It waits at its receiver until then. 0 is at once.
    pub(super) due: Time,
    /// The sender's [clock](super::Context::clock).
    pub(super) clock: u64,
    pub(super) message: M,
}

impl<M> Envelope<M> {
    pub(crate) fn is_delayed(&self) -> bool {
        self.due > 0
    }
}

/// An operation that comes from outside with a message.
pub(crate) struct Invocation<M> {
    pub(crate) operation: Operation,
    pub(crate) message: M,
    /// Whoever waits for the return. The [client](super::Client::call) gets it just before the step.
    pub(crate) caller: Option<Box<dyn Any + Send>>,
}

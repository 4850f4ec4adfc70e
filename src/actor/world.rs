//! All processes and all messages at one moment, as a property sees them.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use super::ProcessId;

/// How far a process is with its client's operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Idle,
    /// It needs something from the others to return, and is stuck if that never comes.
    Waiting,
    /// An operation has returned, and the client has yet to invoke the one that closes it.
    Served,
    Down,
}

/// A driver's side of a [`World`].
pub(crate) trait Snapshot {
    fn processes(&self) -> usize;
    fn state(&self, process: ProcessId) -> &dyn Any;
    fn phase(&self, process: ProcessId) -> Phase;
    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_>;
}

/// Every process's state `S`, and every message `M` on its way, between two steps.
///
/// The methods that take a process panic if there is none of that id.
pub struct World<'a, S, M> {
    snapshot: &'a dyn Snapshot,
    types: PhantomData<fn() -> (S, M)>,
}

const OWN_TYPES: &str = "a property is asked only about its own protocol";

impl<'a, S: 'static, M: 'static> World<'a, S, M> {
    pub(super) fn new(snapshot: &'a dyn Snapshot) -> Self {
        Self { snapshot, types: PhantomData }
    }

    /// How many processes there are.
    pub fn processes(&self) -> usize {
        self.snapshot.processes()
    }

    /// One process's state. While it is down, that is the state with which it would restart.
    pub fn state(&self, process: ProcessId) -> &'a S {
        self.snapshot.state(process).downcast_ref().expect(OWN_TYPES)
    }

    /// Every process's [state](Self::state), in order of id.
    pub fn states(&self) -> impl Iterator<Item = &'a S> {
        (0..self.processes()).map(|process| self.state(process))
    }

    /// The sender, the receiver and the content of each message on its way, in no fixed order.
    pub fn messages(&self) -> impl Iterator<Item = (ProcessId, ProcessId, &'a M)> {
        let messages = self.snapshot.messages();
        messages.map(|(from, to, message)| (from, to, message.downcast_ref().expect(OWN_TYPES)))
    }

    /// Whether the process has crashed, and has not restarted.
    pub fn is_down(&self, process: ProcessId) -> bool {
        self.snapshot.phase(process) == Phase::Down
    }

    /// Whether the process waits to enter, or is an [`Actor`](crate::Actor) that owes a reply.
    pub fn is_waiting(&self, process: ProcessId) -> bool {
        self.snapshot.phase(process) == Phase::Waiting
    }

    /// Whether the process has entered, and has not left. An [`Actor`](crate::Actor) never has.
    pub fn is_inside(&self, process: ProcessId) -> bool {
        self.snapshot.phase(process) == Phase::Served
    }
}

impl<S: fmt::Debug + 'static, M: fmt::Debug + 'static> fmt::Debug for World<'_, S, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("states", &Vec::from_iter(self.states()))
            .field("messages", &Vec::from_iter(self.messages()))
            .finish()
    }
}

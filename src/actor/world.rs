//! All processes and all messages at one moment, as a property sees them.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use super::ProcessId;

/// Where a process stands with the work that it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Standing {
    Idle,
    /// It needs something from the others, and is stuck if that never comes.
    Waiting,
    /// It has what it waited for, until it gives that up.
    Inside,
    Down,
}

/// A driver's side of a [`World`].
pub(crate) trait Snapshot {
    fn processes(&self) -> usize;
    fn state(&self, process: ProcessId) -> &dyn Any;
    fn standing(&self, process: ProcessId) -> Standing;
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
        self.snapshot.standing(process) == Standing::Down
    }

    /// Whether the process waits to enter. An [`Actor`](crate::Actor) never does.
    pub fn is_waiting(&self, process: ProcessId) -> bool {
        self.snapshot.standing(process) == Standing::Waiting
    }

    /// Whether the process has entered, and has not left. An [`Actor`](crate::Actor) never has.
    pub fn is_inside(&self, process: ProcessId) -> bool {
        self.snapshot.standing(process) == Standing::Inside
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

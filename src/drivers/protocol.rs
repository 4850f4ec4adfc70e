//! The one interface that drivers step. Actors, locks and two-phase commit all have it.

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;

use crate::actor::{BoxedMessage, Message, Outbox, ProcessId, ProcessSet, Standing, Timer, Value};
use crate::trace::{Command, Notice};

/// An actor as the drivers see it: it may also have an application on top, which gives it
/// commands and takes its notices.
pub(crate) trait Protocol: Observable + Clone + Eq + Hash + Debug {
    type Message: Message;

    fn step(
        &mut self,
        input: Input<Self::Message>,
        out: &mut Outbox<Self::Message>,
        notices: &mut Vec<Notice>,
    );
}

/// What can be asked of a process between two steps.
pub(crate) trait Observable: Send + 'static {
    /// The state as its properties see it.
    fn state(&self) -> &dyn Any;

    fn state_mut(&mut self) -> &mut dyn Any;

    fn standing(&self) -> Standing {
        Standing::Idle
    }

    /// The processes that this one needs to hear from.
    fn awaited(&self) -> ProcessSet {
        ProcessSet::new()
    }

    /// The processes that its failure detector takes for dead.
    fn suspected(&self) -> ProcessSet {
        ProcessSet::new()
    }

    /// The commands that its application may give now.
    fn commands(&self) -> Vec<Command> {
        Vec::new()
    }

    /// Those of its notices that still hold. A [`Monitor`](crate::trace::Monitor) that hears only
    /// these comes to the same verdict, so the checker needs no history.
    fn notices_in_force(&self) -> Vec<Notice> {
        Vec::new()
    }

    /// Under recovery, the epoch of the view that it runs in, and its part in that.
    fn member(&self) -> Option<(u64, &dyn Member)> {
        None
    }

    /// All members of that view, as they are once they have started.
    fn started_members(&self) -> Vec<Box<dyn Member>> {
        Vec::new()
    }
}

/// One process's part in one view of recovery. Within the view, processes go by their rank.
pub(crate) trait Member {
    /// Their ids, by rank.
    fn members(&self) -> &[ProcessId];

    fn rank(&self) -> ProcessId;

    fn algorithm(&self) -> &dyn Replica;

    /// Visits each peer with which it has had to do.
    fn for_each_link(&self, visit: &mut dyn FnMut(ProcessId, LinkCount));

    /// The message of this number on the link to `peer`, which must have no receipt yet.
    fn unacknowledged(&self, peer: ProcessId, number: u64) -> BoxedMessage;
}

/// How many messages an algorithm has sent to one peer, and been given from it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct LinkCount {
    pub(crate) sent: u64,
    pub(crate) received: u64,
}

/// The state of an algorithm inside recovery.
pub(crate) trait Replica: Value {
    fn duplicate(&self) -> Box<dyn Replica>;

    /// The state as its properties see it.
    fn state(&self) -> &dyn Any;
}

impl Clone for Box<dyn Replica> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input<M> {
    /// The first start, or a restart.
    Start,
    /// Forget all that is not on stable storage.
    Crash,
    Command(Command),
    Message(ProcessId, M),
    Timeout(Timer),
}

impl<M> Input<M> {
    pub(crate) fn map<Other>(self, convert: impl FnOnce(M) -> Other) -> Input<Other> {
        match self {
            Self::Start => Input::Start,
            Self::Crash => Input::Crash,
            Self::Command(command) => Input::Command(command),
            Self::Message(from, message) => Input::Message(from, convert(message)),
            Self::Timeout(timer) => Input::Timeout(timer),
        }
    }
}

//! Steps, which a driver chooses. They determine all the other events of a trace.

use super::{EventKind, Operation, Role};
use crate::actor::{Cut, LossCause, ProcessId, Timer};

/// The sides of a partition.
pub(crate) type Groups = Vec<Vec<ProcessId>>;

/// One choice of a driver. All of them, and the shrinker, have this one type for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Invoke(Operation),
    /// What becomes of the message with that id.
    Message(u64, Fate),
    Timeout(Timer),
    /// So many nanoseconds pass, for all processes.
    Elapse(u64),
    Crash,
    Restart,
    Pause,
    Resume,
    Partition(Groups),
    Heal(Groups),
    Cut(Cut),
    Mend(Cut),
    /// A client's own line in the trace. It changes no state, and is not counted.
    Remark(Box<EventKind>),
}

/// What can become of a message on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fate {
    Deliver,
    Lose(LossCause),
    Duplicate,
}

/// An access or a note, and its place in a run.
#[derive(Clone, Debug)]
pub(crate) struct Remark {
    pub(crate) process: ProcessId,
    pub(crate) time: u64,
    /// How many entries and exits came before it.
    pub(crate) serials: u64,
    pub(crate) step: Step,
}

impl Step {
    pub(crate) fn remark(event: EventKind) -> Self {
        Self::Remark(Box::new(event))
    }

    /// The step that `event` begins, if the event alone tells: not a timeout or an invocation.
    pub(crate) fn of(event: &EventKind) -> Option<Self> {
        Some(match *event {
            EventKind::Receive { id, .. } => Self::Message(id, Fate::Deliver),
            EventKind::Lose { id, cause } => Self::Message(id, Fate::Lose(cause)),
            EventKind::Duplicate { id } => Self::Message(id, Fate::Duplicate),
            EventKind::Elapse { ns } => Self::Elapse(ns),
            EventKind::Crash => Self::Crash,
            EventKind::Restart => Self::Restart,
            EventKind::Pause => Self::Pause,
            EventKind::Resume => Self::Resume,
            EventKind::Partition { ref groups } => Self::Partition(groups.clone()),
            EventKind::Heal { ref groups } => Self::Heal(groups.clone()),
            EventKind::Cut(cut) => Self::Cut(cut),
            EventKind::Mend(cut) => Self::Mend(cut),
            _ if event.is_remark() => Self::remark(event.clone()),
            _ => return None,
        })
    }

    /// Its line in a trace of so many processes. That of an invocation is for its protocol to give.
    pub(crate) fn event(&self, processes: usize) -> Result<EventKind, Operation> {
        Ok(match self.clone() {
            Self::Invoke(operation) => return Err(operation),
            Self::Message(id, Fate::Deliver) => {
                EventKind::Receive { from: MessageIds::sender(id, processes), id }
            }
            Self::Message(id, Fate::Lose(cause)) => EventKind::Lose { id, cause },
            Self::Message(id, Fate::Duplicate) => EventKind::Duplicate { id },
            Self::Timeout(timer) => EventKind::Timer { name: timer.name.to_owned() },
            Self::Elapse(ns) => EventKind::Elapse { ns },
            Self::Crash => EventKind::Crash,
            Self::Restart => EventKind::Restart,
            Self::Pause => EventKind::Pause,
            Self::Resume => EventKind::Resume,
            Self::Partition(groups) => EventKind::Partition { groups },
            Self::Heal(groups) => EventKind::Heal { groups },
            Self::Cut(cut) => EventKind::Cut(cut),
            Self::Mend(cut) => EventKind::Mend(cut),
            Self::Remark(event) => *event,
        })
    }

    /// The same step about another message, or another piece of work.
    #[inline]
    pub(crate) fn renumbered(&self, number: u64) -> Self {
        match *self {
            Self::Invoke(operation) => Self::Invoke(operation.signature.with(number)),
            Self::Message(_, fate) => Self::Message(number, fate),
            _ => self.clone(),
        }
    }

    /// The id of its message, the argument of its operation, or else 0.
    #[inline]
    pub(crate) fn number(&self) -> u64 {
        match *self {
            Self::Invoke(Operation { argument: number, .. }) | Self::Message(number, _) => number,
            _ => 0,
        }
    }

    pub(crate) fn is_timeout(&self) -> bool {
        matches!(self, Self::Timeout(_))
    }

    /// Whether it stands for a wait: a timeout, unless time has steps of its own.
    pub(crate) fn takes_time(&self, is_timed: bool) -> bool {
        matches!((self, is_timed), (Self::Timeout(_), false) | (Self::Elapse(_), _))
    }

    /// Whether it is one that its process may take again and again, or never.
    pub(crate) fn is_action(&self) -> bool {
        self.has_role(Role::Action)
    }

    pub(crate) fn has_role(&self, role: Role) -> bool {
        matches!(self, Self::Invoke(operation) if operation.role() == role)
    }

    pub(crate) fn is_of_message(&self) -> bool {
        matches!(self, Self::Message(..))
    }

    /// Whether a partition or a cut begins or ends.
    pub(crate) fn is_of_barrier(&self) -> bool {
        matches!(self, Self::Partition(_) | Self::Heal(_) | Self::Cut(_) | Self::Mend(_))
    }

    /// The step that ends this one, if it is a fault that lasts.
    pub(crate) fn ending(&self) -> Option<Self> {
        match self {
            Self::Crash => Some(Self::Restart),
            Self::Pause => Some(Self::Resume),
            Self::Partition(groups) => Some(Self::Heal(groups.clone())),
            Self::Cut(cut) => Some(Self::Mend(*cut)),
            _ => None,
        }
    }
}

impl Fate {
    /// Whether the message has come as far as its receiver, at which a trace then notes it.
    pub(crate) fn is_arrival(self) -> bool {
        matches!(self, Self::Deliver | Self::Lose(LossCause::ReceiverCrashed | LossCause::Overflow))
    }
}

/// Process p numbers its messages p, p + N, p + 2N and so on: unique, with no shared counter.
#[derive(Clone, Debug)]
pub(crate) struct MessageIds {
    next: u64,
    stride: u64,
}

impl MessageIds {
    pub(crate) fn new(me: ProcessId, processes: usize) -> Self {
        Self { next: me as u64, stride: processes as u64 }
    }

    pub(crate) fn take(&mut self) -> u64 {
        self.next += self.stride;
        self.next - self.stride
    }

    pub(crate) fn sender(id: u64, processes: usize) -> ProcessId {
        (id % processes as u64) as ProcessId
    }
}

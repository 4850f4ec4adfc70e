//! What a [`Handle`](super::Handle) and its guards need from a cluster, real or in a loom model.

use std::fmt;
use std::panic::Location;
use std::time::Duration;

use super::{Holder, Mode, Pass, Usage, Value};
use crate::actor::ProcessId;
use crate::error::Result;

/// One process of a cluster, as users' threads reach it.
pub(crate) trait Endpoint<T>: Send + Sync {
    fn process(&self) -> ProcessId;

    /// A reader gets the whole lock, unless the algorithm lets readers share.
    fn acquire(&self, mode: Mode, wait: Wait, site: Site) -> Result<Pass>;

    /// Waits until no other borrower is in the way, and checks the holder in the same atomic step.
    fn borrow(&self, holder: Holder, purpose: Purpose, site: Site) -> Result<()>;

    fn value(&self) -> &Value<T>;

    fn give_back(&self, holder: Holder, usage: Usage);

    /// The guard is in this thread's hands, whichever took it.
    fn adopt(&self, holder: Holder);

    fn note(&self, holder: Holder, text: &dyn fmt::Display, site: Site);

    fn release(&self, holder: Holder, outcome: EntryResult, poisons: bool);
}

/// How long a caller waits for the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    UntilGranted,
    For(Duration),
    /// For the algorithm's messages, but for no holder.
    WhileFree,
}

/// What the value is borrowed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To read it, beside others who do.
    Share,
    Own,
    /// As `Own`, even if it is poisoned.
    Repair,
}

impl Purpose {
    pub(crate) fn excludes(self, other: Self) -> bool {
        (self, other) != (Self::Share, Self::Share)
    }
}

/// What became of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryResult {
    Completed,
    /// The resource has refused an access.
    Refused,
    /// The caller got an error instead of the guard.
    Poisoned,
}

/// A line of the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site(&'static Location<'static>);

impl Site {
    #[track_caller]
    pub(crate) fn of_caller() -> Self {
        Self(Location::caller())
    }

    #[cfg(feature = "loom")]
    pub(crate) fn location(self) -> &'static Location<'static> {
        self.0
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0.file(), self.0.line())
    }
}

//! The application on top of a process.

use crate::actor::{Command, Notice};
use crate::drivers::network::Time;
use crate::drivers::node::Phase;
use crate::error::Error;
use crate::guard::{Call, Pass};

/// A workload, a commit participant, or the users' threads behind a handle. It runs on its
/// process's own thread and never blocks, so the mailbox is always served.
pub(crate) trait Client: Send {
    /// When it next wants a turn.
    fn due(&self) -> Option<Time>;

    /// A command that fits the node's `phase`, or none.
    fn turn(&mut self, phase: Phase, now: Time) -> Option<Command>;

    fn entered(&mut self, _pass: Pass, _now: Time) {}

    fn noticed(&mut self, _notice: &Notice, _now: Time) {}

    /// The process is down. Whatever was under way is void.
    fn crashed(&mut self);

    fn call(&mut self, _call: Call) {}

    /// Fails every call that waits.
    fn turn_away(&mut self, _why: &dyn Fn() -> Error) {}

    /// Whether the resource refused the entry that is ending.
    fn was_refused(&self) -> bool {
        false
    }

    /// Whether it is between a failed try for the lock and the next.
    fn is_retrying(&self) -> bool {
        false
    }

    /// `is_gone` says that the process is down with no restart to come.
    fn activity(&self, is_gone: bool) -> Activity;

    /// Entries, or transactions.
    fn completed(&self) -> u64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    /// Nothing is left to do.
    Finished,
    /// It holds the lock or thinks, and will go on by itself.
    Busy,
    /// It depends on other processes.
    Waiting,
}

//! The application on top of a process.

use super::Stats;
use crate::actor::ProcessId;
use crate::drivers::network::{Time, When};
use crate::drivers::protocol::Observable;
use crate::drivers::watch::Gauge;
use crate::error::Error;
use crate::guard::Call;
use crate::trace::{Command, Notice, Step};

/// What a client has of its process during one step, and what it hands back.
pub(crate) struct Context<'a> {
    pub(crate) me: ProcessId,
    pub(crate) now: Time,
    pub(crate) stats: &'a mut Stats,
    /// A count that every message carries, and that its receiver catches up with.
    pub(crate) carried: &'a mut u64,
    /// For a client that calls users' code.
    pub(crate) gauge: &'a Gauge,
    /// The step's place in an order of the client's own, which the trace must keep.
    pub(crate) passage: Option<u64>,
    /// Sets off the faults that are planned for it.
    pub(crate) milestone: Option<When>,
    /// For the trace, just before the command.
    pub(crate) note: Option<Step>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        me: ProcessId,
        now: Time,
        stats: &'a mut Stats,
        carried: &'a mut u64,
        gauge: &'a Gauge,
    ) -> Self {
        Self { me, now, stats, carried, gauge, passage: None, milestone: None, note: None }
    }
}

/// A workload, a commit participant, or the users' threads behind a handle. It runs as part
/// of its process and never blocks, so the mailbox is always served.
pub(crate) trait Client: Send {
    /// When it next wants a turn.
    fn due(&self) -> Option<Time>;

    /// One of the commands that `process` takes now, or none.
    fn turn(&mut self, process: &dyn Observable, context: &mut Context<'_>) -> Option<Command>;

    fn noticed(&mut self, _notice: &Notice, _context: &mut Context<'_>) {}

    /// The process is down, or has panicked. Whatever was under way is void.
    fn crashed(&mut self);

    fn call(&mut self, _call: Call) {}

    /// Fails every call that waits.
    fn turn_away(&mut self, _why: &dyn Fn() -> Error) {}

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

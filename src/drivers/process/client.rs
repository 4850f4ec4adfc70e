//! The application on top of a process. It invokes operations, and takes their returns.

use std::any::Any;

use super::Stats;
use crate::actor::ProcessId;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Time, When};
use crate::drivers::watch::Gauge;
use crate::error::Error;
use crate::trace::{Operation, Output, Step};

/// What a client has of its process during one step, and what it hands back.
pub(crate) struct Context<'a> {
    pub(crate) me: ProcessId,
    pub(crate) now: Time,
    pub(crate) stats: &'a mut Stats,
    /// A logical clock that every message carries, and that its receiver catches up with.
    pub(crate) clock: &'a mut u64,
    /// For a client that calls users' code.
    pub(crate) gauge: &'a Gauge,
    /// The step's place in an order of the client's own, which the trace must keep.
    pub(crate) serial: Option<u64>,
    /// Sets off the faults that are planned for it.
    pub(crate) milestone: Option<When>,
    /// For the trace, just before the invocation.
    pub(crate) note: Option<Step>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        me: ProcessId,
        now: Time,
        stats: &'a mut Stats,
        clock: &'a mut u64,
        gauge: &'a Gauge,
    ) -> Self {
        Self { me, now, stats, clock, gauge, serial: None, milestone: None, note: None }
    }
}

/// A workload, or the users' threads that call a process. It runs as part of
/// its process and never blocks, so the mailbox is always served.
pub(crate) trait Client: Send {
    /// When it next wants a turn.
    fn due(&self) -> Option<Time>;

    /// One of the operations that `process` takes now, or none.
    fn turn(&mut self, process: &dyn StateMachine, context: &mut Context<'_>) -> Option<Operation>;

    fn take(&mut self, _output: &Output, _context: &mut Context<'_>) {}

    /// The process is down, or has panicked. Whatever was under way is void.
    fn crashed(&mut self);

    /// What a user's thread has sent it, in a type of the client's own.
    fn call(&mut self, _call: Box<dyn Any + Send>) {}

    /// Fails every call that waits.
    fn turn_away(&mut self, _why: &dyn Fn() -> Error) {}

    /// Whether it is between a failed try and the next.
    fn is_retrying(&self) -> bool {
        false
    }

    /// Whether new calls can need its process while it waits. It is then never throttled.
    fn is_concurrent(&self) -> bool {
        false
    }

    /// `is_gone` says that the process is down with no restart to come.
    fn activity(&self, is_gone: bool) -> Activity;

    /// How many pieces of work it has done.
    fn completed(&self) -> u64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    /// Nothing is left to do.
    Finished,
    /// It will go on by itself.
    Busy,
    /// It depends on other processes.
    Waiting,
}

//! All that the drivers know about a protocol.

use std::any::Any;
use std::fmt;
use std::time::Duration;

use super::boxed::Boxed;
use super::network::When;
use super::node::Node;
use super::protocol::Observable;
use crate::actor::{AnyProperty, BoxedMessage, FaultKind, MAX_PROCESSES, ProcessId};
use crate::error::{Error, Result, catch_message, require};
use crate::trace::{Header, Monitor};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spec {
    pub(crate) name: &'static str,
    pub(crate) family: &'static Family,
    /// Whether it is meant for so many processes.
    pub(crate) supports: fn(usize) -> bool,
    pub(crate) survives: &'static [FaultKind],
    pub(crate) build: fn(ProcessId, &Options) -> Boxed,
    pub(crate) monitor: fn(&Options) -> Box<dyn Monitor>,
    pub(crate) properties: fn() -> Vec<AnyProperty>,
    /// The messages that a process, of so many, may get from outside.
    pub(crate) inputs: fn(ProcessId, usize) -> Vec<BoxedMessage>,
    /// See [`Algorithm::rebase`](crate::Algorithm::rebase).
    pub(crate) rebase: fn(Vec<&mut dyn Any>, &mut Vec<Addressed>),
}

/// A message with its sender and its receiver.
pub(crate) type Addressed = (ProcessId, ProcessId, BoxedMessage);

/// The limits and defaults that all protocols of one kind share.
#[derive(Debug)]
pub(crate) struct Family {
    pub(crate) fewest_processes: usize,
    /// The moment in a process's work at which a fault can be planned.
    pub(crate) milestone: Option<When>,
    /// Why recovery cannot wrap it, unless it can.
    pub(crate) no_recovery: Option<&'static str>,
    /// Whether it waits out the [`Timeouts`], even without recovery.
    pub(crate) uses_timeouts: bool,
    /// The default of [`Bounds::early_timeouts`](crate::Bounds::early_timeouts).
    pub(crate) early_timeouts: Option<u8>,
    /// Whether a run is recorded whole by default, and its report has the recording unasked.
    pub(crate) records_all: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) processes: usize,
    pub(crate) recover: bool,
    pub(crate) fencing: bool,
    /// They set the length of timers and nothing else, so a replay or a check needs none.
    pub(crate) timeouts: Timeouts,
}

/// How long a process waits before it suspects that something is lost.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Timeouts {
    /// The silence after which a peer is suspected.
    pub(crate) suspect: Duration,
    /// The wait for an acknowledgement before a message is sent again.
    pub(crate) resend: Duration,
}

/// Shows no lengths. States are shown from a replay, where the trace says when each timer fires.
impl fmt::Debug for Timeouts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Options {
    pub(crate) fn of(&Header { processes, recover, fencing, .. }: &Header) -> Self {
        Self { processes, recover, fencing, timeouts: Timeouts::default() }
    }
}

impl Spec {
    /// Shifts the clocks and counters of a whole system down.
    pub(crate) fn rebase_all<'a>(
        &self,
        nodes: impl Iterator<Item = &'a mut Node<Boxed>>,
        messages: &mut Vec<Addressed>,
    ) -> Result<()> {
        let states = nodes.map(|node| node.protocol.state_mut()).collect();
        catch_message(|| (self.rebase)(states, messages)).map_err(|message| {
            Error::Invalid(format!("`rebase` of {} panicked: {message}", self.name))
        })
    }

    /// For all that needs no `rebase`, and so must not suffer from a wrong one.
    pub(crate) fn without_rebase(&self) -> Self {
        Self { rebase: |_, _| {}, ..*self }
    }

    pub(crate) fn is_meant_for(&self, processes: usize) -> Result<bool> {
        catch_message(|| (self.supports)(processes)).map_err(|message| {
            Error::Invalid(format!("`supports` of {} panicked: {message}", self.name))
        })
    }

    pub(crate) fn check_process_count(&self, processes: usize) -> Result<()> {
        let fewest = self.family.fewest_processes;
        require!(
            (fewest..=MAX_PROCESSES).contains(&processes),
            "{} cannot have N = {processes}; give {fewest} to {MAX_PROCESSES} processes",
            self.name
        );
        require!(
            self.is_meant_for(processes)?,
            "{} is not meant for N = {processes}; give a number that its `supports` accepts",
            self.name
        );
        Ok(())
    }
}

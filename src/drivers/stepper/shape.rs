//! The state of a whole system as a value, whose clocks and counters can be shifted down.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use super::Execution;
use crate::actor::{BoxedMessage, Message, ProcessId};
use crate::drivers::boxed::Boxed;
use crate::drivers::handler;
use crate::drivers::machine::Input;
use crate::drivers::node::Node;
use crate::drivers::spec::{Addressed, Spec};
use crate::error::{Error, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) nodes: Vec<Node<Boxed>>,
    /// Link by link, and oldest first on each.
    pub(crate) messages: Vec<Addressed>,
}

impl Shape {
    pub(crate) fn of(execution: &Execution) -> Self {
        Self { nodes: execution.nodes.clone(), messages: Self::messages_of(execution) }
    }

    pub(crate) fn messages_of(execution: &Execution) -> Vec<Addressed> {
        execution.in_flight.copies().map(|one| (one.from, one.to, one.message.clone())).collect()
    }

    /// Equal for two states that behave alike. Messages that may overtake each other get `order`.
    pub(super) fn canonical(execution: &Execution, order: &RandomState) -> Result<Self> {
        let mut shape = Self::of(execution).shifted(&execution.spec)?;
        if execution.header.reorder {
            shape.messages.sort_by_cached_key(|message| order.hash_one(message));
        }
        Ok(shape)
    }

    pub(crate) fn shifted(mut self, spec: &Spec) -> Result<Self> {
        spec.rebase_all(self.nodes.iter_mut(), &mut self.messages)?;
        self.messages.sort_by_key(|&(from, to, _)| (from, to));
        Ok(self)
    }

    /// Takes the oldest message off a link.
    pub(crate) fn receive(&mut self, from: ProcessId, to: ProcessId) -> Option<BoxedMessage> {
        let place = self.messages.iter().position(|one| (one.0, one.1) == (from, to))?;
        Some(self.messages.remove(place).2)
    }

    pub(crate) fn step(&mut self, process: ProcessId, input: Input<BoxedMessage>) -> Result<()> {
        let processes = self.nodes.len();
        let sends = handler::step(&mut self.nodes[process], process, processes, input)?.out.sends;
        self.messages.extend(sends.into_iter().map(|(to, message)| (process, to, message)));
        self.messages.sort_by_key(|&(from, to, _)| (from, to));
        Ok(())
    }

    /// The error for a `rebase` after which this state goes on otherwise than it would have.
    pub(crate) fn wrong_rebase(&self, spec: &Spec) -> Error {
        self.clone().shifted(spec).map_or_else(
            |panic| panic,
            |shifted| {
                Error::Invalid(format!(
                    "`rebase` of {} changes what the processes do next. It makes of\n{self}this:\n\
                     {shifted}Shift every time and count by the same amount, drop only messages \
                     that have no effect, and let no counter wrap",
                    spec.name
                ))
            },
        )
    }
}

/// A line for each process and each message.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (process, node) in self.nodes.iter().enumerate() {
            writeln!(f, "  process {process}: {:?}", node.machine)?;
        }
        for (from, to, message) in &self.messages {
            writeln!(f, "  from {from} to {to}: {}", message.label())?;
        }
        Ok(())
    }
}

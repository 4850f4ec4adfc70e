//! All that a driver needs to begin a run.

use std::sync::Arc;

use super::{Backlog, Client, EventQueue, Process, Schedule, StallDetector, Stats, Tally};
use crate::actor::{BoxedMessage, Outbox, ProcessId};
use crate::drivers::boxed::Boxed;
use crate::drivers::network::{Fault, LinkPolicy, Links, When, nanos};
use crate::drivers::node::Node;
use crate::drivers::process::Journal;
use crate::drivers::protocol::Protocol;
use crate::drivers::setup::Setup;
use crate::drivers::spec::{Options, Spec};
use crate::error::{Result, catch_panic};
use crate::trace::MessageIds;

pub(crate) struct Plan<'a> {
    /// It has been validated.
    pub(crate) setup: &'a Setup,
    pub(crate) spec: Spec,
    pub(crate) faults: Vec<(When, Fault)>,
    /// Messages from outside that are there from the start.
    pub(crate) inputs: Vec<(ProcessId, BoxedMessage)>,
    pub(crate) backlog: Arc<Backlog>,
    /// One for each process.
    pub(crate) clients: Vec<Box<dyn Client>>,
}

impl Plan<'_> {
    pub(crate) fn stall_detector(&self) -> StallDetector {
        StallDetector::new(nanos(self.setup.patience_with(&self.spec)))
    }

    pub(crate) fn boxed_processes(mut self, policy: LinkPolicy) -> Result<Vec<Process<Boxed>>> {
        let (build, inputs) = (self.spec.build, std::mem::take(&mut self.inputs));
        let mut processes = self.processes(policy, build)?;
        for (to, message) in inputs {
            processes[to].tell(message);
        }
        Ok(processes)
    }

    pub(crate) fn processes<P: Protocol>(
        self,
        policy: LinkPolicy,
        build: impl Fn(ProcessId, &Options) -> P,
    ) -> Result<Vec<Process<P>>> {
        let (options, events) = (self.setup.options(), self.setup.events_to_record(&self.spec));
        let count = options.processes;
        let mut journals = Journal::for_each(if events > 0 { count } else { 0 }, events);
        let all_waits = Arc::default();
        let assemble = |(me, client)| {
            Ok(Process {
                me,
                node: Node::new(catch_panic(me, || build(me, &options))?),
                out: Outbox::new(me, count),
                notices: Vec::new(),
                client,
                queue: EventQueue::new(),
                schedule: Schedule::new(me, &self.faults),
                links: Links::new(me, policy.clone()),
                tally: Tally::new(Arc::clone(&self.backlog), self.setup.resends(&self.spec)),
                ids: MessageIds::new(me, count),
                carried: 0,
                stats: Stats::new(Arc::clone(&all_waits)),
                journal: journals.next(),
                unfinished: None,
                panic: None,
            })
        };
        self.clients.into_iter().enumerate().map(assemble).collect()
    }
}

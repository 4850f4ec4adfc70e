//! All that a driver needs to begin a run.

use std::sync::Arc;

use super::{Client, EventQueue, Process, Schedule, StallDetector, Stats};
use crate::actor::{Boxed, Outbox, ProcessId, Protocol};
use crate::drivers::network::{Fault, LinkPolicy, Links, When, nanos};
use crate::drivers::node::Node;
use crate::drivers::process::Journal;
use crate::drivers::setup::Setup;
use crate::drivers::spec::{Options, Spec};
use crate::error::{Result, catch_panic};
use crate::guard::Gate;
use crate::trace::MessageIds;

pub(crate) struct Plan<'a> {
    /// It has been validated.
    pub(crate) setup: &'a Setup,
    pub(crate) spec: Spec,
    pub(crate) faults: Vec<(When, Fault)>,
    pub(crate) gate: Arc<dyn Gate>,
    /// One for each process.
    pub(crate) clients: Vec<Box<dyn Client>>,
}

impl Plan<'_> {
    pub(crate) fn stall_detector(&self) -> StallDetector {
        StallDetector::new(nanos(self.setup.patience_with(&self.spec)))
    }

    pub(crate) fn boxed_processes(self, policy: LinkPolicy) -> Result<Vec<Process<Boxed>>> {
        let spec = self.spec;
        self.processes(policy, |me, options| spec.build(me, options))
    }

    pub(crate) fn processes<P: Protocol>(
        self,
        policy: LinkPolicy,
        build: impl Fn(ProcessId, &Options) -> P,
    ) -> Result<Vec<Process<P>>> {
        let (options, events) = (self.setup.options(), self.setup.recorded_events);
        let count = options.processes;
        let mut journals = Journal::for_each(if events > 0 { count } else { 0 }, events);
        let assemble = |(me, client)| {
            Ok(Process {
                me,
                node: Node::new(catch_panic(me, || build(me, &options))?),
                out: Outbox::new(me, count),
                client,
                gate: Arc::clone(&self.gate),
                queue: EventQueue::new(),
                schedule: Schedule::new(me, &self.faults),
                links: Links::new(me, policy),
                ids: MessageIds::new(me, count),
                entries: 0,
                requested_at: 0,
                stats: Stats::new(),
                journal: journals.next(),
            })
        };
        self.clients.into_iter().enumerate().map(assemble).collect()
    }
}

//! All that a driver needs to begin a run.

use std::sync::Arc;

use super::{Backlog, Client, EventQueue, Feed, Process, Schedule, StallDetector, Stats, Tally};
use crate::actor::{BoxedMessage, Outbox, ProcessId};
use crate::drivers::network::{Fault, LinkPolicy, Links, When, nanos};
use crate::drivers::node::Node;
use crate::drivers::process::Journal;
use crate::drivers::protocol::Protocol;
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::watch::Watch;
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

    /// There is one of `protocols` for each process. The `inputs` are not yet theirs.
    pub(crate) fn processes<P: Protocol>(
        self,
        policy: &LinkPolicy,
        protocols: Vec<P>,
        watch: &Watch,
        feed: Option<&Arc<Feed>>,
    ) -> Vec<Process<P>> {
        let (count, events) = (protocols.len(), self.setup.events_to_record(&self.spec));
        let inputs = self.setup.inputs_to_record();
        let mut journals = Journal::for_each(if events > 0 { count } else { 0 }, events, inputs);
        let all_waits = Arc::default();
        let assemble = |(me, (client, protocol))| Process {
            me,
            node: Node::new(protocol),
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
            gauge: watch.gauge(me),
            journal: journals.next(),
            feed: feed.cloned(),
            makes_records: events > 0 || feed.is_some(),
            unfinished: None,
            panic: None,
        };
        self.clients.into_iter().zip(protocols).enumerate().map(assemble).collect()
    }
}

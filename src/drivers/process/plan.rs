//! All that a driver needs to begin a run.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::{
    Account, Backlog, Client, EventQueue, Feed, Invocation, Process, Schedule, StallDetector, Stats,
};
use crate::actor::{BoxedMessage, Outbox, ProcessId};
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Fault, LinkPolicy, Links, When, nanos};
use crate::drivers::node::Node;
use crate::drivers::process::Journal;
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::watch::Watch;
use crate::trace::MessageIds;

pub(crate) struct Plan<'a> {
    /// It has been validated.
    pub(crate) setup: &'a Setup,
    pub(crate) spec: Spec,
    /// It begins each line in the log.
    pub(crate) name: Arc<str>,
    faults: Vec<(When, Fault)>,
    /// Messages from outside that are there from the start.
    inputs: Vec<(ProcessId, Invocation<BoxedMessage>)>,
    pub(crate) backlog: Arc<Backlog>,
    /// One for each process.
    clients: Vec<Box<dyn Client>>,
}

impl<'a> Plan<'a> {
    /// Chaos spreads its faults over the `expected_length`.
    pub(crate) fn new<C: Client + 'static>(
        setup: &'a Setup,
        spec: &Spec,
        expected_length: Duration,
        client: impl FnMut(ProcessId) -> C,
    ) -> Self {
        Self::of_boxed(
            setup,
            spec,
            expected_length,
            (0..setup.processes).map(client).map(|one| Box::new(one) as _).collect(),
        )
    }

    pub(crate) fn of_boxed(
        setup: &'a Setup,
        spec: &Spec,
        expected_length: Duration,
        clients: Vec<Box<dyn Client>>,
    ) -> Self {
        let faults = setup.all_faults(spec, expected_length);
        let backlog = Arc::new(Backlog::new(0, setup.message_limit_with(0)));
        Self {
            setup,
            spec: spec.clone(),
            name: setup.name_for(spec),
            faults,
            inputs: Vec::new(),
            backlog,
            clients,
        }
    }

    pub(crate) fn with_inputs(self, inputs: Vec<(ProcessId, Invocation<BoxedMessage>)>) -> Self {
        let backlog = Backlog::new(inputs.len(), self.setup.message_limit_with(inputs.len()));
        Self { inputs, backlog: Arc::new(backlog), ..self }
    }

    pub(crate) fn stall_detector(&self) -> StallDetector {
        StallDetector::new(nanos(self.setup.patience_with(&self.spec)))
    }

    /// There is one of `machines` for each process.
    pub(crate) fn processes<P: StateMachine>(
        self,
        policy: &LinkPolicy,
        machines: Vec<P>,
        watch: &Watch,
        feed: Option<&Arc<Feed>>,
    ) -> Vec<Process<P>> {
        let (count, events) = (machines.len(), self.setup.events_to_record(&self.spec));
        let inputs = self.setup.inputs_to_record();
        let mut journals = Journal::for_each(if events > 0 { count } else { 0 }, events, inputs);
        let all_waits = Arc::default();
        let assemble = |(me, (client, machine))| Process {
            me,
            node: Node::new(machine),
            out: Outbox::new(me, count),
            outputs: Vec::new(),
            client,
            queue: EventQueue::new(),
            invocations: VecDeque::new(),
            put_off: VecDeque::new(),
            schedule: Schedule::new(me, &self.faults),
            links: Links::new(me, policy.clone()),
            account: Account::new(Arc::clone(&self.backlog), self.setup.resends(&self.spec)),
            ids: MessageIds::new(me, count),
            clock: 0,
            stats: Stats::new(Arc::clone(&self.name), Arc::clone(&all_waits)),
            gauge: watch.gauge(me),
            journal: journals.next(),
            feed: feed.cloned(),
            makes_records: events > 0 || feed.is_some(),
            unfinished: None,
            panic: None,
        };
        let mut processes: Vec<Process<P>> =
            self.clients.into_iter().zip(machines).enumerate().map(assemble).collect();
        for (to, Invocation { operation, message, caller }) in self.inputs {
            processes[to].invocations.push_back(Invocation {
                operation,
                message: message.unbox(),
                caller,
            });
        }
        processes
    }
}

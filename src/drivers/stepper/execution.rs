//! Runs the state machines through given steps, writes down the events, and judges them.
//!
//! Every trace is made here, whether threads, the simulator, the checker, shrinking or a person
//! chose the steps. Every trace is replayed here too.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::time::Duration;

use super::census::Census;
use super::in_flight::InFlight;

use crate::actor::{
    BoxedMessage, LossCause, LostMessage, Message, Phase, ProcessId, Snapshot, Stuck, Timer,
    Verdict,
};
use crate::drivers::boxed::Boxed;
use crate::drivers::handler::{self, Effects};
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::network::{Barriers, Time, gcd, nanos};
use crate::drivers::node::Node;
use crate::drivers::properties::{Judge, Projection};
use crate::drivers::spec::{Options, Spec};
use crate::error::{Result, catch_panic, require};
use crate::trace::{
    Coverage, Event, EventKind, Fate, Header, Inputs, MessageIds, Monitor, Output, Role, Step,
    Trace,
};

/// How long a step takes where only the order matters.
pub(crate) const NOMINAL_STEP: Time = 1000;

#[derive(Clone)]
pub(crate) struct Execution {
    pub(crate) spec: Spec,
    pub(crate) header: Header,
    pub(crate) nodes: Vec<Node<Boxed>>,
    ids: Vec<MessageIds>,
    pub(crate) in_flight: InFlight,
    pub(crate) inputs: Inputs,
    pub(crate) monitor: Box<dyn Monitor>,
    pub(crate) judge: Judge,
    census: Census,
    projection: Option<Box<dyn Projection>>,
    pub(crate) barriers: Barriers,
    lost: VecDeque<LostMessage>,
    now: Time,
    /// How much time has passed in steps of its own.
    pub(super) elapsed: Time,
    /// The greatest common divisor of all lengths of time so far, where it is timed.
    pub(crate) unit: Time,
    pub(crate) steps: usize,
    /// How many events there have been, whoever has them now.
    pub(crate) written: usize,
    /// The timers that the latest handler set or cancelled.
    pub(crate) touched_timers: Vec<Timer>,
    /// After how many steps each timer was last set, and for how long.
    pub(crate) timers_set: BTreeMap<(ProcessId, Timer), (usize, Duration)>,
    /// Off where nobody will read the events.
    pub(crate) writes_labels: bool,
    /// The events so far. The owner may take them.
    pub(crate) events: VecDeque<Event>,
}

impl Execution {
    /// Starts every process. `inputs` are the messages from outside that are known already.
    pub(crate) fn new(spec: &Spec, header: Header, inputs: Inputs) -> Result<Self> {
        let options @ Options { processes, .. } = Options::of(&header);
        require!(
            spec.can_execute(&header),
            "the trace was made under older rules of recovery, so it can be shown and its verdict read, \
             but its steps cannot be taken again; record a new one for that"
        );
        let properties = spec.checked_properties_under(&options)?;
        for process in 0..processes {
            for input in catch_panic(process, || spec.inputs(process, processes))? {
                inputs.number(process, input);
            }
        }
        let node = if header.timed { Node::timed } else { Node::new };
        let build = |me| spec.new_process(me, &options).map(node);
        let mut execution = Self {
            spec: spec.clone(),
            elapsed: 0,
            unit: header.max_delay_ns.unwrap_or(0),
            header,
            nodes: (0..processes).map(build).collect::<Result<_>>()?,
            ids: (0..processes).map(|me| MessageIds::new(me, processes)).collect(),
            in_flight: InFlight::counting_for(&properties),
            inputs,
            monitor: spec.monitor(&options),
            judge: Judge::new(properties),
            census: Census::default(),
            projection: spec.projection(&options),
            barriers: Barriers::default(),
            lost: VecDeque::new(),
            now: 0,
            steps: 0,
            written: 0,
            touched_timers: Vec::new(),
            timers_set: BTreeMap::new(),
            writes_labels: true,
            events: VecDeque::new(),
        };
        (0..processes).try_for_each(|process| execution.step_node(process, Input::Start))?;
        if execution.projection.is_some() {
            (0..processes).try_for_each(|process| execution.assess(process))?;
        } else {
            execution.census = Census::new(&execution.judge.properties, &execution);
            execution.assess(0)?;
        }
        Ok(execution)
    }

    /// Starts as `trace` does, and looks only at the property that it names, if there is one.
    pub(crate) fn of(spec: &Spec, trace: &Trace) -> Result<Self> {
        let mut execution = Self::new(spec, trace.header().clone(), trace.inputs.copy())?;
        if let Some(name) = trace.property() {
            execution.judge.focus_on(name);
        }
        Ok(execution)
    }

    /// Takes a step that has no [`obstacle`](Self::obstacle). After a panic it can only be ended.
    pub(crate) fn take(&mut self, process: ProcessId, time: Time, step: &Step) -> Result<()> {
        self.now = self.now.max(time);
        self.steps += usize::from(!matches!(step, Step::Remark(_)));
        self.touched_timers.clear();
        self.write(process, self.event_of(process, step));
        if let Some(input) = self.input_of(process, step) {
            self.step_node(process, input)?;
        }
        self.assess(process)
    }

    /// Gives an input to a process that is up. Its message is not kept, and it makes no event of its own.
    pub(crate) fn take_unnumbered(
        &mut self,
        process: ProcessId,
        input: Input<BoxedMessage>,
    ) -> Result<()> {
        self.steps += 1;
        self.touched_timers.clear();
        self.step_node(process, input)?;
        self.assess(process)
    }

    /// Takes a step whose time does not matter.
    pub(crate) fn take_next(&mut self, process: ProcessId, step: &Step) -> Result<()> {
        let length = match *step {
            Step::Elapse(time) => time,
            _ if self.header.timed => 0,
            _ => NOMINAL_STEP,
        };
        self.take(process, self.now.saturating_add(length), step)
    }

    /// The same, and then the losses that follow from it: of each message that it has sent across a
    /// partition or a cut, and of all that are behind one which a perfect link has lost.
    pub(super) fn take_with_losses(&mut self, process: ProcessId, step: &Step) -> Result<()> {
        let mut losses = Vec::new();
        if let &Step::Message(lost, fate @ Fate::Lose(LossCause::SenderCrashed)) = step
            && let Some(flight) = self.in_flight.get(lost).filter(|_| self.header.perfect_links)
        {
            let behind = self.in_flight.on_link(process, flight.to).filter(|(id, _)| *id > lost);
            losses.extend(behind.map(|(id, _)| Step::Message(id, fate)));
        }
        let before = self.events.len();
        self.take_next(process, step)?;
        losses.extend(self.events.range(before..).filter_map(|event| match event.kind {
            EventKind::Send { to, id, .. } => {
                Some(Step::Message(id, Fate::Lose(self.barriers.between(process, to)?)))
            }
            _ => None,
        }));
        losses.iter().try_for_each(|loss| self.take_next(process, loss))
    }

    /// The same, and it keeps no events that nobody will read.
    pub(super) fn take_unrecorded(&mut self, process: ProcessId, step: &Step) -> Result<()> {
        if !self.writes_labels {
            self.events.clear();
        }
        self.take_with_losses(process, step)
    }

    /// The gravest safety rule that has failed so far, if any.
    pub(crate) fn violation(&self) -> Option<Verdict> {
        self.monitor.failure().or(self.judge.broken().map(|_| Verdict::Violated))
    }

    /// The same, or else a leads-to that is open although nothing more is bound to happen.
    pub(crate) fn failure(&self) -> Option<Verdict> {
        let is_unmet = self.judge.open().is_some() && self.due().is_empty();
        self.violation().or(is_unmet.then_some(Verdict::Violated))
    }

    /// The name that goes with the verdict `Violated`.
    pub(crate) fn property(&self, verdict: Verdict) -> Option<&'static str> {
        let name = self.judge.broken().map(|(name, _)| name).or(self.judge.open());
        name.filter(|_| verdict == Verdict::Violated)
    }

    /// Whether no message and no reply is due.
    pub(crate) fn is_quiet(&self) -> bool {
        self.in_flight.is_empty()
            && self.nodes.iter().all(|node| node.operation_in(Role::Reply).is_none())
    }

    pub(crate) fn waiters(&self) -> Vec<ProcessId> {
        (0..self.nodes.len()).filter(|&process| self.nodes[process].is_waiting()).collect()
    }

    /// Who waits now, and what has gone wrong so far.
    pub(crate) fn diagnosis(&self) -> Stuck {
        let nodes = || self.nodes.iter().enumerate();
        Stuck {
            waiters: self.waiters().into_iter().map(|id| self.nodes[id].waiter(id)).collect(),
            crashed: nodes().filter(|(_, node)| node.is_down()).map(|(id, _)| id).collect(),
            partitions: self.barriers.partitions.clone(),
            cuts: self.barriers.cuts.clone(),
            lost: self.lost.iter().cloned().collect(),
        }
    }

    /// Each process's state, as its `Debug` form.
    pub(crate) fn states(&self) -> Vec<String> {
        self.nodes.iter().map(|node| format!("{:?}", node.machine)).collect()
    }

    /// The last line of the trace so far.
    pub(crate) fn end(
        &self,
        verdict: Verdict,
        loop_after: Option<usize>,
        mut coverage: Coverage,
    ) -> Event {
        coverage.unfinished |=
            verdict == Verdict::Ok && coverage.is_whole() && !self.waiters().is_empty();
        let property = self.property(verdict).map(str::to_owned);
        let broken_after = property.as_ref().and(self.judge.broken()).map(|(_, steps)| steps);
        let unordered =
            property.as_ref().map(|name| self.judge.unordered(name)).unwrap_or_default();
        let kind =
            EventKind::End { verdict, property, broken_after, unordered, loop_after, coverage };
        Event { process: 0, time_ns: self.now, kind }
    }

    pub(crate) fn into_trace(mut self, verdict: Verdict, loop_after: Option<usize>) -> Trace {
        self.events.push_back(self.end(verdict, loop_after, Coverage::default()));
        Trace::new(self.header, self.events.into(), self.inputs)
    }

    /// Applies the network's part of a step, and returns the process's part.
    fn input_of(&mut self, process: ProcessId, step: &Step) -> Option<Input<BoxedMessage>> {
        match *step {
            Step::Invoke(operation) => {
                return Some(Input::Invoke(operation, self.inputs.message(process, operation)));
            }
            Step::Timeout(timer) => return Some(Input::Timeout(timer)),
            Step::Crash => return Some(Input::Crash),
            Step::Restart => return Some(Input::Start),
            Step::Elapse(time) => {
                self.elapsed = self.elapsed.saturating_add(time);
                self.nodes.iter_mut().for_each(|node| node.elapse(time));
            }
            Step::Message(id, Fate::Deliver) => {
                if self.header.message_set && self.in_flight.get(id)?.from != process {
                    self.in_flight.duplicate(id);
                }
                return self.in_flight.take(id).map(|it| Input::Message(it.from, it.message));
            }
            Step::Message(id, Fate::Duplicate) => self.in_flight.duplicate(id)?,
            Step::Message(id, Fate::Lose(cause)) => {
                let lost = self.in_flight.take(id).filter(|lost| !lost.message.is_control())?;
                self.lost.push_back(LostMessage {
                    kind: lost.message.kind(),
                    from: lost.from,
                    to: lost.to,
                    cause,
                });
                self.lost.drain(..self.lost.len().saturating_sub(Stuck::SHOWN));
            }
            _ => _ = self.barriers.apply(step),
        }
        None
    }

    fn step_node(&mut self, process: ProcessId, input: Input<BoxedMessage>) -> Result<()> {
        let processes = self.nodes.len();
        let Effects { out, outputs, entries } =
            handler::step(&mut self.nodes[process], process, processes, input)?;
        self.touched_timers.extend(out.timers.iter().map(|(timer, _)| timer));
        for &(timer, length) in &out.timers {
            self.timers_set.extend(length.map(|length| ((process, timer), (self.steps, length))));
            if self.header.timed {
                self.unit = gcd(self.unit, length.map_or(0, nanos));
            }
        }
        entries.into_iter().try_for_each(|entry| self.judge.follow(entry, self.steps))?;
        for event in outputs.into_iter().filter_map(Output::into_event) {
            self.write(process, event);
        }
        for (to, sent) in out.sends {
            let id = self.ids[process].take();
            let (kind, control) = (sent.kind().to_owned(), sent.is_control());
            let message = if self.writes_labels { sent.short_label() } else { String::new() };
            self.write(process, EventKind::Send { to, id, kind, message, control });
            if self.header.message_set && to != process {
                let twin = self.in_flight.on_link(process, to).find(|(_, old)| old.message == sent);
                twin.map(|(id, _)| id).and_then(|id| self.in_flight.take(id));
            }
            self.in_flight.add(id, (process, to, sent), self.elapsed);
        }
        Ok(())
    }

    /// `process` has just taken a step.
    fn assess(&mut self, process: ProcessId) -> Result<()> {
        let assessment = match &mut self.projection {
            _ if self.judge.focus == 0 => None,
            Some(projection) => {
                projection.follow(process, &self.nodes[process], &self.judge.properties)?
            }
            None => {
                let mut census = mem::take(&mut self.census);
                let held = census.follow(process, &self.judge.properties, self, &self.in_flight);
                self.census = census;
                Some(self.judge.properties.assess(held, self, self.judge.pending)?)
            }
        };
        if let Some(assessment) = assessment {
            self.judge.note(assessment, self.steps);
        }
        Ok(())
    }

    fn write(&mut self, process: ProcessId, mut kind: EventKind) {
        self.monitor.observe(process, &mut kind);
        self.written += 1;
        self.events.push_back(Event { process, time_ns: self.now, kind });
    }
}

impl Snapshot for Execution {
    fn processes(&self) -> usize {
        self.nodes.len()
    }

    fn state(&self, process: ProcessId) -> &dyn Any {
        self.nodes[process].machine.state()
    }

    fn phase(&self, process: ProcessId) -> Phase {
        self.nodes[process].phase()
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        Box::new(self.in_flight.contents())
    }
}

//! Runs the state machines through given steps, writes down the events, and judges them.
//!
//! Every trace is made here, whether threads, the simulator, the checker, shrinking or a person
//! chose the steps. Every trace is replayed here too.

use std::any::Any;
use std::collections::VecDeque;

use super::in_flight::InFlight;
use crate::actor::{
    BoxedMessage, Cut, LossCause, LostMessage, Message, ProcessId, Snapshot, Standing, Stuck,
    Timer, Verdict,
};
use crate::drivers::boxed::Boxed;
use crate::drivers::handler::{self, Effects};
use crate::drivers::network::Time;
use crate::drivers::node::Node;
use crate::drivers::properties::{Judge, Properties};
use crate::drivers::protocol::{Input, Observable};
use crate::drivers::spec::{Options, Spec};
use crate::error::{Result, catch_panic};
use crate::trace::{
    Event, EventKind, Groups, Header, Inputs, MessageIds, Monitor, Role, Step, Trace,
};

const MAX_LABEL_CHARS: usize = 200;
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
    pub(crate) partitions: Vec<Groups>,
    pub(crate) cuts: Vec<Cut>,
    lost: VecDeque<LostMessage>,
    now: Time,
    pub(crate) steps: usize,
    /// The timers that the latest handler set or cancelled.
    pub(crate) touched_timers: Vec<Timer>,
    /// Off where nobody will read the events.
    pub(crate) writes_labels: bool,
    /// The events so far. The owner may take them.
    pub(crate) events: VecDeque<Event>,
}

impl Execution {
    /// Starts every process. `inputs` are the messages from outside that are known already.
    pub(crate) fn new(spec: &Spec, header: Header, inputs: Inputs) -> Result<Self> {
        let options @ Options { processes, recover, .. } = Options::of(&header);
        let properties = if recover { Properties::default() } else { Properties::of(spec)? };
        for process in 0..processes {
            for message in catch_panic(process, || (spec.inputs)(process, processes))? {
                inputs.number(process, message);
            }
        }
        let build = |me| handler::build(spec, me, &options);
        let mut execution = Self {
            spec: *spec,
            header,
            nodes: (0..processes).map(build).collect::<Result<_>>()?,
            ids: (0..processes).map(|me| MessageIds::new(me, processes)).collect(),
            in_flight: InFlight::default(),
            inputs,
            monitor: (spec.monitor)(&options),
            judge: Judge::new(properties),
            partitions: Vec::new(),
            cuts: Vec::new(),
            lost: VecDeque::new(),
            now: 0,
            steps: 0,
            touched_timers: Vec::new(),
            writes_labels: true,
            events: VecDeque::new(),
        };
        (0..processes).try_for_each(|process| execution.step_node(process, Input::Start))?;
        execution.assess()?;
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

    /// The step that `event` begins, if it begins one.
    pub(crate) fn step_of(&self, event: &Event) -> Option<Step> {
        let EventKind::Tell { input, message, .. } = &event.kind else { return event.kind.step() };
        let is_named = |one: &BoxedMessage| label(one) == *message;
        let is_in_place = self.inputs.get(event.process, *input).is_some_and(|one| is_named(&one));
        // The list of inputs may have changed since, or else the wording.
        let moved = if is_in_place { None } else { self.inputs.position(event.process, is_named) };
        Some(Step::Tell(moved.unwrap_or(*input)))
    }

    /// Why `process` cannot take `step` now, or `None` if it can.
    pub(crate) fn obstacle(&self, process: ProcessId, step: &Step) -> Option<&'static str> {
        let node = &self.nodes[process];
        let is_down = node.is_down();
        let unless = |is_possible: bool, obstacle| (!is_possible).then_some(obstacle);
        match *step {
            Step::Command(_) | Step::Tell(_) | Step::Deliver(_) | Step::Crash if is_down => {
                Some("the process is down")
            }
            Step::Tell(number) => unless(
                self.inputs.get(process, number).is_some(),
                "the actor's `inputs` do not list that message",
            ),
            Step::Command(command) => {
                unless(node.commands().contains(&command), "the process is in no phase for that")
            }
            Step::Deliver(id) => match self.in_flight.get(id).filter(|flight| flight.to == process)
            {
                None => Some("no such message is on its way to the process"),
                Some(flight) => {
                    let oldest = self.in_flight.on_link(flight.from, process).next();
                    let is_next =
                        self.header.reorder || oldest.is_some_and(|(oldest, _)| oldest == id);
                    unless(is_next, "the link is FIFO, and an earlier message has not arrived")
                }
            },
            Step::Lose(_, LossCause::ReceiverCrashed | LossCause::SenderCrashed) if !is_down => {
                Some("the process is not down")
            }
            Step::Lose(id, _) | Step::Duplicate(id) => {
                unless(self.in_flight.get(id).is_some(), "no such message is on its way")
            }
            Step::Timeout(ref name) => unless(
                node.timers().iter().any(|timer| timer.name == name),
                "no such timer is running",
            ),
            Step::Restart => unless(is_down, "the process is not down"),
            Step::Refused | Step::Access { .. } | Step::Note(_) => {
                unless(node.standing() == Standing::Inside, "the process is not inside")
            }
            Step::Cut(_) => None,
            Step::Mend(cut) => unless(self.cuts.contains(&cut), "the link is not cut"),
            Step::Crash | Step::Pause | Step::Resume | Step::Partition(_) | Step::Heal(_) => None,
        }
    }

    /// Takes a step that has no [`obstacle`](Self::obstacle). After a panic it can only be ended.
    pub(crate) fn take(&mut self, process: ProcessId, time: Time, step: &Step) -> Result<()> {
        self.now = self.now.max(time);
        self.steps += usize::from(!step.is_remark());
        self.touched_timers.clear();
        self.write(process, self.event_of(process, step));
        if let Some(input) = self.input_of(process, step) {
            self.step_node(process, input)?;
        }
        self.assess()
    }

    /// Takes a step whose time does not matter.
    pub(crate) fn take_next(&mut self, process: ProcessId, step: &Step) -> Result<()> {
        self.take(process, self.now.saturating_add(NOMINAL_STEP), step)
    }

    /// The gravest safety rule that has failed so far, if any.
    pub(crate) fn violation(&self) -> Option<Verdict> {
        self.monitor.failure().or(self.judge.broken().map(|_| Verdict::Violated))
    }

    /// The same, or else a leads-to that is open although nothing more is bound to happen.
    pub(crate) fn failure(&self) -> Option<Verdict> {
        let is_unmet = self.judge.open().is_some() && self.is_final();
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
            && self.nodes.iter().all(|node| node.command_in(Role::Reply).is_none())
    }

    /// Whether no step is bound to come, short of a restart.
    pub(crate) fn is_final(&self) -> bool {
        let rests = |node: &Node<Boxed>| {
            node.timers().is_empty() && node.command_in(Role::Closing).is_none()
        };
        self.is_quiet() && self.nodes.iter().all(rests)
    }

    /// Who waits now, and what has gone wrong so far.
    pub(crate) fn diagnosis(&self) -> Stuck {
        let nodes = || self.nodes.iter().enumerate();
        let waiters = nodes().filter(|(_, node)| node.is_waiting());
        Stuck {
            waiters: waiters.map(|(process, node)| node.waiter(process)).collect(),
            crashed: nodes().filter(|(_, node)| node.is_down()).map(|(id, _)| id).collect(),
            partitions: self.partitions.clone(),
            cuts: self.cuts.clone(),
            lost: self.lost.iter().cloned().collect(),
        }
    }

    /// Each process's state, as its `Debug` form.
    pub(crate) fn states(&self) -> Vec<String> {
        self.nodes.iter().map(|node| format!("{:?}", node.protocol)).collect()
    }

    /// The last line of the trace so far.
    pub(crate) fn end(&self, verdict: Verdict, loop_after: Option<usize>) -> Event {
        let property = self.property(verdict).map(str::to_owned);
        let broken_after = property.as_ref().and(self.judge.broken()).map(|(_, steps)| steps);
        let kind = EventKind::End { verdict, property, broken_after, loop_after };
        Event { process: 0, time_ns: self.now, kind }
    }

    pub(crate) fn into_trace(mut self, verdict: Verdict, loop_after: Option<usize>) -> Trace {
        self.events.push_back(self.end(verdict, loop_after));
        Trace::new(self.header, self.events.into(), self.inputs)
    }

    /// The event with which a step that has no obstacle begins.
    pub(crate) fn event_of(&self, process: ProcessId, step: &Step) -> EventKind {
        match step.clone() {
            Step::Command(command) => command.event(),
            Step::Tell(input) => {
                let told = self.inputs.get(process, input).expect("the step has no obstacle");
                EventKind::Tell { input, kind: told.kind().to_owned(), message: label(&told) }
            }
            Step::Deliver(id) => {
                EventKind::Receive { from: MessageIds::sender(id, self.nodes.len()), id }
            }
            Step::Timeout(name) => EventKind::Timer { name: name.into_owned() },
            Step::Lose(id, cause) => EventKind::Lose { id, cause },
            Step::Duplicate(id) => EventKind::Duplicate { id },
            Step::Crash => EventKind::Crash,
            Step::Restart => EventKind::Restart,
            Step::Pause => EventKind::Pause,
            Step::Resume => EventKind::Resume,
            Step::Partition(groups) => EventKind::Partition { groups },
            Step::Heal(groups) => EventKind::Heal { groups },
            Step::Cut(cut) => EventKind::Cut(cut),
            Step::Mend(cut) => EventKind::Mend(cut),
            remark @ (Step::Refused | Step::Access { .. } | Step::Note(_)) => {
                remark.into_remark().expect("it is one")
            }
        }
    }

    /// Applies the network's part of a step, and returns the process's part.
    fn input_of(&mut self, process: ProcessId, step: &Step) -> Option<Input<BoxedMessage>> {
        match step {
            Step::Command(command) => return Some(Input::Command(*command)),
            Step::Tell(number) => {
                return Some(Input::Message(process, self.inputs.get(process, *number)?));
            }
            Step::Deliver(id) => {
                let flight = self.in_flight.take(*id)?;
                return Some(Input::Message(flight.from, flight.message));
            }
            Step::Timeout(name) => {
                let mut timers = self.nodes[process].timers().iter();
                return Some(Input::Timeout(*timers.find(|timer| timer.name == name)?));
            }
            Step::Crash => return Some(Input::Crash),
            Step::Restart => return Some(Input::Start),
            Step::Lose(id, cause) => self.lose(*id, *cause),
            Step::Duplicate(id) => self.in_flight.duplicate(*id)?,
            Step::Partition(groups) => self.partitions.push(groups.clone()),
            Step::Heal(groups) => {
                self.partitions.remove(self.partitions.iter().position(|one| one == groups)?);
            }
            Step::Cut(cut) => self.cuts.push(*cut),
            Step::Mend(cut) => _ = self.cuts.remove(self.cuts.iter().position(|one| one == cut)?),
            Step::Pause | Step::Resume | Step::Refused | Step::Access { .. } | Step::Note(_) => {}
        }
        None
    }

    fn lose(&mut self, id: u64, cause: LossCause) {
        let Some(flight) = self.in_flight.take(id).filter(|flight| !flight.message.is_control())
        else {
            return;
        };
        if self.lost.len() == Stuck::SHOWN {
            self.lost.pop_front();
        }
        self.lost.push_back(LostMessage {
            kind: flight.message.kind(),
            from: flight.from,
            to: flight.to,
            cause,
        });
    }

    fn step_node(&mut self, process: ProcessId, input: Input<BoxedMessage>) -> Result<()> {
        let processes = self.nodes.len();
        let Effects { out, notices } =
            handler::step(&mut self.nodes[process], process, processes, input)?;
        self.touched_timers.extend(out.timers.iter().map(|(timer, _)| timer));
        for event in notices.iter().filter_map(|notice| notice.event()) {
            self.write(process, event);
        }
        for (to, sent) in out.sends {
            let id = self.ids[process].take();
            let (kind, control) = (sent.kind().to_owned(), sent.is_control());
            let message = if self.writes_labels { label(&sent) } else { String::new() };
            self.write(process, EventKind::Send { to, id, kind, message, control });
            self.in_flight.add(id, process, to, sent);
        }
        Ok(())
    }

    fn assess(&mut self) -> Result<()> {
        if let Some(assessment) = self.judge.assess(self)? {
            self.judge.note(assessment, self.steps);
        }
        Ok(())
    }

    fn write(&mut self, process: ProcessId, mut kind: EventKind) {
        self.monitor.observe(process, &mut kind);
        self.events.push_back(Event { process, time_ns: self.now, kind });
    }
}

pub(super) fn label(message: &BoxedMessage) -> String {
    message.label().chars().take(MAX_LABEL_CHARS).collect()
}

impl Snapshot for Execution {
    fn processes(&self) -> usize {
        self.nodes.len()
    }

    fn state(&self, process: ProcessId) -> &dyn Any {
        self.nodes[process].protocol.state()
    }

    fn standing(&self, process: ProcessId) -> Standing {
        self.nodes[process].standing()
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        Box::new(self.in_flight.copies().map(|one| (one.from, one.to, one.message.as_any())))
    }
}

//! Runs the state machines through given steps, and writes down the events.
//!
//! Every trace is made here, whether threads, the simulator, the checker or shrinking chose the
//! steps. Every trace is replayed here too.

use std::collections::{BTreeSet, VecDeque};

use super::in_flight::InFlight;
use crate::actor::{
    Boxed, BoxedMessage, Command, Input, LossCause, LostMessage, Message, Notice, Outbox,
    ProcessId, Stuck, Verdict, Waiter,
};
use crate::commit::Ledger;
use crate::drivers::network::{Groups, Time};
use crate::drivers::node::{Node, Phase};
use crate::drivers::spec::{Options, Spec};
use crate::error::{Result, catch_panic};
use crate::guard::{FencingToken, Holder, Occupancy};
use crate::lock::recovery::Timeouts;
use crate::trace::{Event, EventKind, Header, MessageIds, Step, Trace};

const MAX_LABEL_CHARS: usize = 200;
/// How long a step takes where only the order matters.
const NOMINAL_STEP: Time = 1000;

#[derive(Clone, Debug)]
pub(crate) struct Execution {
    header: Header,
    pub(crate) nodes: Vec<Node<Boxed>>,
    ids: Vec<MessageIds>,
    pub(crate) in_flight: InFlight,
    pub(crate) occupancy: Occupancy,
    ledger: Ledger,
    /// Participants, and the transactions on which they have yet to vote.
    owed_votes: BTreeSet<(ProcessId, u64)>,
    pub(crate) partitions: Vec<Groups>,
    lost: VecDeque<LostMessage>,
    now: Time,
    /// The events so far. The owner may take them.
    pub(crate) events: VecDeque<Event>,
}

impl Execution {
    /// Starts every process.
    pub(crate) fn new(spec: &Spec, header: Header) -> Result<Self> {
        let Header { processes, recover, fencing, .. } = header;
        let options = Options { processes, recover, timeouts: Timeouts::default() };
        let build = |me| catch_panic(me, || Node::new(spec.build(me, &options)));
        let mut execution = Self {
            header,
            nodes: (0..processes).map(build).collect::<Result<_>>()?,
            ids: (0..processes).map(|me| MessageIds::new(me, processes)).collect(),
            in_flight: InFlight::default(),
            occupancy: Occupancy::new(fencing),
            ledger: Ledger::default(),
            owed_votes: BTreeSet::new(),
            partitions: Vec::new(),
            lost: VecDeque::new(),
            now: 0,
            events: VecDeque::new(),
        };
        (0..processes).try_for_each(|process| execution.step_node(process, Input::Start))?;
        Ok(execution)
    }

    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    /// Why `process` cannot take `step` now, or `None` if it can.
    pub(crate) fn obstacle(&self, process: ProcessId, step: &Step) -> Option<&'static str> {
        let node = &self.nodes[process];
        let is_down = node.phase() == Phase::Crashed;
        let unless = |is_possible: bool, obstacle| (!is_possible).then_some(obstacle);
        match *step {
            Step::Command(_) | Step::Deliver(_) | Step::Crash if is_down => {
                Some("the process is down")
            }
            Step::Command(Command::Vote { transaction, .. }) => unless(
                self.owed_votes.contains(&(process, transaction)),
                "nobody has asked for that vote",
            ),
            Step::Command(command) => {
                unless(node.accepts(command), "the process is in no phase for that")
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
            Step::Refused => unless(node.phase() == Phase::Holding, "the process is not inside"),
            Step::Crash | Step::Pause | Step::Resume | Step::Partition(_) | Step::Heal(_) => None,
        }
    }

    /// Takes a step that has no [`obstacle`](Self::obstacle).
    pub(crate) fn take(&mut self, process: ProcessId, time: Time, step: &Step) -> Result<()> {
        self.now = self.now.max(time);
        self.write(process, step.clone().event(self.nodes.len()));
        match self.input_of(process, step) {
            Some(input) => self.step_node(process, input),
            None => Ok(()),
        }
    }

    /// Takes a step whose time does not matter.
    pub(crate) fn take_next(&mut self, process: ProcessId, step: &Step) -> Result<()> {
        self.take(process, self.now.saturating_add(NOMINAL_STEP), step)
    }

    pub(crate) fn oldest_owed_vote(&self, process: ProcessId) -> Option<u64> {
        self.owed_votes
            .range((process, 0)..(process + 1, 0))
            .next()
            .map(|&(_, transaction)| transaction)
    }

    /// The safety property that has failed so far, if any.
    pub(crate) fn violation(&self) -> Option<Verdict> {
        let overlap = (self.occupancy.overlaps > 0).then_some(Verdict::Overlap);
        overlap.or(self.ledger.is_split.then_some(Verdict::Inconsistent))
    }

    /// Who waits now, and what has gone wrong so far.
    pub(crate) fn diagnosis(&self) -> Stuck {
        let nodes = || self.nodes.iter().enumerate();
        let waiters = nodes().filter(|(_, node)| node.is_waiting());
        Stuck {
            waiters: waiters.map(|(process, node)| Waiter::new(process, &node.awaited())).collect(),
            crashed: nodes()
                .filter(|(_, node)| node.phase() == Phase::Crashed)
                .map(|(id, _)| id)
                .collect(),
            partitions: self.partitions.clone(),
            lost: self.lost.iter().cloned().collect(),
        }
    }

    pub(crate) fn end(&mut self, verdict: Verdict) {
        self.write(0, EventKind::End { verdict });
    }

    pub(crate) fn into_trace(mut self, verdict: Verdict) -> Trace {
        self.end(verdict);
        Trace::new(self.header, self.events.into())
    }

    /// Applies the network's part of a step, and returns the process's part.
    fn input_of(&mut self, process: ProcessId, step: &Step) -> Option<Input<BoxedMessage>> {
        match step {
            Step::Command(command) => {
                if let Command::Vote { transaction, .. } = *command {
                    self.owed_votes.remove(&(process, transaction));
                }
                return Some(Input::Command(*command));
            }
            Step::Deliver(id) => {
                return self
                    .in_flight
                    .take(*id)
                    .map(|flight| Input::Message(flight.from, flight.message));
            }
            Step::Timeout(name) => {
                let timers = self.nodes[process].timers();
                return timers
                    .iter()
                    .find(|timer| timer.name == name)
                    .map(|&timer| Input::Timeout(timer));
            }
            Step::Crash => return Some(Input::Crash),
            Step::Restart => return Some(Input::Start),
            Step::Lose(id, cause) => self.lose(*id, *cause),
            Step::Duplicate(id) => self.in_flight.duplicate(*id)?,
            Step::Partition(groups) => self.partitions.push(groups.clone()),
            Step::Heal(groups) => {
                self.partitions.remove(self.partitions.iter().position(|one| one == groups)?);
            }
            Step::Pause | Step::Resume | Step::Refused => {}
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
        let mut out = Outbox::new(process, self.nodes.len());
        let node = &mut self.nodes[process];
        catch_panic(process, || node.step(input, &mut out))?;
        if node.phase() != Phase::Holding {
            self.occupancy.exit(process);
        }
        for notice in out.notices {
            self.notice(process, notice);
        }
        for (to, message) in out.sends {
            let id = self.ids[process].take();
            let (kind, control) = (message.kind().to_owned(), message.is_control());
            let label = format!("{message:?}").chars().take(MAX_LABEL_CHARS).collect();
            self.write(process, EventKind::Send { to, id, kind, message: label, control });
            self.in_flight.add(id, process, to, message);
        }
        Ok(())
    }

    fn notice(&mut self, process: ProcessId, notice: Notice) {
        let event = match notice {
            Notice::Enter { epoch } => {
                self.occupancy
                    .enter(Holder { process, token: FencingToken { epoch, sequence: 0 } });
                EventKind::Enter { epoch }
            }
            Notice::Decide { transaction, commit } => {
                self.ledger.record(transaction, commit);
                EventKind::Decide { transaction, commit }
            }
            Notice::View { epoch, members } => {
                EventKind::View { epoch, members: members.iter().collect() }
            }
            Notice::Prepare { transaction } => {
                self.owed_votes.insert((process, transaction));
                return;
            }
            Notice::Voted | Notice::Settled => return,
        };
        self.write(process, event);
    }

    fn write(&mut self, process: ProcessId, kind: EventKind) {
        self.events.push_back(Event { process, time_ns: self.now, kind });
    }
}

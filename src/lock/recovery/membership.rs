//! Group membership: a majority agrees on a view, and the algorithm starts afresh in it.
//!
//! The lowest trusted id proposes a new epoch. Once a majority has promised it, the proposer
//! installs a view of all whom it trusts. Each member leaves the critical section and says READY,
//! and the new instance starts when all have. Whatever is lost is repeated with the heartbeats.

use std::mem;

use super::detector::{BEATS_PER_TIMEOUT, Detector};
use super::instance::{Constructor, Instance};
use super::reliable::Packet;
use crate::actor::{BoxedMessage, Message, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::spec::Timeouts;
use crate::guard::Mode;
use crate::lock::operations::{RELEASE, mode_of, request};
use crate::trace::Output;

pub(super) const HEARTBEAT: Timer = Timer::named("recovery: heartbeat");
const REVIEW: Timer = Timer::named("recovery: review timeouts");
/// The most messages that are kept for an instance to come. Others will be sent again.
const MAX_EARLY: usize = 100_000;

/// `counter * N + proposer`: ordered like the pair, and so unique. The first view has epoch 0.
type Epoch = u64;
type Out = Outbox<Envelope<BoxedMessage>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Recovering {
    stage: Membership,
    members: ProcessSet,
    stable: Stable,
    wanted: Option<Mode>,
    holding: bool,
    /// The epoch that this process is proposing, and who has promised it.
    proposal: Option<(Epoch, ProcessSet)>,
    /// Messages of an instance that has not yet started here.
    early: Vec<(ProcessId, Epoch, Packet<BoxedMessage>)>,
    detector: Detector,
    timeouts: Timeouts,
    algorithm: Constructor,
}

/// What survives a crash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Stable {
    promised: Epoch,
    /// No view is installed twice, or a restart could make a second token within one epoch.
    installed: Epoch,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Membership {
    /// The installed view is over, and only a new one lets this process in.
    Outside,
    /// The view is installed, and these members have said READY.
    Joining(ProcessSet),
    Running(Box<Instance>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Envelope<M> {
    Heartbeat { promised: Epoch, installed: Epoch, readiness: Readiness },
    Propose(Epoch),
    Promise(Epoch),
    Install(Epoch, ProcessSet),
    Ready(Epoch),
    InEpoch(Epoch, Packet<M>),
}

/// Where the sender of a heartbeat stands in the view that it has installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Readiness {
    Outside,
    StillHolding,
    Ready,
}

impl Recovering {
    pub(crate) fn new(
        algorithm: Constructor,
        me: ProcessId,
        processes: usize,
        timeouts: Timeouts,
    ) -> Self {
        let members: ProcessSet = (0..processes).collect();
        Self {
            stage: Membership::Running(Box::new(Instance::new(
                algorithm,
                me,
                &members,
                timeouts.resend,
            ))),
            members,
            stable: Stable::default(),
            wanted: None,
            holding: false,
            proposal: None,
            early: Vec::new(),
            detector: Detector::new(processes, REVIEW),
            timeouts,
            algorithm,
        }
    }

    /// That of the view in which the algorithm now runs, with its epoch.
    pub(super) fn instance(&self) -> Option<(Epoch, &Instance)> {
        let Membership::Running(instance) = &self.stage else { return None };
        Some((self.stable.installed, instance))
    }

    /// All members of that view, as they are once they have started.
    pub(super) fn started_members(&self) -> Vec<Instance> {
        let new = |id| Instance::new(self.algorithm, id, &self.members, self.timeouts.resend);
        self.members.iter().map(|id| new(id).started()).collect()
    }

    fn beat(&mut self, out: &mut Out) {
        out.set_timer(HEARTBEAT, self.timeouts.suspect / BEATS_PER_TIMEOUT);
        self.detector.beat(self.timeouts.suspect, out);
        let readiness = match &self.stage {
            Membership::Outside => Readiness::Outside,
            Membership::Joining(_) if self.holding => Readiness::StillHolding,
            Membership::Joining(_) | Membership::Running(_) => Readiness::Ready,
        };
        let Stable { promised, installed } = self.stable;
        out.broadcast(Envelope::Heartbeat { promised, installed, readiness });
        self.propose_if_needed(out);
    }

    fn propose_if_needed(&mut self, out: &mut Out) {
        let trusted = self.detector.trusted();
        let leads = trusted.iter().next() == Some(out.me());
        let is_outdated = self.stage == Membership::Outside || trusted != self.members;
        if !(leads && is_outdated && is_majority(&trusted, out)) {
            self.proposal = None;
            return;
        }
        // A proposal stands, and is repeated, until a higher one beats it.
        if self.proposal.as_ref().is_none_or(|(epoch, _)| *epoch < self.stable.promised) {
            let processes = out.processes() as u64;
            let counter = self.stable.promised / processes + 1;
            self.stable.promised = counter * processes + out.me() as u64;
            self.proposal = Some((self.stable.promised, ProcessSet::new()));
        }
        out.multicast(trusted.iter(), Envelope::Propose(self.stable.promised));
    }

    fn receive(&mut self, from: ProcessId, envelope: Envelope<BoxedMessage>, out: &mut Out) {
        self.detector.heard(from);
        match envelope {
            Envelope::Heartbeat { promised, installed, readiness } => {
                self.stable.promised = self.stable.promised.max(promised);
                self.compare_views(from, installed, readiness, out);
            }
            Envelope::Propose(epoch) if epoch >= self.stable.promised => {
                self.stable.promised = epoch;
                out.send(from, Envelope::Promise(epoch));
            }
            Envelope::Promise(epoch) => self.count_promise(from, epoch, out),
            Envelope::Install(epoch, members) if epoch > self.stable.installed => {
                self.install(epoch, members, out);
            }
            Envelope::Ready(epoch) if epoch == self.stable.installed => self.count_ready(from, out),
            Envelope::InEpoch(epoch, packet) => self.deliver(from, epoch, packet, out),
            Envelope::Propose(_) | Envelope::Install(..) | Envelope::Ready(_) => {}
        }
    }

    fn compare_views(
        &mut self,
        peer: ProcessId,
        theirs: Epoch,
        readiness: Readiness,
        out: &mut Out,
    ) {
        let mine = self.stable.installed;
        if theirs > mine || (theirs == mine && readiness == Readiness::Outside) {
            self.stage = Membership::Outside;
        } else if theirs == mine && readiness == Readiness::Ready {
            self.count_ready(peer, out);
        } else if theirs < mine && self.stage != Membership::Outside && self.members.contains(peer)
        {
            out.send(peer, Envelope::Install(mine, self.members.clone()));
        }
    }

    fn count_promise(&mut self, from: ProcessId, epoch: Epoch, out: &mut Out) {
        let Some((_, promises)) = self.proposal.as_mut().filter(|(mine, _)| *mine == epoch) else {
            return;
        };
        promises.insert(from);
        if is_majority(promises, out) {
            self.proposal = None;
            let members = self.detector.trusted();
            out.multicast(members.iter(), Envelope::Install(epoch, members.clone()));
        }
    }

    fn install(&mut self, epoch: Epoch, members: ProcessSet, out: &mut Out) {
        self.stable = Stable { promised: self.stable.promised.max(epoch), installed: epoch };
        self.members = members;
        self.stage = Membership::Joining(ProcessSet::new());
        self.early.retain(|(_, tag, _)| *tag >= epoch);
        self.say_ready_once_out(out);
    }

    /// The barrier: without it, a healthy holder would overlap the new instance's first.
    fn say_ready_once_out(&self, out: &mut Out) {
        if !self.holding && matches!(self.stage, Membership::Joining(_)) {
            out.multicast(self.members.iter(), Envelope::Ready(self.stable.installed));
        }
    }

    fn count_ready(&mut self, member: ProcessId, out: &mut Out) {
        let Membership::Joining(ready) = &mut self.stage else { return };
        ready.insert(member);
        if *ready == self.members {
            self.start_instance(out);
        }
    }

    fn start_instance(&mut self, out: &mut Out) {
        let instance = Instance::new(self.algorithm, out.me(), &self.members, self.timeouts.resend);
        self.stage = Membership::Running(Box::new(instance));
        self.step_instance(Input::Start, out);
        if let Some(mode) = self.wanted {
            self.step_instance(Input::Invoke(request(mode), None), out);
        }
        for (from, epoch, packet) in mem::take(&mut self.early) {
            self.deliver(from, epoch, packet, out);
        }
    }

    fn deliver(
        &mut self,
        from: ProcessId,
        epoch: Epoch,
        packet: Packet<BoxedMessage>,
        out: &mut Out,
    ) {
        let is_current = epoch == self.stable.installed;
        if epoch > self.stable.installed
            || (is_current && matches!(self.stage, Membership::Joining(_)))
        {
            if self.early.len() < MAX_EARLY {
                self.early.push((from, epoch, packet));
            }
        } else if is_current {
            self.step_instance(Input::Message(from, packet), out);
        }
    }

    fn step_instance(&mut self, input: Input<Packet<BoxedMessage>>, out: &mut Out) {
        let Membership::Running(instance) = &mut self.stage else { return };
        let (installed, entries) = (self.stable.installed, out.entries);
        instance.step(input, out, |packet| Envelope::InEpoch(installed, packet));
        if out.entries > entries {
            self.holding = self.wanted.is_some();
        }
    }
}

fn is_majority<M: Message>(processes: &ProcessSet, out: &Outbox<M>) -> bool {
    processes.len() > out.processes() / 2
}

impl StateMachine for Recovering {
    type Message = Envelope<BoxedMessage>;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Out, _: &mut Vec<Output>) {
        match input {
            Input::Start => {
                self.step_instance(Input::Start, out);
                self.beat(out);
            }
            Input::Crash => {
                let fresh = Self::new(self.algorithm, out.me(), out.processes(), self.timeouts);
                *self = Self { stage: Membership::Outside, stable: self.stable, ..fresh };
            }
            Input::Invoke(operation, _) => {
                self.wanted = mode_of(operation);
                self.holding = false;
                self.step_instance(Input::Invoke(operation, None), out);
                if operation == RELEASE {
                    self.say_ready_once_out(out);
                }
            }
            Input::Message(from, envelope) => self.receive(from, envelope, out),
            Input::Timeout(HEARTBEAT) => self.beat(out),
            Input::Timeout(REVIEW) => self.detector.review(),
            Input::Timeout(timer) => self.step_instance(Input::Timeout(timer), out),
        }
    }

    fn awaited(&self) -> ProcessSet {
        match &self.stage {
            Membership::Outside => self.detector.suspected(),
            Membership::Joining(ready) => {
                self.members.iter().filter(|&m| !ready.contains(m)).collect()
            }
            Membership::Running(instance) => instance.awaited(),
        }
    }

    fn suspected(&self) -> ProcessSet {
        self.detector.suspected()
    }
}

impl<M: Message> Message for Envelope<M> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Heartbeat { .. } => "HEARTBEAT",
            Self::Propose(_) => "PROPOSE",
            Self::Promise(_) => "PROMISE",
            Self::Install(..) => "INSTALL",
            Self::Ready(_) => "READY",
            Self::InEpoch(_, packet) => packet.kind(),
        }
    }

    fn label(&self) -> String {
        match self {
            Self::Heartbeat { readiness: Readiness::Outside, .. } => {
                "a heartbeat of no view".into()
            }
            Self::Heartbeat { installed, .. } => format!("a heartbeat of view {installed}"),
            Self::Propose(epoch) => format!("a proposal of view {epoch}"),
            Self::Promise(epoch) => format!("a promise for view {epoch}"),
            Self::Install(epoch, members) => format!("view {epoch} with members {members:?}"),
            Self::Ready(epoch) => format!("a ready signal for view {epoch}"),
            Self::InEpoch(0, packet) => packet.label(),
            Self::InEpoch(epoch, packet) => format!("{} of view {epoch}", packet.label()),
        }
    }

    fn is_control(&self) -> bool {
        !matches!(self, Self::InEpoch(_, packet) if !packet.is_control())
    }
}

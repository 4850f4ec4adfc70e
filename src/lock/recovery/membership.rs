//! Group membership: a majority agrees on a view, and the algorithm starts afresh in it.
//!
//! The lowest trusted id proposes a new epoch. Once a majority has promised it, the proposer
//! installs a view of all whom it trusts. Each member leaves the critical section and says READY,
//! and the new instance starts when all have. Heartbeats make up for whatever is lost.

use std::mem;
use std::time::Duration;

use super::envelope::{Envelope, Epoch, Readiness};
use super::instance::{Constructor, Instance, Links};
use crate::actor::{Constant, Outbox, ProcessId, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::guard::Mode;
use crate::lock::operations::{RELEASE, mode_of, request};
use crate::trace::{EventKind, Output};

/// The most messages that are kept for an instance to come. Others will be sent again.
const MAX_EARLY: usize = 100_000;

type Out<L> = Outbox<Envelope<<L as StateMachine>::Message>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Membership<L: Links> {
    pub(super) stage: Stage<L>,
    pub(super) members: ProcessSet,
    pub(super) stable: Stable,
    wanted: Option<Mode>,
    pub(super) holding: bool,
    proposal: Option<Proposal>,
    /// Messages of an instance that has not yet started here, by sender.
    early: Vec<(ProcessId, Epoch, L::Message)>,
    algorithm: Constructor,
    resend: Constant<Duration>,
}

/// What survives a crash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Stable {
    pub(super) promised: Epoch,
    /// No view is installed twice, or a restart could make a second token within one epoch.
    pub(super) installed: Epoch,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stage<L> {
    /// The view is installed, and these members have said READY.
    Joining(ProcessSet),
    Running(Box<Instance<L>>),
    /// The installed view is over, and only a new one lets this process in.
    Outside,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Proposal {
    epoch: Epoch,
    members: ProcessSet,
    promises: ProcessSet,
}

impl<L: Links> Membership<L> {
    pub(super) fn new(
        algorithm: Constructor,
        me: ProcessId,
        processes: usize,
        resend: Duration,
    ) -> Self {
        let members: ProcessSet = (0..processes).collect();
        Self {
            stage: Stage::Running(Box::new(Instance::new(algorithm, me, (0, &members), resend))),
            members,
            stable: Stable::default(),
            wanted: None,
            holding: false,
            proposal: None,
            early: Vec::new(),
            algorithm,
            resend: Constant(resend),
        }
    }

    /// That of the view in which the algorithm now runs, with its epoch.
    pub(super) fn instance(&self) -> Option<(Epoch, &Instance<L>)> {
        let Stage::Running(instance) = &self.stage else { return None };
        Some((self.stable.installed, instance))
    }

    pub(super) fn is_proposing(&self) -> bool {
        self.proposal.is_some()
    }

    /// All members of that view, as they are once they have started.
    pub(super) fn started_members(&self) -> Vec<Instance<L>> {
        self.members.iter().map(|member| self.new_instance(member).started()).collect()
    }

    /// Takes the failure detector's word, and proposes a view of `trusted` if that is its task.
    pub(super) fn trust(&mut self, trusted: ProcessSet, out: &mut Out<L>) {
        let leads = trusted.iter().next() == Some(out.me());
        let is_outdated = self.stage == Stage::Outside || trusted != self.members;
        if !(leads && is_outdated && is_majority(&trusted, out.processes())) {
            self.proposal = None;
            return;
        }
        match &mut self.proposal {
            // A proposal stands until a higher one beats it.
            Some(proposal) if proposal.epoch == self.stable.promised => proposal.members = trusted,
            _ => {
                let processes = out.processes() as u64;
                let epoch = (self.stable.promised / processes + 1) * processes + out.me() as u64;
                out.multicast(trusted.iter(), Envelope::Propose(epoch));
                self.stable.promised = epoch;
                self.proposal =
                    Some(Proposal { epoch, members: trusted, promises: ProcessSet::new() });
            }
        }
    }

    /// What it says to `peer` at every beat: where it stands, and a proposal that has no answer yet.
    pub(super) fn repeats(&self, peer: ProcessId) -> impl Iterator<Item = Envelope<L::Message>> {
        let readiness = match &self.stage {
            Stage::Outside => Readiness::Outside,
            Stage::Joining(_) if self.holding => Readiness::StillHolding,
            Stage::Joining(_) | Stage::Running(_) => Readiness::Ready,
        };
        let Stable { promised, installed } = self.stable;
        let is_asked = |it: &&Proposal| it.members.contains(peer) && !it.promises.contains(peer);
        let proposal = self.proposal.as_ref().filter(is_asked);
        [Envelope::Heartbeat { promised, installed, readiness }]
            .into_iter()
            .chain(proposal.map(|it| Envelope::Propose(it.epoch)))
    }

    /// Whether the message comes too late to matter, now or ever.
    pub(super) fn is_too_late(&self, envelope: &Envelope<L::Message>) -> bool {
        let Stable { promised, installed } = self.stable;
        let is_over =
            |epoch| epoch < installed || (epoch == installed && self.stage == Stage::Outside);
        match *envelope {
            Envelope::Heartbeat { .. } => false,
            Envelope::Propose(epoch) => epoch < promised,
            Envelope::Promise(epoch) => {
                epoch <= promised && self.proposal.as_ref().is_none_or(|it| it.epoch != epoch)
            }
            Envelope::Install(epoch, _) => epoch <= installed,
            Envelope::Ready(epoch) => {
                is_over(epoch) || (epoch == installed && self.instance().is_some())
            }
            Envelope::InEpoch(epoch, _) => is_over(epoch),
        }
    }

    fn receive(&mut self, from: ProcessId, envelope: Envelope<L::Message>, out: &mut Out<L>) {
        if self.is_too_late(&envelope) {
            return;
        }
        match envelope {
            Envelope::Heartbeat { promised, installed, readiness } => {
                self.stable.promised = self.stable.promised.max(promised);
                self.compare_views(from, installed, readiness, out);
            }
            Envelope::Propose(epoch) => {
                self.stable.promised = epoch;
                out.send(from, Envelope::Promise(epoch));
            }
            Envelope::Promise(epoch) => self.count_promise(from, epoch, out),
            Envelope::Install(epoch, members) => self.install(epoch, members, out),
            Envelope::Ready(epoch) if epoch == self.stable.installed => self.count_ready(from, out),
            // It has overtaken its INSTALL. A heartbeat will say it again.
            Envelope::Ready(_) => {}
            Envelope::InEpoch(epoch, message) => self.deliver(from, epoch, message, out),
        }
    }

    fn compare_views(
        &mut self,
        peer: ProcessId,
        theirs: Epoch,
        readiness: Readiness,
        out: &mut Out<L>,
    ) {
        let mine = self.stable.installed;
        if theirs > mine || (theirs == mine && readiness == Readiness::Outside) {
            self.leave_view(Stage::Outside, out);
        } else if theirs == mine && readiness == Readiness::Ready {
            self.count_ready(peer, out);
        } else if theirs < mine && self.stage != Stage::Outside && self.members.contains(peer) {
            out.send(peer, Envelope::Install(mine, self.members.clone()));
        }
    }

    fn count_promise(&mut self, from: ProcessId, epoch: Epoch, out: &mut Out<L>) {
        let Some(proposal) = self.proposal.as_mut().filter(|it| it.epoch == epoch) else { return };
        proposal.promises.insert(from);
        if is_majority(&proposal.promises, out.processes()) {
            out.multicast(
                proposal.members.iter(),
                Envelope::Install(epoch, proposal.members.clone()),
            );
            self.proposal = None;
        }
    }

    fn install(&mut self, epoch: Epoch, members: ProcessSet, out: &mut Out<L>) {
        self.stable = Stable { promised: self.stable.promised.max(epoch), installed: epoch };
        self.members = members;
        self.leave_view(Stage::Joining(ProcessSet::new()), out);
        self.early.retain(|(_, tag, _)| *tag >= epoch);
        self.say_ready_once_out(out);
    }

    fn leave_view(&mut self, next: Stage<L>, out: &mut Out<L>) {
        if let Stage::Running(instance) = mem::replace(&mut self.stage, next) {
            instance.timers.iter().for_each(|&timer| out.cancel_timer(timer));
        }
    }

    /// The barrier: without it, a healthy holder would overlap the new instance's first.
    fn say_ready_once_out(&self, out: &mut Out<L>) {
        if !self.holding && matches!(self.stage, Stage::Joining(_)) {
            out.multicast(self.members.iter(), Envelope::Ready(self.stable.installed));
        }
    }

    fn count_ready(&mut self, member: ProcessId, out: &mut Out<L>) {
        let Stage::Joining(ready) = &mut self.stage else { return };
        ready.insert(member);
        if *ready == self.members {
            self.start_instance(out);
        }
    }

    fn new_instance(&self, me: ProcessId) -> Instance<L> {
        Instance::new(self.algorithm, me, (self.stable.installed, &self.members), self.resend.0)
    }

    fn start_instance(&mut self, out: &mut Out<L>) {
        self.stage = Stage::Running(Box::new(self.new_instance(out.me())));
        self.step_instance(Input::Start, out);
        if let Some(mode) = self.wanted {
            self.step_instance(Input::Invoke(request(mode), None), out);
        }
        for (from, epoch, message) in mem::take(&mut self.early) {
            self.deliver(from, epoch, message, out);
        }
    }

    fn deliver(&mut self, from: ProcessId, epoch: Epoch, message: L::Message, out: &mut Out<L>) {
        if self.instance().is_some_and(|(running, _)| running == epoch) {
            return self.step_instance(Input::Message(from, message), out);
        }
        // Resends go on until there is a receipt, and would pile up.
        if !L::is_resent(&message) && self.early.len() < MAX_EARLY {
            let place = self.early.partition_point(|(sender, ..)| *sender <= from);
            self.early.insert(place, (from, epoch, message));
        }
    }

    fn step_instance(&mut self, input: Input<L::Message>, out: &mut Out<L>) {
        let Stage::Running(instance) = &mut self.stage else { return };
        let (installed, entries) = (self.stable.installed, out.entries);
        instance.step(input, out, |message| Envelope::InEpoch(installed, message));
        if out.entries > entries {
            self.holding = self.wanted.is_some();
        }
    }
}

fn is_majority(some: &ProcessSet, processes: usize) -> bool {
    some.len() > processes / 2
}

impl<L: Links> StateMachine for Membership<L> {
    type Message = Envelope<L::Message>;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Out<L>, outputs: &mut Vec<Output>) {
        let was_running = self.instance().is_some();
        match input {
            Input::Start => self.step_instance(Input::Start, out),
            Input::Crash => {
                let fresh = Self::new(self.algorithm, out.me(), out.processes(), self.resend.0);
                *self = Self { stage: Stage::Outside, stable: self.stable, ..fresh };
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
            Input::Timeout(timer) => self.step_instance(Input::Timeout(timer), out),
        }
        if let Some((epoch, instance)) = self.instance().filter(|_| !was_running) {
            let members = instance.members.clone();
            outputs.push(Output::Event(EventKind::View { epoch, members }));
        }
    }

    fn awaited(&self) -> ProcessSet {
        match &self.stage {
            Stage::Outside => ProcessSet::new(),
            Stage::Joining(ready) => self.members.iter().filter(|&m| !ready.contains(m)).collect(),
            Stage::Running(instance) => instance.awaited(),
        }
    }

    fn epoch(&self) -> u64 {
        self.instance().map_or(0, |(epoch, _)| epoch)
    }
}

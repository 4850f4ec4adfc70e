//! Drives the membership in a check. Counting heartbeats would have no end of states, so what they
//! bring about becomes two operations: to suspect some processes, and to say something again.
//!
//! It also watches the membership's steps, for the guarantees that no single state can show.

use std::any::Any;
use std::fmt;
use std::time::Duration;

use super::envelope::{Envelope, Epoch};
use super::instance::{Constructor, Links};
use super::membership::{Membership, Stable, Stage};
use super::reliable::RESEND;
use crate::actor::{BoxedMessage, Constant, Message, Outbox, ProcessId, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::{EventKind, Operation, Output, Role, Signature};

/// Its argument has a bit for each suspect.
const SUSPECT: &Signature = &Signature::new("suspect", Role::Suspicion);
/// Its argument is the place among the [repeats](Oracle::repeats).
const REPEAT: &Signature = &Signature::new("repeat", Role::Repetition);

type Out<L> = Outbox<Envelope<<L as StateMachine>::Message>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Oracle<L: Links> {
    pub(super) membership: Membership<L>,
    me: Constant<ProcessId>,
    processes: Constant<usize>,
    /// Who has promised the epoch that it last proposed, until it installs that.
    promises: ProcessSet,
    /// The view that has let it in, while it holds the lock.
    pub(super) held_in: Option<(Epoch, ProcessSet)>,
    pub(super) has_lacked_majority: bool,
    pub(super) has_gone_back: bool,
}

impl<L: Links> Oracle<L> {
    pub(super) fn new(algorithm: Constructor, me: ProcessId, processes: usize) -> Self {
        Self {
            membership: Membership::new(algorithm, me, processes, Duration::ZERO),
            me: Constant(me),
            processes: Constant(processes),
            promises: ProcessSet::new(),
            held_in: None,
            has_lacked_majority: false,
            has_gone_back: false,
        }
    }

    /// All that it would say again sooner or later, and to whom.
    pub(super) fn repeats(&self) -> impl Iterator<Item = (ProcessId, Envelope<L::Message>)> {
        (0..self.processes.0).filter(|&peer| peer != self.me.0).flat_map(|peer| {
            let resend = self.membership.instance().and_then(|(epoch, instance)| {
                let message = instance.algorithm.next_resend(instance.rank_of(peer)?)?;
                Some(Envelope::InEpoch(epoch, message))
            });
            self.membership.repeats(peer).chain(resend).map(move |envelope| (peer, envelope))
        })
    }

    /// Whether the membership would change or send something, given to `step`.
    pub(super) fn reacts(&self, step: impl FnOnce(&mut Membership<L>, &mut Out<L>)) -> bool {
        let (mut after, mut out) =
            (self.membership.clone(), Outbox::new(self.me.0, self.processes.0));
        step(&mut after, &mut out);
        after != self.membership || !out.is_empty()
    }

    fn those(&self, bits: u64) -> impl Iterator<Item = ProcessId> {
        (0..self.processes.0).filter(move |process| bits >> process & 1 == 1)
    }

    fn repeat(&self, operation: Operation) -> (ProcessId, Envelope<L::Message>) {
        self.repeats().nth(operation.argument as usize).expect("it is on offer")
    }

    /// Neither part may fall: the promise, or the view and the stage within it.
    fn progress(&self) -> (Epoch, (Epoch, u8)) {
        let Stable { promised, installed } = self.membership.stable;
        let stage = match self.membership.stage {
            Stage::Joining(_) => 0,
            Stage::Running(_) => 1,
            Stage::Outside => 2,
        };
        (promised, (installed, stage))
    }

    fn watch_message(&mut self, from: ProcessId, envelope: &Envelope<L::Message>) {
        let is_majority = |some: &ProcessSet| 2 * some.len() > self.processes.0;
        match envelope {
            _ if self.membership.is_too_late(envelope) => {}
            Envelope::Promise(_) => _ = self.promises.insert(from),
            Envelope::Propose(_) if from == self.me.0 => self.promises.clear(),
            Envelope::Install(_, members) if from == self.me.0 => {
                self.has_lacked_majority |= !(is_majority(&self.promises) && is_majority(members));
            }
            _ => {}
        }
    }
}

impl<L: Links> StateMachine for Oracle<L> {
    type Message = Envelope<L::Message>;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Out<L>, outputs: &mut Vec<Output>) {
        let before = self.progress();
        if let Input::Message(from, envelope) = &input {
            self.watch_message(*from, envelope);
        }
        match input {
            Input::Invoke(operation, _) if operation.signature == SUSPECT => {
                self.membership.trust(self.those(!operation.argument).collect(), out);
            }
            Input::Invoke(operation, _) if operation.signature == REPEAT => {
                let (peer, envelope) = self.repeat(operation);
                out.send(peer, envelope);
            }
            other => self.membership.step(other, out, outputs),
        }
        out.timers.retain(|(timer, _)| *timer != RESEND);
        let after = self.progress();
        self.has_gone_back |= after.0 < before.0 || after.1 < before.1;
        let Membership { holding, members, stable, .. } = &self.membership;
        let view = || (stable.installed, members.clone());
        self.held_in = holding.then(|| self.held_in.take().unwrap_or_else(view));
        if !self.membership.is_proposing() && out.to_self.is_empty() {
            self.promises.clear();
        }
    }

    fn operations(&self) -> Vec<Operation> {
        let matters = |&suspects: &u64| {
            suspects >> self.me.0 & 1 == 0
                && self.reacts(|it, out| it.trust(self.those(!suspects).collect(), out))
        };
        let suspicions = (0..1 << self.processes.0).filter(matters).map(|it| SUSPECT.with(it));
        suspicions.chain((0..).zip(self.repeats()).map(|(place, _)| REPEAT.with(place))).collect()
    }

    fn event_of(&self, operation: Operation, _: Option<&BoxedMessage>) -> EventKind {
        if operation.signature == SUSPECT {
            return EventKind::Suspect { processes: self.those(operation.argument).collect() };
        }
        let (to, envelope) = self.repeat(operation);
        EventKind::Repeat { to, kind: envelope.kind().to_owned() }
    }

    fn is_obsolete(&self, message: &dyn Any) -> bool {
        message.downcast_ref().is_some_and(|envelope| self.membership.is_too_late(envelope))
    }

    fn awaited(&self) -> ProcessSet {
        self.membership.awaited()
    }

    fn epoch(&self) -> u64 {
        self.membership.epoch()
    }
}

/// Shows what a reader of a counterexample needs.
impl<L: Links> fmt::Debug for Oracle<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Membership { stage, members, stable: Stable { promised, installed }, .. } =
            &self.membership;
        write!(f, "promised {promised}, ")?;
        match stage {
            Stage::Joining(ready) => {
                write!(f, "joins view {installed} of {members:?}, READY from {ready:?}")
            }
            Stage::Running(it) => {
                write!(f, "in view {installed} of {members:?}: {:?}", it.algorithm)
            }
            Stage::Outside => write!(f, "has left view {installed}"),
        }
    }
}

//! What an algorithm's own properties see in a check under recovery: each view in which all members
//! run, as a system of its own.

use std::any::Any;

use super::envelope::{Envelope, Epoch};
use super::instance::{Instance, Links};
use super::oracle::Oracle;
use super::stamped::Stamp;
use super::{OverFaultyLinks, OverPerfectLinks};
use crate::actor::{AnyProperty, Claim, Phase, ProcessId, Snapshot};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::StateMachine;

/// Links that let a property see through them.
pub(super) trait Visible: Links {
    fn algorithm(&self) -> &Boxed;

    /// What the members have sent each other and not yet been given, by rank.
    fn undelivered<'a>(
        view: &WholeView<'a, Self>,
    ) -> impl Iterator<Item = (ProcessId, ProcessId, &'a Stamp)>;
}

pub(super) struct WholeView<'a, L> {
    all: &'a dyn Snapshot,
    epoch: Epoch,
    /// That of the lowest member.
    first: &'a Instance<L>,
}

/// `None` for a leads-to, whose trigger may be in one view and its response in another.
pub(super) fn in_whole_views<L: Visible>(own: AnyProperty) -> Option<AnyProperty> {
    type Condition = Box<dyn Fn(&dyn Snapshot) -> bool + Send + Sync>;
    let in_each = |holds: Condition| -> Condition {
        Box::new(move |all| WholeView::<L>::all_in(all).all(|view| holds(&view)))
    };
    let claim = match own.claim {
        Claim::Always(holds) => Claim::Always(in_each(holds)),
        Claim::Constraint(holds) => Claim::Constraint(in_each(holds)),
        Claim::Sometimes(holds) => Claim::<Condition, _>::Sometimes(Box::new(move |all| {
            WholeView::<L>::all_in(all).any(|view| holds(&view))
        })),
        Claim::LeadsTo(..) | Claim::History(_) => return None,
    };
    Some(AnyProperty { name: own.name, claim, unique: None })
}

fn instance_at<L: Links>(process: ProcessId, all: &dyn Snapshot) -> Option<(Epoch, &Instance<L>)> {
    all.state(process).downcast_ref::<Oracle<L>>()?.membership.instance()
}

impl<'a, L: Links> WholeView<'a, L> {
    fn all_in(all: &'a dyn Snapshot) -> impl Iterator<Item = Self> {
        (0..all.processes()).filter_map(move |process| {
            let (epoch, first) = instance_at(process, all).filter(|(_, it)| it.rank == 0)?;
            let is_in =
                |&member: &ProcessId| instance_at::<L>(member, all).unzip().0 == Some(epoch);
            first.members.iter().all(is_in).then_some(Self { all, epoch, first })
        })
    }

    fn member(&self, rank: ProcessId) -> &'a L {
        &instance_at(self.first.members[rank], self.all).expect("it is in the view").1.algorithm
    }
}

impl Visible for OverPerfectLinks {
    fn algorithm(&self) -> &Boxed {
        &self.algorithm
    }

    fn undelivered<'a>(
        view: &WholeView<'a, Self>,
    ) -> impl Iterator<Item = (ProcessId, ProcessId, &'a Stamp)> {
        view.all.messages().filter_map(|(from, to, envelope)| {
            let Envelope::InEpoch(epoch, stamp) = envelope.downcast_ref()? else { return None };
            let (from, to) = (view.first.rank_of(from)?, view.first.rank_of(to)?);
            (*epoch == view.epoch).then_some((from, to, stamp))
        })
    }
}

impl Visible for OverFaultyLinks {
    fn algorithm(&self) -> &Boxed {
        &self.inner().algorithm
    }

    fn undelivered<'a>(
        view: &WholeView<'a, Self>,
    ) -> impl Iterator<Item = (ProcessId, ProcessId, &'a Stamp)> {
        (0..view.processes()).flat_map(move |from| {
            view.member(from).counts().flat_map(move |(to, count)| {
                let mut theirs = view.member(to).counts();
                let given = theirs.find(|(peer, _)| *peer == from).map_or(0, |it| it.1.received);
                (given..count.sent)
                    .map(move |it| (from, to, view.member(from).unacknowledged(to, it)))
            })
        })
    }
}

impl<L: Visible> Snapshot for WholeView<'_, L> {
    fn processes(&self) -> usize {
        self.first.members.len()
    }

    fn state(&self, rank: ProcessId) -> &dyn Any {
        self.member(rank).algorithm().state()
    }

    fn phase(&self, rank: ProcessId) -> Phase {
        self.all.phase(self.first.members[rank])
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        Box::new(L::undelivered(self).map(|(from, to, stamp)| (from, to, stamp.message.as_any())))
    }
}

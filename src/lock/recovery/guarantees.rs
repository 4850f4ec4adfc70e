//! What recovery guarantees, as properties for the checker.
//!
//! Two more need none, since they are any lock's verdicts: holders that the fence does not keep apart
//! are an overlap, and a request that is never served is stuck.

use std::any::Any;

use super::envelope::{Envelope, Epoch};
use super::instance::{Instance, Links};
use super::oracle::Oracle;
use super::{OverFaultyLinks, OverPerfectLinks};
use crate::actor::{
    AnyProperty, Claim, Message, Phase, ProcessId, ProcessSet, Property, Snapshot, World,
};
use crate::drivers::machine::{Input, StateMachine};

/// A token that circles would count up for ever. The constraint's name has the number too.
const MESSAGES_PER_LINK: u64 = 8;

type Rule<L> = Property<Oracle<L>, Envelope<<L as StateMachine>::Message>>;
type Group<'a, L> = World<'a, Oracle<L>, Envelope<<L as StateMachine>::Message>>;

const STAYS_IN_VIEW: &str = "a message stays in its view";

pub(super) fn over_faulty_links() -> Vec<AnyProperty> {
    let of_links: [Rule<OverFaultyLinks>; 3] = [
        Property::always(STAYS_IN_VIEW, |world| running(world).all(|it| !it.inner().is_view_wrong)),
        Property::always("links deliver once and in order", |world| {
            running(world).all(|it| !it.inner().is_number_wrong)
        }),
        Property::constraint("at most 8 messages on a link in one view", |world| {
            running(world).flat_map(|it| it.inner().sent.values()).all(|&n| n <= MESSAGES_PER_LINK)
        }),
    ];
    of_membership().into_iter().chain(of_links).map(Property::erase).collect()
}

/// With each *always* among the algorithm's `own`, for the views that all their members are in.
pub(super) fn over_perfect_links(own: Vec<AnyProperty>) -> Vec<AnyProperty> {
    let stays: Rule<OverPerfectLinks> =
        Property::always(STAYS_IN_VIEW, |world| running(world).all(|it| !it.is_view_wrong));
    let in_views = own.into_iter().filter_map(|AnyProperty { name, claim, .. }| {
        let Claim::Always(holds) = claim else { return None };
        let in_each = move |all: &dyn Snapshot| {
            (0..all.processes()).filter_map(|first| View::from(first, all)).all(|it| holds(&it))
        };
        Some(AnyProperty { name, claim: Claim::Always(Box::new(in_each)), unique: None })
    });
    of_membership().into_iter().chain([stays]).map(Property::erase).chain(in_views).collect()
}

fn of_membership<L: Links>() -> [Rule<L>; 4] {
    [
        Property::always("a view has the promises of a majority", |world| {
            live(world).all(|(_, it)| !it.has_lacked_majority)
        }),
        Property::always("epochs only grow", |world| live(world).all(|(_, it)| !it.has_gone_back)),
        Property::always("two hold the lock only if one was excluded", |world| {
            let holders = || live(world).filter_map(|(id, it)| Some((id, it.held_in.as_ref()?)));
            holders().all(|(id, (epoch, _))| {
                holders().all(|(_, (other, members))| other <= epoch || !members.contains(id))
            })
        }),
        Property::always("views settle", |world| !is_at_rest_unsettled(world)),
    ]
}

fn live<'a, L: Links>(world: &Group<'a, L>) -> impl Iterator<Item = (ProcessId, &'a Oracle<L>)> {
    (0..world.processes()).filter(|&id| !world.is_down(id)).map(|id| (id, world.state(id)))
}

fn running<'a, L: Links>(world: &Group<'a, L>) -> impl Iterator<Item = &'a L> {
    world.states().filter_map(|it| Some(&it.membership.instance()?.1.algorithm))
}

/// Whether a live majority has no view of its own, although nothing is left that could bring one: no
/// message, no exit, no right suspicion and no heartbeat.
fn is_at_rest_unsettled<L: Links>(world: &Group<'_, L>) -> bool {
    let is_on_its_way = |(_, to, envelope): (_, _, &Envelope<L::Message>)| {
        envelope.is_control() && !world.is_down(to) && !world.state(to).is_obsolete(envelope)
    };
    if world.messages().any(is_on_its_way) || live(world).any(|(id, _)| world.is_inside(id)) {
        return false;
    }
    let up: ProcessSet = live(world).map(|(id, _)| id).collect();
    let newest = world.states().map(StateMachine::epoch).max();
    let has_settled = live(world).all(|(_, Oracle { membership, .. })| {
        membership.members == up && membership.instance().unzip().0 == newest
    });
    let has_news = |(id, it): (ProcessId, &Oracle<L>)| {
        it.reacts(|membership, out| membership.trust(up.clone(), out))
            || it.repeats().filter(|(to, _)| up.contains(*to)).any(|(to, envelope)| {
                let input = Input::Message(id, envelope);
                world.state(to).reacts(|peer, out| peer.step(input, out, &mut Vec::new()))
            })
    };
    !has_settled && 2 * up.len() > world.processes() && !live(world).any(has_news)
}

/// A view in which all members run, as a system of its own.
struct View<'a> {
    all: &'a dyn Snapshot,
    epoch: Epoch,
    first: &'a Instance<OverPerfectLinks>,
}

impl<'a> View<'a> {
    /// The one whose lowest member that is, if any.
    fn from(first: ProcessId, all: &'a dyn Snapshot) -> Option<Self> {
        let (epoch, first) = instance_at(first, all).filter(|(_, it)| it.rank == 0)?;
        let is_in = |&member: &ProcessId| instance_at(member, all).unzip().0 == Some(epoch);
        first.members.iter().all(is_in).then_some(Self { all, epoch, first })
    }
}

fn instance_at(
    process: ProcessId,
    all: &dyn Snapshot,
) -> Option<(Epoch, &Instance<OverPerfectLinks>)> {
    all.state(process).downcast_ref::<Oracle<OverPerfectLinks>>()?.membership.instance()
}

impl Snapshot for View<'_> {
    fn processes(&self) -> usize {
        self.first.members.len()
    }

    fn state(&self, rank: ProcessId) -> &dyn Any {
        let (_, member) =
            instance_at(self.first.members[rank], self.all).expect("it is in the view");
        member.algorithm.algorithm.state()
    }

    fn phase(&self, rank: ProcessId) -> Phase {
        self.all.phase(self.first.members[rank])
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        Box::new(self.all.messages().filter_map(|(from, to, envelope)| {
            let envelope: &<Oracle<OverPerfectLinks> as StateMachine>::Message =
                envelope.downcast_ref()?;
            let Envelope::InEpoch(epoch, stamp) = envelope else { return None };
            let (from, to) = (self.first.rank_of(from)?, self.first.rank_of(to)?);
            (*epoch == self.epoch).then_some((from, to, stamp.message.as_any()))
        }))
    }
}

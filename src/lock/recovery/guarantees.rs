//! What recovery guarantees, as properties for the checker.
//!
//! Two more need none, since they are any lock's verdicts: holders that the fence does not keep apart
//! are an overlap, and a request that is never served is stuck.

use super::envelope::Envelope;
use super::instance::Links;
use super::oracle::Oracle;
use super::{OverFaultyLinks, OverPerfectLinks};
use crate::actor::{AnyProperty, Message, ProcessId, ProcessSet, Property, World};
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

pub(super) fn over_perfect_links() -> Vec<AnyProperty> {
    let stays: Rule<OverPerfectLinks> =
        Property::always(STAYS_IN_VIEW, |world| running(world).all(|it| !it.is_view_wrong));
    of_membership().into_iter().chain([stays]).map(Property::erase).collect()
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

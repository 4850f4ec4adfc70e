//! Protocols that wrap an algorithm so that it survives loss, crashes and partitions. Pure.
//!
//! [`Membership`](membership::Membership) agrees on views, and in each runs a fresh [`instance`] of the
//! algorithm over fresh [`reliable`] links. It has no clock, and is told whom to trust and when to
//! repeat itself:
//!
//! - In a run, by [`heartbeats`] and a failure [`detector`]. Beneath them, [`Routing`] sends messages
//!   round a link that is cut, by the [`link_state`] that heartbeats spread.
//! - In a check, by an [`oracle`] that may be wrong. The checker then holds it to the [`guarantees`].

mod detector;
mod envelope;
mod guarantees;
mod heartbeats;
mod instance;
mod link_state;
mod membership;
mod oracle;
mod reliable;
mod routing;
mod stamped;
#[cfg(test)]
mod tests;
mod views;
mod whole_views;

use instance::Constructor;
use oracle::Oracle;
use reliable::Reliable;
use routing::Routing;
use stamped::Stamped;
use views::Views;
use whole_views::in_whole_views;

use super::protocol::LockProcess;
use crate::actor::{AnyProperty, ProcessId};
use crate::drivers::boxed::Boxed;
use crate::drivers::properties::Projection;
use crate::drivers::spec::Options;

/// It rises when the same steps come to do something else under recovery.
pub(super) const REVISION: u32 = 1;

/// What a check runs in a view, over links that may fail and over perfect ones.
type OverFaultyLinks = Reliable<Stamped<true>>;
type OverPerfectLinks = Stamped<false>;

/// One process of an algorithm under recovery.
pub(super) fn build(
    algorithm: Constructor,
    readers_share: bool,
    me: ProcessId,
    &Options { processes, timeouts, oracle, perfect_links, .. }: &Options,
) -> Boxed {
    if !oracle {
        let lock = Routing::new(algorithm, me, processes, timeouts);
        Boxed::new(LockProcess::new(lock, readers_share))
    } else if perfect_links {
        let lock = Oracle::<OverPerfectLinks>::new(algorithm, me, processes);
        Boxed::new(LockProcess::new(lock, readers_share))
    } else {
        let lock = Oracle::<OverFaultyLinks>::new(algorithm, me, processes);
        Boxed::new(LockProcess::new(lock, readers_share))
    }
}

/// What is judged in place of the algorithm's `own` properties.
pub(super) fn properties(own: Vec<AnyProperty>, options: &Options) -> Vec<AnyProperty> {
    let (guarantees, adapt): (_, fn(_) -> _) = match (options.oracle, options.perfect_links) {
        (false, _) => return own,
        (true, false) => (guarantees::over_faulty_links(), in_whole_views::<OverFaultyLinks>),
        (true, true) => (guarantees::over_perfect_links(), in_whole_views::<OverPerfectLinks>),
    };
    guarantees.into_iter().chain(own.into_iter().filter_map(adapt)).collect()
}

pub(super) fn projection(options: &Options) -> Option<Box<dyn Projection>> {
    (options.recover && !options.oracle).then(|| Box::new(Views::new(options.processes)) as _)
}

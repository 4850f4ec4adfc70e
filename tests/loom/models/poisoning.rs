//! A holder panics between two fields of an update.

use std::panic::{self, AssertUnwindSafe};

use super::explore::Search::Exhaustive;
use super::race;
use crate::cluster::Cluster;
use crate::error::Error;
use crate::guard::Handle;

/// The two are equal whenever the lock is free.
pub(super) type Pair = (u64, u64);

pub(super) fn panic_halfway(handle: &Handle<Pair>) {
    let update = AssertUnwindSafe(|| {
        let mut guard = handle.lock().unwrap();
        let mut pair = guard.access().unwrap();
        pair.0 += 1;
        // Unlike `panic!`, this prints nothing.
        panic::resume_unwind(Box::new(()));
    });
    let payload = panic::catch_unwind(update).unwrap_err();
    // Any other panic is loom ending a failed schedule.
    if !payload.is::<()>() {
        panic::resume_unwind(payload);
    }
}

/// Returns the pair, or `None` if a panic at process 0 has poisoned the lock.
pub(super) fn read(handle: &Handle<Pair>) -> Option<Pair> {
    match handle.lock() {
        Ok(mut guard) => Some(*guard.access().unwrap()),
        Err(Error::Poisoned(0)) => None,
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn the_next_holder_is_told_and_never_sees_half_an_update() {
    Exhaustive.assert_outcomes([Some((0, 0)), None], || {
        let cluster = Cluster::new((0, 0));
        let (culprit, reader) = (cluster.handle(0), cluster.handle(1));
        race(|| read(&reader), move || panic_halfway(&culprit)).0
    });
}

#[test]
fn the_poison_lasts_until_the_repair_is_whole() {
    Exhaustive.assert_outcomes([None, Some((1, 1))], || {
        let cluster = Cluster::new((0, 0));
        let (culprit, reader) = (cluster.handle(0), cluster.handle(1));
        panic_halfway(&culprit);
        race(|| read(&reader), move || culprit.repair(|pair| pair.1 = pair.0).unwrap()).0
    });
}

//! A timeout races a grant.

use std::sync::Arc;
use std::time::Duration;

use super::explore::Search::Exhaustive;
use super::{increment, lock_and_increment, race};
use crate::blocking::Mutex;
use crate::cluster::{Cluster, handle};
use crate::error::Error;
use crate::guard::{Call, Gate, Handle, Holder, Line, Occupancy, Offer, Resource};

/// Returns whether the lock was granted in time. loom ignores the duration.
pub(super) fn try_to_increment(handle: &Handle<u64>) -> bool {
    match handle.lock_timeout(Duration::from_secs(1)) {
        Ok(mut guard) => increment(&mut guard).map(|()| true).unwrap(),
        Err(Error::Timeout) => false,
        Err(other) => panic!("{other}"),
    }
}

/// A line that keeps the offer for the model to answer.
struct Tray(Mutex<Option<Offer>>);

impl Line for Tray {
    fn call(&self, call: Call) {
        if let Call::Acquire(_, offer) = call {
            *self.0.lock() = Some(offer);
        }
    }
}

#[test]
fn a_grant_is_taken_or_stays_with_the_process_never_neither_and_never_both() {
    Exhaustive.assert_outcomes([(true, Some(true)), (false, Some(false)), (false, None)], || {
        let resource = Arc::new(Resource::new(0, Occupancy::new(true)));
        let pass = resource.enter(Holder::of_entry(0, 0, false), 0, 0);
        let tray = Arc::new(Tray(Mutex::new(None)));
        let handle = handle(0, resource, tray.clone());
        let grant_if_asked = move || {
            let offer = tray.0.lock().take();
            offer.map(|offer| offer.answer(Ok(pass)))
        };
        race(|| try_to_increment(&handle), grant_if_asked)
    });
}

#[test]
fn of_two_callers_that_try_and_keep_the_lock_exactly_one_gets_it_and_neither_hangs() {
    Exhaustive.assert_outcomes([(true, false), (false, true)], || {
        let cluster = Cluster::new(());
        let (ours, theirs) = (cluster.handle(0), cluster.handle(1));
        let (ours, theirs) = race(|| ours.try_lock(), move || theirs.try_lock());
        (ours.is_ok(), theirs.is_ok())
    });
}

#[test]
fn the_lock_is_free_after_a_timeout_has_raced_a_release() {
    Exhaustive.assert_outcomes([false, true], || {
        let cluster = Cluster::new(0);
        let (holder, waiter) = (cluster.handle(0), cluster.handle(1));
        let guard = holder.lock().unwrap();
        let (was_granted, ()) = race(|| try_to_increment(&waiter), move || drop(guard));

        lock_and_increment(&holder).unwrap();
        lock_and_increment(&waiter).unwrap();
        let (counter, report) = cluster.shutdown().unwrap();
        assert_eq!((counter, report.overlaps), (2 + u64::from(was_granted), 0));
        was_granted
    });
}

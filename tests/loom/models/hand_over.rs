//! The lock passes from holder to holder, and a failure of exclusion never goes unreported.

use std::sync::Arc;

use loom::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::explore::Search::{Exhaustive, Preemptions};
use super::{race, race_increments};
use crate::cluster::{Cluster, Flaw};
use crate::guard::Handle;

#[test]
fn two_processes_take_turns() {
    Exhaustive.assert_passes(|| {
        let cluster = Cluster::new(0);
        race_increments(cluster.handle(0), cluster.handle(1));
        let (counter, report) = cluster.shutdown().unwrap();
        assert_eq!((counter, report.entries, report.overlaps), (2, 2, 0));
    });
}

/// A relaxed load may return any write that is not ordered before a later one, so it is sure to be
/// fresh only if the hand-over orders the two holders.
#[test]
fn the_next_holder_sees_writes_outside_the_resource_and_has_a_higher_token() {
    fn visit(handle: &Handle<()>, visits: &AtomicU64) -> u64 {
        let guard = handle.lock().unwrap();
        let place = visits.load(Relaxed) + 1;
        visits.store(place, Relaxed);
        assert_eq!(place, guard.token().sequence, "a stale read");
        place
    }

    Exhaustive.assert_outcomes([(1, 2), (2, 1)], || {
        let cluster = Cluster::new(());
        let (ours, theirs) = (cluster.handle(0), cluster.handle(1));
        let visits = Arc::new(AtomicU64::new(0));
        let their_visits = Arc::clone(&visits);
        race(|| visit(&ours, &visits), move || visit(&theirs, &their_visits))
    });
}

#[test]
fn two_callers_on_one_handle_take_turns_even_without_exclusion() {
    Exhaustive.assert_passes(|| {
        let cluster = Cluster::with_flaw(0, Flaw::NoExclusion);
        let handle = cluster.handle(0);
        race_increments(handle.clone(), handle);
        let (counter, report) = cluster.shutdown().unwrap();
        assert_eq!((counter, report.overlaps), (2, 0));
    });
}

#[test]
fn every_lost_update_is_reported_as_an_overlap() {
    let (apart, lucky, lost_and_reported) = ((2, 0), (2, 1), (1, 1));
    Preemptions(3).assert_outcomes([apart, lucky, lost_and_reported], || {
        let cluster = Cluster::with_flaw(0, Flaw::NoExclusion);
        race_increments(cluster.handle(0), cluster.handle(1));
        let (counter, report) = cluster.shutdown().unwrap();
        (counter, report.overlaps)
    });
}

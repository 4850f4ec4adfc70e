//! The cluster goes while guards live and callers wait. Every call returns.

use super::explore::Search::{Exhaustive, Preemptions};
use super::{increment, lock_and_increment, race};
use crate::cluster::Cluster;
use crate::error::{Error, Result};

/// The only error allowed is that the cluster has shut down.
pub(super) fn was_in_time(result: Result<()>) -> bool {
    match result {
        Ok(()) => true,
        Err(Error::ShutDown) => false,
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_live_guard_writes_before_the_shutdown_or_is_refused() {
    Exhaustive.assert_outcomes([(1, true), (0, false)], || {
        let cluster = Cluster::new(0);
        let mut guard = cluster.handle(0).lock().unwrap();
        race(|| cluster.shutdown().unwrap().0, move || was_in_time(increment(&mut guard)))
    });
}

#[test]
fn a_waiter_returns_when_a_guard_and_the_cluster_are_dropped_at_once() {
    Preemptions(3).assert_outcomes([false, true], || {
        let cluster = Cluster::new(0);
        let (holder, waiter) = (cluster.handle(0), cluster.handle(1));
        let guard = holder.lock().unwrap();
        let waiting = loom::thread::spawn(move || waiter.lock().map(drop));
        race(|| drop(cluster), move || drop(guard));
        let was_granted = was_in_time(waiting.join().unwrap());

        assert!(!was_in_time(lock_and_increment(&holder)));
        was_granted
    });
}

//! A deposed holder's access races its successor.

use super::explore::Search::{Exhaustive, Preemptions};
use super::{increment, lock_and_increment, race};
use crate::cluster::{Cluster, Flaw};
use crate::error::{Error, Result};
use crate::guard::{Guard, Handle};

/// Returns the deposed guard of process 0, and the handle of its successor.
pub(super) fn depose<T: Send + 'static>(cluster: &Cluster<T>) -> (Guard<T>, Handle<T>) {
    let stale = cluster.handle(0).lock().unwrap();
    cluster.depose_holder();
    (stale, cluster.handle(1))
}

fn unless_fenced<T>(result: Result<T>) -> Option<T> {
    match result {
        Ok(value) => Some(value),
        Err(Error::Fenced(0)) => None,
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_stale_write_lands_before_the_successor_enters_or_is_refused_and_counted() {
    Exhaustive.assert_outcomes([false, true], || {
        let cluster = Cluster::new(0);
        let (mut stale, successor) = depose(&cluster);
        let (has_landed, ()) = race(
            || unless_fenced(increment(&mut stale)).is_some(),
            move || lock_and_increment(&successor).unwrap(),
        );
        drop(stale);
        let (counter, report) = cluster.shutdown().unwrap();
        assert_eq!(counter, 1 + u64::from(has_landed), "a lost update");
        assert_eq!((report.entries, report.overlaps), (counter, 0));
        assert_eq!(report.refused, u64::from(!has_landed));
        has_landed
    });
}

#[test]
fn a_stale_read_never_sees_the_successor_at_work() {
    Exhaustive.assert_outcomes([Some(0), None], || {
        let cluster = Cluster::new(0);
        let (mut stale, successor) = depose(&cluster);
        let read = || unless_fenced(stale.access().map(|value| *value));
        race(read, move || lock_and_increment(&successor).unwrap()).0
    });
}

#[test]
fn with_fencing_off_updates_are_lost_and_each_loss_is_reported() {
    let (apart, lucky, lost_and_reported) = ((2, 0), (2, 1), (1, 1));
    Preemptions(3).assert_outcomes([apart, lucky, lost_and_reported], || {
        let cluster = Cluster::with_flaw(0, Flaw::NoFencing);
        let (mut stale, successor) = depose(&cluster);
        race(
            move || increment(&mut stale).unwrap(),
            move || lock_and_increment(&successor).unwrap(),
        );
        let (counter, report) = cluster.shutdown().unwrap();
        assert_eq!(report.refused, 0);
        (counter, report.overlaps)
    });
}

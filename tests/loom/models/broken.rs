//! Bugs that loom must catch, each for its own reason, so that a pass elsewhere means something.

use std::sync::Arc;

use loom::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::end_to_end::count_to_two;
use super::explore::Search::{Exhaustive, Large};
use super::fencing::depose;
use super::{race, race_increments};
use crate::blocking::{Condvar, Mutex};
use crate::cluster::{Cluster, Flaw};
use crate::guard::{FencingToken, Handle};
use crate::lock::algorithms::flawed::NoLock;

#[test]
fn an_algorithm_that_does_not_exclude() {
    Large(2).assert_catches("an overlap", || count_to_two::<NoLock>(0, 1));
}

#[test]
fn an_update_without_exclusion() {
    Exhaustive.assert_catches("a lost update", || {
        let cluster = Cluster::with_flaw(0, Flaw::NoExclusion);
        race_increments(cluster.handle(0), cluster.handle(1));
        assert_eq!(cluster.shutdown().unwrap().0, 2, "a lost update");
    });
}

#[test]
fn a_write_after_the_release() {
    Exhaustive.assert_catches("a stale read", || {
        let cluster = Cluster::new(());
        let guard = cluster.handle(0).lock().unwrap();
        let successor = cluster.handle(1);
        let is_written = Arc::new(AtomicBool::new(false));
        let was_written = Arc::clone(&is_written);
        let write_late = || {
            drop(guard);
            is_written.store(true, Relaxed);
        };
        race(write_late, move || {
            let _guard = successor.lock().unwrap();
            assert!(was_written.load(Relaxed), "a stale read");
        });
    });
}

#[test]
fn a_fence_that_checks_and_writes_in_two_steps() {
    /// The newest epoch seen, and the epoch of the last writer.
    type Store = (Mutex<u64>, Mutex<u64>);

    fn write((newest, writer): &Store, FencingToken { epoch, .. }: FencingToken) {
        let mut newest = newest.lock();
        if epoch >= *newest {
            *newest = epoch;
            drop(newest);
            *writer.lock() = epoch;
        }
    }

    Exhaustive.assert_catches("the deposed holder wrote last", || {
        let cluster = Cluster::new(());
        let (stale, successor) = depose(&cluster);
        let fresh = successor.lock().unwrap().token();
        let store = Arc::new((Mutex::new(0), Mutex::new(0)));
        let their_store = Arc::clone(&store);
        race(|| write(&store, stale.token()), move || write(&their_store, fresh));
        assert_eq!(*store.1.lock(), fresh.epoch, "the deposed holder wrote last");
    });
}

#[test]
fn a_hand_off_that_notifies_before_it_answers() {
    Exhaustive.assert_catches("deadlock", || {
        let slot = Arc::new((Mutex::new(false), Condvar::default()));
        let their_slot = Arc::clone(&slot);
        let answer = || {
            let (is_answered, answered) = &*slot;
            answered.notify_one();
            *is_answered.lock() = true;
        };
        race(answer, move || {
            let (is_answered, answered) = &*their_slot;
            let mut is_answered = is_answered.lock();
            while !*is_answered {
                (is_answered, _) = answered.wait(is_answered, None);
            }
        });
    });
}

/// Both threads hold a guard when loom unwinds them, which must not abort the program.
#[test]
fn two_locks_taken_in_opposite_orders() {
    fn lock_both(first: &Handle<()>, second: &Handle<()>) {
        let _guards = (first.lock().unwrap(), second.lock().unwrap());
    }

    Exhaustive.assert_catches("deadlock", || {
        let (left, right) = (Cluster::new(()), Cluster::new(()));
        let (their_left, their_right) = (left.handle(1), right.handle(1));
        race(
            || lock_both(&left.handle(0), &right.handle(0)),
            move || lock_both(&their_right, &their_left),
        );
    });
}

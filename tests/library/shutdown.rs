//! A shutdown never passes off a half-done update as a whole value.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;

use dimex::algorithms::Central;
use dimex::{Cluster, Error, Guard, Setup, Verdict};

use crate::support::*;

type Accounts = (i32, i32);

fn half_a_transfer(cluster: &Cluster<Accounts>) -> Guard<Accounts> {
    let handle = cluster.handle(0).unwrap();
    let mut guard = insist(|| handle.lock()).unwrap();
    guard.access().unwrap().0 -= 30;
    guard
}

fn bank(setup: Setup) -> Cluster<Accounts> {
    setup.start::<Central, _>((100, 0)).unwrap()
}

#[track_caller]
fn assert_half_updated(cluster: Cluster<Accounts>, why: &str) {
    let Err(Error::HalfUpdated { cause, value, .. }) = cluster.shutdown() else { panic!() };
    assert!(cause.contains("process 0") && cause.contains(why), "{cause}");
    assert_eq!(value.into_inner(), Some((70, 0)));
}

#[test]
fn a_holder_that_has_begun_to_write_may_finish() {
    bounded(|| {
        let cluster = bank(patient(2));
        let (mut guard, other) = (half_a_transfer(&cluster), cluster.handle(1).unwrap());
        let (has_moved, moved) = mpsc::channel();
        let holder = thread::spawn(move || {
            has_moved.send(guard.token()).unwrap();
            // That ends only when the shutdown has begun.
            assert!(matches!(other.lock(), Err(Error::ShutDown)));
            thread::sleep(ms(50));
            guard.access().unwrap().1 += 30;
        });
        moved.recv().unwrap();
        let (value, report) = cluster.shutdown().unwrap();
        assert_eq!((value, report.verdict), ((70, 30), Verdict::Ok));
        holder.join().unwrap();
    });
}

#[test]
fn one_that_does_not_finish_makes_it_an_error_with_the_value() {
    bounded(|| {
        let cluster = bank(patient(2));
        let mut own = half_a_transfer(&cluster);
        assert_half_updated(cluster, "still had its guard");
        assert!(matches!(own.access(), Err(Error::ShutDown)));

        let cluster = bank(Setup::new().patience(ms(30)));
        let _of_another_thread =
            thread::scope(|scope| scope.spawn(|| half_a_transfer(&cluster)).join().unwrap());
        assert_half_updated(cluster, "still had its guard");
    });
}

#[test]
fn so_does_one_that_has_panicked() {
    bounded(|| {
        let cluster = bank(patient(2));
        let transfer = || {
            let _guard = half_a_transfer(&cluster);
            panic::resume_unwind(Box::new(()))
        };
        assert!(panic::catch_unwind(AssertUnwindSafe(transfer)).is_err());
        assert_half_updated(cluster, "panicked");
    });
}

#[test]
fn the_report_beside_such_a_value_is_not_ok_but_a_guard_that_only_read_does_no_harm() {
    bounded(|| {
        let cluster = bank(patient(2));
        let _guard = half_a_transfer(&cluster);
        let (value, report) = cluster.into_parts().unwrap();
        assert_eq!((value, report.unwrap().verdict), ((70, 0), Verdict::Inconclusive));

        let cluster = bank(patient(2));
        let mut reader = cluster.handle(0).unwrap().lock().unwrap();
        assert_eq!(*reader.access().unwrap(), (100, 0));
        assert_eq!(cluster.shutdown().unwrap().1.verdict, Verdict::Ok);
    });
}

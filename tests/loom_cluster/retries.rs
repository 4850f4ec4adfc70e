//! Loops that try again after a timeout.

use std::time::Duration;

use dimex::loom::{Cluster, Guard, Handle, Model};
use dimex::{AnyAlgorithm, Error};

use crate::loom_cluster::{count_with, failure_of, in_parallel, outcomes};

const SOON: Duration = Duration::from_millis(1);

fn insist<T>(handle: &Handle<T>) -> (Guard<T>, usize) {
    (0..).find_map(|failures| Some((handle.lock_timeout(SOON).ok()?, failures))).unwrap()
}

fn add_one(handle: &Handle<u64>) {
    *insist(handle).0.access().unwrap() += 1;
}

#[test]
fn a_loop_ends_after_any_number_of_timeouts_up_to_the_bound_and_says_so() {
    let (failures, exploration) = outcomes(|| {
        let cluster = Cluster::new(2, ());
        in_parallel(cluster.handles(), |handle| insist(handle).1).into_iter().sum::<usize>()
    });
    assert!(failures.is_superset(&[0, 1, 2].into()), "{failures:?}");
    assert!(!exploration.is_exhaustive() && exploration.to_string().contains("in a row"));
    assert!(!exploration.to_string().contains("yield_now"), "{exploration}");
}

#[test]
fn loops_end_with_three_threads_and_with_a_real_algorithm() {
    dimex::loom::model(|| count_with(Cluster::new(3, 0), add_one));
    let algorithm = AnyAlgorithm::named("ricart-agrawala").unwrap();
    dimex::loom::model(move || count_with(Cluster::with_algorithm(2, 0, algorithm), add_one));
}

#[test]
fn threads_that_back_off_from_each_others_lock_end() {
    dimex::loom::model(|| {
        let clusters = [Cluster::new(2, ()), Cluster::new(2, ())];
        let [left, right] = clusters.each_ref().map(Cluster::handles);
        let pairs = vec![(left[0].clone(), right[0].clone()), (right[1].clone(), left[1].clone())];
        in_parallel(pairs, |(first, second)| {
            loop {
                let _first = first.lock().unwrap();
                if second.try_lock().is_ok() {
                    return;
                }
            }
        });
    });
}

#[test]
fn a_higher_bound_reaches_what_follows_more_timeouts() {
    let model = || {
        let cluster = Cluster::new(2, ());
        let failures = in_parallel(cluster.handles(), |handle| insist(handle).1);
        assert!(failures.iter().all(|&failures| failures < 6));
    };
    assert!(Model::new().check(model).failure.is_none());
    assert!(Model::new().retries(6).check(model).failure.is_some());
}

#[test]
fn a_bounded_loop_gives_up_and_an_unbounded_one_is_told_whom_it_waits_for() {
    let failure = failure_of(|| {
        let cluster = Cluster::new(2, ());
        let _guard = cluster.handle(0).unwrap().lock().unwrap();
        let other = cluster.handle(1).unwrap();
        assert!((0..10).all(|_| matches!(other.try_lock(), Err(Error::WouldBlock))));
        loom::thread::spawn(move || drop(insist(&other))).join().unwrap();
    });
    let story = failure.to_string();
    assert!(story.contains("thread 1 keeps trying") && story.contains("thread 0 holds"), "{story}");
    assert!(story.len() < 3_000, "{story}");
}

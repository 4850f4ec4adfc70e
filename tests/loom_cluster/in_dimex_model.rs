//! The same cluster in a `dimex::model`.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use dimex::algorithms::Central;
use dimex::loom::{Cluster, Flaw, Handle};
use dimex::model::{Builder, Coverage, Failure, FailureKind};
use dimex::{AnyAlgorithm, Error, thread};

use super::increment;

fn count_with(cluster: Cluster<u64>, work: fn(&Handle<u64>)) -> u64 {
    thread::scope(|scope| {
        cluster.handles().into_iter().for_each(|handle| _ = scope.spawn(move || work(&handle)));
    });
    cluster.shutdown().unwrap().0
}

fn outcomes<O: Ord + Send + 'static>(model: fn() -> O) -> Vec<O> {
    let found = Arc::new(Mutex::new(BTreeSet::new()));
    let shared = Arc::clone(&found);
    let exploration = Builder::new().explore(move || {
        let outcome = model();
        shared.lock().unwrap().insert(outcome);
    });
    assert_eq!(exploration.coverage, Coverage::Exhaustive, "{exploration}");
    Vec::from_iter(std::mem::take(&mut *found.lock().unwrap()))
}

fn failure_of(model: fn()) -> Failure {
    Builder::new().explore(model).failure.expect("the model passed")
}

fn under(algorithm: &str) -> Cluster<u64> {
    Cluster::with_algorithm(2, 0, AnyAlgorithm::named(algorithm).unwrap())
}

#[test]
fn only_a_lock_that_excludes_keeps_every_update() {
    assert_eq!(outcomes(|| count_with(Cluster::new(3, 0), increment)), [3]);
    assert_eq!(outcomes(|| count_with(under("ricart-agrawala"), increment)), [2]);
    let flawed = || count_with(Cluster::with_flaw(2, 0, Flaw::NoExclusion), increment);
    assert_eq!(outcomes(flawed), [1, 2]);
    let failure = failure_of(|| _ = count_with(under("ricart-agrawala-no-tiebreak"), increment));
    assert!(failure.symptom.contains("has an overlap"), "{failure}");
}

#[test]
fn a_loop_that_retries_ends() {
    let retry = |handle: &Handle<u64>| loop {
        if let Ok(mut guard) = handle.try_lock() {
            break *guard.access().unwrap() += 1;
        }
    };
    Builder::new().check(move || assert_eq!(count_with(Cluster::new(2, 0), retry), 2));
}

#[test]
fn a_shutdown_races_with_a_caller() {
    let race = || {
        let cluster = Cluster::new(1, 0);
        let handle = cluster.handle(0).unwrap();
        let caller = thread::spawn(move || handle.update(|count| *count += 1));
        let count = cluster.shutdown().unwrap().0;
        (count, matches!(caller.join().unwrap(), Err(Error::ShutDown)))
    };
    assert_eq!(outcomes(race), [(0, true), (1, false)]);
}

#[test]
fn the_story_has_the_calls_on_the_cluster() {
    let failure = failure_of(|| {
        let account = Cluster::new(2, 0);
        let two_holds = |handle: &Handle<u64>| {
            let read = *handle.lock().unwrap().access().unwrap();
            handle.update(|count| *count = read + 1).unwrap();
        };
        assert_eq!(count_with(account, two_holds), 2, "a lost update");
    });
    let story = failure.to_string();
    assert!(story.contains("thread 2 gets account at process 1"), "{story}");
    let uses =
        failure.steps.iter().filter_map(|it| it.action.strip_suffix(" the value of account"));
    assert_eq!(Vec::from_iter(uses), ["reads", "reads", "writes", "writes"], "{story}");
}

#[test]
fn two_clusters_in_opposite_orders_deadlock() {
    let failure = failure_of(|| {
        let left = Cluster::new(2, ());
        let right = Cluster::new(2, ());
        let both = |first: &Cluster<()>, second: &Cluster<()>, process| {
            let _first = first.handle(process).unwrap().lock().unwrap();
            drop(second.handle(process).unwrap().lock().unwrap());
        };
        thread::scope(|scope| {
            scope.spawn(|| both(&left, &right, 0));
            both(&right, &left, 1);
        });
    });
    assert_eq!(failure.kind, FailureKind::Deadlock);
    assert!(failure.symptom.contains("main waits for left"), "{failure}");
    assert!(failure.symptom.contains("thread 1 waits for right"), "{failure}");
}

#[test]
fn a_real_cluster_is_refused() {
    let failure = failure_of(|| drop(dimex::Cluster::builder().start::<Central, _>(0).unwrap()));
    assert!(failure.symptom.contains("dimex::loom::Cluster"), "{failure}");
}

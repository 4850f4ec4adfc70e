//! `dimex::loom`, as a user's models meet it.

mod algorithms;
mod coverage;
mod in_dimex_model;
mod readers;
mod retries;
mod stories;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use dimex::loom::{Cluster, Exploration, Failure, Handle, Model};

/// Reads and writes in two accesses, so that only the lock keeps the update whole.
fn increment(handle: &Handle<u64>) {
    let mut guard = handle.lock().unwrap();
    let read = *guard.access().unwrap();
    *guard.access().unwrap() = read + 1;
}

/// Runs `work` on one thread for each item, of which this one is the first.
fn in_parallel<I: 'static, R: 'static>(items: Vec<I>, work: fn(&I) -> R) -> Vec<R> {
    let mut items = items.into_iter();
    let ours = items.next().unwrap();
    let others: Vec<_> = items.map(|item| loom::thread::spawn(move || work(&item))).collect();
    let first = work(&ours);
    [first].into_iter().chain(others.into_iter().map(|other| other.join().unwrap())).collect()
}

fn count_with(cluster: Cluster<u64>, work: fn(&Handle<u64>)) {
    let expected = in_parallel(cluster.handles(), work).len() as u64;
    assert_eq!(cluster.shutdown().unwrap().0, expected, "a lost update");
}

#[track_caller]
fn failure_of(model: impl Fn() + Send + Sync + 'static) -> Failure {
    Model::new().check(model).failure.expect("the model passed")
}

/// All that the model returns in some schedule. None may fail.
#[track_caller]
fn outcomes<O: Ord + Send + 'static>(
    model: impl Fn() -> O + Send + Sync + 'static,
) -> (BTreeSet<O>, Exploration) {
    let found = Arc::new(Mutex::new(BTreeSet::new()));
    let shared = Arc::clone(&found);
    let exploration = Model::new().check(move || {
        let outcome = model();
        shared.lock().unwrap().insert(outcome);
    });
    exploration.assert_ok();
    (std::mem::take(&mut found.lock().unwrap()), exploration)
}

//! No execution twice: the closure starts as often as the program has executions.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use dimex::model::{Builder, Coverage};
use dimex::sync::atomic::AtomicUsize;
use dimex::sync::{Arc, Mutex, mpsc};
use dimex::thread;

use crate::model::each;

/// Without the runs with which a search that takes seconds estimates its size.
fn starts(sizes: impl IntoIterator<Item = usize>, model: fn(usize)) -> Vec<usize> {
    let count = |size| {
        let exploration = Builder::new().explore(move || model(size));
        assert_eq!(exploration.coverage, Coverage::Exhaustive, "{exploration}");
        exploration.executions + exploration.abandoned
    };
    sizes.into_iter().map(count).collect()
}

#[test]
fn every_start_is_counted() {
    static STARTS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    let counted = starts([2], |threads| {
        STARTS.fetch_add(1, Relaxed);
        let x = AtomicUsize::new(0);
        each(threads, |_| _ = x.fetch_add(1, Relaxed));
    });
    assert_eq!(counted, [STARTS.load(Relaxed)]);
}

#[test]
fn increments_have_every_order_once() {
    let one = |threads| {
        let x = AtomicUsize::new(0);
        each(threads, |_| _ = x.fetch_add(1, Relaxed));
    };
    assert_eq!(starts(2..=6, one), [2, 6, 24, 120, 720]);
    let two = |threads| {
        let atomics = [0, 0].map(AtomicUsize::new);
        each(threads, |_| atomics.iter().for_each(|x| _ = x.fetch_add(1, Relaxed)));
    };
    assert_eq!(starts(2..=4, two), [4, 36, 576]);
}

/// The counts are those of `casrot` in GenMC's tests.
#[test]
fn exchanges_that_fail_commute() {
    let rotate = |threads| {
        let x = AtomicUsize::new(0);
        each(threads, |me| _ = x.compare_exchange(me, me + 1, Relaxed, Relaxed));
    };
    assert_eq!(starts(2..=7, rotate), [2, 5, 14, 43, 144, 523]);
}

#[test]
fn readers_commute() {
    let readers = |threads| {
        let x = AtomicUsize::new(0);
        each(
            threads + 1,
            |me| if me == threads { x.store(1, Release) } else { _ = x.load(Acquire) },
        );
    };
    assert_eq!(starts([2, 3, 8], readers), [4, 8, 256]);
}

#[test]
fn a_lock_has_every_order_once() {
    let once = |threads| {
        let count = Mutex::new(0);
        each(threads, |_| *count.lock().unwrap() += 1);
    };
    assert_eq!(starts(2..=5, once), [2, 6, 24, 120]);
    let three_threads = |rounds| {
        let count = Mutex::new(0);
        each(3, |_| (0..rounds).for_each(|_| *count.lock().unwrap() += 1));
    };
    assert_eq!(starts(1..=3, three_threads), [6, 90, 1680]);
}

#[test]
fn an_arc_that_outlives_the_threads_adds_nothing() {
    let shared = |threads| {
        let x = Arc::new(AtomicUsize::new(0));
        let spawn = |x: Arc<AtomicUsize>| thread::spawn(move || x.fetch_add(1, Relaxed));
        let handles: Vec<_> = (0..threads).map(|_| spawn(x.clone())).collect();
        handles.into_iter().for_each(|handle| _ = handle.join());
    };
    assert_eq!(starts([4], shared), [24]);
}

#[test]
fn a_channel_has_the_orders_of_its_senders() {
    let senders = |threads| {
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            (0..threads).for_each(|_| _ = scope.spawn(|| sender.send(()).unwrap()));
            assert_eq!(receiver.iter().take(threads).count(), threads);
        });
    };
    assert_eq!(starts([4], senders), [24]);
}

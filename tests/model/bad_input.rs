//! What cannot be checked gets its cause and a remedy: no pass, no hang and no abort.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use dimex::model::{Builder, FailureKind};
use dimex::sync::atomic::{AtomicBool, AtomicUsize};
use dimex::sync::{Arc, Mutex};
use dimex::thread;

use crate::model::{Plain, both, each, explore, fails, passes};

#[track_caller]
fn is_refused(words: &str, model: impl Fn() + Send + Sync + 'static) {
    let failure = fails(FailureKind::Unchecked, model);
    assert!(failure.symptom.contains(words), "{failure}");
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

#[test]
fn a_model_that_is_not_deterministic() {
    let runs = std::sync::atomic::AtomicUsize::new(0);
    is_refused("not deterministic", move || {
        let x = AtomicUsize::new(0);
        if runs.fetch_add(1, Relaxed) == 0 {
            x.load(Relaxed);
        }
        each(2, |me| x.store(me, Relaxed));
    });
}

#[test]
fn an_object_that_outlives_its_execution() {
    let outside = AtomicUsize::new(0);
    is_refused("create it inside the closure", move || each(2, |me| outside.store(me, Relaxed)));
    static LOG: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    is_refused("`lazy_static!`", || each(2, |me| LOG.lock().unwrap().push(me)));
}

#[test]
fn an_endless_loop() {
    is_refused("does not end", || {
        let x = AtomicUsize::new(0);
        loop {
            x.fetch_add(1, Relaxed);
        }
    });
    is_refused("does not end", || {
        let flag = Plain::new(0);
        while flag.get() == 0 {}
    });
    is_refused("raise `Builder::max_threads`", || {
        loop {
            thread::spawn(|| ());
        }
    });
}

#[test]
fn a_failure_runs_the_destructors_of_every_thread() {
    let alive = std::sync::Arc::new(());
    let theirs = alive.clone();
    let failure = fails(FailureKind::Deadlock, move || {
        let locks = Arc::new([Mutex::new(theirs.clone()), Mutex::new(theirs.clone())]);
        each(2, |me| {
            let _tidies = OnDrop(|| drop(locks[me].lock()));
            drop((locks[me].lock(), locks[1 - me].lock()));
        });
    });
    assert!(failure.symptom.contains("held by thread 1"), "{failure}");
    assert_eq!(std::sync::Arc::strong_count(&alive), 1);
}

#[test]
fn a_panic_in_a_destructor_during_a_panic() {
    let failure = fails(FailureKind::Panic, || {
        let _second = OnDrop(|| panic!("in the destructor"));
        panic!("first");
    });
    assert!(failure.symptom.contains("A destructor panicked"), "{failure}");
    let failure = fails(FailureKind::Panic, || {
        let flag = AtomicBool::new(false);
        let _checks = OnDrop(|| assert!(flag.load(SeqCst)));
        both(|| panic!("the real cause"), || flag.store(true, SeqCst));
    });
    assert!(failure.symptom.starts_with("the real cause"), "{failure}");
    passes(|| each(2, |_| assert!(!thread::panicking())));
}

#[test]
fn a_destructor_that_waits_for_ever_does_not_hide_the_panic() {
    let failure = fails(FailureKind::Panic, || {
        let flag = AtomicBool::new(false);
        let _waits = OnDrop(|| while !flag.load(SeqCst) {});
        panic!("the real cause");
    });
    assert!(failure.symptom.starts_with("the real cause"), "{failure}");
}

#[test]
fn a_schedule_from_another_program() {
    let schedule = fails(FailureKind::Panic, || {
        let x = AtomicUsize::new(0);
        both(|| x.store(1, Relaxed), || assert_eq!(x.load(Relaxed), 0));
    });
    for text in
        [schedule.schedule.unwrap().as_str(), "nonsense", "0000.0x99999999999", "0000.0w9.7c3"]
    {
        let mut builder = Builder::new();
        builder.replay = Some(text.to_owned());
        let exploration = builder.explore(|| {
            let x = AtomicUsize::new(0);
            both(|| x.load(Relaxed), || x.load(Relaxed));
        });
        assert!(exploration.failure.unwrap().symptom.contains("schedule"));
    }
}

#[test]
fn a_wait_on_a_type_of_stds() {
    let mut builder = Builder::new();
    builder.patience = Duration::from_secs(1);
    let exploration = builder.explore(|| {
        let (sender, receiver) = std::sync::mpsc::channel();
        both(move || receiver.recv().unwrap(), move || sender.send(()).unwrap());
    });
    let symptom = exploration.failure.unwrap().symptom;
    assert!(symptom.contains("has not come back") && symptom.contains("of std's"), "{symptom}");
}

#[test]
fn threads_that_share_only_stds_atomics_are_pointed_out() {
    let exploration = explore(|| {
        let count = Arc::new(std::sync::atomic::AtomicUsize::new(0));
        each(2, |_| count.store(count.load(SeqCst) + 1, SeqCst));
    });
    assert!(exploration.is_blind && exploration.to_string().contains("no two threads shared"));
    assert!(explore(|| std::thread::spawn(|| ()).join().unwrap()).is_blind);
    let shares = explore(|| {
        let x = AtomicUsize::new(0);
        each(2, |_| _ = x.load(SeqCst));
    });
    assert!(!shares.is_blind);
}

#[test]
fn a_thread_of_stds_in_a_model() {
    is_refused("dimex's `thread`, not std's", || {
        let x = AtomicUsize::new(0);
        std::thread::scope(|scope| _ = scope.spawn(|| x.store(1, SeqCst)));
        x.load(SeqCst);
    });
}

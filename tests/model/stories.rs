//! A failure explains itself.

use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use dimex::model::{Builder, Coverage, Failure, FailureKind};
use dimex::sync::Mutex;
use dimex::sync::atomic::{AtomicBool, AtomicUsize};

use crate::model::{Plain, both, each, fails};

/// Without the spawning and joining.
fn told(failure: &Failure) -> Vec<String> {
    failure.steps.iter().filter(|step| step.name != "main").map(ToString::to_string).collect()
}

fn publish(write: Ordering, read: Ordering) {
    let data = Plain::new(0);
    let ready = AtomicBool::new(false);
    let writer = || {
        data.set(42);
        ready.store(true, write);
    };
    both(writer, || ready.load(read).then(|| data.get()));
}

#[test]
fn a_lost_update_has_one_preemption_and_no_stale_read() {
    let failure = fails(FailureKind::Panic, || {
        let count = AtomicUsize::new(0);
        each(3, |_| count.store(count.load(Relaxed) + 1, Relaxed));
        assert_eq!(count.into_inner(), 3);
    });
    assert!(failure.steps.iter().all(|step| step.misses.is_empty()), "{failure}");
    let threads: Vec<_> =
        failure.steps.iter().map(|step| step.thread).filter(|&it| it > 0).collect();
    assert_eq!(threads.chunk_by(|a, b| a == b).count(), 4, "{failure}");
    assert!(failure.notes.is_empty(), "no ordering helps: {failure}");
}

#[test]
fn a_stale_read_names_the_write_that_it_saw_and_the_one_that_it_missed() {
    let line = line!();
    let failure = fails(FailureKind::Panic, || {
        let data = AtomicUsize::new(0);
        let ready = AtomicBool::new(false);
        let writer = || (data.store(42, Relaxed), ready.store(true, Release));
        both(writer, || assert!(!ready.load(Relaxed) || data.load(Relaxed) == 42));
    });
    let expected = [
        "thread 1 writes data = 42 (Relaxed)",
        "thread 1 writes ready = true (Release)",
        "thread 2 reads ready = true (Relaxed) from step 4",
        "thread 2 reads data = 0 (Relaxed) from the start, STALE: misses step 3",
    ];
    assert_eq!(told(&failure), expected, "{failure}");
    let advice = format!(
        "The whole model passes with this change:\n  make the load at {}:{}:40 Acquire, not Relaxed",
        file!(),
        line + 5
    );
    assert_eq!(failure.notes, [advice]);
}

#[test]
fn a_data_race_names_both_accesses_and_the_orderings_between_them() {
    let failure = fails(FailureKind::DataRace, || publish(Relaxed, Relaxed));
    let symptom = "data race on data: nothing orders thread 1's write in step 3 and thread 2's read in step 6";
    assert_eq!(failure.symptom, symptom, "{failure}");
    assert!(
        failure.cause.as_ref().unwrap().starts_with("Step 5 (Relaxed) sees step 4 (Relaxed)"),
        "{failure}"
    );
    let advice = &failure.notes[0];
    assert!(
        advice.contains("two changes")
            && advice.contains("Release, not")
            && advice.contains("Acquire, not"),
        "{failure}"
    );
    assert_eq!(failure.steps.iter().filter(|step| step.blame.is_some()).count(), 4);
    crate::model::passes(|| publish(Release, Acquire));
}

#[test]
fn no_change_is_advised_unless_it_mends_every_execution() {
    let failure = fails(FailureKind::DataRace, || {
        publish(Relaxed, Acquire);
        let count = AtomicUsize::new(0);
        each(2, |_| count.store(count.load(SeqCst) + 1, SeqCst));
        assert_eq!(count.into_inner(), 2);
    });
    assert!(!failure.to_string().contains("passes with"), "{failure}");
}

#[test]
fn a_deadlock_says_who_waits_for_whom() {
    let failure = fails(FailureKind::Deadlock, || {
        let left = Mutex::new(());
        let right = Mutex::new(());
        both(|| drop((left.lock(), right.lock())), || drop((right.lock(), left.lock())));
    });
    let at = format!("at {}:{}", file!(), line!() - 2);
    assert!(
        failure.symptom.contains(&format!("thread 1 waits to lock right {at}, held by thread 2")),
        "{failure}"
    );
    assert!(
        failure.symptom.contains(&format!("thread 2 waits to lock left {at}, held by thread 1")),
        "{failure}"
    );
}

#[test]
fn a_schedule_runs_its_execution_alone() {
    fn model() {
        let (flag, shared) = (AtomicUsize::new(0), dimex::sync::Arc::new(()));
        let (first, second) = (shared.clone(), shared);
        let wait = || {
            while flag.load(Relaxed) == 0 {}
            assert!(dimex::sync::Arc::into_inner(first).is_some());
        };
        both(wait, || (flag.store(1, Relaxed), drop(second)));
    }
    let failure = fails(FailureKind::Panic, model);
    let mut builder = Builder::new();
    builder.replay.clone_from(&failure.schedule);
    let again = builder.explore(model);
    assert_eq!((again.executions, again.coverage), (1, Coverage::Replayed));
    assert_eq!(again.failure.unwrap().steps, failure.steps);
}

#[test]
fn check_says_how_to_replay_and_draws_on_request() {
    let file = std::env::temp_dir().join(format!("dimex-story-{}.svg", std::process::id()));
    let mut builder = Builder::new();
    builder.svg = Some(file.clone());
    let panic =
        std::panic::catch_unwind(|| builder.check(|| publish(Relaxed, Acquire))).unwrap_err();
    let (message, svg) =
        (panic.downcast::<String>().unwrap(), std::fs::read_to_string(&file).unwrap());
    std::fs::remove_file(file).unwrap();
    assert!(
        message.contains("DIMEX_REPLAY=") && message.contains("Its picture is in"),
        "{message}"
    );
    let picture = roxmltree::Document::parse(&svg).unwrap();
    assert!(
        picture
            .descendants()
            .any(|node| node.text().is_some_and(|it| it.starts_with("data race on data")))
    );
}

#[test]
fn a_long_loop_is_folded() {
    let failure = fails(FailureKind::Panic, || {
        let flag = AtomicBool::new(false);
        assert!((0..100).any(|_| flag.load(Relaxed)), "gave up");
    });
    assert_eq!(failure.steps.len(), 3, "{failure}");
    assert_eq!(failure.steps[1].action, "goes round 98 more times");
}

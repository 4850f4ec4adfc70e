//! loom catches each race of `examples/races` for its own reason, and passes each repair.
//!
//! Nothing here runs a race on real threads: how often one shows there is up to the machine.

#[path = "../examples/races/on_loom/mod.rs"]
mod on_loom;
#[path = "../examples/races/race.rs"]
mod race;

use on_loom::catalogue::{CheckThenAct, LockOrder, LostUpdate, LostWakeup, Peterson, Publication};
use on_loom::{Step, explore};
use race::{Form, Race};

/// The broken form fails with `symptom`, and `story` is among its steps, in that order.
#[track_caller]
fn assert_caught<R: Race>(story: &[&str], symptom: &str) {
    let Some(failure) = explore::<R>(Form::Broken).failure else {
        panic!("loom missed: {}", R::TITLE);
    };
    assert_eq!(failure.symptom, symptom);
    let mut steps = failure.steps.iter().map(sentence);
    for expected in story {
        assert!(
            steps.any(|step| step == *expected),
            "`{expected}` is missing or out of order in {:#?}",
            failure.steps
        );
    }
}

fn sentence(step: &Step) -> String {
    format!("{} {}", step.thread, step.action)
}

/// The count is pinned so that a search that shrinks to nothing cannot pass.
#[track_caller]
fn assert_passes<R: Race>(executions: usize) {
    let exploration = explore::<R>(Form::Mended);
    if let Some(failure) = exploration.failure {
        panic!("`{}` is no repair: {failure:#?}", R::REPAIR);
    }
    assert_eq!(exploration.executions, executions);
}

#[test]
fn load_then_store_loses_an_update() {
    assert_caught::<LostUpdate>(
        &["A reads counter = 0 (Relaxed)", "B reads counter = 0 (Relaxed, stale)"],
        "two increments left the counter at 1",
    );
}

#[test]
fn fetch_add_loses_no_update() {
    assert_passes::<LostUpdate>(9);
}

#[test]
fn unlocking_between_check_and_act_overbooks() {
    assert_caught::<CheckThenAct>(
        &["A unlocks seats = 1", "B unlocks seats = 0", "A locks seats = 0"],
        "two bookings of one seat left -1 seats",
    );
}

#[test]
fn one_hold_for_check_and_act_never_overbooks() {
    assert_passes::<CheckThenAct>(9);
}

#[test]
fn peterson_without_fences_lets_each_thread_miss_the_others_flag() {
    assert_caught::<Peterson>(
        &["A reads wants[B] = false (Acquire)", "B reads wants[A] = false (Acquire, stale)"],
        "two locked increments left the counter at 1",
    );
}

#[test]
fn peterson_with_fences_excludes() {
    assert_passes::<Peterson>(1613);
}

#[test]
fn a_relaxed_flag_can_arrive_before_its_data() {
    assert_caught::<Publication>(
        &["B reads ready = true (Relaxed)", "B reads data = 0 (Relaxed, stale)"],
        "B saw the flag, yet read 0, not 42",
    );
}

#[test]
fn a_released_flag_brings_its_data() {
    assert_passes::<Publication>(15);
}

#[test]
fn a_notification_between_check_and_wait_is_lost() {
    assert_caught::<LostWakeup>(
        &["A unlocks done = false", "B notifies changed, waking nobody", "A sleeps on changed"],
        "stuck for ever: A waits for a wake-up on changed",
    );
}

#[test]
fn one_hold_for_check_and_wait_always_wakes() {
    assert_passes::<LostWakeup>(12);
}

#[test]
fn opposite_lock_orders_deadlock() {
    assert_caught::<LockOrder>(
        &["A locks checking = 100", "B locks savings = 100"],
        "stuck for ever: A waits for the lock on savings, and B waits for the lock on checking",
    );
}

#[test]
fn one_lock_order_never_deadlocks() {
    assert_passes::<LockOrder>(12);
}

#[test]
#[should_panic(expected = "a bug in the race itself")]
fn an_unrelated_panic_does_not_count_as_a_race() {
    struct Buggy;

    impl Race for Buggy {
        const TITLE: &str = "Buggy";
        const REPAIR: &str = "none";

        fn new(_: Form) -> Self {
            Self
        }

        fn thread_a(&self) {
            // Skips the panic hook, whose backtrace may not fit a loom thread's small stack.
            std::panic::resume_unwind(Box::new("a bug in the race itself"));
        }

        fn thread_b(&self) {}
    }

    explore::<Buggy>(Form::Broken);
}

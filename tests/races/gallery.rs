//! The search catches each race of the gallery for its own reason, and passes each repair.

use std::time::Duration;

use dimex::races::gallery;

/// A name, some of the failing steps in their order, how the symptom begins, and the executions of
/// the mended form. They are pinned so that a search that shrinks to nothing cannot pass.
const EXPECTED: [(&str, &[&str], &str, usize); 15] = [
    (
        "lost-update",
        &["B reads counter = 0", "A reads counter = 0", "A writes counter = 1", "B writes"],
        "two increments left the counter at 1",
        2,
    ),
    (
        "check-then-act",
        &["A unlocks seats = 1", "B unlocks seats = 0", "A locks seats = 0"],
        "two bookings of one seat left -1 seats",
        2,
    ),
    (
        "lock-order",
        &["A locks checking", "B locks savings"],
        "deadlock: no thread can go on\nA waits to lock savings",
        2,
    ),
    (
        "lock-upgrade",
        &["A read-locks names = []", "B write-locks names = []", "A write-locks names = [\"x\"]"],
        "the name is in the list twice",
        20,
    ),
    (
        "lost-wakeup",
        &["A unlocks done = false", "B notifies changed, and nobody sleeps", "A sleeps on changed"],
        "deadlock: no thread can go on\nA waits for a wake-up on changed",
        2,
    ),
    (
        "stolen-wakeup",
        &["A sleeps", "C notifies added", "B locks jobs = 1", "A locks jobs = 0"],
        "a consumer was woken, and found no job",
        30,
    ),
    (
        "publication",
        &[
            "B reads ready = true (Relaxed) from step 2",
            "B reads data = 0 (Relaxed) from the start, STALE",
        ],
        "B saw the flag, yet read 0, not 42",
        2,
    ),
    (
        "double-checked",
        &["A writes value = 42", "B reads ready = true (Relaxed)", "B reads value"],
        "data race on value: nothing orders A's write in step 4 and B's read in step 7",
        4,
    ),
    (
        "spin-lock",
        &["A writes locked = false (Relaxed)", "B updates locked = false -> true (Relaxed)"],
        "data race on counter",
        4,
    ),
    (
        "ticket-lock",
        &["B reads next = 0", "A reads next = 0", "B reads serving = 1"],
        "deadlock: no thread can go on\nB spins on serving",
        4,
    ),
    (
        "peterson",
        &["A reads wants[B] = false", "B reads wants[A] = false (Acquire) from the start, STALE"],
        "data race on counter",
        12,
    ),
    (
        "dekker",
        &["B fences (AcqRel)", "B reads wants[A] = false (Acquire) from the start, STALE"],
        "data race on counter",
        24,
    ),
    (
        "bakery",
        &["A reads number[B] = 0", "B writes counter", "A writes number[A] = 1", "A reads counter"],
        "data race on counter",
        28,
    ),
    (
        "aba",
        &["A reads next[1] = 2", "B updates top = 3 -> 1", "A updates top = 1 -> 2"],
        "node 2 is on the stack, yet B has popped and kept it",
        33,
    ),
    (
        "independent-reads",
        &["C reads x = true", "C reads y = false", "D reads y = true", "D reads x = false"],
        "C saw x rise first, and D saw y",
        8,
    ),
];

#[test]
fn each_broken_form_fails_for_its_own_reason() {
    assert_eq!(gallery().len(), EXPECTED.len());
    for (example, (name, story, symptom, _)) in gallery().iter().zip(EXPECTED) {
        assert_eq!(example.name, name);
        let exploration = example.broken.explore();
        let failure = exploration.failure().unwrap_or_else(|| panic!("{name}: {exploration}"));
        assert!(failure.symptom.starts_with(symptom), "{name}:\n{failure}");
        let mut steps = failure.steps.iter().map(ToString::to_string);
        for expected in story {
            let is_there = steps.any(|step| step.starts_with(expected));
            assert!(is_there, "{name}: `{expected}` is missing or out of order in\n{failure}");
        }
    }
}

#[test]
fn each_mended_form_passes() {
    for (example, (name, .., executions)) in gallery().iter().zip(EXPECTED) {
        let exploration = example.mended.explore();
        exploration.assert_ok();
        assert_eq!(exploration.executions(), executions, "{name}");
    }
}

#[test]
fn no_mended_form_fails_on_real_threads() {
    for example in gallery() {
        let tally = example.mended.hammer(Duration::from_millis(20)).unwrap();
        assert!(tally.trials > 0 && tally.failures == 0, "{}: {tally}", example.name);
    }
}

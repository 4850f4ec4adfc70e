//! What loom cannot judge never passes, and never hangs or aborts.

use std::panic;
use std::sync::Arc;
use std::sync::atomic::{self, Ordering::SeqCst};

use dimex::races::{AtomicBool, AtomicUsize, Builder, Cell, Exploration, Mutex, Race, spin_until};

use crate::{explore, failure_of};

#[track_caller]
fn assert_cut_short<S: 'static>(race: Builder<S>, remedy: &str) {
    let exploration = explore(race);
    let Exploration::CutShort { reason, .. } = &exploration else { panic!("{exploration}") };
    assert!(reason.contains(remedy), "{reason}");
    assert!(panic::catch_unwind(|| exploration.assert_ok()).is_err());
}

fn counter() -> Builder<AtomicUsize> {
    Race::builder(|| AtomicUsize::new("counter", 0))
}

#[test]
fn a_race_has_two_to_four_threads() {
    let builds = |threads| counter().threads(threads, |_, _| ()).build().is_ok();
    assert_eq!([0, 1, 2, 4, 5, usize::MAX].map(builds), [false, false, true, true, false, false]);
}

#[test]
fn a_search_that_reaches_its_limit_does_not_pass() {
    for limit in [0, 2] {
        let race = counter().threads(3, |counter, _| _ = counter.fetch_add(1, SeqCst));
        assert_cut_short(race.max_executions(limit), "raise `max_executions`");
    }
}

#[test]
fn a_wait_in_a_loop_of_ones_own_is_pointed_out() {
    let race = counter()
        .thread(|counter| while counter.load(SeqCst) == 0 {})
        .thread(|counter| counter.store(1, SeqCst));
    assert_cut_short(race, "wait with `spin_until`");
}

#[test]
fn a_condition_must_read_the_races_variables_and_change_none() {
    let counts = counter().threads(2, |counter, _| spin_until(|| counter.fetch_add(1, SeqCst) > 3));
    assert_cut_short(counts, "move the change out of `spin_until`");
    assert_cut_short(counter().threads(2, |_, _| spin_until(|| false)), "loom sees no others");
}

#[test]
fn a_variable_from_outside_the_setup_is_refused() {
    let outside = AtomicBool::new("outside", false);
    let race = counter().threads(2, move |_, _| outside.store(true, SeqCst));
    assert_cut_short(race, "create it in the race's setup");
}

#[test]
fn a_race_that_differs_from_run_to_run_does_not_pass() {
    let runs = Arc::new(atomic::AtomicUsize::new(0));
    let race = counter().thread(move |counter| {
        if runs.fetch_add(1, SeqCst) == 0 {
            counter.load(SeqCst);
        }
        counter.store(1, SeqCst);
    });
    assert_cut_short(race.thread(|counter| counter.store(2, SeqCst)), "deterministic");
}

#[test]
fn a_race_that_catches_its_own_panic_does_not_pass() {
    let race = Race::builder(|| Mutex::new("lock", ())).threads(2, |lock, _| {
        _ = panic::catch_unwind(panic::AssertUnwindSafe(|| {
            let _held = lock.lock();
            panic!();
        }));
    });
    assert_cut_short(race, "catch no panic");

    let hides_data_race = Race::builder(|| Cell::new("data", 0)).threads(2, |data, me| {
        _ = panic::catch_unwind(panic::AssertUnwindSafe(|| data.set(me)));
    });
    assert_cut_short(hides_data_race, "catch no panic");
}

#[test]
fn a_stack_that_overflows_spoils_no_later_search() {
    fn descend(depth: u64) -> u64 {
        if depth == 0 { 0 } else { std::hint::black_box([depth; 100])[0] ^ descend(depth - 1) }
    }
    assert_cut_short(counter().threads(2, |_, _| _ = descend(100_000)), "KiB of stack");
    let race = counter().threads(2, |counter, me| counter.store(me, SeqCst));
    failure_of(race.check(|counter| assert_eq!(counter.load(SeqCst), 1)));
}

#[test]
fn the_setup_and_the_check_can_fail_too() {
    let race = Race::builder::<()>(|| panic!("no state")).threads(2, |(), _| ());
    assert!(failure_of(race).symptom.starts_with("no state\n(the setup panicked"));

    let race = Race::builder(|| Mutex::new("lock", ()))
        .thread(|_| ())
        .thread(|lock| std::mem::forget(lock.lock()))
        .check(|lock| drop(lock.lock()));
    assert_eq!(failure_of(race).symptom, "stuck for ever: the check waits to lock lock, held by B");
}

#[test]
fn a_guard_of_ones_own_may_unlock_in_its_destructor() {
    struct Guard<'a>(&'a AtomicBool);

    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.0.store(false, SeqCst);
        }
    }

    let race = |is_ordered: bool| {
        let locks = || ["x", "y"].map(|name| AtomicBool::new(name, false));
        Race::builder(locks).threads(2, move |locks, me| {
            let _held = (if is_ordered { [0, 1] } else { [me, 1 - me] }).map(|index| {
                spin_until(|| locks[index].compare_exchange(false, true, SeqCst, SeqCst).is_ok());
                Guard(&locks[index])
            });
        })
    };
    explore(race(true)).assert_ok();
    assert_eq!(failure_of(race(false)).symptom, "stuck for ever: A spins on y, and B spins on x");
}

//! What the search cannot judge never passes, and never hangs or aborts.

use std::panic;
use std::sync::Arc;
use std::sync::atomic::{self, Ordering::SeqCst};

use dimex::races::{AtomicBool, AtomicUsize, Builder, Cell, Exploration, Mutex, Race, spin_until};

use crate::races::{explore, failure_of};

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
fn a_race_has_two_to_twenty_six_threads() {
    let builds = |threads| counter().threads(threads, |_, _| ()).build().is_ok();
    assert_eq!([0, 1, 2, 26, 27, usize::MAX].map(builds), [false, false, true, true, false, false]);
}

#[test]
fn a_search_that_reaches_its_limit_does_not_pass() {
    for limit in [0, 2] {
        let race = counter().threads(3, |counter, _| _ = counter.fetch_add(1, SeqCst));
        assert_cut_short(race.max_executions(limit), "raise `max_executions`");
    }
}

#[test]
fn a_wait_may_be_a_loop_of_ones_own() {
    let race = counter().thread(|counter| while counter.load(SeqCst) == 0 {});
    explore(race.thread(|counter| counter.store(1, SeqCst))).assert_ok();
}

#[test]
fn a_wait_that_changes_a_value_does_not_pass() {
    let race = Race::builder(|| ["looks", "done"].map(|name| AtomicUsize::new(name, 0)))
        .thread(|[looks, done]| spin_until(|| looks.fetch_add(1, SeqCst) * done.load(SeqCst) > 0))
        .thread(|[_, done]| done.store(1, SeqCst));
    assert_cut_short(race, "move the change out of it");
}

#[test]
fn a_race_on_an_atomic_of_stds_does_not_pass() {
    let race = Race::builder(atomic::AtomicUsize::default)
        .threads(2, |counter, _| counter.store(counter.load(SeqCst) + 1, SeqCst))
        .check(|counter| assert_eq!(counter.load(SeqCst), 2));
    assert_cut_short(race, "not std's");
}

#[test]
fn a_mutex_may_hold_what_is_not_sync() {
    let race = Race::builder(|| Mutex::new("count", std::cell::Cell::new(0)))
        .thread(|count| spin_until(|| count.lock().get() == 1))
        .thread(|count| count.lock().set(1));
    explore(race).assert_ok();
}

#[test]
fn a_variable_from_outside_the_setup_is_refused() {
    let outside = AtomicBool::new("outside", false);
    let race = counter().threads(2, move |_, _| outside.store(true, SeqCst));
    assert_cut_short(race, "create it inside the closure");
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
fn a_race_cannot_hide_a_data_race_by_catching_it() {
    let race = Race::builder(|| Cell::new("data", 0)).threads(2, |data, me| {
        _ = panic::catch_unwind(panic::AssertUnwindSafe(|| data.set(me)));
    });
    assert!(failure_of(race).symptom.starts_with("data race on data"));
}

#[test]
fn the_setup_and_the_check_can_fail_too() {
    let race = Race::builder::<()>(|| panic!("no state")).threads(2, |(), _| ());
    assert!(failure_of(race).symptom.starts_with("no state\n(the setup panicked"));

    let race = Race::builder(|| Mutex::new("lock", ()))
        .thread(|_| ())
        .thread(|lock| std::mem::forget(lock.lock()))
        .check(|lock| drop(lock.lock()));
    assert_eq!(crate::races::waits(failure_of(race)), ["the check waits to lock lock, held by B"]);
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
    assert_eq!(crate::races::waits(failure_of(race(false))), ["A spins on y", "B spins on x"]);
}

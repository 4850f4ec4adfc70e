//! On real threads, each kind of failure is counted, and nothing else is.

use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use dimex::races::{AtomicUsize, Builder, Condvar, Mutex, Race, Tally, spin_until};

type State = (AtomicUsize, [Mutex<bool>; 3], Condvar);

fn race() -> Builder<State> {
    let locks = || [(); 3].map(|()| Mutex::new("lock", false));
    Race::builder(move || (AtomicUsize::new("count", 0), locks(), Condvar::new("bell")))
}

fn hammer(race: Builder<State>) -> Tally {
    race.build().unwrap().hammer(Duration::from_millis(30)).unwrap()
}

#[track_caller]
fn assert_always_fails(race: Builder<State>) {
    let tally = hammer(race);
    assert!(tally.trials > 0 && tally.failures == tally.trials, "{tally}");
}

#[test]
fn a_panic_in_a_thread_or_in_the_check_is_a_failure() {
    assert_always_fails(race().threads(4, |_, me| assert!(me < 3)));
    assert_always_fails(race().threads(2, |_, _| ()).check(|_| panic!()));
}

#[test]
fn a_wait_that_can_never_end_is_a_failure() {
    assert_always_fails(race().threads(2, |(count, ..), _| spin_until(|| count.load(SeqCst) > 0)));
    assert_always_fails(
        race().thread(|(_, locks, bell)| drop(bell.wait(locks[0].lock()))).thread(|_| ()),
    );
    assert_always_fails(race().threads(3, |(count, locks, _), me| {
        let _mine = locks[me].lock();
        count.fetch_add(1, SeqCst);
        spin_until(|| count.load(SeqCst) == 3);
        drop(locks[(me + 1) % 3].lock());
    }));
}

#[test]
fn a_slow_thread_is_not_taken_for_a_stuck_one() {
    let slow_looker = |(_, locks, _): &State| {
        spin_until(|| {
            let done = locks[0].lock();
            thread::yield_now();
            *done
        });
    };
    let tally = hammer(race().thread(slow_looker).thread(|(_, locks, _)| {
        thread::sleep(Duration::from_millis(1));
        *locks[0].lock() = true;
    }));
    assert!(tally.trials > 0 && tally.failures == 0, "{tally}");
}

#[test]
fn an_endless_loop_is_called_off_and_not_counted() {
    let tally = hammer(race().threads(2, |(count, ..), _| while count.load(SeqCst) == 0 {}));
    assert_eq!((tally.trials, tally.failures, tally.called_off), (0, 0, true));
}

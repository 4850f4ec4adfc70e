//! Loops: a wait ends or is a failure, and loses no outcome.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use dimex::hint::spin_loop;
use dimex::model::{Bound, Builder, Coverage, FailureKind};
use dimex::sync::atomic::{AtomicBool, AtomicUsize};
use dimex::sync::{Condvar, Mutex, mpsc};
use dimex::thread::yield_now;

use crate::model::{Plain, both, each, fails, outcomes, outcomes_with, passes};

struct SpinLock(AtomicBool);

impl SpinLock {
    fn with<R>(&self, work: impl FnOnce() -> R) -> R {
        while self.0.swap(true, Acquire) {
            spin_loop();
        }
        let result = work();
        self.0.store(false, Release);
        result
    }
}

#[test]
fn a_yield_loses_no_outcome() {
    let seen = outcomes(|| {
        let flag = AtomicBool::new(false);
        let look = || {
            yield_now();
            flag.load(SeqCst)
        };
        both(look, || flag.store(true, SeqCst)).0
    });
    assert_eq!(seen, [false, true]);
}

#[test]
fn a_wait_may_see_each_value_on_the_way_or_not() {
    let seen = outcomes(|| {
        let x = AtomicUsize::new(0);
        let wait = || {
            let mut seen = [false; 3];
            while !seen[2] {
                seen[x.load(Relaxed)] = true;
            }
            seen
        };
        both(wait, || (1..=2).for_each(|value| x.store(value, Relaxed))).0
    });
    assert_eq!(seen.len(), 4);
}

#[test]
fn a_loop_that_gives_up_gets_to_give_up_and_to_succeed_at_each_try() {
    for tries in [3, 100] {
        let seen = outcomes(move || {
            let flag = AtomicBool::new(false);
            let try_once = |_| {
                spin_loop();
                flag.load(Acquire)
            };
            both(|| flag.store(true, Release), || (0..tries).position(try_once)).1
        });
        assert_eq!(seen.len(), tries + 1);
    }
}

#[test]
fn a_loop_that_was_endless_once_may_give_up_on_what_came_through_a_lock_a_join_or_a_cell() {
    let sources: [fn() -> bool; 3] = [
        || {
            let lock = Mutex::new(false);
            both(|| *lock.lock().unwrap() = true, || *lock.lock().unwrap() = false);
            *lock.lock().unwrap()
        },
        || {
            let flag = AtomicBool::new(false);
            both(|| flag.store(true, SeqCst), || flag.load(SeqCst)).1
        },
        || {
            let (flag, cell) = (AtomicBool::new(false), dimex::cell::Cell::new(false));
            let shared = std::rc::Rc::new((flag, cell));
            let theirs = std::rc::Rc::clone(&shared);
            let copier = dimex::thread::spawn(move || theirs.1.set(theirs.0.load(SeqCst)));
            shared.0.store(true, SeqCst);
            copier.join().unwrap();
            shared.1.get()
        },
    ];
    for (source, flip) in sources.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let exploration = crate::model::explore(move || {
            let (is_patient, done) = (source() ^ flip, AtomicBool::new(false));
            let wait = || {
                (0..).take_while(|_| !done.load(Acquire)).for_each(|n| assert!(is_patient || n < 5))
            };
            both(|| done.store(true, Release), wait);
        });
        // The search itself finds it, before any sample of a wait.
        assert!(exploration.failure.is_some() && exploration.wait.is_none(), "{exploration}");
    }
}

#[test]
fn a_slow_path_after_a_long_wait_is_tried_and_a_pass_names_the_wait() {
    let model = |fenced_below| {
        crate::model::explore(move || {
            let (ready, data) = (AtomicBool::new(false), AtomicUsize::new(0));
            let read = || {
                let waits = (0..).take_while(|_| !ready.load(Relaxed)).inspect(|_| spin_loop());
                if waits.count() < fenced_below {
                    dimex::sync::atomic::fence(Acquire);
                }
                assert_eq!(data.load(Relaxed), 1);
            };
            both(|| (data.store(1, Relaxed), ready.store(true, Release)), read);
        })
    };
    for rounds in [2, 10, 100] {
        assert!(model(rounds).failure.is_some(), "after {rounds} rounds");
    }
    let pass = model(usize::MAX);
    assert!(pass.failure.is_none() && pass.to_string().contains("waits.rs"), "{pass}");
}

#[test]
fn a_loop_that_watches_a_clock_is_a_wait_and_the_pass_says_so() {
    // As with a deadline, the number of tries differs from run to run.
    let clock = std::sync::atomic::AtomicUsize::new(50);
    let exploration = crate::model::explore(move || {
        let (flag, tries) = (AtomicBool::new(false), clock.fetch_add(1, Relaxed));
        let try_once = |_| {
            yield_now();
            flag.load(Acquire)
        };
        assert!(both(|| (0..tries).any(try_once), || flag.store(true, Release)).0);
    });
    assert!(matches!(exploration.coverage, Coverage::Bounded(Bound::Clock(_))), "{exploration}");
}

#[test]
fn a_long_loop_that_ends_by_itself_is_not_stuck() {
    passes(|| {
        let flag = AtomicBool::new(false);
        assert!(!(0..3000).any(|_| flag.load(Relaxed)));
    });
}

#[test]
fn a_wait_that_nothing_can_end_names_what_it_waits_for() {
    let failure = fails(FailureKind::Deadlock, || {
        let turn = AtomicUsize::new(0);
        each(2, |me| {
            turn.store(me, Relaxed);
            while turn.load(Relaxed) != me {
                yield_now();
            }
        });
    });
    assert!(
        failure.symptom.contains("spins on turn at tests/model/waits.rs")
            || failure.symptom.contains("spins on turn at /"),
        "{failure}"
    );
    assert!(failure.steps.len() < 12, "{failure}");
}

#[test]
fn a_spin_lock_has_every_order() {
    let orders = outcomes(|| {
        let (lock, order) = (SpinLock(false.into()), Plain::new(0));
        each(3, |me| lock.with(|| order.set(order.get() * 10 + me as u64 + 1)));
        order.get()
    });
    assert_eq!(orders, [123, 132, 213, 231, 312, 321]);
}

#[test]
fn a_spin_lock_of_updates_alone_ends_and_a_few_tries_may_all_fail() {
    let seen = |tries| {
        outcomes(move || {
            let lock = AtomicBool::new(true);
            both(|| lock.swap(false, Release), || (0..tries).any(|_| !lock.swap(true, Acquire))).1
        })
    };
    assert_eq!((seen(usize::MAX), seen(5)), (vec![true], vec![false, true]));
}

#[test]
fn a_wait_for_a_field_under_a_lock_passes() {
    struct Hidden(bool);
    passes(|| {
        let state = Mutex::new(Hidden(false));
        each(3, |me| match me {
            2 => state.lock().unwrap().0 = true,
            _ => while !state.lock().unwrap().0 {},
        });
    });
    fails(FailureKind::Deadlock, || {
        let state = Mutex::new(Hidden(false));
        each(2, |_| while !state.lock().unwrap().0 {});
    });
}

#[test]
fn a_wait_under_a_lock_of_ones_own_is_not_stuck() {
    let (seen, _) = outcomes_with(&Builder::new(), || {
        let (lock, value) = (SpinLock(false.into()), Plain::new(0));
        let wait = || std::iter::repeat_with(|| lock.with(|| value.get())).find(|&it| it > 0);
        both(wait, || (1..=2).for_each(|new| lock.with(|| value.set(new)))).0
    });
    assert_eq!(seen, [Some(1), Some(2)]);
}

#[test]
fn consumers_that_poll_one_queue_share_it_in_every_way_and_the_result_is_bounded() {
    let (seen, exploration) = outcomes_with(&Builder::new(), || {
        let queue = Mutex::new(VecDeque::new());
        let consume =
            || std::iter::repeat_with(|| queue.lock().unwrap().pop_front()).flatten().next();
        both(
            || both(consume, consume),
            || (1..=2).for_each(|it| queue.lock().unwrap().push_back(it)),
        )
        .0
    });
    assert_eq!(seen, [(Some(1), Some(2)), (Some(2), Some(1))]);
    assert!(matches!(exploration.coverage, Coverage::Bounded(Bound::Loop(_))), "{exploration}");
}

#[test]
fn rounds_that_look_alike_may_each_get_something_done() {
    let (seen, _) = outcomes_with(&Builder::new(), || {
        let turn = Mutex::new(0);
        each(2, |me| {
            let mut moves = 0;
            while moves < 3 {
                let mut turn = turn.lock().unwrap();
                let is_mine = usize::from(*turn % 2 == me);
                (*turn, moves) = (*turn + is_mine, moves + is_mine);
            }
        });
        turn.into_inner().unwrap()
    });
    assert_eq!(seen, [6]);
}

#[test]
fn a_wait_that_counts_its_rounds_keeps_the_count_right() {
    let (seen, exploration) = outcomes_with(&Builder::new(), || {
        let (stop, rounds) = (AtomicBool::new(false), AtomicUsize::new(0));
        let work = || {
            std::iter::repeat_with(|| rounds.fetch_add(1, Relaxed))
                .take_while(|_| !stop.load(Relaxed))
                .count()
        };
        let (counted, ()) = both(work, || stop.store(true, Relaxed));
        assert_eq!(counted + 1, rounds.into_inner());
        counted
    });
    assert!(seen.starts_with(&[0, 1, 2]), "{seen:?}");
    assert!(matches!(exploration.coverage, Coverage::Bounded(Bound::Loop(_))), "{exploration}");
}

#[test]
fn loops_around_timeouts_are_waits() {
    passes(|| {
        let (ready, bell) = (Mutex::new(false), Condvar::new());
        let wait = || {
            let mut ready = ready.lock().unwrap();
            while !*ready {
                ready = bell.wait_timeout(ready, Duration::from_secs(1)).unwrap().0;
            }
        };
        both(wait, || *ready.lock().unwrap() = true);
    });
    passes(|| {
        let (sender, receiver) = mpsc::channel();
        both(
            move || while receiver.recv_timeout(Duration::ZERO).is_err() {},
            || sender.send(()).unwrap(),
        );
    });
}

#[test]
fn a_retry_loop_of_weak_exchanges_ends_and_a_single_one_may_fail() {
    passes(|| {
        let x = AtomicUsize::new(0);
        each(3, |_| {
            let mut seen = x.load(Relaxed);
            while let Err(newer) = x.compare_exchange_weak(seen, seen + 1, Relaxed, Relaxed) {
                seen = newer;
            }
        });
        assert_eq!(x.into_inner(), 3);
    });
    let seen = outcomes(|| AtomicUsize::new(0).compare_exchange_weak(0, 1, SeqCst, SeqCst));
    assert_eq!(seen, [Ok(0), Err(0)]);
}

//! Locks, channels and the rest, each with the outcomes that std allows.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::task::Poll;
use std::time::Duration;

use dimex::future::{AtomicWaker, block_on};
use dimex::model::FailureKind;
use dimex::sync::atomic::{AtomicBool, AtomicI8, AtomicUsize};
use dimex::sync::{Arc, Barrier, Condvar, Mutex, Once, OnceLock, RwLock, mpsc};
use dimex::{alloc, thread};

use crate::model::{Plain, both, each, fails, outcomes, passes};

#[test]
fn a_second_read_lock_deadlocks_with_a_writer_in_between() {
    let failure = fails(FailureKind::Deadlock, || {
        let lock = RwLock::new(());
        both(|| drop((lock.read(), lock.read())), || drop(lock.write()));
    });
    assert!(failure.to_string().contains("keeps new readers out"), "{failure}");
    let seen = outcomes(|| {
        let lock = RwLock::new(0);
        both(
            || both(|| *lock.read().unwrap(), || *lock.read().unwrap()),
            || *lock.write().unwrap() = 1,
        )
        .0
    });
    assert_eq!(seen, [(0, 0), (0, 1), (1, 0), (1, 1)]);
}

#[test]
fn try_lock_fails_only_beside_a_holder() {
    let seen = outcomes(|| {
        let lock = Mutex::new(());
        both(|| lock.try_lock().is_ok(), || lock.try_lock().is_ok())
    });
    assert_eq!(seen, [(false, true), (true, false), (true, true)]);
}

#[test]
fn a_wait_on_a_condvar_does_not_eat_the_token_of_park() {
    passes(|| {
        let (ready, bell, me) = (Mutex::new(false), Condvar::new(), thread::current());
        thread::scope(|scope| {
            scope.spawn(|| {
                me.unpark();
                *ready.lock().unwrap() = true;
                bell.notify_one();
            });
            drop(bell.wait_while(ready.lock().unwrap(), |ready| !*ready));
            thread::park();
        });
    });
}

#[test]
fn a_condvar_and_park_may_wake_for_no_reason() {
    let failure = fails(FailureKind::Panic, || {
        let (ready, bell) = (Mutex::new(false), Condvar::new());
        let wait_once = || {
            let ready = ready.lock().unwrap();
            assert!(*ready || *bell.wait(ready).unwrap());
        };
        both(wait_once, || {
            *ready.lock().unwrap() = true;
            bell.notify_one();
        });
    });
    assert!(failure.to_string().contains("for no reason"), "{failure}");
    let seen = outcomes(|| {
        let (flag, me) = (AtomicBool::new(false), thread::current());
        thread::scope(|scope| {
            scope.spawn(|| (flag.store(true, Relaxed), me.unpark()));
            thread::park();
            flag.load(Relaxed)
        })
    });
    assert_eq!(seen, [false, true]);
}

#[test]
fn a_wait_with_nobody_to_notify_times_out() {
    let seen = outcomes(|| {
        let (lock, bell) = (Mutex::new(()), Condvar::new());
        bell.wait_timeout_while(lock.lock().unwrap(), Duration::MAX, |()| true)
            .unwrap()
            .1
            .timed_out()
    });
    assert_eq!(seen, [true]);
}

#[test]
fn notify_one_wakes_one() {
    let model = |notify: fn(&Condvar)| {
        let (ready, bell) = (Mutex::new(false), Condvar::new());
        each(3, |me| match me {
            0 => _ = (*ready.lock().unwrap() = true, notify(&bell)),
            _ => drop(bell.wait_while(ready.lock().unwrap(), |ready| !*ready)),
        });
    };
    passes(move || model(Condvar::notify_all));
    let failure = fails(FailureKind::Deadlock, move || model(Condvar::notify_one));
    assert!(failure.symptom.contains("waits for a wake-up on"), "{failure}");
}

#[test]
fn a_panic_that_is_caught_poisons_only_its_own_lock() {
    let seen = outcomes(|| {
        let (lock, other) = (Mutex::new(()), Mutex::new(()));
        let holds_and_panics = || {
            let _held = lock.lock();
            panic!();
        };
        let panics = || catch_unwind(AssertUnwindSafe(holds_and_panics)).is_err();
        let (_, is_poisoned) = both(panics, || (drop(other.lock()), lock.lock().is_err()).1);
        assert!(lock.is_poisoned() && !other.is_poisoned());
        is_poisoned
    });
    assert_eq!(seen, [false, true]);
}

#[test]
fn a_channel_keeps_each_senders_order_and_ends_with_the_last() {
    for bound in [None, Some(0), Some(1)] {
        let seen = outcomes(move || {
            let ((loose, from_loose), (tight, from_tight)) =
                (mpsc::channel(), mpsc::sync_channel(bound.unwrap_or(0)));
            for messages in [&[1, 2][..], &[3]] {
                let (loose, tight) =
                    (bound.is_none().then(|| loose.clone()), bound.map(|_| tight.clone()));
                let send = move |&it| {
                    loose
                        .as_ref()
                        .map_or_else(|| tight.as_ref().unwrap().send(it), |to| to.send(it))
                };
                thread::spawn(move || messages.iter().try_for_each(send).unwrap());
            }
            drop((loose, tight));
            Vec::from_iter(if bound.is_some() { from_tight } else { from_loose })
        });
        assert_eq!(seen, [[1, 2, 3], [1, 3, 2], [3, 1, 2]]);
    }
}

#[test]
fn a_channel_is_full_or_disconnected_when_std_says_so() {
    passes(|| {
        let (sender, receiver) = mpsc::sync_channel(1);
        assert_eq!(receiver.try_recv(), Err(mpsc::TryRecvError::Empty));
        assert_eq!(
            [1, 2].map(|it| sender.try_send(it)),
            [Ok(()), Err(mpsc::TrySendError::Full(2))]
        );
        assert_eq!(both(|| sender.send(3), || drop(receiver)).0, Err(mpsc::SendError(3)));
    });
    let meets = outcomes(|| {
        let (sender, receiver) = mpsc::sync_channel(0);
        both(move || sender.try_send(1).is_ok(), move || receiver.recv().ok())
    });
    assert_eq!(meets, [(false, None), (true, Some(1))]);
    passes(|| {
        let (sender, receiver) = mpsc::sync_channel(0);
        assert_eq!(both(|| sender.send(1), || drop(receiver)).0, Err(mpsc::SendError(1)));
    });
}

#[test]
fn a_barrier_orders_its_rounds_and_has_one_leader() {
    passes(|| {
        let (barrier, cells) = (Barrier::new(2), [Plain::new(0), Plain::new(0)]);
        let thread = |me: usize| {
            cells[me].set(1);
            let leads = barrier.wait().is_leader();
            assert_eq!(cells[1 - me].get(), 1);
            barrier.wait();
            cells[me].set(2);
            leads
        };
        let (a, b) = both(|| thread(0), || thread(1));
        assert_ne!(a, b);
    });
    fails(FailureKind::Deadlock, || _ = Barrier::new(2).wait());
}

#[test]
fn statics_start_afresh_in_each_execution() {
    static COUNT: AtomicUsize = AtomicUsize::new(10);
    static TOTAL: Mutex<usize> = Mutex::new(20);
    static WINNER: OnceLock<Arc<usize>> = OnceLock::new();
    static START: Once = Once::new();
    dimex::lazy_static! {
        static ref LOG: Mutex<Vec<usize>> = Mutex::default();
    }
    let seen = outcomes(|| {
        each(2, |me| {
            START.call_once(|| _ = COUNT.fetch_add(1, Relaxed));
            *TOTAL.lock().unwrap() += 1;
            LOG.lock().unwrap().push(**WINNER.get_or_init(|| Arc::new(me)));
        });
        (COUNT.load(Relaxed), *TOTAL.lock().unwrap(), LOG.lock().unwrap().clone())
    });
    assert_eq!(seen, [(11, 22, vec![0, 0]), (11, 22, vec![1, 1])]);
}

#[test]
fn either_owner_of_an_arc_may_be_the_last_and_has_then_seen_the_other() {
    let seen = outcomes(|| {
        let first = Arc::new([Plain::new(0), Plain::new(0)]);
        let leave = |cells: Arc<[Plain; 2]>, me: usize| {
            cells[me].set(1);
            Arc::into_inner(cells).map(|cells| cells[1 - me].get())
        };
        let second = first.clone();
        both(|| leave(first, 0), || leave(second, 1))
    });
    assert_eq!(seen, [(None, Some(1)), (Some(1), None)]);
    let upgrades = outcomes(|| {
        let strong = Arc::new(1);
        let weak = Arc::downgrade(&strong);
        both(|| drop(strong), || weak.upgrade().is_some()).1
    });
    assert_eq!(upgrades, [false, true]);
}

#[test]
fn what_is_never_freed_is_a_leak() {
    let failure = fails(FailureKind::Leak, || {
        let (shared, flag) = (Arc::new(()), AtomicBool::new(false));
        both(
            || flag.load(Acquire).then(|| std::mem::forget(shared.clone())),
            || flag.store(true, Release),
        );
    });
    assert!(failure.symptom.starts_with("leak: the Arc from"), "{failure}");
    fails(FailureKind::Leak, || std::mem::forget(alloc::Track::new(1)));
    passes(|| _ = alloc::Track::new(1).into_inner());
}

#[test]
fn each_thread_has_its_own_thread_local_and_drops_it() {
    dimex::thread_local!(static OWN: std::cell::RefCell<Option<Arc<usize>>> = const { std::cell::RefCell::new(None) });
    passes(|| {
        let shared = Arc::new(0);
        each(2, |_| {
            assert!(OWN.replace(Some(shared.clone())).is_none());
            thread::yield_now();
        });
        assert_eq!(Arc::strong_count(&shared), 1);
    });
}

#[test]
fn a_future_that_registers_too_late_is_never_woken() {
    let model = |looks_again: bool| {
        let (waker, ready) = (AtomicWaker::new(), AtomicBool::new(false));
        let future = std::future::poll_fn(|context| {
            let was_ready = ready.load(SeqCst);
            waker.register_by_ref(context.waker());
            if was_ready || looks_again && ready.load(SeqCst) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        });
        both(|| block_on(future), || (ready.store(true, SeqCst), waker.wake()));
    };
    passes(move || model(true));
    fails(FailureKind::Deadlock, move || model(false));
}

#[test]
fn small_signed_atomics_wrap_and_compare_as_their_type() {
    passes(|| {
        let mut x = AtomicI8::new(127);
        assert_eq!((x.fetch_add(1, Relaxed), x.fetch_max(-1, Relaxed)), (127, -128));
        *x.get_mut() -= 1;
        x.with_mut(|value| *value -= 1);
        assert_eq!(x.compare_exchange(-3, 0, Relaxed, Relaxed), Ok(-3));
    });
}

#[test]
fn many_threads_have_stacks_of_the_usual_size() {
    passes(|| {
        let cells: Vec<_> = (0..100).map(|_| Plain::new(0)).collect();
        each(100, |me| cells[me].set(std::hint::black_box([1_u8; 500_000])[me].into()));
        assert!(cells.iter().all(|cell| cell.get() == 1));
    });
}

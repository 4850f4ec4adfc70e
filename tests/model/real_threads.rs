//! Outside a model the same types are std's. Only what fails always or never is judged.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use dimex::model::Builder;
use dimex::sync::atomic::AtomicUsize;
use dimex::sync::{Arc, Barrier, Condvar, Mutex, OnceLock, RwLock, mpsc};
use dimex::thread;

use crate::model::{both, each};

fn uses_everything() {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    static FIRST: OnceLock<usize> = OnceLock::new();
    let before = (COUNT.load(SeqCst), FIRST.get().is_none());
    let (barrier, total) = (Barrier::new(2), RwLock::new(0));
    each(2, |me| {
        COUNT.fetch_add(1, SeqCst);
        barrier.wait();
        *total.write().unwrap() += 1 + FIRST.get_or_init(|| me) / 2;
    });
    assert_eq!((before, COUNT.load(SeqCst), *total.read().unwrap()), ((0, true), 2, 2));

    let (state, (sender, receiver)) =
        (Arc::new((Mutex::new(false), Condvar::new())), mpsc::sync_channel(0));
    let theirs = state.clone();
    let waiter = thread::spawn(move || {
        drop(theirs.1.wait_while(theirs.0.lock().unwrap(), |ready| !*ready));
        sender.send(7).unwrap();
    });
    *state.0.lock().unwrap() = true;
    state.1.notify_one();
    assert_eq!(receiver.recv(), Ok(7));
    waiter.join().unwrap();
}

#[test]
fn one_closure_is_searched_and_hammered() {
    let mut builder = Builder::new();
    (builder.hammer, builder.patience) = (Some(Duration::from_millis(50)), Duration::from_secs(60));
    let exploration = builder.explore(uses_everything);
    let tally = exploration.hammered.as_ref().unwrap();
    assert!(
        exploration.failure.is_none() && tally.trials > 0 && tally.failures == 0,
        "{exploration}"
    );
    assert!(exploration.to_string().contains("On real threads, 0 of"), "{exploration}");
}

#[test]
fn a_panic_of_any_thread_fails_its_trial() {
    let tally =
        Builder::new().hammer(Duration::from_millis(10), || drop(thread::spawn(|| panic!())));
    assert!(tally.trials > 0 && tally.failures == tally.trials, "{tally}");
}

#[test]
fn a_trial_that_hangs_is_called_off() {
    let mut builder = Builder::new();
    builder.patience = Duration::from_millis(50);
    let tally = builder.hammer(Duration::MAX, || _ = Barrier::new(2).wait());
    assert_eq!((tally.trials, tally.called_off), (0, true));
}

#[test]
fn a_panic_poisons_and_reaches_the_joiner() {
    let lock = Mutex::new(0);
    thread::scope(|scope| {
        let holder = scope.spawn(|| {
            let _held = lock.lock();
            std::panic::resume_unwind(Box::new(()));
        });
        assert!(holder.join().is_err());
    });
    assert_eq!(both(|| lock.lock().is_err(), || lock.is_poisoned()), (true, true));
}

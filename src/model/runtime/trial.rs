//! One run of a model's closure on real threads.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use parking_lot::{Condvar, Mutex};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::context;

/// The longest pause before an operation, in turns of an empty loop.
const LONGEST_PAUSE: u32 = 512;
/// Before one operation in so many, a thread gives up its core.
const YIELD_ODDS: u32 = 8;

thread_local!(static CURRENT: RefCell<Option<(Arc<Trial>, Pcg32)>> = const { RefCell::new(None) });

pub(crate) struct Trial {
    id: u64,
    /// The threads that have been spawned and have not ended.
    threads: Mutex<usize>,
    all_ended: Condvar,
    has_failed: AtomicBool,
    spawned: AtomicUsize,
    started: AtomicUsize,
    /// The addresses of what stands for a static, by its own.
    statics: Mutex<BTreeMap<usize, usize>>,
}

/// A thread's part in a trial, from before it is spawned until it has ended.
pub(crate) struct Participant {
    trial: Arc<Trial>,
    has_begun: Cell<bool>,
}

#[inline]
pub(super) fn is_running() -> bool {
    id().is_some()
}

#[inline]
pub(crate) fn id() -> Option<u64> {
    CURRENT.try_with(|current| Some(current.borrow().as_ref()?.0.id)).ok()?
}

/// The part of a thread that this one is about to spawn.
pub(crate) fn participant() -> Option<Participant> {
    CURRENT.try_with(|current| Some(current.borrow().as_ref()?.0.participant())).ok()?
}

pub(super) fn stand_in(original: usize, make: impl FnOnce() -> usize) -> Option<usize> {
    let trial =
        CURRENT.try_with(|current| Some(Arc::clone(&current.borrow().as_ref()?.0))).ok()??;
    Some(*trial.statics.lock().entry(original).or_insert_with(make))
}

/// A thread takes far longer to start than a small model takes to run. So each operation waits for
/// the threads that are on their way, and then for a moment of random length.
pub(super) fn jitter() {
    _ = CURRENT.try_with(|current| {
        let Some((trial, random)) = &mut *current.borrow_mut() else { return };
        while trial.started.load(SeqCst) < trial.spawned.load(SeqCst) {
            std::thread::yield_now();
        }
        if random.random_ratio(1, YIELD_ODDS) {
            std::thread::yield_now();
        }
        (0..random.random_range(0..LONGEST_PAUSE)).for_each(|turn| _ = black_box(turn));
    });
}

impl Trial {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self {
            id: context::fresh_id(),
            threads: Mutex::new(0),
            all_ended: Condvar::new(),
            has_failed: AtomicBool::new(false),
            spawned: AtomicUsize::new(0),
            started: AtomicUsize::new(0),
            statics: Mutex::default(),
        })
    }

    pub(crate) fn participant(self: &Arc<Self>) -> Participant {
        *self.threads.lock() += 1;
        self.spawned.fetch_add(1, SeqCst);
        Participant { trial: Arc::clone(self), has_begun: Cell::new(false) }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.has_failed.load(SeqCst)
    }

    /// Returns whether all its threads have ended in that time.
    pub(crate) fn wait_for(&self, patience: std::time::Duration) -> bool {
        let mut threads = self.threads.lock();
        !self.all_ended.wait_while_for(&mut threads, |left| *left > 0, patience).timed_out()
    }
}

impl Participant {
    /// Makes this thread one of the trial's.
    pub(crate) fn begin(&self) {
        self.has_begun.set(true);
        let number = self.trial.started.fetch_add(1, SeqCst) as u64;
        CURRENT.set(Some((
            Arc::clone(&self.trial),
            Pcg32::seed_from_u64(self.trial.id << 8 ^ number),
        )));
    }

    pub(crate) fn fail(&self) {
        self.trial.has_failed.store(true, SeqCst);
    }
}

impl Drop for Participant {
    fn drop(&mut self) {
        self.trial.started.fetch_add(usize::from(!self.has_begun.get()), SeqCst);
        let mut threads = self.trial.threads.lock();
        *threads -= 1;
        if *threads == 0 {
            self.trial.all_ended.notify_all();
        }
    }
}

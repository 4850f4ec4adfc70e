//! One run of a race on real threads, and the proof that it hangs.
//!
//! A timeout never decides that, since on a busy machine a slow thread looks just like a stuck
//! one. A trial is stuck when every thread that has not finished has looked in vain for what it
//! waits for, and since those looks began, no thread has done anything else.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{hint, thread};

use parking_lot::Mutex;

/// Most waits end within this many looks, and so never disturb the race with bookkeeping.
const QUICK_LOOKS: usize = 100;
/// How long after the time is up a busy thread may go on.
const GRACE: Duration = Duration::from_secs(1);
const OPERATIONS_BETWEEN_LOOKS_AT_THE_CLOCK: u32 = 10_000;

thread_local! {
    // Ambient, so that a race can call `lock()` with no argument, as it would anywhere.
    static CURRENT: RefCell<Option<(Arc<Trial>, usize)>> = const { RefCell::new(None) };
    static OPERATIONS: Cell<u32> = const { Cell::new(0) };
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ending {
    Passed,
    CalledOff,
    Failed,
}

pub(super) struct Trial {
    time: Time,
    progress: Mutex<Progress>,
}

struct Progress {
    /// Goes up whenever a thread may have changed something.
    generation: u64,
    /// Threads look one at a time, since a look may hold a lock that another is after.
    looker: Option<usize>,
    threads: Vec<Status>,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Running,
    LookedInVain { generation: u64 },
    Finished,
}

/// When the hammering began, and how long it is to last.
#[derive(Clone, Copy)]
pub(super) struct Time {
    pub(super) start: Instant,
    pub(super) duration: Duration,
}

impl Time {
    pub(super) fn overdue(self) -> Option<Duration> {
        self.start.elapsed().checked_sub(self.duration)
    }
}

impl Trial {
    pub(super) fn new(threads: usize, time: Time) -> Arc<Self> {
        let threads = vec![Status::Running; threads];
        let progress = Progress { generation: 0, looker: None, threads, ending: Ending::Passed };
        Arc::new(Self { time, progress: Mutex::new(progress) })
    }

    pub(super) fn run(self: &Arc<Self>, me: usize, body: impl FnOnce()) {
        CURRENT.set(Some((Arc::clone(self), me)));
        OPERATIONS.set(0);
        let ended = panic::catch_unwind(AssertUnwindSafe(body));
        CURRENT.set(None);

        let mut progress = self.progress.lock();
        progress.note_activity(me);
        progress.threads[me] = Status::Finished;
        if let Err(payload) = ended {
            let ending = payload.downcast().map_or(Ending::Failed, |ending| *ending);
            progress.ending = progress.ending.max(ending);
        }
    }

    pub(super) fn ending(&self) -> Ending {
        self.progress.lock().ending
    }

    fn wait_for<T>(&self, me: usize, mut look: impl FnMut() -> Option<T>) -> T {
        self.progress.lock().note_activity(me);
        loop {
            // This thread's looks are no loop of its own.
            OPERATIONS.set(0);
            thread::yield_now();
            let Some(generation) = self.progress.lock().begin_look(me) else { continue };
            let found = look();

            let mut progress = self.progress.lock();
            // A look that had to wait for a lock has lost its place as the looker.
            if found.is_some() || progress.looker != Some(me) {
                progress.note_activity(me);
            } else if progress.end_look_in_vain(me, generation) {
                // What is left of a trial that was called off proves nothing.
                let is_called_off = progress.ending == Ending::CalledOff;
                give_up(if is_called_off { Ending::CalledOff } else { Ending::Failed });
            }
            if let Some(found) = found {
                return found;
            }
        }
    }
}

impl Progress {
    fn note_activity(&mut self, me: usize) {
        self.generation += 1;
        self.looker.take_if(|looker| *looker == me);
    }

    fn begin_look(&mut self, me: usize) -> Option<u64> {
        (*self.looker.get_or_insert(me) == me).then_some(self.generation)
    }

    /// Returns whether the trial is stuck.
    fn end_look_in_vain(&mut self, me: usize, generation: u64) -> bool {
        self.looker = None;
        self.threads[me] = Status::LookedInVain { generation };
        let in_vain = Status::LookedInVain { generation: self.generation };
        self.threads.iter().all(|status| [in_vain, Status::Finished].contains(status))
    }
}

/// Unwinding releases this thread's locks, which may free the others too. It prints nothing.
fn give_up(ending: Ending) -> ! {
    panic::resume_unwind(Box::new(ending))
}

/// Looks until there is something to return, or until it is certain that there never will be.
pub(in crate::races) fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> T {
    loop {
        for _ in 0..QUICK_LOOKS {
            match look() {
                Some(found) => return found,
                None => hint::spin_loop(),
            }
        }
        match CURRENT.with_borrow(Clone::clone) {
            Some((trial, me)) => return trial.wait_for(me, look),
            None => thread::yield_now(),
        }
    }
}

/// Calls the trial off if this thread is still in a loop of its own long after the time is up.
pub(in crate::races) fn count_operation() {
    if OPERATIONS.replace(OPERATIONS.get() + 1) < OPERATIONS_BETWEEN_LOOKS_AT_THE_CLOCK {
        return;
    }
    OPERATIONS.set(0);
    let overdue = CURRENT.with_borrow(|current| current.as_ref()?.0.time.overdue());
    if overdue.is_some_and(|overdue| overdue > GRACE) && !thread::panicking() {
        give_up(Ending::CalledOff);
    }
}

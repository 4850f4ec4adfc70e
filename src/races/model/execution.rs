//! What is known of the current loom execution.
//!
//! loom runs all of a model's threads on the calling thread, one at a time. So a std thread-local
//! is shared by them, is invisible to loom, and outlives a failed execution.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, Location};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::races::failure::{Failure, Step};
use crate::races::program::thread_name;

pub(super) const MAX_STEPS: usize = 1_000;

pub(super) type Place = &'static Location<'static>;
/// Says whether what a thread has seen is still so.
pub(super) type Observation = Box<dyn Fn() -> bool>;

thread_local! {
    static CURRENT: RefCell<Option<Execution>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(super) struct Execution {
    /// Differs from that of every other execution.
    pub(super) id: u64,
    pub(super) allows_stale_reads: bool,
    pub(super) phase: Phase,
    pub(super) threads: Vec<Thread>,
    pub(super) running: usize,
    /// A panic while this is set is loom's own.
    pub(super) is_in_loom: bool,
    /// Whether a destructor has used a variable during a panic, unseen by loom.
    pub(super) has_missed_operation: bool,
    pub(super) variables: Vec<Rc<dyn Any>>,
    /// What all `SeqCst` fences touch.
    pub(super) fences: Rc<loom::sync::Condvar>,
    pub(super) steps: Vec<Step>,
    /// Lines to add to a failed check's message.
    pub(super) notes: Vec<String>,
    pub(super) finding: Option<Finding>,
    pub(super) totals: Totals,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Setup,
    Racing,
    Checking,
    /// It has passed, or is abandoned.
    Over,
}

#[derive(Default)]
pub(super) struct Thread {
    pub(super) handle: Option<loom::thread::Thread>,
    pub(super) status: Status,
    /// Each with the name of its variable.
    pub(super) observations: Vec<(String, Observation)>,
    /// How often it has changed a variable.
    pub(super) changes: usize,
    pub(super) stale_reads: usize,
    /// The step of its latest `SeqCst` fence, or 0.
    pub(super) fenced_at: usize,
}

#[derive(Default)]
pub(super) enum Status {
    #[default]
    Running,
    Finished,
    Waiting {
        /// Such as `waits for the lock on x`.
        action: String,
        reasons: Vec<Observation>,
    },
}

/// Why a search ends, if not for a panic of the race's own.
pub(super) enum Finding {
    Failure(String),
    CutShort(String),
}

/// Handed on from each execution of a search to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub(super) passed: usize,
    pub(super) skipped_stale_read: bool,
}

impl Execution {
    pub(super) fn begin(threads: usize, allows_stale_reads: bool) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        CURRENT.set(Some(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            allows_stale_reads,
            threads: (0..threads).map(|_| Thread::default()).collect(),
            totals: Self::take().map(|last| last.totals).unwrap_or_default(),
            ..Self::default()
        }));
    }

    pub(super) fn take() -> Option<Self> {
        CURRENT.take()
    }

    pub(super) fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.running]
    }

    pub(super) fn who(&self) -> &'static str {
        match self.phase {
            Phase::Setup => "the setup",
            Phase::Racing => thread_name(self.running),
            Phase::Checking | Phase::Over => "the check",
        }
    }

    pub(super) fn failure(self, symptom: String) -> Failure {
        Failure { threads: self.threads.len(), steps: self.steps, symptom }
    }
}

/// `work` must neither let loom switch threads nor run the race's own code.
pub(super) fn with<T>(work: impl FnOnce(&mut Execution) -> T) -> T {
    CURRENT.with_borrow_mut(|current| work(current.as_mut().expect("loom is running a race")))
}

/// Whether this thread is running a race under loom.
pub(in crate::races) fn is_running() -> bool {
    CURRENT.with_borrow(Option::is_some)
}

/// Whether operations go to loom. Those of destructors do not, once the execution has ended.
pub(super) fn is_live() -> bool {
    is_running()
        && with(|execution| {
            execution.has_missed_operation |= std::thread::panicking();
            !std::thread::panicking() && execution.phase != Phase::Over
        })
}

/// Ends the search, since loom stops only for a panic.
pub(super) fn report(finding: Finding) -> ! {
    with(|execution| execution.finding = Some(finding));
    panic::resume_unwind(Box::new(()))
}

/// Adds a step to the transcript, and returns its number. The setup and the check get 0.
///
/// Call this after the operation: loom may switch threads just before one, never just after.
pub(super) fn record(action: String, location: Option<Place>) -> usize {
    record_read(action, location, None, Vec::new())
}

pub(super) fn record_read(
    action: String,
    location: Option<Place>,
    reads_from: Option<usize>,
    misses: Vec<usize>,
) -> usize {
    let number = with(|execution| {
        if execution.phase != Phase::Racing {
            return 0;
        }
        let thread = execution.running;
        execution.steps.push(Step { thread, action, reads_from, misses, location });
        execution.steps.len()
    });
    if number > MAX_STEPS {
        let place = location.map(|at| format!(" at {}:{}", at.file(), at.line()));
        report(Finding::CutShort(format!(
            "an execution went on past {MAX_STEPS} steps{}; wait with `spin_until`, not in a loop",
            place.unwrap_or_default()
        )));
    }
    number
}

//! Where each process shows how far it has come, for the thread that watches the run.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crossbeam_utils::CachePadded;

use crate::actor::ProcessId;
use crate::drivers::process::Status;

pub(crate) struct StatusTable {
    slots: Vec<CachePadded<Slot>>,
    /// The first, with what it said.
    panic: OnceLock<(ProcessId, String)>,
    /// Whether the processes are to stop, whatever mail they have.
    is_aborted: AtomicBool,
}

/// Only its own process writes to a slot.
#[derive(Default)]
struct Slot {
    completed: AtomicU64,
    taken: AtomicU64,
    has_deadline: AtomicBool,
    is_finished: AtomicBool,
    is_excused: AtomicBool,
    is_down: AtomicBool,
    /// Counts both going to rest and waking, so it is odd while the process has no message to take.
    rests: AtomicU64,
}

impl StatusTable {
    pub(crate) fn new(processes: usize) -> Self {
        Self {
            slots: (0..processes).map(|_| CachePadded::default()).collect(),
            panic: OnceLock::new(),
            is_aborted: AtomicBool::new(false),
        }
    }

    #[inline]
    pub(crate) fn show(&self, process: ProcessId, status: Status) {
        let slot = &self.slots[process];
        slot.completed.store(status.completed, Ordering::Relaxed);
        slot.taken.store(status.taken, Ordering::Relaxed);
        slot.is_excused.store(status.is_excused, Ordering::Relaxed);
        slot.is_down.store(status.is_down, Ordering::Relaxed);
        slot.is_finished.store(!status.is_unfinished, Ordering::Relaxed);
    }

    pub(crate) fn total(&self) -> Status {
        let status = |slot: &CachePadded<Slot>| Status {
            completed: slot.completed.load(Ordering::Relaxed),
            taken: slot.taken.load(Ordering::Relaxed),
            is_unfinished: !slot.is_finished.load(Ordering::Relaxed),
            is_excused: slot.is_excused.load(Ordering::Relaxed),
            is_down: slot.is_down.load(Ordering::Relaxed),
        };
        self.slots.iter().map(status).sum()
    }

    /// A process shows the end of its rest before it takes mail, and the start after it has sent.
    #[inline]
    pub(crate) fn show_rest(&self, process: ProcessId, is_resting: bool, has_deadline: bool) {
        self.slots[process].has_deadline.store(has_deadline, Ordering::Release);
        let rests = &self.slots[process].rests;
        let count = rests.load(Ordering::Relaxed);
        if (count % 2 == 1) != is_resting {
            rests.store(count + 1, Ordering::Release);
        }
    }

    /// Whether no message is on its way: all rested, unbroken, while no mailbox had mail. With `for_good`,
    /// no timer or fault is to come either.
    pub(crate) fn is_still(&self, for_good: bool, has_no_mail: impl FnOnce() -> bool) -> bool {
        let rests = || self.slots.iter().map(|slot| slot.rests.load(Ordering::Acquire));
        let before: Vec<u64> = rests().collect();
        before.iter().all(|count| count % 2 == 1)
            && has_no_mail()
            && !(for_good
                && self.slots.iter().any(|slot| slot.has_deadline.load(Ordering::Acquire)))
            && rests().eq(before)
    }

    pub(crate) fn abort(&self) {
        self.is_aborted.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub(crate) fn is_aborted(&self) -> bool {
        self.is_aborted.load(Ordering::Relaxed)
    }

    pub(crate) fn is_down(&self, process: ProcessId) -> bool {
        self.slots[process].is_down.load(Ordering::Relaxed)
    }

    pub(crate) fn show_panic(&self, process: ProcessId, message: &str) {
        self.panic.get_or_init(|| (process, message.to_owned()));
    }

    pub(crate) fn panic(&self) -> Option<&(ProcessId, String)> {
        self.panic.get()
    }
}

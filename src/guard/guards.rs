//! The guards that users' threads have. A process is inside for a little longer than its guard
//! lives, since it has to hear of the drop.

use super::grant::Veto;
use super::{EntryResult, Holder, Mode, ResourceStats, Site};
use crate::actor::{ProcessId, ProcessSet};
use crate::blocking::thread::Thread;
use crate::error::Error;

#[derive(Default)]
pub(crate) struct Guards {
    live: Vec<LiveGuard>,
    /// Their guards are gone, and their processes have yet to leave.
    leaving: Vec<Holder>,
    /// The serials that [`clear_way`](Self::clear_way) has given to processes in advance.
    exits: Vec<(ProcessId, u64)>,
    /// Calls of `try_lock` and `try_read`, which end as soon as a guard is in their way.
    tries: Vec<(ProcessId, Mode, Veto)>,
    /// Where readers share, the processes that have asked to write. A new reader may queue behind them.
    writers: ProcessSet,
    /// Guards that were dropped with no access refused.
    pub(crate) completed: u64,
    /// Calls that asked their process, and left without the lock.
    pub(crate) abandoned: u64,
}

#[derive(Clone)]
pub(crate) struct LiveGuard {
    pub(crate) holder: Holder,
    /// The one that used it last. A move to another thread cannot be seen.
    pub(super) thread: Thread,
    /// Where it was taken.
    pub(super) site: Site,
    /// From then on, and until it is dropped, the value may be half updated.
    pub(super) has_written: bool,
}

impl Guards {
    pub(super) fn add(&mut self, guard: LiveGuard, seen: &ResourceStats) {
        self.live.push(guard);
        self.end_tries(seen);
    }

    pub(super) fn set_writer(&mut self, process: ProcessId, waits: bool, seen: &ResourceStats) {
        if !waits {
            self.writers.remove(process);
        } else if self.writers.insert(process) {
            self.end_tries(seen);
        }
    }

    fn end_tries(&mut self, seen: &ResourceStats) {
        let mut tries = std::mem::take(&mut self.tries);
        for (.., veto) in tries.extract_if(.., |(at, mode, _)| self.keep_out(*at, *mode, seen)) {
            veto.answer(Error::WouldBlock);
        }
        self.tries = tries;
    }

    pub(super) fn adopt(&mut self, holder: Holder, thread: &Thread) {
        let has_moved =
            |live: &&mut LiveGuard| live.holder == holder && live.thread.id() != thread.id();
        if let Some(live) = self.live.iter_mut().find(has_moved) {
            live.thread = thread.clone();
        }
    }

    pub(super) fn note_write(&mut self, holder: Holder) {
        if let Some(live) = self.live.iter_mut().find(|live| live.holder == holder) {
            live.has_written = true;
        }
    }

    pub(super) fn remove(&mut self, holder: Holder, outcome: EntryResult, seen: &ResourceStats) {
        self.live.retain(|live| live.holder != holder);
        self.completed += u64::from(outcome == EntryResult::Completed);
        if seen.occupancy.is_inside(holder) {
            self.leaving.push(holder);
        }
    }

    /// The guards that still count: not those of a process that has crashed or is fenced off.
    pub(crate) fn current<'a>(
        &'a self,
        seen: &'a ResourceStats,
    ) -> impl Iterator<Item = &'a LiveGuard> {
        self.live.iter().filter(|live| seen.is_current(live.holder))
    }

    /// Whether a caller at `process` would have to wait for one of the guards.
    pub(super) fn keep_out(&self, process: ProcessId, mode: Mode, seen: &ResourceStats) -> bool {
        let holders: Vec<_> = self.current(seen).map(|live| live.holder).collect();
        let mode = if self.writers.is_empty() { mode } else { Mode::Write };
        seen.occupancy.keeps_out(process, mode, &holders)
    }

    pub(super) fn watch(&mut self, process: ProcessId, mode: Mode, veto: Veto) {
        self.tries.retain(|(.., veto)| veto.has_caller());
        self.tries.push((process, mode, veto));
    }

    /// Lets those leave now whose guards are gone, or `entering` would seem to overlap with them.
    pub(super) fn clear_way(&mut self, entering: Holder, seen: &mut ResourceStats) {
        let occupancy = &seen.occupancy;
        let is_in_the_way = |leaving: &mut Holder| occupancy.meet(*leaving, entering);
        let in_the_way: Vec<_> = self.leaving.extract_if(.., is_in_the_way).collect();
        self.exits.extend(in_the_way.iter().map(|one| (one.process, seen.exit(one.process))));
    }

    /// The process leaves. Returns its serial, if it has been given one in advance.
    pub(super) fn take_exit(&mut self, process: ProcessId) -> Option<u64> {
        self.leaving.retain(|leaving| leaving.process != process);
        let place = self.exits.iter().position(|(leaving, _)| *leaving == process)?;
        Some(self.exits.swap_remove(place).1)
    }
}

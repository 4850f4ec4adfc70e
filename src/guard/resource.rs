//! The shared value, with the record of who is inside.

use std::sync::Arc;
use std::time::{Duration, Instant};

use log::{error, info, warn};

use super::guards::{Guards, LiveGuard};
use super::remarks::Remarks;
use super::{EntryResult, Holder, Occupancy, Pass, Purpose, ResourceStats, Site, Usage, Value};
use crate::actor::ProcessId;
use crate::blocking::{Condvar, Mutex, MutexGuard, thread};
use crate::error::{Error, Result};

/// The value is lent for one access, never for a whole critical section. So two holders really do
/// lose updates between a read and a write.
pub(crate) struct Resource<T> {
    /// No user's code runs under this mutex, so a process never waits for an access.
    state: Mutex<State>,
    /// Also tells a shutdown that a guard is gone.
    is_given_back: Condvar,
    pub(super) value: Value<T>,
    pub(crate) readers_share: bool,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) seen: ResourceStats,
    pub(crate) guards: Guards,
    pub(crate) remarks: Remarks,
    /// That of its cluster, for the log. With one, the first overlap is an error there, since nobody may
    /// ask for a report.
    pub(crate) name: Option<Arc<str>>,
    /// One, or any number of readers.
    borrowers: Vec<Borrower>,
    pub(super) phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Open,
    /// Only holders that have written may go on, to finish their update.
    Closing,
    Closed,
}

struct Borrower {
    thread: thread::ThreadId,
    holder: Holder,
    purpose: Purpose,
    site: Site,
}

/// The resource as a process sees it, whatever the type of its value.
pub(crate) trait Gate: Send + Sync {
    fn enter(&self, holder: Holder, requested_at: u64, now: u64) -> Pass;
    /// Returns the number of this serial.
    fn exit(&self, process: ProcessId) -> u64;
    /// Whether the algorithm has a request to write from that process, even one whose caller has left.
    fn set_writer(&self, process: ProcessId, waits: bool);
}

impl<T> Resource<T> {
    pub(crate) fn new(value: T, occupancy: Occupancy) -> Self {
        Self {
            readers_share: occupancy.readers_share(),
            state: Mutex::new(State { seen: ResourceStats::new(occupancy), ..State::default() }),
            is_given_back: Condvar::default(),
            value: Value::new(value),
        }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// One whole access by a process itself, for a resource that has no handles.
    pub(crate) fn with<R>(&self, holder: Holder, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut state = self.state();
        state.seen.check(holder, false)?;
        self.value.own.lock().as_mut().map(work).ok_or(Error::ShutDown)
    }

    /// Checks the holder and lends the value in one atomic step.
    pub(super) fn borrow(&self, holder: Holder, purpose: Purpose, site: Site) -> Result<()> {
        let (me, is_repair) = (thread::current(), purpose == Purpose::Repair);
        let is_in_the_way = |other: &Borrower| purpose.excludes(other.purpose);
        let mut state = self.state();
        state.guards.adopt(holder, &me);
        state.refuse_own(is_in_the_way, "accesses the value again")?;
        // A holder that is shut out already need not wait to be told.
        state.check(holder, is_repair)?;
        while state.borrowers.iter().any(is_in_the_way) {
            (state, _) = self.is_given_back.wait(state, None);
            state.check(holder, is_repair)?;
        }
        state.borrowers.push(Borrower { thread: me.id(), holder, purpose, site });
        Ok(())
    }

    pub(super) fn give_back(&self, holder: Holder, usage: Usage) {
        if usage == Usage::Repair {
            info!("{}: a holder at process {} repairs the value", self.name(), holder.process);
        }
        let state = &mut *self.state();
        state.borrowers.retain(|borrower| borrower.holder != holder);
        state.seen.used(holder, usage);
        if usage != Usage::Read {
            state.guards.note_write(holder);
        }
        state.remarks.add_access(&state.seen, holder, usage);
        self.is_given_back.notify_all();
    }

    pub(super) fn poison(&self, holder: Holder) {
        let mut state = self.state();
        state.seen.poison(holder);
        let (is_poisoned, name) =
            (state.seen.is_current(holder), state.name.clone().unwrap_or_default());
        drop(state);
        if is_poisoned {
            warn!(
                "{name}: a holder at process {} has panicked, and poisons the lock",
                holder.process
            );
        }
    }

    fn name(&self) -> Arc<str> {
        self.state().name.clone().unwrap_or_default()
    }

    pub(super) fn release(&self, holder: Holder, outcome: EntryResult) {
        let state = &mut *self.state();
        state.guards.remove(holder, outcome, &state.seen);
        if state.phase == Phase::Closing {
            self.is_given_back.notify_all();
        }
    }

    /// Gives other threads so long to finish the updates that they have begun.
    pub(crate) fn let_finish(&self, patience: Duration) {
        let (me, deadline) = (thread::current().id(), Instant::now().checked_add(patience));
        let is_in_use = |state: &State| match &state.borrowers[..] {
            borrowers @ [_, ..] => borrowers.iter().all(|borrower| borrower.thread != me),
            [] => state.writers().any(|guard| guard.thread.id() != me),
        };
        let (mut state, mut is_late) = (self.state(), false);
        state.phase = Phase::Closing;
        while !is_late && is_in_use(&state) {
            (state, is_late) = self.is_given_back.wait(state, deadline);
        }
    }

    /// Takes the value out, once another thread has given it back. Guards that are still alive get
    /// errors from now on.
    pub(crate) fn close(&self) -> Result<(T, ResourceStats)> {
        let mut state = self.state();
        state.phase = Phase::Closed;
        state.refuse_own_access(|_| true, "shuts the cluster down")?;
        while !state.borrowers.is_empty() {
            (state, _) = self.is_given_back.wait(state, None);
        }
        let writer = state.writers().next().map(|guard| guard.holder.process);
        state.seen.cut_off = state.seen.cut_off.or(writer);
        Ok((self.value.own.lock().take().ok_or(Error::ShutDown)?, state.seen.clone()))
    }
}

impl State {
    /// Fails if this thread has an access through a process that `is_concerned`.
    pub(crate) fn refuse_own_access(
        &self,
        is_concerned: impl Fn(ProcessId) -> bool,
        deed: &str,
    ) -> Result<()> {
        self.refuse_own(|own| is_concerned(own.holder.process), deed)
    }

    fn refuse_own(&self, is_concerned: impl Fn(&Borrower) -> bool, deed: &str) -> Result<()> {
        let is_own = |one: &&Borrower| one.thread == thread::current().id() && is_concerned(one);
        self.borrowers
            .iter()
            .find(is_own)
            .map_or(Ok(()), |own| Err(Error::own_access(deed, own.site)))
    }

    /// Whether the thread that used the guard last has an access through it, and so has it still.
    pub(super) fn is_in_use(&self, guard: &LiveGuard) -> bool {
        let user = (guard.thread.id(), guard.holder);
        self.borrowers.iter().any(|borrower| (borrower.thread, borrower.holder) == user)
    }

    fn writers(&self) -> impl Iterator<Item = &LiveGuard> {
        self.guards.current(&self.seen).filter(|guard| guard.has_written)
    }

    fn check(&mut self, holder: Holder, is_repair: bool) -> Result<()> {
        if self.phase != Phase::Open {
            if !self.writers().any(|guard| guard.holder == holder) {
                return Err(Error::ShutDown);
            } else if self.phase == Phase::Closed {
                self.seen.cut_off = Some(holder.process);
                return Err(Error::ShutDown);
            }
        }
        self.seen.check(holder, is_repair)
    }
}

impl<T: Send> Gate for Resource<T> {
    fn enter(&self, holder: Holder, requested_at: u64, now: u64) -> Pass {
        let mut locked = self.state();
        let state = &mut *locked;
        state.guards.clear_way(holder, &mut state.seen);
        state.remarks.set_clock(now);
        let is_first = state.seen.occupancy.overlaps == 0;
        let pass = state.seen.enter(holder, requested_at, now);
        let overlap = state
            .seen
            .occupancy
            .first_overlap
            .filter(|_| is_first)
            .and_then(|overlap| Some((overlap, state.name.clone()?)));
        drop(locked);
        if let Some((overlap, name)) = overlap {
            error!("{name}: overlap: {overlap}; the cluster's report counts any later ones");
        }
        pass
    }

    fn exit(&self, process: ProcessId) -> u64 {
        let state = &mut *self.state();
        state.guards.take_exit(process).unwrap_or_else(|| state.seen.exit(process))
    }

    fn set_writer(&self, process: ProcessId, waits: bool) {
        if self.readers_share {
            let state = &mut *self.state();
            state.guards.set_writer(process, waits, &state.seen);
        }
    }
}

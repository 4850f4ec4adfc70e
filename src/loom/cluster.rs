//! The cluster of a model.

use std::fmt;
use std::sync::Arc;

use super::engine::has_failed;
use super::guard::Handle;
use super::lock::{Connection, Lock};
use super::orders::{Orders, Position};
use super::panics::set_narrator;
use super::state::{Grants, State};
use super::story::narrate;
use super::transcript::{Action, Actor, LockInfo, Transcript};
use crate::actor::ProcessId;
use crate::catalogue::{AnyAlgorithm, Kind};
use crate::drivers::network::check_process;
use crate::error::{Error, Result};
use crate::guard::{Occupancy, Purpose, ResourceStats, Site};

/// Stands in for [`dimex::Cluster`](crate::Cluster) inside a model, of loom or of dimex.
///
/// It starts no thread. Dropping it shuts it down.
pub struct Cluster<T> {
    processes: usize,
    lock: Arc<Lock<T>>,
}

/// A protection that a [`Cluster`] can go without, to show what your code does then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flaw {
    /// Every process is granted the lock at once, as by a broken algorithm.
    NoExclusion,
    /// The resource does not refuse a [deposed](Cluster::depose_holder) holder.
    NoFencing,
}

/// What happened in one schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Guards that were dropped before the shutdown, with no access refused.
    pub entries: u64,
    /// Entries made while another holder was inside and not fenced off.
    pub overlaps: u64,
    /// Accesses that the fence refused.
    pub refused: u64,
}

impl<T: Send + 'static> Cluster<T> {
    /// A cluster that guards `value` with an ideal lock, which grants in order of arrival, and lets readers
    /// share.
    ///
    /// # Panics
    ///
    /// Outside a model, or if `processes` is 0.
    #[track_caller]
    pub fn new(processes: usize, value: T) -> Self {
        Self::assemble(processes, value, Grants::InOrderOfArrival, Occupancy::new(true))
    }

    /// Like [`new`](Self::new), but with one protection missing. The overlaps that follow fail
    /// nothing by themselves, and are counted in the [`Report`].
    #[track_caller]
    pub fn with_flaw(processes: usize, value: T, flaw: Flaw) -> Self {
        let (grants, fencing) = match flaw {
            Flaw::NoExclusion => (Grants::ToAll, true),
            Flaw::NoFencing => (Grants::InOrderOfArrival, false),
        };
        Self::assemble(processes, value, grants, Occupancy::new(fencing))
    }

    /// Like [`new`](Self::new), but `algorithm` grants the lock.
    ///
    /// The model covers every order in which its messages can arrive and its timers can fire. Links
    /// are FIFO, and there are no faults. It fails if the algorithm has an overlap, panics or gets
    /// stuck in one of those orders.
    ///
    /// # Panics
    ///
    /// As `new` does, or if the algorithm is no lock.
    #[track_caller]
    pub fn with_algorithm(processes: usize, value: T, algorithm: AnyAlgorithm) -> Self {
        let Kind::Lock(sharing) = algorithm.kind else {
            panic!("{} is no lock, so it cannot guard a value", algorithm.name());
        };
        if let Err(error) = algorithm.spec.check_process_count(processes) {
            panic!("{error}");
        }
        let grants = Grants::ByAlgorithm(Position::first(Orders::of(algorithm.spec, processes)));
        let occupancy = Occupancy::new(true).sharing(sharing, processes);
        Self::assemble(processes, value, grants, occupancy)
    }

    #[track_caller]
    fn assemble(processes: usize, value: T, grants: Grants, occupancy: Occupancy) -> Self {
        assert!(processes > 0, "a cluster needs at least one process");
        let orders = match &grants {
            Grants::ByAlgorithm(position) => Some(Arc::clone(&position.orders)),
            Grants::InOrderOfArrival | Grants::ToAll => None,
        };
        let info =
            LockInfo { site: Site::of_caller(), processes, fencing: occupancy.fencing, orders };
        let transcript = Transcript::current();
        set_narrator(narrate);
        let place = transcript.lock().locks.len();
        transcript.lock().locks.push(info);
        let state = State::new(transcript, place, grants, ResourceStats::new(occupancy));
        Self { processes, lock: Arc::new(Lock::new(state, value)) }
    }

    /// The handle of one process.
    pub fn handle(&self, process: ProcessId) -> Result<Handle<T>> {
        check_process(process, self.processes)?;
        Ok(self.handle_of(process))
    }

    /// The handle of every process, in order of id.
    pub fn handles(&self) -> Vec<Handle<T>> {
        (0..self.processes).map(|process| self.handle_of(process)).collect()
    }

    /// Begins a new epoch, as recovery does when it takes a slow holder for dead.
    ///
    /// Whoever holds the lock keeps its guard and is not told. Another process may enter, and from
    /// then on the old guard's accesses fail with [`Fenced`](crate::Error::Fenced).
    ///
    /// # Panics
    ///
    /// If the cluster has an [algorithm](Self::with_algorithm), which runs without recovery.
    #[track_caller]
    pub fn depose_holder(&self) {
        let has_algorithm = self.lock.state.lock().has_algorithm();
        assert!(!has_algorithm, "only an ideal lock can depose its holder; use `Cluster::new`");
        let actor = Actor::here(0, Some(Site::of_caller()));
        self.lock.step(&actor, |state| {
            state.record(&actor, Action::Deposes);
            state.latest_token.epoch += 1;
            state.serve();
        });
    }

    /// Returns the value, once other threads have dropped the guards that have written. All other
    /// guards, and callers that still wait, get [`ShutDown`](Error::ShutDown).
    ///
    /// # Errors
    ///
    /// [`HalfUpdated`](Error::HalfUpdated), with the value, if this thread has a guard that has
    /// written, or the lock is poisoned. [`Deadlock`](Error::Deadlock) if this thread has an
    /// [`Access`](super::Access).
    #[track_caller]
    pub fn shutdown(self) -> Result<(T, Report)> {
        let (value, report) = self.close(Some(Site::of_caller()))?;
        let half_update = self.lock.state.lock().seen.half_update();
        match half_update {
            Some(cause) => Err(Error::half_updated(cause, value)),
            None => Ok((value, report)),
        }
    }

    fn handle_of(&self, process: ProcessId) -> Handle<T> {
        Handle(Arc::new(Connection { process, lock: Arc::clone(&self.lock) }))
    }
}

impl<T> Cluster<T> {
    fn close(&self, site: Option<Site>) -> Result<(T, Report)> {
        if has_failed() || !self.lock.state.lock().is_open {
            return Err(Error::ShutDown);
        }
        let actor = Actor::here(0, site);
        let close = |state: &mut State| {
            if state.is_open {
                state.record(&actor, Action::ShutsDown);
                state.close();
            }
            let refusal = state.refuse_own_access(&actor, Purpose::Own, "shuts the cluster down");
            refusal.inspect_err(|_| state.is_value_taken = true)
        };
        // A drop returns no value, so it need not wait for a whole one.
        let is_in_use = |state: &State| {
            site.is_some() && state.writers().any(|(_, user)| user != actor.thread.id())
        };
        let report =
            self.lock.when_given_back(&actor, Purpose::Own, is_in_use, close, |state| {
                let writer = state.writers().next().map(|(writer, _)| writer.process);
                (state.seen.cut_off, state.is_value_taken) = (writer, true);
                Report {
                    entries: state.completed,
                    overlaps: state.seen.occupancy.overlaps,
                    refused: state.seen.refused,
                }
            })?;
        Ok((self.lock.value.own.lock().take().ok_or(Error::ShutDown)?, report))
    }
}

impl<T> Drop for Cluster<T> {
    fn drop(&mut self) {
        _ = self.close(None);
    }
}

impl<T> fmt::Debug for Cluster<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("processes", &self.processes).finish_non_exhaustive()
    }
}

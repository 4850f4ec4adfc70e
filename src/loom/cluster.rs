//! The cluster of a loom model.

use std::fmt;
use std::sync::Arc;

use super::arbiter::{Arbiter, Extension};
use super::guard::{Handle, Resource, ResourceStats};
use super::sync::{self, Mutex};
use crate::actor::ProcessId;
use crate::drivers::network::check_process;
use crate::error::Result;
use crate::guard::Occupancy;

/// Stands in for [`dimex::Cluster`](crate::Cluster) inside `loom::model`.
///
/// It grants the lock in order of arrival, and starts no thread. Dropping it shuts it down.
pub struct Cluster<T> {
    processes: usize,
    resource: Arc<Resource<T>>,
    arbiter: Arc<Mutex<Arbiter>>,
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
    /// A cluster that guards `value` with a correct lock.
    ///
    /// # Panics
    ///
    /// Outside a loom model, or if `processes` is 0.
    pub fn new(processes: usize, value: T) -> Self {
        Self::assemble(processes, value, None)
    }

    /// Like [`new`](Self::new), but with one protection missing.
    pub fn with_flaw(processes: usize, value: T, flaw: Flaw) -> Self {
        Self::assemble(processes, value, Some(flaw))
    }

    fn assemble(processes: usize, value: T, flaw: Option<Flaw>) -> Self {
        assert!(processes > 0, "a cluster needs at least one process");
        let resource =
            Arc::new(Resource::new(value, Occupancy::new(flaw != Some(Flaw::NoFencing))));
        let arbiter = Arbiter::new(resource.clone(), flaw != Some(Flaw::NoExclusion));
        Self { processes, resource, arbiter: Arc::new(Mutex::new(arbiter)) }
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
    pub fn depose_holder(&self) {
        self.arbiter.lock().begin_epoch();
    }

    /// Returns the value. Callers that still wait, and guards that are still alive, get
    /// [`ShutDown`](crate::Error::ShutDown).
    pub fn shutdown(self) -> Result<(T, Report)> {
        self.close()
    }

    fn handle_of(&self, process: ProcessId) -> Handle<T> {
        let line = Extension { process, arbiter: Arc::clone(&self.arbiter) };
        Handle::new(process, Arc::clone(&self.resource), Arc::new(line))
    }
}

impl<T> Cluster<T> {
    /// In the order of a real cluster: first the grants end, and then the resource closes.
    fn close(&self) -> Result<(T, Report)> {
        let entries = self.arbiter.lock().close();
        let (value, ResourceStats { occupancy, refused, .. }) = self.resource.close()?;
        Ok((value, Report { entries, overlaps: occupancy.overlaps, refused }))
    }
}

impl<T> Drop for Cluster<T> {
    fn drop(&mut self) {
        if !sync::has_failed() {
            _ = self.close();
        }
    }
}

impl<T> fmt::Debug for Cluster<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("processes", &self.processes).finish_non_exhaustive()
    }
}

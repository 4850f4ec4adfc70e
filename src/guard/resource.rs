//! The shared value, with the record of who is inside.

use std::collections::BTreeMap;

use super::sync::{Mutex, MutexGuard};
use super::{Holder, Occupancy};
use crate::actor::ProcessId;
use crate::error::{Error, Result};

/// The mutex is held for one access, never for a whole critical section. So two holders really do
/// lose updates between a read and a write.
pub(crate) struct Resource<T>(Mutex<Contents<T>>);

pub(crate) struct Contents<T> {
    /// Gone once the cluster has shut down.
    pub(crate) value: Option<T>,
    seen: ResourceStats,
}

/// All that the resource has seen of its holders. Times are nanoseconds since the start.
#[derive(Clone, Debug, Default)]
pub(crate) struct ResourceStats {
    pub(crate) occupancy: Occupancy,
    pub(crate) poisoned_by: Option<ProcessId>,
    pub(crate) refused: u64,
    /// Entries that had to wait for a request made after their own.
    pub(crate) overtaken: u64,
    /// For each later epoch, the time from the last entry before it to its own first.
    pub(crate) outages: BTreeMap<u64, u64>,
    /// Numbers entries and exits, so that a trace can put them in order.
    passages: u64,
    latest_request: u64,
    latest_entry: u64,
}

/// Proof of an entry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pass {
    pub(crate) holder: Holder,
    pub(crate) passage: u64,
    pub(crate) poisoned_by: Option<ProcessId>,
}

/// The resource as a process sees it, whatever the type of its value.
pub(crate) trait Gate: Send + Sync {
    fn enter(&self, holder: Holder, requested_at: u64, now: u64) -> Pass;
    /// Returns the number of this passage.
    fn exit(&self, process: ProcessId) -> u64;
}

impl<T> Resource<T> {
    pub(crate) fn new(value: T, occupancy: Occupancy) -> Self {
        let seen = ResourceStats { occupancy, ..ResourceStats::default() };
        Self(Mutex::new(Contents { value: Some(value), seen }))
    }

    /// Checks the holder and lends the value in one atomic step, for reads as for writes.
    pub(crate) fn access(&self, holder: Holder) -> Result<MutexGuard<'_, Contents<T>>> {
        let mut contents = self.0.lock();
        if contents.value.is_none() {
            Err(Error::ShutDown)
        } else if !contents.seen.occupancy.is_inside(holder) {
            Err(Error::Crashed(holder.process))
        } else if contents.seen.occupancy.is_fenced(holder) {
            contents.seen.refused += 1;
            Err(Error::Fenced(holder.process))
        } else {
            Ok(contents)
        }
    }

    /// A holder that has been shut out cannot poison the value, any more than touch it.
    pub(crate) fn poison(&self, holder: Holder) {
        let seen = &mut self.0.lock().seen;
        if seen.occupancy.is_inside(holder) && !seen.occupancy.is_fenced(holder) {
            seen.poisoned_by = Some(holder.process);
        }
    }

    /// Takes the value out. Guards that are still alive get errors from now on.
    pub(crate) fn close(&self) -> Result<(T, ResourceStats)> {
        let mut contents = self.0.lock();
        Ok((contents.value.take().ok_or(Error::ShutDown)?, contents.seen.clone()))
    }
}

impl<T> Contents<T> {
    pub(crate) fn clear_poison(&mut self) {
        self.seen.poisoned_by = None;
    }
}

impl<T: Send> Gate for Resource<T> {
    fn enter(&self, holder: Holder, requested_at: u64, now: u64) -> Pass {
        let seen = &mut self.0.lock().seen;
        if holder.token.epoch > seen.occupancy.newest_epoch {
            seen.outages.insert(holder.token.epoch, now.saturating_sub(seen.latest_entry));
        }
        seen.occupancy.enter(holder);
        seen.overtaken += u64::from(seen.latest_request > requested_at);
        seen.latest_request = seen.latest_request.max(requested_at);
        seen.latest_entry = now;
        seen.passages += 1;
        Pass { holder, passage: seen.passages, poisoned_by: seen.poisoned_by }
    }

    fn exit(&self, process: ProcessId) -> u64 {
        let seen = &mut self.0.lock().seen;
        seen.occupancy.exit(process);
        seen.passages += 1;
        seen.passages
    }
}

//! The shipped guard and resource, with an ideal lock in place of the processes.

use std::sync::Arc;
use std::time::Duration;

use crate::actor::ProcessId;
use crate::arbiter::{Arbiter, Extension};
use crate::blocking::{self, Mutex};
use crate::error::Result;
use crate::guard::{Connection, Handle, Line, Occupancy, Resource};

pub(crate) struct Cluster<T> {
    resource: Arc<Resource<T>>,
    arbiter: Arc<Mutex<Arbiter>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flaw {
    NoExclusion,
    NoFencing,
}

pub(crate) struct Report {
    pub(crate) entries: u64,
    pub(crate) overlaps: u64,
    pub(crate) refused: u64,
}

/// A handle whose callers never look for a deadlock, since no time passes in a model.
pub(crate) fn handle<T: Send + 'static>(
    process: ProcessId,
    resource: Arc<Resource<T>>,
    line: Arc<dyn Line>,
) -> Handle<T> {
    Handle(Arc::new(Connection { process, resource, line, patience: Duration::MAX }))
}

impl<T: Send + 'static> Cluster<T> {
    pub(crate) fn new(value: T) -> Self {
        Self::assemble(value, None)
    }

    pub(crate) fn with_flaw(value: T, flaw: Flaw) -> Self {
        Self::assemble(value, Some(flaw))
    }

    fn assemble(value: T, flaw: Option<Flaw>) -> Self {
        let resource =
            Arc::new(Resource::new(value, Occupancy::new(flaw != Some(Flaw::NoFencing))));
        let arbiter = Arbiter::new(resource.clone(), flaw != Some(Flaw::NoExclusion));
        Self { resource, arbiter: Arc::new(Mutex::new(arbiter)) }
    }

    pub(crate) fn handle(&self, process: ProcessId) -> Handle<T> {
        let line = Extension { process, arbiter: Arc::clone(&self.arbiter) };
        handle(process, Arc::clone(&self.resource), Arc::new(line))
    }

    pub(crate) fn depose_holder(&self) {
        self.arbiter.lock().begin_epoch();
    }

    pub(crate) fn shutdown(self) -> Result<(T, Report)> {
        self.close()
    }
}

impl<T> Cluster<T> {
    /// In the order of a real cluster: first the grants end, and then the resource closes.
    fn close(&self) -> Result<(T, Report)> {
        let entries = self.arbiter.lock().close();
        let (value, seen) = self.resource.close()?;
        Ok((value, Report { entries, overlaps: seen.occupancy.overlaps, refused: seen.refused }))
    }
}

impl<T> Drop for Cluster<T> {
    fn drop(&mut self) {
        if !blocking::has_failed() {
            _ = self.close();
        }
    }
}

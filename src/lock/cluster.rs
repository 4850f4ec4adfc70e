//! A running cluster that users' own threads lock.

use crate::drivers::network::{CHAOS_HORIZON, Fault, check_process};
use std::fmt;
use std::sync::Arc;

use super::LockSpec;
use super::admission::Admission;
use super::callers::Callers;
use crate::actor::ProcessId;
use crate::drivers::process::{Client, Plan};
use crate::drivers::report::{Report, Stop};
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::threads::{ThreadGroup, Watchdog};
use crate::error::Result;
use crate::guard::{Handle, Resource};
use crate::lock::Algorithm;

/// Processes on threads of their own, which guard one value with a lock algorithm.
///
/// Dropping the cluster stops and joins every thread, as [`shutdown`](Self::shutdown) does.
pub struct Cluster<T> {
    // Fields drop in this order: first the threads end, and then the resource closes.
    watchdog: Watchdog,
    group: ThreadGroup,
    resource: Closing<T>,
    setup: Setup,
    spec: Spec,
}

impl Cluster<()> {
    /// The default [`Setup`]. Finish it with [`Setup::start`].
    pub fn builder() -> Setup {
        Setup::new()
    }
}

impl Setup {
    /// Starts a cluster that guards `value` with algorithm `A`.
    ///
    /// To choose the algorithm at run time, see [`AnyAlgorithm::start`](crate::AnyAlgorithm::start).
    pub fn start<A: Algorithm, T: Send + 'static>(&self, value: T) -> Result<Cluster<T>> {
        Cluster::start(self, LockSpec::of::<A>(), value)
    }
}

impl<T: Send + 'static> Cluster<T> {
    pub(crate) fn start(setup: &Setup, lock: LockSpec, value: T) -> Result<Self> {
        let LockSpec { spec, launch, .. } = lock;
        setup.validate(&spec)?;
        let resource = Arc::new(lock.resource(setup, value));
        let plan = Plan {
            setup,
            spec,
            faults: setup.all_faults(&spec, CHAOS_HORIZON),
            inputs: Vec::new(),
            backlog: setup.backlog(0),
            clients: (0..setup.processes)
                .map(|me| {
                    Box::new(Callers::new(Admission::new(me, resource.clone()))) as Box<dyn Client>
                })
                .collect(),
        };
        let detector = plan.stall_detector();
        let group = launch(plan)?;
        let watchdog = Watchdog::start(&group, detector, setup.progress.clone())?;
        Ok(Self { watchdog, group, resource: Closing(resource), setup: setup.clone(), spec })
    }

    /// The handle of one process.
    pub fn handle(&self, process: ProcessId) -> Result<Handle<T>> {
        check_process(process, self.setup.processes)?;
        Ok(self.handle_of(process))
    }

    /// The handle of every process, in order of id.
    pub fn handles(&self) -> Vec<Handle<T>> {
        (0..self.setup.processes).map(|process| self.handle_of(process)).collect()
    }

    /// Causes a fault, and returns once it has struck.
    ///
    /// Drop any [`Access`](crate::Access) first, since the processes may have to wait for it.
    pub fn inject(&self, fault: Fault) -> Result<()> {
        self.group.inject(&fault)
    }

    /// Stops and joins every thread, and returns the value. Callers that still wait, and guards
    /// that are still alive, get [`ShutDown`](crate::Error::ShutDown).
    ///
    /// # Errors
    ///
    /// [`Panicked`](crate::Error::Panicked) if the algorithm has panicked. The value is then
    /// dropped, since nothing says who was let in.
    pub fn shutdown(mut self) -> Result<(T, Report)> {
        let stuck_at = self.watchdog.stop();
        let has_stalled = stuck_at == Some(self.group.statuses.total().completed);
        let ending = self.group.finish(if has_stalled { Stop::Stalled } else { Stop::Finished })?;
        let (value, seen) = self.resource.0.close()?;
        Ok((value, Report::new(&self.setup, self.spec, ending, &seen, &seen.occupancy)?))
    }

    fn handle_of(&self, process: ProcessId) -> Handle<T> {
        Handle::new(process, Arc::clone(&self.resource.0), self.group.remotes[process].clone())
    }
}

impl<T> fmt::Debug for Cluster<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster")
            .field("algorithm", &self.spec.name)
            .field("setup", &self.setup)
            .finish_non_exhaustive()
    }
}

/// Closes the resource when the cluster goes, whatever handles and guards remain.
struct Closing<T>(Arc<Resource<T>>);

impl<T> Drop for Closing<T> {
    fn drop(&mut self) {
        _ = self.0.close();
    }
}

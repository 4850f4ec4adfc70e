//! A running cluster that users' own threads lock.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_utils::sync::WaitGroup;

use super::callers::Callers;
use super::crew::{Crew, Launch, launch_lock};
use super::watcher::Watcher;
use super::worker::Order;
use crate::blueprint::Blueprint;
use crate::error::Result;
use crate::guard::{Handle, Resource};
use crate::network::{Fault, check_process};
use crate::process::{Client, Plan};
use crate::protocol::{Algorithm, ProcessId};
use crate::report::Report;
use crate::setup::Setup;

/// Chaos cannot know how long a cluster will live, so it strikes within about this time.
const CHAOS_HORIZON: Duration = Duration::from_secs(1);

/// Processes on threads of their own, which guard one value with a lock algorithm.
///
/// Dropping the cluster stops and joins every thread, as [`shutdown`](Self::shutdown) does.
pub struct Cluster<T> {
    // Fields drop in this order: first the threads end, and then the resource closes.
    watcher: Watcher,
    crew: Crew,
    resource: Closing<T>,
    setup: Setup,
    blueprint: Blueprint,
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
        Cluster::start(self, Blueprint::of::<A>(), launch_lock::<A>, value)
    }
}

impl<T: Send + 'static> Cluster<T> {
    pub(crate) fn start(
        setup: &Setup,
        blueprint: Blueprint,
        launch: Launch,
        value: T,
    ) -> Result<Self> {
        setup.validate(&blueprint)?;
        let resource = Arc::new(Resource::new(value, setup.fencing));
        let plan = Plan {
            setup,
            blueprint,
            faults: setup.all_faults(&blueprint, CHAOS_HORIZON),
            gate: resource.clone(),
            clients: (0..setup.processes)
                .map(|me| Box::new(Callers::new(me)) as Box<dyn Client>)
                .collect(),
        };
        let watch = plan.watch();
        let crew = launch(plan)?;
        let watcher = Watcher::start(&crew, watch, setup.progress.clone())?;
        Ok(Self { watcher, crew, resource: Closing(resource), setup: setup.clone(), blueprint })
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
        fault.validate(self.setup.processes)?;
        let struck = WaitGroup::new();
        for (_, remote) in
            self.crew.remotes.iter().enumerate().filter(|(id, _)| fault.concerns(*id))
        {
            remote.order(Order::Suffer(Box::new(fault.clone()), struck.clone()));
        }
        struck.wait();
        Ok(())
    }

    /// Stops and joins every thread, and returns the value. Callers that still wait, and guards
    /// that are still alive, get [`ShutDown`](crate::Error::ShutDown).
    ///
    /// # Errors
    ///
    /// [`Panicked`](crate::Error::Panicked) if the algorithm has panicked. The value is then
    /// dropped, since nothing says who was let in.
    pub fn shutdown(mut self) -> Result<(T, Report)> {
        let stuck_at = self.watcher.stop();
        let has_stalled = stuck_at == Some(self.crew.board.total().completed);
        let ending = self.crew.finish(has_stalled)?;
        let (value, seen) = self.resource.0.close()?;
        Ok((value, Report::new(&self.setup, self.blueprint, ending, &seen, false)))
    }

    fn handle_of(&self, process: ProcessId) -> Handle<T> {
        Handle::new(process, Arc::clone(&self.resource.0), self.crew.remotes[process].clone())
    }
}

impl<T> fmt::Debug for Cluster<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster")
            .field("algorithm", &self.blueprint.name)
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

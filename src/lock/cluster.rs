//! A running cluster that users' own threads lock.

use std::fmt;
use std::sync::Arc;

use super::Tally;
use super::admission::Admission;
use super::callers::Callers;
use super::spec::{launch, report, resource, sharing_of, spec_of};
use crate::actor::ProcessId;
use crate::drivers::network::{CHAOS_HORIZON, Fault, check_process};
use crate::drivers::process::Plan;
use crate::drivers::report::{Report, Stop};
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::threads::{Launch, Order, Remote, ThreadGroup, Watchdog};
use crate::drivers::watch::Watch;
use crate::error::{Error, Result, require};
use crate::guard::{Call, Connection, Handle, Line, Resource, Sharing};
use crate::lock::Algorithm;
use crate::trace::Trace;

/// The most accesses and notes that are recorded, since they stay in memory.
const MAX_REMARKS: usize = 1_000_000;

/// Processes on threads of their own, which guard one value with a lock algorithm.
///
/// Dropping the cluster stops and joins every thread, as [`shutdown`](Self::shutdown) does. One
/// whose handler [hangs](Error::Hung) is left behind, with an error in the log.
///
/// Its threads are real, so a model sees nothing of them and passes whatever its bugs. Use
/// `dimex::loom::Cluster` there. This one refuses to start in a model.
pub struct Cluster<T> {
    // Fields drop in this order: first the threads end, and then the resource closes.
    watchdog: Watchdog,
    group: ThreadGroup,
    resource: Closing<T>,
    setup: Setup,
    spec: &'static Spec,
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
        Cluster::start(self, spec_of::<A>(), launch::<A>, sharing_of::<A>(), value)
    }
}

impl<T: Send + 'static> Cluster<T> {
    pub(crate) fn start(
        setup: &Setup,
        spec: &'static Spec,
        launch: Launch,
        sharing: Sharing,
        value: T,
    ) -> Result<Self> {
        require!(
            !is_in_a_model(),
            "a model cannot see the threads of `dimex::Cluster`; use `dimex::loom::Cluster` in a model"
        );
        setup.validate(spec)?;
        let setup = &match setup.recorded_events {
            Some(events) => setup.clone().record(events.min(Trace::MAX_EVENTS - MAX_REMARKS)),
            None => setup.clone(),
        };
        let resource = Arc::new(resource(sharing, setup, value));
        resource.state().remarks.room = setup.recorded_events.unwrap_or(0).min(MAX_REMARKS);
        let callers = |me| Callers::new(Admission::new(me, resource.clone()));
        let plan = Plan::new(setup, spec, CHAOS_HORIZON, callers);
        resource.state().name = Some(Arc::clone(&plan.name));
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
    /// # Errors
    ///
    /// [`Deadlock`](Error::Deadlock) for a crash of a process through which this thread has
    /// an [`Access`](crate::Access), since the crash could not take that away.
    pub fn inject(&self, fault: Fault) -> Result<()> {
        let is_hit = |process| fault.crashes(process);
        self.resource.0.state().refuse_own_access(is_hit, "crashes its process")?;
        self.group.inject(&fault)
    }

    /// The counts so far, and who holds the lock.
    pub fn tally(&self) -> Tally {
        Tally::of(&self.resource.0)
    }

    /// Stops and joins every thread, and returns the value. Another thread whose guard has written
    /// has the [patience](Setup::patience) to finish. All other guards, and callers that still wait,
    /// get [`ShutDown`](Error::ShutDown).
    ///
    /// # Errors
    ///
    /// [`HalfUpdated`](Error::HalfUpdated), with the value, if a guard that has written is still
    /// alive, or the lock is poisoned. [`Panicked`](Error::Panicked) or [`Hung`](Error::Hung) if the
    /// algorithm is; to have the value all the same, use [`into_parts`](Self::into_parts).
    /// [`Deadlock`](Error::Deadlock) if this thread has an [`Access`](crate::Access).
    pub fn shutdown(self) -> Result<(T, Report)> {
        match self.end()? {
            (_, Err(error), _) => Err(error),
            (value, Ok(_), Some(half_update)) => Err(Error::half_updated(half_update, value)),
            (value, Ok(report), None) => Ok((value, report)),
        }
    }

    /// Like [`shutdown`](Self::shutdown), but returns the value in whatever state it is. Beside one
    /// that may be half updated, the verdict is never `Ok`. After a panic of the algorithm there is no
    /// report, and nothing says who was let in to the value.
    pub fn into_parts(self) -> Result<(T, Result<Report>)> {
        let (value, mut report, half_update) = self.end()?;
        if let (Ok(report), Some(cause)) = (&mut report, half_update) {
            report.leave_unfinished(format!("the value may be half updated: {cause}"));
        }
        Ok((value, report))
    }

    /// Also returns why the value may not be whole, if so.
    fn end(mut self) -> Result<(T, Result<Report>, Option<String>)> {
        let stuck_at = self.watchdog.stop();
        let has_stalled = stuck_at == Some(self.group.statuses.total().completed);
        let ending = self.group.finish(if has_stalled { Stop::Stalled } else { Stop::Finished });
        self.resource.0.let_finish(self.setup.patience_with(self.spec));
        let (value, seen) = self.resource.0.close()?;
        let report = ending.and_then(|ending| report(&self.setup, self.spec, ending, &seen));
        Ok((value, report.map(|report| self.resource.complete(report)), seen.half_update()))
    }

    fn handle_of(&self, process: ProcessId) -> Handle<T> {
        Handle(Arc::new(Connection {
            process,
            resource: Arc::clone(&self.resource.0),
            line: Arc::new(WatchedLine {
                remote: Arc::clone(&self.group.remotes[process]),
                watch: Arc::clone(&self.group.supervisor.watch),
            }),
            patience: self.setup.patience_with(self.spec),
        }))
    }
}

struct WatchedLine {
    remote: Arc<Remote>,
    watch: Arc<Watch>,
}

impl Line for WatchedLine {
    fn call(&self, call: Call) {
        self.remote.order(Order::Call(Box::new(call)));
    }

    fn check(&self) -> Result<()> {
        self.watch.look()
    }
}

fn is_in_a_model() -> bool {
    #[cfg(feature = "model")]
    if crate::model::is_running() {
        return true;
    }
    // A call into loom panics outside a model, so it is tried only on a coroutine of loom's kind.
    #[cfg(feature = "loom")]
    if generator::is_generator() {
        return std::panic::catch_unwind(loom::thread::current).is_ok();
    }
    false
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

impl<T> Closing<T> {
    /// Adds what the callers know and the processes do not.
    fn complete(&self, mut report: Report) -> Report {
        let state = &mut *self.0.state();
        report.abandoned = state.guards.abandoned;
        let remarks = std::mem::take(&mut state.remarks.list);
        if state.remarks.room == 0 && !remarks.is_empty() {
            let caveat =
                format!("the trace has the first {} accesses and notes only", remarks.len());
            report.caveats.push(caveat);
        }
        report.recording = report.recording.map(|recording| recording.with_remarks(remarks));
        report
    }
}

impl<T> Drop for Closing<T> {
    fn drop(&mut self) {
        _ = self.0.close();
    }
}

//! An algorithm as a value, and the way from it to every driver.

use std::fmt;

use crate::actor::Algorithm;
use crate::drivers::checker::{self, Bounds, Check};
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::{self, Replay};
use crate::drivers::threads::{self, Launch};
use crate::error::{Result, require};
use crate::lock::{Cluster, Run, Workload};
use crate::trace::Trace;

/// A built-in algorithm or your own, ready to be run, checked and replayed.
///
/// ```
/// use dimex::{AnyAlgorithm, Bounds, Verdict};
///
/// let flawed = AnyAlgorithm::named("ricart-agrawala-no-tiebreak")?;
/// let check = flawed.check(&Bounds::new().processes(2))?;
/// assert_eq!(check.verdict, Verdict::Overlap);
/// assert_eq!(check.counterexample.map(|trace| trace.steps()), Some(6));
/// # Ok::<(), dimex::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct AnyAlgorithm {
    pub(crate) spec: Spec,
    launch: Launch,
}

impl AnyAlgorithm {
    /// Two-phase commit, to check and to replay. To run it, see [`commit`](crate::commit).
    pub const TWO_PHASE_COMMIT: Self =
        Self { spec: Spec::TWO_PHASE_COMMIT, launch: threads::launch_boxed };

    /// The algorithm that type `A` implements.
    pub const fn of<A: Algorithm>() -> Self {
        Self { spec: Spec::of::<A>(), launch: threads::launch_lock::<A> }
    }

    /// Its [name](Algorithm::NAME).
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    /// Starts a cluster that guards `value`, for your own threads to lock.
    pub fn start<T: Send + 'static>(&self, setup: &Setup, value: T) -> Result<Cluster<T>> {
        Cluster::start(setup, self.lock()?, self.launch, value)
    }

    /// Hammers a shared counter on real threads, until the work is done or is stuck.
    pub fn run(&self, setup: &Setup, workload: &Workload) -> Result<Run> {
        workload.run(setup, self.lock()?, &|plan| threads::run(self.launch, plan))
    }

    /// Like [`run`](Self::run), but in virtual time on this thread. One seed gives one run.
    ///
    /// A step takes no time, and a message or a timer takes at least a microsecond.
    pub fn simulate(&self, setup: &Setup, workload: &Workload) -> Result<Run> {
        workload.run(setup, self.lock()?, &crate::drivers::simulator::run)
    }

    /// Explores every order of requests, deliveries, exits, timers and faults within the bounds.
    pub fn check(&self, bounds: &Bounds) -> Result<Check> {
        checker::check(&self.spec, bounds)
    }

    /// Gives the trace's steps to the state machines again.
    ///
    /// # Errors
    ///
    /// [`Error::Trace`](crate::Error::Trace) names the first line at which the two disagree.
    pub fn replay(&self, trace: &Trace) -> Result<Replay> {
        stepper::replay(&self.spec, trace, &mut |_, _| {})
    }

    /// Cuts a failing trace to a few steps that fail with the same verdict.
    pub fn shrink(&self, trace: &Trace) -> Result<Trace> {
        stepper::shrink(&self.spec, trace)
    }

    fn lock(&self) -> Result<Spec> {
        require!(self.spec.is_lock, "two-phase commit is no lock; run it with `commit`");
        Ok(self.spec)
    }
}

impl fmt::Debug for AnyAlgorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyAlgorithm").field(&self.name()).finish()
    }
}

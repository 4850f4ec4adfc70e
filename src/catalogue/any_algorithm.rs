//! An algorithm as a value, and the way from it to every driver.

use std::fmt;

use crate::actor::{Actor, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::boxed::Boxed;
use crate::drivers::checker::{self, Check};
use crate::drivers::interrupt::Interrupt;
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::{self, Position, Replay, Stepper};
use crate::drivers::{Drive, simulator, threads};
use crate::error::{Error, Result};
use crate::guard::Sharing;
use crate::lock::{Algorithm, Cluster, Run, Workload};
use crate::system::Protocol;
use crate::trace::Trace;
use crate::{commit, lock, system};

/// A built-in algorithm, or an algorithm or actor of your own, ready to be run, checked and replayed.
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
    pub(crate) spec: &'static Spec,
    pub(crate) kind: Kind,
    launch: threads::Launch,
}

/// What it takes to give a protocol work.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Lock(Sharing),
    Commit,
    Actor,
}

impl AnyAlgorithm {
    /// Two-phase commit, to check and to replay. To run it, see [`commit`].
    pub const TWO_PHASE_COMMIT: Self = Self::boxed(commit::TWO_PHASE, Kind::Commit);

    pub(crate) const IMPATIENT_COMMIT: Self = Self::boxed(commit::IMPATIENT, Kind::Commit);

    /// The algorithm that type `A` implements.
    pub const fn of<A: Algorithm>() -> Self {
        let (spec, kind) = (lock::spec_of::<A>(), Kind::Lock(lock::sharing_of::<A>()));
        // Only a release build is worth a process loop for each algorithm.
        if cfg!(debug_assertions) {
            Self::boxed(spec, kind)
        } else {
            Self { spec, kind, launch: lock::launch::<A> }
        }
    }

    /// It shares one process loop with all others, which builds sooner and runs slower.
    pub(super) const fn boxed(spec: &'static Spec, kind: Kind) -> Self {
        Self { spec, kind, launch: threads::launch::<Boxed> }
    }

    /// The protocol that actors of type `A` follow.
    pub const fn of_actor<A: Actor>() -> Self {
        Self::boxed(system::spec_of::<A>(), Kind::Actor)
    }

    /// Its [name](Algorithm::NAME).
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    /// Starts a cluster that guards `value`, for your own threads to lock.
    pub fn start<T: Send + 'static>(&self, setup: &Setup, value: T) -> Result<Cluster<T>> {
        Cluster::start(setup, self.spec, self.launch, self.sharing()?, value)
    }

    /// Hammers a shared counter on real threads, until the work is done or is stuck.
    ///
    /// Actors have no counter. Each active one gets each of its [inputs](Actor::inputs) and operations once for
    /// each entry, and they run until they are quiet.
    pub fn run(&self, setup: &Setup, workload: &Workload) -> Result<Run> {
        self.work(setup, workload, &|plan| threads::run(self.launch, plan))
    }

    /// Like [`run`](Self::run), but in virtual time on one thread. One seed gives one run.
    ///
    /// A step takes no time, and a message or a timer takes at least a microsecond.
    pub fn simulate(&self, setup: &Setup, workload: &Workload) -> Result<Run> {
        match self.work(setup, workload, &simulator::run) {
            // The panic came after the end of the recording, and the same seed brings it again.
            Err(Error::Panicked { trace: None, .. }) if setup.recorded_events != Some(0) => {
                self.work(&setup.clone().record(usize::MAX), workload, &simulator::run)
            }
            run => run,
        }
    }

    /// Explores every order of requests, deliveries, exits, timers and faults within the bounds.
    ///
    /// It gives the gravest failure. A pass that rests on [`rebase`](Algorithm::rebase) is also held
    /// against a long run.
    ///
    /// # Errors
    ///
    /// [`Panicked`](Error::Panicked) with a shortest way to the panic, [`Impure`](Error::Impure),
    /// and [`Hung`](Error::Hung).
    pub fn check(&self, bounds: &Bounds) -> Result<Check> {
        let quota = bounds.quota();
        let check = checker::check(self.spec, bounds, &quota)?;
        if check.verdict == Verdict::Ok && check.rests_on_rebase {
            return super::long_run::hold_against(check, self.spec, bounds, &quota);
        }
        Ok(check)
    }

    /// Gives the trace's steps to the state machines again.
    ///
    /// # Errors
    ///
    /// [`Error::Trace`] names the first line at which the two disagree.
    pub fn replay(&self, trace: &Trace) -> Result<Replay> {
        stepper::replay(self.spec, trace, &mut |_, _| {})
    }

    /// Cuts a failing trace to a few steps that fail with the same verdict.
    pub fn shrink(&self, trace: &Trace) -> Result<Trace> {
        stepper::shrink(self.spec, trace, stepper::ShrinkLimit::until(Interrupt::default()))
    }

    /// A system to step by hand.
    pub fn stepper(&self, bounds: &Bounds) -> Result<Stepper> {
        Ok(Stepper::new(Position::start(self.spec, bounds)?, bounds))
    }

    pub(crate) fn sharing(&self) -> Result<Sharing> {
        let remedy = match self.kind {
            Kind::Lock(sharing) => return Ok(sharing),
            Kind::Commit => "run it with `commit`",
            Kind::Actor => "start actors with `Setup::spawn`",
        };
        Err(Error::Invalid(format!("{} is no lock; {remedy}", self.name())))
    }

    fn work(&self, setup: &Setup, workload: &Workload, drive: Drive<'_>) -> Result<Run> {
        if !matches!(self.kind, Kind::Actor) {
            return workload.run(setup, self.spec, self.sharing()?, drive);
        }
        setup.validate(self.spec)?;
        let active = workload.validate(setup.processes)?;
        let mut report = system::run_inputs(setup, self.spec, &active, workload.entries, drive)?;
        report.ignored.extend(workload.ignored_by_actors());
        Ok(Run { counter: 0, reads: 0, report })
    }
}

/// An `AnyAlgorithm` is `Copy`, so the protocol's configuration then lives until the program ends. Convert
/// it once, and copy the result.
impl<A: Actor> From<Protocol<A>> for AnyAlgorithm {
    fn from(protocol: Protocol<A>) -> Self {
        Self::boxed(Box::leak(Box::new(protocol.spec())), Kind::Actor)
    }
}

impl fmt::Debug for AnyAlgorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyAlgorithm").field(&self.name()).finish()
    }
}

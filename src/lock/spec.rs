//! Describes a lock algorithm to the drivers.

use std::any::Any;
use std::marker::PhantomData;
use std::time::Duration;

use super::Algorithm;
use super::protocol::LockProcess;
use super::recovery;
use crate::actor::{AnyProperty, Constant, ProcessId, Property};
use crate::drivers::boxed::Boxed;
use crate::drivers::network::When;
use crate::drivers::process::Plan;
use crate::drivers::properties::Projection;
use crate::drivers::report::{Ending, Report};
use crate::drivers::setup::Setup;
use crate::drivers::spec::{Addressed, AnySymmetry, Definition, Family, Options, Spec, rebase_as};
use crate::drivers::threads::{self, ThreadGroup};
use crate::error::Result;
use crate::guard::{Occupancy, Resource, ResourceStats, Sharing};
use crate::trace::Monitor;

const LOCKS: Family = Family {
    fewest_processes: 1,
    milestone: Some(When::Holding),
    no_recovery: None,
    uses_timeouts: false,
    early_timeouts: None,
    records_all: false,
    revision: recovery::REVISION,
};

struct LockOf<A>(PhantomData<fn() -> A>);

pub(crate) const fn spec_of<A: Algorithm>() -> &'static Spec {
    const { &Spec::new(A::NAME, &LOCKS, A::SURVIVES, &LockOf::<A>(PhantomData)) }
}

pub(crate) fn launch<A: Algorithm>(plan: Plan<'_>) -> Result<ThreadGroup> {
    if plan.setup.recover {
        threads::launch::<Boxed>(plan)
    } else {
        threads::launch::<LockProcess<A>>(plan)
    }
}

impl<A: Algorithm> Definition for LockOf<A> {
    fn build(&self, me: ProcessId, options: &Options) -> Boxed {
        if !options.recover {
            return Boxed::new(LockProcess::new(A::new(me, options.processes), A::READERS_SHARE));
        }
        let algorithm =
            Constant((|me, processes| Boxed::new(A::new(me, processes))) as fn(_, _) -> _);
        recovery::build(algorithm, A::READERS_SHARE, me, options)
    }

    fn has_rules_of(&self, options: &Options) -> bool {
        !options.recover || options.revision == recovery::REVISION
    }

    fn supports(&self, processes: usize) -> bool {
        A::supports(processes)
    }

    fn monitor(&self, options: &Options) -> Box<dyn Monitor> {
        Box::new(Occupancy::new(options.fencing).sharing(sharing_of::<A>(), options.processes))
    }

    fn properties(&self) -> Vec<AnyProperty> {
        A::properties().into_iter().map(Property::erase).collect()
    }

    fn properties_under(&self, options: &Options) -> Vec<AnyProperty> {
        recovery::properties(self.properties(), options)
    }

    fn projection(&self, options: &Options) -> Option<Box<dyn Projection>> {
        recovery::projection(options)
    }

    fn rebase(&self, places: Vec<&mut dyn Any>, boxed: &mut Vec<Addressed>) {
        // Under recovery the states are of another type, and stay as they are.
        rebase_as(A::rebase, places, boxed);
    }

    fn symmetry(&self, processes: usize) -> Option<AnySymmetry> {
        Some(AnySymmetry::new(
            A::symmetry()?,
            processes,
            |process: &mut LockProcess<A>, symmetry, renaming| {
                (symmetry.state)(&mut process.lock, renaming);
            },
        ))
    }
}

pub(crate) const fn sharing_of<A: Algorithm>() -> Sharing {
    Sharing { readers: A::READERS_SHARE, may_share: A::may_share }
}

pub(super) fn resource<T>(sharing: Sharing, setup: &Setup, value: T) -> Resource<T> {
    Resource::new(value, Occupancy::new(setup.fencing).sharing(sharing, setup.processes))
}

/// The drivers' report, with what the resource has `seen`.
pub(super) fn report(
    setup: &Setup,
    spec: &Spec,
    ending: Ending,
    seen: &ResourceStats,
) -> Result<Report> {
    let mut report = Report::new(setup, spec, ending, seen.occupancy.failure())?;
    for view in &mut report.views {
        view.recovery_time = seen.outages.get(&view.epoch).copied().map(Duration::from_nanos);
    }
    let ResourceStats { refused, poisoned_by, overtaken, .. } = *seen;
    let Occupancy { overlaps, first_overlap, .. } = seen.occupancy;
    Ok(Report { overlaps, first_overlap, refused, poisoned_by, overtaken, ..report })
}

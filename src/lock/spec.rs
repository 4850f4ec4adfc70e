//! Describes a lock algorithm to the drivers.

use std::any::Any;

use super::Algorithm;
use super::protocol::LockProcess;
use super::recovery::{Constructor, Routing};
use crate::actor::{BoxedMessage, ProcessId, Property};
use crate::drivers::boxed::Boxed;
use crate::drivers::network::When;
use crate::drivers::process::Plan;
use crate::drivers::setup::Setup;
use crate::drivers::spec::{Addressed, Family, Options, Spec};
use crate::drivers::supervisor::Supervisor;
use crate::drivers::threads::{self, Launch, ThreadGroup};
use crate::error::Result;
use crate::guard::{MayShare, Occupancy, Resource};
use crate::trace::Source;

const LOCKS: Family = Family {
    fewest_processes: 1,
    milestone: Some(When::Holding),
    no_recovery: None,
    uses_timeouts: false,
    early_timeouts: None,
    records_all: false,
};

/// A [`Spec`], and what else it takes to guard a resource.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LockSpec {
    pub(crate) spec: Spec,
    pub(crate) launch: Launch,
    pub(crate) may_share: MayShare,
}

impl LockSpec {
    pub(crate) const fn of<A: Algorithm>() -> Self {
        Self { launch: launch::<A>, ..Self::boxed::<A>() }
    }

    /// It shares one process loop with all others, which builds sooner and runs slower.
    pub(crate) const fn boxed<A: Algorithm>() -> Self {
        let spec = Spec {
            name: A::NAME,
            family: &LOCKS,
            supports: A::supports,
            survives: A::SURVIVES,
            build: build::<A>,
            monitor: |options| Box::new(occupancy(A::may_share, options)),
            properties: || A::properties().into_iter().map(Property::erase).collect(),
            inputs: |_, _| Vec::new(),
            rebase: rebase::<A>,
        };
        Self { spec, launch: threads::launch_boxed, may_share: A::may_share }
    }

    pub(crate) fn resource<T>(&self, setup: &Setup, value: T) -> Resource<T> {
        Resource::new(value, occupancy(self.may_share, &setup.options()))
    }
}

fn occupancy(may_share: MayShare, options: &Options) -> Occupancy {
    Occupancy::new(options.fencing).sharing(may_share, options.processes)
}

fn build<A: Algorithm>(me: ProcessId, options: &Options) -> Boxed {
    if options.recover {
        recovering(Constructor::of::<A>(), me, options)
    } else {
        Boxed::new(LockProcess::new(A::new(me, options.processes)))
    }
}

fn recovering(algorithm: Constructor, me: ProcessId, options: &Options) -> Boxed {
    Boxed::new(LockProcess::new(Routing::new(algorithm, me, options.processes, options.timeouts)))
}

fn rebase<A: Algorithm>(places: Vec<&mut dyn Any>, boxed: &mut Vec<Addressed>) {
    // Under recovery the states are of another type, and stay as they are.
    let places: Option<Vec<&mut A>> = places.into_iter().map(<dyn Any>::downcast_mut).collect();
    let Some(places) = places else { return };
    let mut states: Vec<A> = places.iter().map(|state| A::clone(state)).collect();
    let mut messages = boxed.drain(..).map(|(from, to, one)| (from, to, one.unbox())).collect();
    A::rebase(&mut states, &mut messages);
    for (place, state) in places.into_iter().zip(states) {
        *place = state;
    }
    boxed.extend(messages.into_iter().map(|(from, to, one)| (from, to, BoxedMessage::new(one))));
}

/// Compiles the process loop for `A` itself, which spares every message an allocation.
fn launch<A: Algorithm>(plan: Plan<'_>) -> Result<ThreadGroup> {
    if plan.setup.recover {
        return threads::launch_boxed(plan);
    }
    let (policy, threads) = (plan.setup.link_policy(), plan.setup.threads);
    let build = |me, options: &Options| LockProcess::new(A::new(me, options.processes));
    ThreadGroup::launch(Supervisor::start(plan, Source::Threads, &policy, build)?, threads)
}

//! What goes with the processes of every run, on real threads or in the simulator: the watch on
//! their calls, and the judge of their properties.

use std::mem;
use std::sync::Arc;

use super::boxed::Boxed;
use super::handler::Call;
use super::live_judge::{Finding, LiveJudge};
use super::network::LinkPolicy;
use super::process::{Feed, Plan, Process};
use super::properties::Properties;
use super::protocol::Protocol;
use super::spec::Options;
use super::watch::Watch;
use crate::actor::ProcessId;
use crate::error::{Result, catch_panic};
use crate::trace::Source;

/// Dropping it ends the judge's thread.
pub(crate) struct Supervisor {
    pub(crate) watch: Arc<Watch>,
    judge: Option<LiveJudge>,
}

impl Supervisor {
    /// Builds the processes of a plan, which are not yet started.
    pub(crate) fn start<P: Protocol>(
        plan: Plan<'_>,
        source: Source,
        policy: &LinkPolicy,
        build: fn(ProcessId, &Options) -> P,
    ) -> Result<(Self, Vec<Process<P>>)> {
        let options = plan.setup.options();
        let watch = Watch::new(options.processes, plan.setup.patience_with(&plan.spec));
        let new = move |me| Call::Method("new", me).run(|| catch_panic(me, || build(me, &options)));
        let protocols: Result<_> = watch.run(move || (0..options.processes).map(new).collect())?;
        let protocols = protocols?;
        let this = Self::with_judge(&plan, source, watch)?;
        let processes = plan.processes(policy, protocols, &this.watch, this.feed());
        Ok((this, processes))
    }

    /// The same for a protocol of any type, which also gets the plan's messages from outside.
    pub(crate) fn start_boxed(
        mut plan: Plan<'_>,
        source: Source,
        policy: &LinkPolicy,
    ) -> Result<(Self, Vec<Process<Boxed>>)> {
        let (build, inputs) = (plan.spec.build, mem::take(&mut plan.inputs));
        let (this, mut processes) = Self::start(plan, source, policy, build)?;
        for (to, message) in inputs {
            processes[to].tell(message);
        }
        Ok((this, processes))
    }

    pub(crate) fn feed(&self) -> Option<&Arc<Feed>> {
        self.judge.as_ref().map(|judge| &judge.feed)
    }

    /// The *always* that has broken so far, if one has.
    pub(crate) fn broken(&self) -> Option<&'static str> {
        self.judge.as_ref()?.broken()
    }

    /// Call it once the processes have stopped. `None` if nothing was judged.
    pub(crate) fn finish(&mut self) -> Option<Result<Finding>> {
        Some(self.judge.take()?.finish(&self.watch))
    }

    fn with_judge(plan: &Plan<'_>, source: Source, watch: Watch) -> Result<Self> {
        let Plan { setup, spec, .. } = *plan;
        let is_needed = setup.judges_properties && !Properties::of(&spec)?.is_empty();
        let judge = is_needed.then(|| LiveJudge::start(spec, setup.header(&spec, source), &watch));
        Ok(Self { judge: judge.transpose()?, watch: Arc::new(watch) })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.finish();
    }
}

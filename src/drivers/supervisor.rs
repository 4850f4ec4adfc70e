//! What goes with the processes of every run, on real threads or in the simulator: the watch on
//! their calls, and the judge of their properties.

use std::sync::Arc;

use super::boxed::Boxed;
use super::live_judge::{Finding, LiveJudge};
use super::machine::StateMachine;
use super::network::LinkPolicy;
use super::process::{Feed, Plan, Process};
use super::watch::Watch;
use crate::error::Result;
use crate::trace::Source;

/// Dropping it ends the judge's thread.
pub(crate) struct Supervisor {
    pub(crate) watch: Arc<Watch>,
    pub(crate) name: Arc<str>,
    judge: Option<LiveJudge>,
}

impl Supervisor {
    /// Builds the processes of a plan, which are not yet started.
    pub(crate) fn start<P: StateMachine>(
        plan: Plan<'_>,
        source: Source,
        policy: &LinkPolicy,
    ) -> Result<(Self, Vec<Process<P>>)> {
        let (this, machines) = Self::with_machines(&plan, source)?;
        let machines = machines.into_iter().map(Boxed::unbox).collect();
        let processes = plan.processes(policy, machines, &this.watch, this.feed());
        Ok((this, processes))
    }

    /// The part of `start` that is compiled once for all protocols.
    fn with_machines(plan: &Plan<'_>, source: Source) -> Result<(Self, Vec<Boxed>)> {
        let (setup, spec, options) =
            (plan.setup, plan.spec.clone(), plan.setup.options(&plan.spec));
        let watch = Arc::new(Watch::new(options.processes, setup.patience_with(&spec)));
        let new = move |me| spec.new_process(me, &options);
        let machines =
            watch.run(move || (0..options.processes).map(new).collect::<Result<_>>())??;
        let is_needed = setup.judges_properties && !plan.spec.checked_properties()?.is_empty();
        let start = || {
            LiveJudge::start(
                plan.spec.clone(),
                setup.header(&plan.spec, source),
                plan.name.clone(),
                &watch,
            )
        };
        let judge = is_needed.then(start).transpose()?;
        Ok((Self { judge, watch, name: plan.name.clone() }, machines))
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
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.finish();
    }
}

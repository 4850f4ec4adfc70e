//! Judges a protocol's properties while its run goes on.
//!
//! Real threads have no moment at which all states can be seen. So a thread of its own takes each
//! step again, in the causal order of the [`Feed`], and keeps nothing but the latest state.

use std::sync::{Arc, OnceLock};

use log::error;

use super::handler::Watched;
use super::machine::Input;
use super::process::{Feed, Record};
use super::spec::Spec;
use super::stepper::Execution;
use super::watch::Watch;
use crate::actor::ProcessId;
use crate::error::{Error, Result};
use crate::trace::{Header, Inputs, Source, Step};

pub(crate) struct LiveJudge {
    pub(super) feed: Arc<Feed>,
    broken: Arc<OnceLock<&'static str>>,
    thread: Watched<Result<Finding>>,
}

/// What a whole run means for the properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Held,
    /// An *always*, and the [rank](Record::rank) of the step that broke it.
    Broken(&'static str, u64),
    /// A *leads-to* whose response can no longer come.
    Unmet(&'static str),
    /// A property of the history for which there were too many orders to try.
    Undecided(&'static str),
    /// A *leads-to* whose response might have come later.
    Open(&'static str),
}

/// However the judge ends, no process must wait for it.
struct Closing(Arc<Feed>);

impl LiveJudge {
    pub(super) fn start(spec: Spec, header: Header, run: Arc<str>, watch: &Watch) -> Result<Self> {
        let (feed, broken) = (Arc::<Feed>::default(), Arc::<OnceLock<_>>::default());
        let (closing, shown) = (Closing(Arc::clone(&feed)), Arc::clone(&broken));
        let thread = watch.spawn("dimex-judge", move || {
            let is_real = header.source == Source::Threads;
            let finding = judge(&spec, header, &closing.0)?;
            if let Finding::Broken(name, _) = finding {
                shown.get_or_init(|| name);
                // Threads may go on for long, and nobody may ask for their report.
                if is_real {
                    error!("{run}: violated: `{}` does not hold", name.escape_debug());
                }
            }
            Ok(finding)
        })?;
        Ok(Self { feed, broken, thread })
    }

    /// The *always* that has broken so far, if one has.
    pub(super) fn broken(&self) -> Option<&'static str> {
        self.broken.get().copied()
    }

    /// Waits until the steps so far are judged.
    pub(super) fn finish(self, watch: &Watch) -> Result<Finding> {
        self.feed.close();
        watch.join(self.thread)?
    }
}

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn judge(spec: &Spec, header: Header, feed: &Feed) -> Result<Finding> {
    let mut execution = Execution::new(spec, header, Inputs::default())?;
    execution.writes_labels = false;
    let mut batch = Vec::new();
    if let Some((name, _)) = execution.judge.broken() {
        return Ok(Finding::Broken(name, 0));
    }
    while feed.take(&mut batch) {
        for (process, record) in batch.drain(..) {
            let rank = record.rank;
            follow(&mut execution, process, record)?;
            if let Some((name, _)) = execution.judge.broken() {
                return Ok(Finding::Broken(name, rank));
            }
        }
    }
    Ok(match (execution.judge.open(), execution.judge.undecided()) {
        (Some(name), _) if execution.due().is_empty() => Finding::Unmet(name),
        (_, Some(name)) => Finding::Undecided(name),
        (Some(name), _) => Finding::Open(name),
        (None, None) => Finding::Held,
    })
}

fn follow(execution: &mut Execution, process: ProcessId, record: Record) -> Result<()> {
    let Record { mut step, mishaps, input, .. } = record;
    if let (Some(&Step::Invoke(operation)), Some(_)) = (step.as_ref(), &input) {
        step = None;
        execution.take_unnumbered(process, Input::Invoke(operation, input))?;
    }
    for step in step.iter().chain(&mishaps) {
        if let Some(obstacle) = execution.obstacle(process, step) {
            return Err(Error::impure(execution.spec.name, obstacle));
        }
        execution.take_next(process, step)?;
    }
    execution.events.clear();
    Ok(())
}

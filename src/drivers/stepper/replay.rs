//! Re-executes a trace, and holds each of its lines against the algorithm.

use super::Execution;
use super::lasso::Lasso;
use super::settle::{Settled, settle};
use crate::actor::{LossCause, Overlap, ProcessSet, Stuck, Verdict};
use crate::drivers::node::Node;
use crate::drivers::spec::Spec;
use crate::error::{Error, Result, require};
use crate::trace::{Event, EventKind, Trace};

/// What the state machines did when they were given a trace's steps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// The verdict, worked out anew. A trace that says `Ok` may now violate a newer property.
    pub verdict: Verdict,
    /// The first overlap, if there was one.
    pub overlap: Option<Overlap>,
    /// Who waits for ever, if the verdict is stuck, livelock or starvation.
    pub stuck: Option<Stuck>,
    /// Each process's final state, as its `Debug` form.
    pub states: Vec<String>,
    /// The name of the property, if the verdict is violated.
    pub property: Option<&'static str>,
    /// What the panic said, if the verdict is panicked.
    pub panic: Option<String>,
}

struct Replayer<'a> {
    trace: &'a Trace,
    execution: Execution,
    lasso: Option<Lasso>,
    panic: Option<String>,
}

/// Calls `observe` after each step, with the index of the step's first event.
pub(crate) fn replay(
    spec: &Spec,
    trace: &Trace,
    observe: &mut dyn FnMut(usize, &Execution),
) -> Result<Replay> {
    let name = &trace.header().algorithm;
    require!(
        name == spec.name,
        "the trace is of `{}`, not of `{}`; replay it with its own algorithm",
        name.escape_debug(),
        spec.name
    );
    spec.check_process_count(trace.header().processes)?;
    let execution = Execution::of(spec, trace)?;
    let mut replayer = Replayer { trace, execution, lasso: None, panic: None };
    for (index, event) in trace.events().iter().enumerate() {
        if replayer.execution.events.is_empty() {
            if matches!(event.kind, EventKind::End { .. }) {
                break;
            }
            replayer.take(index, event)?;
            observe(index, &replayer.execution);
        }
        if let Some(own) = replayer.execution.events.pop_front()
            && !(own.process == event.process && own.kind.agrees_with(&event.kind))
        {
            let problem = format!("the algorithm does {}, not {}", quote(&own), quote(event));
            return Err(replayer.disagree(index, &problem));
        }
    }
    replayer.conclude()
}

impl Replayer<'_> {
    fn take(&mut self, index: usize, event: &Event) -> Result<()> {
        let Some(step) = self.execution.step_of(event) else {
            return Err(
                self.disagree(index, &format!("the algorithm does not do {}", quote(event)))
            );
        };
        if let Some(obstacle) = self.execution.obstacle(event.process, &step) {
            return Err(
                self.disagree(index, &format!("{} cannot happen, as {obstacle}", quote(event)))
            );
        }
        if self.lasso.is_none() && self.trace.loop_after() == Some(self.execution.steps) {
            self.lasso = Some(Lasso::begin(&self.execution)?);
        }
        if let Some(lasso) = &mut self.lasso {
            lasso.before(&self.execution, event.process, &step);
        }
        let is_last = index + 2 == self.trace.events().len();
        match self.execution.take(event.process, event.time_ns, &step) {
            Err(Error::Panicked { message, .. })
                if is_last && self.trace.verdict() == Verdict::Panicked =>
            {
                self.panic = Some(message);
            }
            taken => taken?,
        }
        self.lasso.as_mut().map_or(Ok(()), |lasso| lasso.after(&self.execution, event.process))
    }

    fn conclude(mut self) -> Result<Replay> {
        let (states, overlap) = (self.execution.states(), self.execution.monitor.first_overlap());
        let (claimed, mut diagnosis) = (self.trace.verdict(), self.execution.diagnosis());
        let verdict = self.verdict()?;
        // A property may have been stated after the trace was stored.
        if verdict != claimed && (claimed, verdict) != (Verdict::Ok, Verdict::Violated) {
            let mut problem = format!("the steps come to `{verdict}`, not `{claimed}`");
            if claimed == Verdict::Stuck {
                problem += "; the run's patience may have been too short";
            }
            return Err(self.disagree(self.trace.events().len() - 1, &problem));
        }
        if let Some(lasso) = &self.lasso {
            diagnosis.waiters.retain(|waiter| lasso.waiters.contains(waiter.process));
        }
        let has_waiters =
            matches!(verdict, Verdict::Stuck | Verdict::Livelock | Verdict::Starvation);
        let (stuck, property) =
            (has_waiters.then_some(diagnosis), self.execution.property(verdict));
        Ok(Replay { verdict, overlap, stuck, states, property, panic: self.panic })
    }

    fn verdict(&mut self) -> Result<Verdict> {
        let claimed = self.trace.verdict();
        if self.panic.is_some() {
            return Ok(Verdict::Panicked);
        }
        if let Some(failure) = self.execution.monitor.failure() {
            return Ok(failure);
        }
        if let Some(lasso) = &self.lasso {
            return match lasso.objection(&self.execution, claimed)? {
                Some(objection) => Err(self.disagree(self.trace.events().len() - 1, objection)),
                None => Ok(claimed),
            };
        }
        // Waiters at the end of a trace prove nothing: a run may simply have been shut down.
        if claimed == Verdict::Stuck {
            self.execution.judge.focus = 0;
            let is_stuck = can_be_stuck(&mut self.execution, self.trace)?;
            return Ok(if is_stuck { Verdict::Stuck } else { Verdict::Ok });
        }
        // Nor does an open leads-to, where a restart may have been still to come.
        let failure =
            if claimed == Verdict::Ok { Execution::violation } else { Execution::failure };
        Ok(failure(&self.execution).unwrap_or(Verdict::Ok))
    }

    fn disagree(&self, index: usize, problem: &str) -> Error {
        let problem = format!("the trace and {} disagree: {problem}", self.execution.spec.name);
        Error::Trace { line: self.trace.line_of(index), problem }
    }
}

fn can_be_stuck(execution: &mut Execution, trace: &Trace) -> Result<bool> {
    // Where callers try again or links fail, a run ends by its patience, which a trace cannot prove.
    let (mut is_by_patience, mut retrying) = (trace.header().recover, ProcessSet::new());
    for event in trace.events() {
        match event.kind {
            EventKind::Abandon | EventKind::Refused => {
                is_by_patience = true;
                retrying.insert(event.process);
            }
            EventKind::Enter { .. } => _ = retrying.remove(event.process),
            EventKind::Lose {
                cause: LossCause::Link | LossCause::Partition | LossCause::Cut,
                ..
            } => is_by_patience = true,
            _ => {}
        }
    }
    if is_by_patience {
        return Ok(!retrying.is_empty() || execution.nodes.iter().any(Node::is_waiting));
    }
    Ok(settle(execution)? != Settled::Served)
}

fn quote(event: &Event) -> String {
    let kind = serde_json::to_string(&event.kind).expect("an event is plain data");
    format!("{kind} at process {}", event.process)
}

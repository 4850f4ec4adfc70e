//! Re-executes a trace, and holds each of its lines against the algorithm.

use super::Execution;
use super::audit::Audit;
use super::lasso::Lasso;
use super::reading::Reading;
use super::waiting::{Finding, retries, test_ok, test_stuck};
use crate::actor::{Overlap, ProcessId, ProcessSet, Stuck, Verdict};
use crate::drivers::machine::StateMachine;
use crate::drivers::properties::undecided;
use crate::drivers::spec::Spec;
use crate::error::{Error, Result};

use crate::trace::{Event, EventKind, MAX_ECHOED_CHARS, Source, Trace, abridge};

/// What the state machines did when they were given a trace's steps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// The verdict, worked out anew. A trace that says `Ok` may now violate a newer property.
    /// It is inconclusive where the trace's own can be neither confirmed nor refuted.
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
    /// Each way in which the verdict rests on less than a whole run or a proof, in words for people.
    pub caveats: Vec<String>,
    /// For each process.
    pub(crate) dependences: Vec<Dependence>,
}

/// What a process needs of others in the end, and what stands in the way of those that need it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Dependence {
    /// It may need its own vote.
    pub(crate) awaited: ProcessSet,
    pub(crate) holder: Option<ProcessId>,
}

struct Replayer<'a> {
    trace: &'a Trace,
    execution: Execution,
    audit: Audit,
    lasso_start: Option<usize>,
    lasso: Option<Lasso>,
    panic: Option<String>,
    caveats: Vec<String>,
}

/// Calls `observe` after each step, with the index of the step's first event.
pub(crate) fn replay(
    spec: &Spec,
    trace: &Trace,
    observe: &mut dyn FnMut(usize, &Execution),
) -> Result<Replay> {
    spec.check_header(trace.header())?;
    if !spec.can_execute(trace.header()) {
        return read(spec, trace);
    }
    let execution = Execution::of(spec, trace)?;
    let (audit, caveats) = (Audit::new(trace), trace.coverage().caveats());
    let lasso_start = Lasso::start_of(trace);
    let mut replayer =
        Replayer { trace, execution, audit, lasso_start, lasso: None, panic: None, caveats };
    for (index, event) in trace.events().iter().enumerate() {
        replayer.audit(index, event)?;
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

/// For a trace whose rules are gone. Its events say who was inside and who waits, but not why.
fn read(spec: &Spec, trace: &Trace) -> Result<Replay> {
    let Reading { verdict, overlap, stuck } = Reading::of(spec, trace)?;
    let mut caveats = trace.coverage().caveats();
    caveats.push(
        "it was made under older rules of recovery, so its steps were read and not taken again"
            .into(),
    );
    let unknown = Dependence { awaited: ProcessSet::new(), holder: None };
    Ok(Replay {
        verdict,
        overlap,
        stuck,
        states: Vec::new(),
        property: spec.checked_properties()?.find(trace.property()),
        panic: None,
        caveats,
        dependences: vec![unknown; trace.header().processes],
    })
}

impl Replayer<'_> {
    fn audit(&mut self, index: usize, event: &Event) -> Result<()> {
        let Some(objection) = self.audit.objection(event, &self.execution) else { return Ok(()) };
        let problem = format!("{} cannot happen, as {objection}", quote(event));
        let error = Error::Trace { line: self.trace.line_of(index), problem };
        // A shrunk trace of version 1 may keep half of a pause or a partition, to no effect.
        if self.trace.header().source != Source::Shrinker {
            return Err(error);
        } else if self.caveats.is_empty() {
            self.caveats.push(format!("its pauses and partitions were ignored ({error})"));
        }
        Ok(())
    }

    fn take(&mut self, index: usize, event: &Event) -> Result<()> {
        let cannot = |obstacle| format!("{} cannot happen, as {obstacle}", quote(event));
        let step = match self.execution.step_of(event) {
            Ok(Some(step)) => {
                self.execution.obstacle(event.process, &step).map_or(Ok(step), |it| Err(cannot(it)))
            }
            Ok(None) => Err(format!("the algorithm does not do {}", quote(event))),
            Err(obstacle) => Err(cannot(obstacle)),
        };
        let step = step.map_err(|problem| self.disagree(index, &problem))?;
        if self.lasso.is_none() && self.lasso_start == Some(self.execution.steps) {
            self.lasso = Some(Lasso::begin(&self.execution, self.trace.loop_after().is_some())?);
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
        let claimed = self.trace.verdict();
        // What follows is no part of the trace.
        self.execution.writes_labels = false;
        if claimed == Verdict::Stuck {
            self.execution.judge.focus = 0;
            for (process, request) in retries(&self.execution, self.trace) {
                self.execution.take_unrecorded(process, &request)?;
            }
        }
        let mut diagnosis = self.execution.diagnosis();
        let nodes = self.execution.nodes.iter().enumerate();
        let dependences = Vec::from_iter(nodes.map(|(me, node)| Dependence {
            awaited: if node.is_waiting() { node.machine.awaited() } else { ProcessSet::new() },
            holder: node.machine.holder(me).filter(|_| !node.is_down()),
        }));
        let verdict = self.verdict()?;
        // A property may have been stated after the trace was stored.
        let is_new =
            verdict == Verdict::Violated && matches!(claimed, Verdict::Ok | Verdict::Inconclusive);
        if verdict != claimed && verdict != Verdict::Inconclusive && !is_new {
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
        Ok(Replay {
            verdict,
            overlap,
            stuck,
            states,
            property,
            panic: self.panic,
            caveats: self.caveats,
            dependences,
        })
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
            if self.trace.loop_after().is_none() {
                self.caveats
                    .push("it shows a long wait, and no loop that proves it endless".into());
            }
            return match lasso.objection(&self.execution, claimed)? {
                Some(objection) => Err(self.disagree(self.trace.events().len() - 1, objection)),
                None => Ok(claimed),
            };
        }
        let (verdict, caveat) = match claimed {
            Verdict::Stuck => test_stuck(&mut self.execution, self.trace)?,
            Verdict::Ok | Verdict::Inconclusive => self.test_no_failure(),
            _ => (self.execution.failure().unwrap_or(Verdict::Ok), None),
        };
        self.caveats.extend(caveat);
        Ok(verdict)
    }

    fn test_no_failure(&mut self) -> Finding {
        if let Some(violation) = self.execution.violation() {
            return (violation, None);
        }
        if let Some(name) = self.execution.judge.undecided() {
            return (Verdict::Inconclusive, Some(undecided(name)));
        }
        // An open leads-to is no failure, since a restart may have been still to come.
        let open = self.execution.judge.open().map(str::escape_debug);
        self.caveats.extend(open.map(|name| format!("`{name}` still waits for its response")));
        if !self.trace.coverage().is_whole() {
            return (self.trace.verdict(), None);
        }
        self.execution.judge.focus = 0;
        test_ok(&mut self.execution, self.trace)
    }

    fn disagree(&self, index: usize, problem: &str) -> Error {
        let problem = format!("the trace and {} disagree: {problem}", self.execution.spec.name);
        Error::Trace { line: self.trace.line_of(index), problem }
    }
}

fn quote(event: &Event) -> String {
    let kind = serde_json::to_string(&event.kind).expect("an event is plain data");
    format!("{} at process {}", abridge(&kind, MAX_ECHOED_CHARS), event.process)
}

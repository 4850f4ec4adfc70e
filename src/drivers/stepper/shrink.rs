//! Cuts a failing trace down, by leaving out steps for as long as it still fails the same way.
//!
//! Leaving out a step changes every later message. So a step is kept as an intention, such as
//! "deliver the message on this link that is most like that one", and is skipped if it cannot be
//! met. What remains is executed again, and so is a true trace of the algorithm.

use std::ops::Range;

use super::replay::{Replay, replay};
use super::settle::{Settled, settle};
use crate::actor::{BoxedMessage, LossCause, Message, ProcessId, Verdict};
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Execution;
use crate::error::{Error, Result, require};
use crate::trace::{Source, Step, Trace};

/// The search ends after executing so many steps in all, with the shortest failure so far.
const MAX_WORK: usize = 8_000_000;
/// Up to this length, leaving out any two steps is tried as well.
const PAIRS_UP_TO: usize = 64;

#[derive(Clone, Debug)]
struct Intention {
    process: ProcessId,
    step: Step,
    /// The link and the message that the step was about.
    about: Option<(ProcessId, ProcessId, BoxedMessage)>,
}

/// What came of executing some intentions.
struct Attempt<'a> {
    execution: Execution,
    met: Vec<&'a Intention>,
    failure: Option<Verdict>,
}

struct Shrinker {
    start: Execution,
    verdict: Verdict,
    shortest: Vec<Intention>,
    work: usize,
}

pub(crate) fn shrink(spec: &Spec, trace: &Trace) -> Result<Trace> {
    let Replay { verdict, property, .. } = replay(spec, trace, &mut |_, _| {})?;
    require!(verdict != Verdict::Ok, "the trace shows no failure, so there is nothing to shrink");
    if trace.loop_after().is_some() {
        // Only the checker makes loops, and it takes the shortest way in.
        return Ok(trace.clone());
    }
    let mut start = Execution::of(spec, trace)?;
    start.header.source = Source::Shrinker;
    match property {
        Some(name) => start.judge.focus_on(name),
        None => start.judge.focus = 0,
    }
    let all = intentions(start.clone(), trace)?;
    let mut shrinker = Shrinker { start, verdict, shortest: all.clone(), work: 0 };
    if !shrinker.try_instead(&mut all.iter())? {
        // It was stuck only for as long as its links kept failing.
        return Ok(trace.clone());
    }
    shrinker.keep_a_tail()?;
    while shrinker.cut_runs()? || shrinker.cut_a_process()? || shrinker.cut_a_pair()? {}
    shrinker.into_trace()
}

fn intentions(mut execution: Execution, trace: &Trace) -> Result<Vec<Intention>> {
    let mut all = Vec::new();
    for event in trace.events() {
        let Some(mut step) = execution.step_of(event) else { continue };
        let flight = message_id(&mut step).and_then(|id| execution.in_flight.get(*id));
        let about = flight.map(|flight| (flight.from, flight.to, flight.message.clone()));
        panics(execution.take_next(event.process, &step))?;
        execution.events.clear();
        all.push(Intention { process: event.process, step, about });
    }
    Ok(all)
}

/// Whether a step has panicked, which is a failure like any other here.
fn panics<T>(result: Result<T>) -> Result<bool> {
    match result {
        Err(Error::Panicked { .. }) => Ok(true),
        other => other.map(|_| false),
    }
}

fn message_id(step: &mut Step) -> Option<&mut u64> {
    match step {
        Step::Deliver(id) | Step::Lose(id, _) | Step::Duplicate(id) => Some(id),
        _ => None,
    }
}

impl Intention {
    /// The step that meets this intention now, if there is one.
    fn step_in(&self, execution: &Execution) -> Option<Step> {
        let mut step = self.step.clone();
        let arrives = matches!(step, Step::Deliver(_) | Step::Lose(_, LossCause::ReceiverCrashed));
        if let (Some(id), Some((from, to, message))) = (message_id(&mut step), &self.about) {
            let mut on_link = execution.in_flight.on_link(*from, *to);
            let likeness =
                |other: &BoxedMessage| (other == message, other.kind() == message.kind());
            (*id, _) = if arrives && !execution.header.reorder {
                on_link.next()?
            } else {
                on_link.max_by_key(|(_, flight)| likeness(&flight.message))?
            };
        }
        // Without some earlier work, the later has other numbers.
        if let Step::Command(command) = &mut step {
            let possible = execution.nodes[self.process].commands();
            *command = possible.into_iter().find(|possible| possible.is_like(*command))?;
        }
        // The loss may matter, and the partition that caused it not.
        if let Step::Lose(_, cause @ (LossCause::Partition | LossCause::Cut)) = &mut step
            && execution.partitions.is_empty()
            && execution.cuts.is_empty()
        {
            *cause = LossCause::Link;
        }
        execution.obstacle(self.process, &step).is_none().then_some(step)
    }
}

impl Shrinker {
    /// Executes what it can of `candidate`, up to the first violation or panic.
    fn execute<'a>(
        &self,
        candidate: &mut dyn Iterator<Item = &'a Intention>,
    ) -> Result<Attempt<'a>> {
        let (mut execution, mut met) = (self.start.clone(), Vec::new());
        let mut failure = execution.violation();
        while failure.is_none()
            && let Some(intention) = candidate.next()
        {
            if let Some(step) = intention.step_in(&execution) {
                let has_panicked = panics(execution.take_next(intention.process, &step))?;
                failure = has_panicked.then_some(Verdict::Panicked).or(execution.violation());
                met.push(intention);
            }
        }
        Ok(Attempt { execution, met, failure })
    }

    /// Lets an execution that has not failed yet run on, and returns whether it then fails alike.
    fn fails_in_the_end(&self, execution: &mut Execution) -> Result<bool> {
        if !matches!(self.verdict, Verdict::Stuck | Verdict::Violated) {
            return Ok(false);
        }
        Ok(match settle(execution) {
            Ok(settled) if self.verdict == Verdict::Stuck => settled != Settled::Served,
            Ok(_) => execution.failure() == Some(Verdict::Violated),
            Err(error) => !panics::<()>(Err(error))?,
        })
    }

    /// Keeps the candidate if it fails the same way.
    fn try_instead(&mut self, candidate: &mut dyn Iterator<Item = &Intention>) -> Result<bool> {
        if self.work > MAX_WORK {
            return Ok(false);
        }
        let Attempt { mut execution, met, failure } = self.execute(candidate)?;
        let is_alike = match failure {
            Some(failure) => failure == self.verdict,
            None => self.fails_in_the_end(&mut execution)?,
        };
        self.work += execution.events.len() + execution.nodes.len();
        if is_alike {
            self.shortest = met.into_iter().cloned().collect();
        }
        Ok(is_alike)
    }

    fn try_without(&mut self, is_cut: impl Fn(usize, &Intention) -> bool) -> Result<bool> {
        if self.work > MAX_WORK {
            return Ok(false);
        }
        let all = self.shortest.iter().enumerate();
        let kept: Vec<Intention> =
            all.filter(|(index, one)| !is_cut(*index, one)).map(|(_, one)| one.clone()).collect();
        self.work += kept.len();
        Ok(kept.len() < self.shortest.len() && self.try_instead(&mut kept.iter())?)
    }

    fn try_without_run(&mut self, run: Range<usize>) -> Result<bool> {
        self.try_without(|index, _| run.contains(&index))
    }

    /// The cause of a race is usually recent, and a short tail is cheap to try.
    fn keep_a_tail(&mut self) -> Result<()> {
        let (length, mut tail) = (self.shortest.len(), 2);
        while tail < length && !self.try_without_run(0..length - tail)? {
            tail += tail.div_ceil(8);
        }
        Ok(())
    }

    /// Tries without each run of steps, from halves down to single steps.
    fn cut_runs(&mut self) -> Result<bool> {
        let before = self.shortest.len();
        let mut run = before / 2;
        while run > 0 {
            let mut from = 0;
            while from < self.shortest.len() {
                if !self.try_without_run(from..from + run)? {
                    from += run;
                }
            }
            run = (run / 2).min(self.shortest.len());
        }
        Ok(self.shortest.len() < before)
    }

    /// Tries without each process's own doing, so that it only answers the others.
    fn cut_a_process(&mut self) -> Result<bool> {
        for process in 0..self.start.nodes.len() {
            if self.try_without(|_, one| one.process == process && one.about.is_none())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn cut_a_pair(&mut self) -> Result<bool> {
        let length = if self.shortest.len() <= PAIRS_UP_TO { self.shortest.len() } else { 0 };
        for (one, other) in (0..length).flat_map(|one| (0..one).map(move |other| (one, other))) {
            if self.try_without(|index, _| index == one || index == other)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn into_trace(self) -> Result<Trace> {
        let Attempt { execution: doomed, failure, .. } = self.execute(&mut self.shortest.iter())?;
        // A deadlock is plainer once the last messages have arrived, and a leads-to fails only then.
        let mut settled = doomed.clone();
        let is_better = failure.is_none()
            && (settle(&mut settled)? == Settled::Deadlocked || self.verdict == Verdict::Violated)
            && settled.monitor.failure().is_none();
        Ok(if is_better { settled } else { doomed }.into_trace(self.verdict, None))
    }
}

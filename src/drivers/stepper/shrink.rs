//! Cuts a failing trace down, by leaving out steps for as long as it still fails the same way.
//!
//! What remains is executed again, and so is a true trace of the algorithm.

use std::ops::Range;

use super::intention::{Intention, intentions, panics};
use super::replay::{Replay, replay};
use super::settle::{Look, Settled, settle};
use crate::actor::Verdict;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Execution;
use crate::error::{Error, Result, require};
use crate::trace::{Header, Inputs, Source, Trace};

/// Up to this length, leaving out any two steps is tried as well.
const PAIRS_UP_TO: usize = 64;

/// When the search ends, with the shortest failure so far.
#[derive(Clone, Debug)]
pub(crate) struct ShrinkLimit {
    /// The events that all attempts together may execute.
    pub(crate) events: usize,
    pub(crate) interrupt: Interrupt,
}

impl ShrinkLimit {
    pub(crate) fn until(interrupt: Interrupt) -> Self {
        Self { events: 8_000_000, interrupt }
    }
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
    limit: ShrinkLimit,
}

pub(crate) fn shrink(spec: &Spec, trace: &Trace, limit: ShrinkLimit) -> Result<Trace> {
    shrink_replayed(spec, trace, &replay(spec, trace, &mut |_, _| {})?, limit)
}

pub(crate) fn shrink_replayed(
    spec: &Spec,
    trace: &Trace,
    replayed: &Replay,
    limit: ShrinkLimit,
) -> Result<Trace> {
    let &Replay { verdict: found, property, ref caveats, .. } = replayed;
    let verdict = if found == Verdict::Inconclusive { trace.verdict() } else { found };
    require!(
        !matches!(verdict, Verdict::Ok | Verdict::Inconclusive),
        "the trace shows no failure, so there is nothing to shrink{}",
        caveats.iter().map(|caveat| format!("; {caveat}")).collect::<String>()
    );
    if trace.loop_after().is_some() {
        // Only the checker makes loops, and it takes the shortest way in.
        return Ok(trace.clone());
    }
    let mut shrinker = Shrinker::new(Execution::of(spec, trace)?, verdict, property, limit);
    let all = intentions(shrinker.start.clone(), trace)?;
    // A run's failure may rest on a timer that was late. If not, its timers keep their lengths.
    let mut has_begun = false;
    if trace.is_of_run() && spec.is_timed() {
        let start =
            Execution::new(spec, spec.with_time(trace.header().clone()), trace.inputs.copy())?;
        let mut timed = Shrinker::new(start, verdict, property, shrinker.limit.clone());
        has_begun = timed.begin_with(&all)?;
        if has_begun {
            shrinker = timed;
        }
    }
    if !has_begun && !shrinker.begin_with(&all)? {
        // Else it was stuck only for as long as its links kept failing.
        if found == Verdict::Inconclusive && !shrinker.is_spent() {
            let line = trace.line_of(trace.events().len() - 1);
            return Err(Error::Trace { line, problem: caveats.join("; ") });
        }
        return Ok(trace.clone());
    }
    shrinker.keep_a_tail()?;
    while shrinker.cut_runs()? || shrinker.cut_a_process()? || shrinker.cut_a_pair()? {}
    let shrunk = shrinker.into_trace()?;
    // The search takes a quick look at who waits for ever, and a replay a thorough one.
    let is_alike = |again: Replay| again.verdict == verdict || again.verdict == found;
    let is_confirmed =
        verdict != Verdict::Stuck || replay(spec, &shrunk, &mut |_, _| {}).is_ok_and(is_alike);
    // Letting its last messages arrive may have taken more steps than were cut.
    Ok(if is_confirmed && shrunk.steps() <= trace.steps() { shrunk } else { trace.clone() })
}

/// The same failure with the first of `counts` that has it, if that is fewer. It takes the steps of
/// the processes that do something by themselves, and of the lowest others.
pub(crate) fn with_fewer_processes(
    spec: &Spec,
    trace: &Trace,
    counts: &[usize],
    limit: &ShrinkLimit,
) -> Option<Trace> {
    let (processes, verdict) = (trace.header().processes, trace.verdict());
    if trace.loop_after().is_some() {
        return None;
    }
    let all = intentions(Execution::of(spec, trace).ok()?, trace).ok()?;
    let mut by_need = Vec::from_iter(0..processes);
    let is_active = |process| all.iter().any(|one| one.is_own_doing_of(process));
    let with = |count: usize, by_need: &[usize]| {
        let mut kept = by_need[..count].to_vec();
        kept.sort_unstable();
        let header = Header {
            processes: count,
            roles: spec.header(count, Source::Shrinker).roles,
            ..trace.header().clone()
        };
        let start = Execution::new(spec, header, Inputs::default()).ok()?;
        let mut shrinker = Shrinker::new(start, verdict, trace.property(), limit.clone());
        let renumbered = Vec::from_iter(all.iter().filter_map(|one| one.among(&kept)));
        shrinker.try_instead(&mut renumbered.iter()).ok()?.then_some(())?;
        let smaller = shrink(spec, &shrinker.into_trace().ok()?, limit.clone()).ok()?;
        (replay(spec, &smaller, &mut |_, _| {}).ok()?.verdict == verdict).then_some(smaller)
    };
    by_need.sort_by_cached_key(|&process| (!is_active(process), process));
    // Process 0 often has a part of its own, as an arbiter or the first to have a token.
    let mut from_0 = by_need.clone();
    from_0.sort_by_key(|&process| process != 0);
    let mut fewer = counts.iter().take_while(|&&count| count < processes);
    fewer.find_map(|&count| with(count, &by_need).or_else(|| with(count, &from_0)))
}

impl Shrinker {
    fn new(
        mut start: Execution,
        verdict: Verdict,
        property: Option<&str>,
        limit: ShrinkLimit,
    ) -> Self {
        (start.header.source, start.writes_labels) = (Source::Shrinker, false);
        match property {
            Some(name) => start.judge.focus_on(name),
            None => start.judge.focus = 0,
        }
        Self { start, verdict, shortest: Vec::new(), work: 0, limit }
    }

    /// A few lost messages are plainer than a partition, unless it takes all that the partition
    /// goes on to lose. Returns whether either way fails.
    fn begin_with(&mut self, all: &[Intention]) -> Result<bool> {
        Ok(self.try_instead(&mut all.iter().filter(|one| !one.changes_partitions()))?
            || (all.iter().any(Intention::changes_partitions)
                && self.try_instead(&mut all.iter().filter(|one| !one.is_loss_to_partition()))?))
    }

    fn is_spent(&self) -> bool {
        self.work > self.limit.events || self.limit.interrupt.is_set()
    }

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
            if let Some(wait) = intention.wait_in(&execution) {
                execution.take_next(0, &wait)?;
            }
            if let Some(step) = intention.step_in(&execution) {
                let has_panicked = panics(execution.take_unrecorded(intention.process, &step))?;
                failure = has_panicked.then_some(Verdict::Panicked).or(execution.violation());
                met.push(intention);
            }
        }
        Ok(Attempt { execution, met, failure })
    }

    /// Lets an execution that has not failed yet run on, and returns whether it then fails alike.
    fn fails_in_the_end(&self, execution: &mut Execution) -> Result<bool> {
        // An *always* must break within the steps, or the trace would run on past its failure.
        let judge = &self.start.judge;
        let owes =
            self.verdict == Verdict::Violated && judge.focus & judge.properties.leads_to() != 0;
        if self.verdict != Verdict::Stuck && !owes {
            return Ok(false);
        }
        Ok(match settle(execution, Look::Quick) {
            Ok(Settled::Served | Settled::Flooded) if self.verdict == Verdict::Stuck => false,
            Ok(_) if self.verdict == Verdict::Stuck => true,
            Ok(_) => execution.failure() == Some(Verdict::Violated),
            Err(error) => !panics::<()>(Err(error))?,
        })
    }

    /// Keeps the candidate if it fails the same way.
    fn try_instead(&mut self, candidate: &mut dyn Iterator<Item = &Intention>) -> Result<bool> {
        if self.is_spent() {
            return Ok(false);
        }
        let mut candidate = candidate.take_while(|_| !self.limit.interrupt.is_set());
        let Attempt { mut execution, met, failure } = self.execute(&mut candidate)?;
        let is_alike = match failure {
            // The attempt may have been broken off.
            _ if self.limit.interrupt.is_set() => false,
            Some(failure) => failure == self.verdict,
            None => self.fails_in_the_end(&mut execution)?,
        };
        self.work += execution.written + execution.nodes.len();
        if is_alike {
            self.shortest = met.into_iter().cloned().collect();
        }
        Ok(is_alike)
    }

    fn try_without(&mut self, is_cut: impl Fn(usize, &Intention) -> bool) -> Result<bool> {
        if self.is_spent() {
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
            if self.try_without(|_, one| one.is_own_doing_of(process))? {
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

    fn into_trace(mut self) -> Result<Trace> {
        self.start.writes_labels = true;
        let Attempt { execution: doomed, failure, .. } = self.execute(&mut self.shortest.iter())?;
        // A deadlock is plainer once the last messages have arrived, and a leads-to fails only then.
        let mut settled = doomed.clone();
        let is_better = failure.is_none()
            && (settle(&mut settled, Look::Quick)? == Settled::Deadlocked
                || self.verdict == Verdict::Violated)
            && settled.monitor.failure().is_none();
        Ok(if is_better { settled } else { doomed }
            .into_trace(self.verdict, None)
            .with_waits_joined())
    }
}

//! The steps taken so far, and what can be done with them.

use crate::drivers::choices::{Move, Need};
use crate::drivers::network::Time;
use crate::drivers::properties::{Judge, Properties};
use crate::drivers::stepper::{Execution, Position};
use crate::trace::Step;
use crate::{
    AnyAlgorithm, Bounds, Check, Choice, Error, ProcessId, Result, Stepper, Trace, Verdict,
};

pub(super) struct Exploration {
    pub(super) algorithm: AnyAlgorithm,
    /// Those of a search from here. By hand there are none.
    bounds: Bounds,
    start: Execution,
    /// A step that was not recorded has no time of its own.
    taken: Vec<(ProcessId, Option<Time>, Step)>,
    pub(super) now: Execution,
    /// The trace that the steps came from, while they are just its own. It may say more than they
    /// do, such as where a loop begins.
    source: Option<Trace>,
}

impl Exploration {
    pub(super) fn new(algorithm: AnyAlgorithm, bounds: Bounds) -> Result<Self> {
        let start = Position::start(algorithm.spec, &bounds)?.execution;
        Ok(Self { algorithm, bounds, now: start.clone(), start, taken: Vec::new(), source: None })
    }

    pub(super) fn of(algorithm: AnyAlgorithm, bounds: Bounds, trace: Trace) -> Result<Self> {
        algorithm.replay(&trace)?;
        let start = Execution::new(algorithm.spec, trace.header().clone(), trace.inputs.copy())?;
        let mut this =
            Self { algorithm, bounds, now: start.clone(), start, taken: Vec::new(), source: None };
        this.follow(trace)?;
        Ok(this)
    }

    pub(super) fn steps(&self) -> usize {
        self.now.steps
    }

    /// The steps that a correct system takes, and then the faults.
    pub(super) fn choices(&self) -> Vec<Choice> {
        let plenty = u8::MAX;
        let bounds = self.bounds.clone().entries(u64::MAX).early_timeouts(plenty).restarts(true);
        let bounds = bounds.losses(plenty).duplicates(plenty).abandons(plenty).crashes(plenty);
        let mut choices = Position::at(self.now.clone(), &bounds).choices();
        choices.sort_by_key(is_fault);
        choices
    }

    pub(super) fn take(&mut self, choice: &Choice) -> Result<()> {
        self.end_outages()?;
        self.take_move(choice.chosen.clone())
    }

    pub(super) fn undo(&mut self, steps: usize) -> Result<()> {
        if steps > 0 {
            self.source = None;
            self.retake(self.steps().saturating_sub(steps))?;
        }
        Ok(())
    }

    /// Takes the steps that are bound to come, in rounds. A timer fires only if nothing else is due,
    /// and if somebody waits or `fires_idle_timers`.
    pub(super) fn run(&mut self, most: usize, fires_idle_timers: bool) -> Result<()> {
        self.end_outages()?;
        let (end, had_failed) = (self.steps().saturating_add(most), self.now.violation().is_some());
        loop {
            let mut round = self.position().moves();
            round.retain(|one| one.need == Need::Inevitable);
            let is_timer = |one: &Move| one.step.takes_time(self.now.header.timed);
            let has_waiter = self.now.nodes.iter().any(|node| node.is_waiting());
            if !round.iter().all(is_timer) || !(has_waiter || fires_idle_timers) {
                round.retain(|one| !is_timer(one));
            }
            let before = self.steps();
            for one in round {
                let is_over =
                    self.steps() >= end || (!had_failed && self.now.violation().is_some());
                if !is_over && self.now.obstacle(one.place(), &one.step).is_none() {
                    self.take_move(one)?;
                }
            }
            if self.steps() == before {
                return Ok(());
            }
        }
    }

    /// Searches with no further fault, and takes the shortest way to a failure, if there is one.
    pub(super) fn find(&mut self) -> Result<Check> {
        self.end_outages()?;
        let mut start = self.position();
        // The checker knows nothing of recovery's views. The steps that it finds are still judged.
        if start.execution.header.recover && start.execution.violation().is_none() {
            start.execution.judge = Judge::new(Properties::default());
        }
        let check = Stepper::new(start, &self.bounds).check();
        match &check {
            Ok(Check { counterexample: Some(trace), .. }) => self.follow(trace.clone())?,
            Err(Error::Panicked { trace: Some(trace), .. }) => self.follow(Trace::clone(trace))?,
            _ => {}
        }
        check
    }

    pub(super) fn trace(&self) -> Trace {
        let own = || self.now.clone().into_trace(self.position().verdict(), None);
        self.source.clone().unwrap_or_else(own)
    }

    pub(super) fn verdict(&self) -> Verdict {
        self.source.as_ref().map_or_else(|| self.position().verdict(), Trace::verdict)
    }

    fn position(&self) -> Position {
        Position::at(self.now.clone(), &self.bounds)
    }

    fn take_move(&mut self, chosen: Move) -> Result<()> {
        self.source = None;
        self.take_step(chosen.place(), None, chosen.step)
    }

    /// After a panic the state is as before it, and the trace is the one that ends in it.
    fn take_step(&mut self, process: ProcessId, time: Option<Time>, step: Step) -> Result<()> {
        let before = self.steps();
        if let Err(error) = take(&mut self.now, process, time, &step) {
            let has_panicked = matches!(error, Error::Panicked { .. });
            self.source =
                has_panicked.then(|| self.now.clone().into_trace(Verdict::Panicked, None));
            self.retake(before)?;
            return Err(error);
        }
        self.taken.push((process, time, step));
        Ok(())
    }

    /// Takes the steps of a trace that begins as this exploration does.
    fn follow(&mut self, trace: Trace) -> Result<()> {
        self.retake(0)?;
        for event in trace.events() {
            let Ok(Some(step)) = self.now.step_of(event) else { continue };
            match self.take_step(event.process, Some(event.time_ns), step) {
                Err(Error::Panicked { .. }) => break,
                taken => taken?,
            }
        }
        self.source = Some(trace);
        Ok(())
    }

    /// Goes back to the state after so many steps.
    fn retake(&mut self, steps: usize) -> Result<()> {
        self.now = self.start.clone();
        let mut kept = 0;
        for (process, time, step) in &self.taken {
            if self.now.steps == steps {
                break;
            }
            take(&mut self.now, *process, *time, step)?;
            kept += 1;
        }
        self.taken.truncate(kept);
        Ok(())
    }

    /// By hand, a pause is not choosing a process, and a partition is losing messages. So those of a
    /// recorded run end where the hand takes over.
    fn end_outages(&mut self) -> Result<()> {
        let mut open = Vec::new();
        for (process, _, step) in &self.taken {
            match open.iter().position(|end| *end == (*process, step.clone())) {
                Some(ended) => _ = open.remove(ended),
                None => open.extend(
                    step.ending().filter(|end| *end != Step::Restart).map(|end| (*process, end)),
                ),
            }
        }
        for (process, end) in open {
            self.source = None;
            self.take_step(process, None, end)?;
        }
        Ok(())
    }
}

fn take(
    execution: &mut Execution,
    process: ProcessId,
    time: Option<Time>,
    step: &Step,
) -> Result<()> {
    match time {
        Some(time) => execution.take(process, time, step),
        None => execution.take_next(process, step),
    }
}

pub(super) fn is_fault(choice: &Choice) -> bool {
    matches!(choice.chosen.need, Need::Spends(_)) && !choice.chosen.step.is_timeout()
}

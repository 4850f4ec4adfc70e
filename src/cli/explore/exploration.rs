//! The steps taken so far, and what can be done with them.

use crate::drivers::choices::{Move, Need};
use crate::drivers::network::Time;
use crate::drivers::properties::{Judge, Properties};
use crate::drivers::stepper::{Execution, Past, Position};
use crate::trace::{Event, EventKind, Header, Inputs, Role, Step};
use crate::{
    AnyAlgorithm, Bounds, Check, Choice, Error, Message, ProcessId, Result, Stepper, Trace, Verdict,
};

pub(super) struct Exploration {
    pub(super) algorithm: AnyAlgorithm,
    /// Those of a search from here. By hand there are none.
    bounds: Bounds,
    past: Past,
    whole: Position,
    /// The same without its events, which is cheap to copy.
    pub(super) now: Execution,
    /// The steps that begin or end a pause, a partition or a cut, and how many came before each.
    outages: Vec<(usize, ProcessId, Step)>,
    /// The trace that the steps came from, while they are just its own. It may say more than they
    /// do, such as where a loop begins.
    source: Option<Trace>,
}

impl Exploration {
    pub(super) fn new(algorithm: AnyAlgorithm, bounds: Bounds) -> Result<Self> {
        Ok(Self::at(algorithm, Position::start(algorithm.spec, &bounds)?, bounds))
    }

    pub(super) fn of(algorithm: AnyAlgorithm, bounds: Bounds, trace: Trace) -> Result<Self> {
        algorithm.replay(&trace)?;
        let start = Execution::new(algorithm.spec, trace.header().clone(), trace.inputs.copy())?;
        let mut this = Self::at(algorithm, Position::at(start, &bounds), bounds);
        this.follow(trace)?;
        Ok(this)
    }

    fn at(algorithm: AnyAlgorithm, mut whole: Position, bounds: Bounds) -> Self {
        let (past, now) = (Past::new(&mut whole), whole.without_events().execution);
        Self { algorithm, bounds, past, whole, now, outages: Vec::new(), source: None }
    }

    pub(super) fn steps(&self) -> usize {
        self.now.steps
    }

    /// A sentence for each step since it was at `earlier`.
    pub(super) fn story_since(&self, earlier: &Execution) -> Vec<String> {
        // A story knows a message by its send, which is no step.
        let sends = earlier.in_flight.all().map(|(id, flight)| {
            let (kind, message) = (flight.message.kind().to_owned(), flight.message.short_label());
            let kind = EventKind::Send { to: flight.to, id, kind, message, control: false };
            Event { process: flight.from, time_ns: 0, kind }
        });
        let since = self.whole.execution.events.iter().skip(earlier.written);
        let events = sends.chain(since.cloned()).collect();
        Trace::new(earlier.header.clone(), events, Inputs::default()).story()
    }

    /// The steps that a correct system takes, and then the faults.
    pub(super) fn choices(&self) -> Vec<Choice> {
        let plenty = u8::MAX;
        let bounds = self.bounds.clone().entries(u64::MAX).early_timeouts(plenty).restarts(true);
        let bounds = bounds.losses(plenty).duplicates(plenty).abandons(plenty).crashes(plenty);
        let mut choices = Position::at(self.now.clone(), &bounds.suspicions(plenty)).choices();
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
            self.return_to(self.steps().saturating_sub(steps))?;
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
        let mut start = Position::at(self.whole.execution.clone(), &self.bounds);
        // The checker cannot follow the views of a run. The steps that it finds are still judged.
        let Header { recover, oracle, .. } = start.execution.header;
        if recover && !oracle && start.execution.violation().is_none() {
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
        let own = || self.whole.execution.clone().into_trace(self.position().verdict(), None);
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
        let is_outage = step.is_of_barrier() || matches!(step, Step::Pause | Step::Resume);
        let outage = is_outage.then(|| (self.steps(), process, step.clone()));
        let taken = self.past.take(
            &mut self.whole,
            Move { process, from: process, step, need: Need::Optional },
            time,
        );
        self.now = self.whole.without_events().execution;
        match &taken {
            Ok(()) => self.outages.extend(outage),
            Err(Error::Panicked { trace, .. }) => self.source = trace.as_deref().cloned(),
            Err(_) => self.source = None,
        }
        taken
    }

    /// Takes the steps of a trace that begins as this exploration does.
    fn follow(&mut self, trace: Trace) -> Result<()> {
        self.return_to(0)?;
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

    fn return_to(&mut self, steps: usize) -> Result<()> {
        self.outages.retain(|&(before, ..)| before < steps);
        self.past.return_to(&mut self.whole, steps)?;
        self.now = self.whole.without_events().execution;
        Ok(())
    }

    /// By hand, a pause is not choosing a process, and a partition is losing messages. So those of a
    /// recorded run end where the hand takes over.
    fn end_outages(&mut self) -> Result<()> {
        let mut open = Vec::new();
        for (_, process, step) in &self.outages {
            match open.iter().position(|end| *end == (*process, step.clone())) {
                Some(ended) => _ = open.remove(ended),
                None => open.extend(step.ending().map(|end| (*process, end))),
            }
        }
        for (process, end) in open {
            self.source = None;
            self.take_step(process, None, end)?;
        }
        Ok(())
    }
}

pub(super) fn is_fault(choice: &Choice) -> bool {
    let Move { need, step, .. } = &choice.chosen;
    matches!(need, Need::Spends(_)) && !(step.is_timeout() || step.has_role(Role::Repetition))
}

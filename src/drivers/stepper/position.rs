//! An execution within bounds: it knows which steps are enabled.

use std::convert::Infallible;

use super::Execution;
use crate::actor::{LossCause, ProcessId, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::{Allowance, Budgets, Fate, Need, OwnStep};
use crate::drivers::node::Node;
use crate::drivers::spec::Spec;
use crate::error::{Result, require};
use crate::trace::{Header, Inputs, Source, Step};

#[derive(Clone)]
pub(crate) struct Position {
    pub(crate) execution: Execution,
    pub(crate) budgets: Budgets,
    pub(crate) allowances: Vec<Allowance>,
}

/// An enabled step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Move {
    /// Who takes it, or for whom the message is.
    pub(crate) process: ProcessId,
    pub(crate) action: Action,
    pub(crate) need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Own(OwnStep),
    Message { id: u64, from: ProcessId, fate: Fate },
}

impl Position {
    pub(crate) fn start(spec: &Spec, bounds: &Bounds) -> Result<Self> {
        bounds.validate(spec)?;
        let header = Header {
            algorithm: spec.name.to_owned(),
            processes: bounds.processes,
            source: Source::Checker,
            reorder: bounds.reorder,
            recover: false,
            fencing: true,
            seed: None,
            slow_ns: Default::default(),
        };
        let position = Self::at(Execution::new(spec, header, Inputs::default())?, bounds);
        for &process in bounds.active.iter().flatten() {
            let steps = position.allowances[process].steps_of(&position.execution.nodes[process]);
            require!(
                steps.iter().any(|step| step.opening().is_some()),
                "process {process} of {} begins nothing by itself; name others as active, or none",
                spec.name
            );
        }
        Ok(position)
    }

    /// The entries and the budgets of `bounds` count from here.
    pub(crate) fn at(mut execution: Execution, bounds: &Bounds) -> Self {
        execution.judge.focus &= !bounds.ignored;
        let times = if bounds.starvation { Allowance::UNBOUNDED } else { bounds.entries };
        let allowance = |process| {
            let is_active = bounds.active.as_ref().is_none_or(|active| active.contains(&process));
            Allowance::new(if is_active { times } else { 0 }, execution.inputs.count(process))
        };
        let allowances = (0..execution.nodes.len()).map(allowance).collect();
        Self { budgets: Budgets::new(bounds, &execution.spec), allowances, execution }
    }

    /// What can become of each message, link by link, and then what each process can do.
    pub(crate) fn moves(&self) -> Vec<Move> {
        let Execution { nodes, in_flight, header, .. } = &self.execution;
        let (mut moves, mut previous_link) = (Vec::new(), None);
        for (id, flight) in in_flight.all() {
            let (from, process) = (flight.from, flight.to);
            let is_next = previous_link.replace((from, process)) != Some((from, process));
            let (is_sender_down, is_receiver_down) =
                (nodes[from].is_down(), nodes[process].is_down());
            let add = |fate, need| {
                moves.push(Move { process, action: Action::Message { id, from, fate }, need });
                Ok::<_, Infallible>(())
            };
            let Ok(()) = self.budgets.for_each_fate(
                is_sender_down,
                is_receiver_down,
                is_next || header.reorder,
                add,
            );
        }
        for (process, (node, allowance)) in nodes.iter().zip(&self.allowances).enumerate() {
            for step in allowance.steps_of(node) {
                let need = self.budgets.need(step, || self.execution.is_quiet());
                moves.extend(need.map(|need| Move { process, action: Action::Own(step), need }));
            }
        }
        moves
    }

    pub(crate) fn take(&mut self, chosen: Move) -> Result<()> {
        if let Need::Spends(budget) = chosen.need {
            self.budgets.spend(budget);
        }
        if let Action::Own(step) = chosen.action {
            self.allowances[chosen.process].spend(step);
        }
        let (process, step) = chosen.step();
        self.execution.take_next(process, &step)
    }

    /// What has failed so far. A process that waits is stuck only if no step is bound to come.
    pub(crate) fn verdict(&self) -> Verdict {
        let (execution, is_open) = (&self.execution, self.execution.judge.open().is_some());
        let has_waiter = execution.nodes.iter().any(Node::is_waiting);
        let is_final = || self.moves().iter().all(|one| one.need != Need::Inevitable);
        match execution.violation() {
            Some(verdict) => verdict,
            None if has_waiter && is_final() => Verdict::Stuck,
            None if is_open && is_final() => Verdict::Violated,
            None => Verdict::Ok,
        }
    }
}

impl Move {
    /// The step, and the process at which a trace notes it.
    pub(crate) fn step(self) -> (ProcessId, Step) {
        let step = match self.action {
            Action::Own(OwnStep::Command(command)) => Step::Command(command),
            Action::Own(OwnStep::Tell(number)) => Step::Tell(number),
            Action::Own(OwnStep::Timeout(timer)) => Step::Timeout(timer.name.into()),
            Action::Own(OwnStep::Crash) => Step::Crash,
            Action::Own(OwnStep::Restart) => Step::Restart,
            Action::Message { id, from, fate } => match fate {
                Fate::Deliver => Step::Deliver(id),
                Fate::Lose(cause @ LossCause::ReceiverCrashed) => Step::Lose(id, cause),
                Fate::Lose(cause) => return (from, Step::Lose(id, cause)),
                Fate::Duplicate => return (from, Step::Duplicate(id)),
            },
        };
        (self.process, step)
    }
}

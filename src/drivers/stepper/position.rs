//! An execution within bounds: it knows which steps are enabled.

use super::Execution;
use crate::actor::Verdict;
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::{Allowance, Budgets, Move, Need, opening, verdict_at_rest};
use crate::drivers::network::Time;
use crate::drivers::node::Node;
use crate::drivers::spec::Spec;
use crate::error::{Result, require};
use crate::trace::Inputs;

#[derive(Clone)]
pub(crate) struct Position {
    pub(crate) execution: Execution,
    pub(crate) budgets: Budgets,
    pub(crate) allowances: Vec<Allowance>,
}

impl Position {
    pub(crate) fn start(spec: &Spec, bounds: &Bounds) -> Result<Self> {
        bounds.validate(spec)?;
        let execution = Execution::new(spec, bounds.header(spec), Inputs::default())?;
        let position = Self::at(execution, bounds);
        for &process in bounds.active.iter().flatten() {
            let steps = position.allowances[process].steps_of(&position.execution.nodes[process]);
            require!(
                steps.iter().any(|step| opening(step).is_some()),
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
            Allowance::new(if is_active { times } else { 0 }, execution.inputs.operations(process))
        };
        let allowances = (0..execution.nodes.len()).map(allowance).collect();
        let budgets = Budgets::new(bounds, &execution.spec, &execution.header);
        Self { budgets, allowances, execution }
    }

    pub(crate) fn moves(&self) -> Vec<Move> {
        self.execution.moves(&self.budgets, &self.allowances, self.execution.header.reorder)
    }

    pub(crate) fn take(&mut self, chosen: &Move) -> Result<()> {
        self.take_at(chosen, None)
    }

    /// A step with a time of its own is from a trace, which has its losses too. Any other takes a
    /// nominal time, and the losses that follow from it.
    pub(super) fn take_at(&mut self, chosen: &Move, time: Option<Time>) -> Result<()> {
        if let Need::Spends(budget) = chosen.need {
            self.budgets.spend(budget);
        }
        self.allowances[chosen.process].spend(&chosen.step);
        match time {
            Some(time) => self.execution.take(chosen.place(), time, &chosen.step),
            None => self.execution.take_with_losses(chosen.place(), &chosen.step),
        }
    }

    /// What has failed so far. A process that waits is stuck only if no step is bound to come.
    pub(crate) fn verdict(&self) -> Verdict {
        let Execution { nodes, judge, .. } = &self.execution;
        let at_rest = verdict_at_rest(nodes.iter().any(Node::is_waiting), judge.open().is_some());
        let rests = || self.moves().iter().all(|one| one.need != Need::Inevitable);
        self.execution.violation().unwrap_or_else(|| {
            if at_rest != Verdict::Ok && rests() { at_rest } else { Verdict::Ok }
        })
    }
}

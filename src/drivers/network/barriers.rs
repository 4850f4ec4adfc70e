//! The partitions and cuts that are in force.

use crate::actor::{Cut, LossCause, ProcessId};
use crate::trace::{Groups, Step};

#[derive(Clone, Debug, Default)]
pub(crate) struct Barriers {
    pub(crate) partitions: Vec<Groups>,
    pub(crate) cuts: Vec<Cut>,
}

impl Barriers {
    pub(crate) fn is_empty(&self) -> bool {
        self.partitions.is_empty() && self.cuts.is_empty()
    }

    /// The one to which a message would be lost if it were sent now.
    pub(crate) fn between(&self, from: ProcessId, to: ProcessId) -> Option<LossCause> {
        let mut sides = self.partitions.iter().flatten();
        if sides.any(|side| side.contains(&from) != side.contains(&to)) {
            return Some(LossCause::Partition);
        }
        self.cuts.iter().any(|cut| cut.blocks(from, to)).then_some(LossCause::Cut)
    }

    /// Returns whether the step changes them. One that was made twice ends twice.
    pub(crate) fn apply(&mut self, step: &Step) -> bool {
        match step {
            Step::Partition(groups) => self.partitions.push(groups.clone()),
            Step::Cut(cut) => self.cuts.push(*cut),
            Step::Heal(groups) => {
                return self.partitions.extract_if(.., |it| it == groups).next().is_some();
            }
            Step::Mend(cut) => return self.cuts.extract_if(.., |it| it == cut).next().is_some(),
            _ => return false,
        }
        true
    }

    /// The steps that end them all.
    pub(crate) fn endings(&self) -> Vec<Step> {
        let heals = self.partitions.iter().cloned().map(Step::Heal);
        heals.chain(self.cuts.iter().copied().map(Step::Mend)).collect()
    }
}

//! The partitions and cuts that are in force.

use crate::actor::{Cut, LossCause, ProcessId};
use crate::trace::{Groups, Step};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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

    /// A bit for each of those that `me` cannot reach, by links that work both ways between
    /// processes that are up.
    pub(crate) fn out_of_reach(
        &self,
        me: ProcessId,
        processes: usize,
        is_down: impl Fn(ProcessId) -> bool,
    ) -> u64 {
        let works = |one, other| self.between(one, other).or(self.between(other, one)).is_none();
        let (mut reached, mut open): (u64, u64) = (1 << me, 1 << me);
        while open != 0 {
            let near = open.trailing_zeros() as ProcessId;
            let is_next =
                |&far: &ProcessId| reached >> far & 1 == 0 && !is_down(far) && works(near, far);
            let next: u64 = (0..processes).filter(is_next).map(|far| 1 << far).sum();
            (reached, open) = (reached | next, (open | next) & !(1 << near));
        }
        !reached & ((1 << processes) - 1)
    }

    /// Every way to split so many processes in two that is not in force.
    pub(crate) fn new_partitions(&self, processes: usize) -> impl Iterator<Item = Step> {
        let sides = move |bits: u64| {
            let (with_0, rest) = (0..processes).partition(|process| bits << 1 >> process & 1 == 0);
            vec![with_0, rest]
        };
        let all = (1..1 << (processes - 1)).map(sides);
        all.filter(|groups| !self.partitions.contains(groups)).map(Step::Partition)
    }

    /// The same for every way to cut one link.
    pub(crate) fn new_cuts(&self, processes: usize) -> impl Iterator<Item = Step> {
        let pairs =
            (0..processes).flat_map(move |low| (low + 1..processes).map(move |it| (low, it)));
        let all = pairs
            .flat_map(|(low, high)| [(low, high, false), (low, high, true), (high, low, true)]);
        let all = all.map(|(from, to, one_way)| Cut { from, to, one_way });
        all.filter(|cut| !self.cuts.contains(cut)).map(Step::Cut)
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

//! Who is with whom in a partition.

use super::timeline::Split;
use crate::actor::ProcessId;

impl Split<'_> {
    /// The side of each process, counted from 0 in the order of the sides' lowest members.
    pub(super) fn sides(&self, processes: usize) -> Vec<usize> {
        let mut seen = indexmap::IndexSet::new();
        let group_of = |process| self.groups.iter().position(|group| group.contains(&process));
        (0..processes).map(|process| seen.insert_full(group_of(process)).0).collect()
    }
}

/// Orders lanes so that each side of `split` lies together.
pub(super) fn group(lanes: &mut [ProcessId], split: Option<&Split>) {
    if let (Some(split), Some(&last)) = (split, lanes.iter().max()) {
        let sides = split.sides(last + 1);
        lanes.sort_by_key(|&process| sides[process]);
    }
}

//! Processes that differ only in their ids.

use std::ops::{Bound, RangeBounds};

use super::{ProcessId, ProcessSet};

/// Says which processes are interchangeable, and where states `S` and messages `M` have their ids.
///
/// A check with [`Bounds::symmetry`](crate::Bounds::symmetry) then counts states that differ only by renaming
/// those once. It tests the claim, and a wrong one is an error.
#[derive(Clone, Debug)]
#[must_use]
pub struct Symmetry<S, M> {
    groups: Vec<(Bound<ProcessId>, Bound<ProcessId>)>,
    pub(crate) state: fn(&mut S, Renaming),
    pub(crate) message: fn(&mut M, Renaming),
}

/// Gives processes each other's ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Renaming(pub(crate) ProcessId, pub(crate) ProcessId);

impl<S, M> Symmetry<S, M> {
    /// These processes, such as `1..`, are interchangeable. So far no state or message has an id in it.
    pub fn among(processes: impl RangeBounds<ProcessId>) -> Self {
        Self { groups: Vec::new(), state: |_, _| {}, message: |_, _| {} }.and_among(processes)
    }

    /// So are these, among themselves.
    pub fn and_among(mut self, processes: impl RangeBounds<ProcessId>) -> Self {
        self.groups.push((processes.start_bound().cloned(), processes.end_bound().cloned()));
        self
    }

    /// `rename` must change every id in a state, of any process.
    pub fn in_states(self, rename: fn(&mut S, Renaming)) -> Self {
        Self { state: rename, ..self }
    }

    /// `rename` must change every id in a message. Its sender and its receiver need no care.
    pub fn in_messages(self, rename: fn(&mut M, Renaming)) -> Self {
        Self { message: rename, ..self }
    }

    /// The swaps of neighbours within each group, from which all its renamings follow.
    pub(crate) fn swaps(&self, processes: usize) -> Vec<Renaming> {
        let is_inside = |id: &ProcessId| {
            self.groups.iter().any(|group| group.contains(&(id - 1)) && group.contains(id))
        };
        (1..processes).filter(is_inside).map(|id| Renaming(id - 1, id)).collect()
    }
}

impl Renaming {
    /// The new id of that process.
    pub fn of(self, process: ProcessId) -> ProcessId {
        match process {
            _ if process == self.0 => self.1,
            _ if process == self.1 => self.0,
            _ => process,
        }
    }

    /// Renames each of these: those of a `Vec` or an `Option`, say, or `[&mut id]`.
    pub fn ids<'a>(self, ids: impl IntoIterator<Item = &'a mut ProcessId>) {
        ids.into_iter().for_each(|id| *id = self.of(*id));
    }

    /// Renames the members.
    pub fn set(self, set: &mut ProcessSet) {
        *set = set.iter().map(|id| self.of(id)).collect();
    }

    /// Moves the items of a list that has one for each process.
    ///
    /// # Panics
    ///
    /// If it is neither empty nor has one for each process that is renamed.
    pub fn by_id<T>(self, items: &mut [T]) {
        if !items.is_empty() {
            items.swap(self.0, self.1);
        }
    }
}

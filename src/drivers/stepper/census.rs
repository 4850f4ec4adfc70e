//! Keeps count for a property such as "there is at most one token".
//!
//! To ask it after each step would take a look at every process and every message on its way, so a
//! run of N processes would be up to N² times as slow.

use super::in_flight::InFlight;
use crate::actor::{ProcessId, ProcessSet, Snapshot};
use crate::drivers::properties::{Properties, PropertySet};

/// For each such property, the processes that have the thing.
#[derive(Clone, Default)]
pub(crate) struct Census(Vec<ProcessSet>);

impl Census {
    pub(crate) fn new(properties: &Properties, world: &dyn Snapshot) -> Self {
        let counted = properties.all().filter_map(|(_, property)| property.unique.as_ref());
        let all = || 0..world.processes();
        Self(counted.map(|unique| all().filter(|&id| (unique.has)(world, id)).collect()).collect())
    }

    /// Takes the one process that has `changed`, and returns the properties that are sure to hold.
    pub(crate) fn follow(
        &mut self,
        changed: ProcessId,
        properties: &Properties,
        world: &dyn Snapshot,
        in_flight: &InFlight,
    ) -> PropertySet {
        let counted = properties.all().filter_map(|(bit, it)| Some((bit, it.unique.as_ref()?)));
        let mut held = 0;
        for ((bit, unique), owners) in counted.zip(&mut self.0) {
            match (unique.has)(world, changed) {
                true => owners.insert(changed),
                false => owners.remove(changed),
            };
            let holds = in_flight.count(unique.kind).is_some_and(|sent| owners.len() + sent <= 1);
            held |= PropertySet::from(holds) << bit;
        }
        held
    }
}

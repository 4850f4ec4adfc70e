//! The messages that have been sent and have not yet arrived.

use std::any::Any;
use std::collections::BTreeSet;
use std::iter;

use rustc_hash::FxHashMap;

use crate::actor::{BoxedMessage, Message, ProcessId};
use crate::drivers::network::Time;
use crate::drivers::properties::Properties;
use crate::drivers::spec::Addressed;

#[derive(Clone, Debug)]
pub(crate) struct Flight {
    pub(crate) from: ProcessId,
    pub(crate) to: ProcessId,
    pub(crate) message: BoxedMessage,
    duplicates: usize,
    /// On the clock of a timed execution.
    pub(crate) sent: Time,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct InFlight {
    by_id: FxHashMap<u64, Flight>,
    /// Sender, receiver and id. A sender's ids rise, so each link is in the order of sending.
    by_link: BTreeSet<(ProcessId, ProcessId, u64)>,
    /// The copies of each kind that a property counts.
    counts: Vec<(&'static str, usize)>,
}

impl InFlight {
    pub(crate) fn counting_for(properties: &Properties) -> Self {
        let counted = properties.all().filter_map(|(_, property)| property.unique.as_ref());
        Self { counts: counted.map(|unique| (unique.kind, 0)).collect(), ..Self::default() }
    }

    /// `None` if that kind is not counted.
    pub(crate) fn count(&self, kind: &str) -> Option<usize> {
        self.counts.iter().find(|(counted, _)| *counted == kind).map(|(_, count)| *count)
    }

    pub(crate) fn get(&self, id: u64) -> Option<&Flight> {
        self.by_id.get(&id)
    }

    /// Every message, link by link, and oldest first on each.
    pub(crate) fn all(&self) -> impl Iterator<Item = (u64, &Flight)> {
        self.by_link.iter().map(|(_, _, id)| (*id, &self.by_id[id]))
    }

    /// Like [`all`](Self::all), but a duplicated message comes once for each copy.
    pub(crate) fn copies(&self) -> impl Iterator<Item = &Flight> {
        self.all().flat_map(|(_, flight)| iter::repeat_n(flight, flight.duplicates + 1))
    }

    /// The copies as a property sees them.
    pub(crate) fn contents(&self) -> impl Iterator<Item = (ProcessId, ProcessId, &dyn Any)> {
        self.copies().map(|one| (one.from, one.to, one.message.as_any()))
    }

    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub(crate) fn on_link(
        &self,
        from: ProcessId,
        to: ProcessId,
    ) -> impl Iterator<Item = (u64, &Flight)> {
        self.by_link
            .range((from, to, 0)..=(from, to, u64::MAX))
            .map(|(_, _, id)| (*id, &self.by_id[id]))
    }

    pub(crate) fn add(&mut self, id: u64, (from, to, message): Addressed, sent: Time) {
        counts_of(&mut self.counts, &message).for_each(|count| *count += 1);
        self.by_link.insert((from, to, id));
        self.by_id.insert(id, Flight { from, to, message, duplicates: 0, sent });
    }

    pub(crate) fn duplicate(&mut self, id: u64) -> Option<()> {
        let flight = self.by_id.get_mut(&id)?;
        counts_of(&mut self.counts, &flight.message).for_each(|count| *count += 1);
        flight.duplicates += 1;
        Some(())
    }

    /// Takes one copy of a message.
    pub(crate) fn take(&mut self, id: u64) -> Option<Flight> {
        let flight = self.by_id.get_mut(&id)?;
        counts_of(&mut self.counts, &flight.message).for_each(|count| *count -= 1);
        if flight.duplicates > 0 {
            flight.duplicates -= 1;
            return Some(flight.clone());
        }
        self.by_link.remove(&(flight.from, flight.to, id));
        self.by_id.remove(&id)
    }
}

fn counts_of<'a>(
    counts: &'a mut [(&'static str, usize)],
    message: &BoxedMessage,
) -> impl Iterator<Item = &'a mut usize> {
    counts.iter_mut().filter(|(kind, _)| *kind == message.kind()).map(|(_, count)| count)
}

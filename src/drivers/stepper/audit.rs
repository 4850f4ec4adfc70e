//! Holds a trace against its own pauses, partitions and cuts, which no state machine knows of.
//! A cut counts as a partition here.

use rustc_hash::FxHashMap;

use super::Execution;
use crate::actor::{ProcessSet, Verdict};
use crate::drivers::network::Time;
use crate::trace::{Event, EventKind, Source, Trace};

pub(super) struct Audit {
    source: Source,
    paused: ProcessSet,
    /// The messages that were sent across a partition, and when.
    crossing: FxHashMap<u64, Time>,
    latest_partition: Time,
    /// Process 0 notes the heals. Once its recording is full, the others' may go on a little.
    heals_known_until: Time,
}

impl Audit {
    pub(super) fn new(trace: &Trace) -> Self {
        let is_noted = |event: &&Event| event.process == 0 && event.kind.is_step();
        let last_note = trace.events().iter().rfind(is_noted).map_or(0, |event| event.time_ns);
        Self {
            source: trace.header().source,
            paused: ProcessSet::new(),
            crossing: FxHashMap::default(),
            latest_partition: 0,
            // Only a whole run is ever found stuck.
            heals_known_until: if trace.verdict() == Verdict::Stuck {
                Time::MAX
            } else {
                last_note
            },
        }
    }

    /// Follows one event, and says why it cannot happen. `execution` has not yet taken its step.
    pub(super) fn objection(
        &mut self,
        event: &Event,
        execution: &Execution,
    ) -> Option<&'static str> {
        let &Event { process, time_ns, ref kind } = event;
        let unless = |is_possible: bool, objection| (!is_possible).then_some(objection);
        match *kind {
            EventKind::Pause => unless(self.paused.insert(process), "the process is paused"),
            EventKind::Resume => unless(self.paused.remove(process), "the process is not paused"),
            EventKind::Crash | EventKind::Restart => None,
            EventKind::Partition { .. } | EventKind::Cut(_) => {
                self.latest_partition = time_ns;
                None
            }
            EventKind::Heal { ref groups } => {
                self.crossing.retain(|_, sent| *sent != time_ns);
                unless(
                    execution.barriers.partitions.contains(groups),
                    "no such partition is in force",
                )
            }
            EventKind::Mend(_) => {
                self.crossing.retain(|_, sent| *sent != time_ns);
                None
            }
            EventKind::Send { to, id, .. } => {
                if execution.barriers.between(process, to).is_some() && self.knows_partitions(event)
                {
                    self.crossing.insert(id, time_ns);
                }
                None
            }
            EventKind::Lose { id, .. } => self.crossing.remove(&id).and(None),
            EventKind::Receive { id, .. } if self.crossing.contains_key(&id) => {
                Some("the message was sent across a partition or a cut")
            }
            _ if kind.is_step() && !kind.is_of_network() => {
                unless(!self.paused.contains(process), "the process is paused")
            }
            _ => None,
        }
    }

    /// Whether the event's process must have met the same partitions as process 0, which notes them.
    fn knows_partitions(&self, &Event { process, time_ns, .. }: &Event) -> bool {
        match self.source {
            _ if process == 0 => true,
            // Each thread meets a partition, and its end, in its own time.
            Source::Threads => false,
            // Within one instant the lines are in the order of the processes.
            Source::Simulator => {
                self.latest_partition < time_ns && time_ns <= self.heals_known_until
            }
            Source::Checker | Source::Shrinker | Source::Loom => true,
        }
    }
}

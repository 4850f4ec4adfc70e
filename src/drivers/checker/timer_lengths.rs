//! How long the running timers are. That is no part of a state.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::tables::LocalId;
use crate::actor::{ProcessId, Timer};

#[derive(Default)]
pub(super) struct TimerLengths {
    /// On the first way to that local state.
    by_local: FxHashMap<(LocalId, Timer), Duration>,
    /// For a local state that no step has led to, such as the first or a shifted one.
    latest: FxHashMap<(ProcessId, Timer), Duration>,
}

impl TimerLengths {
    pub(super) fn note_set(&mut self, process: ProcessId, set: &[(Timer, Option<Duration>)]) {
        let set = set.iter().filter_map(|&(timer, length)| Some(((process, timer), length?)));
        self.latest.extend(set);
    }

    /// A step from one local state to another has left `timer` running.
    pub(super) fn note_running(
        &mut self,
        (before, after): (LocalId, LocalId),
        timer: Timer,
        set: &[(Timer, Option<Duration>)],
    ) {
        let anew = set.iter().rfind(|(one, _)| *one == timer).and_then(|(_, length)| *length);
        if let Some(length) = anew.or(self.by_local.get(&(before, timer)).copied()) {
            self.by_local.entry((after, timer)).or_insert(length);
        }
    }

    pub(super) fn get(&self, process: ProcessId, local: LocalId, timer: Timer) -> Option<Duration> {
        self.by_local.get(&(local, timer)).or(self.latest.get(&(process, timer))).copied()
    }
}

//! Holders' accesses and notes, for the trace.
//!
//! They stay with the resource until the run is over. A call to the process for each would wake its
//! thread, and so change the races that are being recorded.

use std::time::Instant;

use super::{Holder, ResourceStats, Usage};
use crate::trace::{EventKind, Remark, Step};

#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) list: Vec<Remark>,
    /// How many more are wanted.
    pub(crate) room: usize,
    /// One moment, and the time that the processes gave it.
    clock: Option<(Instant, u64)>,
}

impl Remarks {
    pub(super) fn set_clock(&mut self, now: u64) {
        if self.room > 0 {
            self.clock.get_or_insert_with(|| (Instant::now(), now));
        }
    }

    pub(super) fn add_access(&mut self, seen: &ResourceStats, holder: Holder, usage: Usage) {
        self.add(seen, holder, EventKind::Access { writes: usage != Usage::Read });
    }

    /// A trace has no place for what a holder does after its process has crashed.
    pub(super) fn add(&mut self, seen: &ResourceStats, holder: Holder, event: EventKind) {
        if let Some((instant, then)) = self.clock
            && self.room > 0
            && seen.occupancy.is_inside(holder)
        {
            self.room -= 1;
            let time = then + instant.elapsed().as_nanos() as u64;
            let step = Step::remark(event);
            self.list.push(Remark { process: holder.process, time, serials: seen.serials, step });
        }
    }
}

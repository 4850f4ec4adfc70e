//! What a resource knows of its holders, and the rules for fencing and poison that follow from it.

use std::collections::BTreeMap;

use super::{Holder, Occupancy};
use crate::actor::ProcessId;
use crate::error::{Error, Result};

/// Times are nanoseconds since the start.
#[derive(Clone, Debug, Default)]
pub(crate) struct ResourceStats {
    pub(crate) occupancy: Occupancy,
    pub(crate) poisoned_by: Option<ProcessId>,
    /// A holder that had written, and had not finished when the cluster shut down.
    pub(crate) cut_off: Option<ProcessId>,
    pub(crate) refused: u64,
    /// Entries that had to wait for a request made after their own.
    pub(crate) overtaken: u64,
    /// For each later epoch, the time from the last entry before it to its own first.
    pub(crate) outages: BTreeMap<u64, u64>,
    /// Numbers entries and exits, so that a trace can put them in order.
    pub(super) serials: u64,
    latest_request: u64,
    latest_entry: u64,
}

/// Proof of an entry.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pass {
    pub(crate) holder: Holder,
    pub(crate) serial: u64,
    pub(crate) poisoned_by: Option<ProcessId>,
}

/// What a borrower did with the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Read,
    Write,
    Repair,
    /// A write that a panic ended.
    TornWrite,
}

impl ResourceStats {
    pub(crate) fn new(occupancy: Occupancy) -> Self {
        Self { occupancy, ..Self::default() }
    }

    pub(crate) fn enter(&mut self, holder: Holder, requested_at: u64, now: u64) -> Pass {
        if holder.token.epoch > self.occupancy.newest_epoch {
            self.outages.insert(holder.token.epoch, now.saturating_sub(self.latest_entry));
        }
        self.occupancy.enter(holder);
        self.overtaken += u64::from(self.latest_request > requested_at);
        self.latest_request = self.latest_request.max(requested_at);
        self.latest_entry = now;
        self.serials += 1;
        Pass { holder, serial: self.serials, poisoned_by: self.poisoned_by }
    }

    /// Returns the number of this serial.
    pub(crate) fn exit(&mut self, process: ProcessId) -> u64 {
        self.occupancy.exit(process);
        self.serials += 1;
        self.serials
    }

    /// Whether the holder may have the value, to read it as much as to write it.
    pub(crate) fn check(&mut self, holder: Holder, is_repair: bool) -> Result<()> {
        if !self.occupancy.is_inside(holder) {
            return Err(Error::Crashed(holder.process));
        }
        if self.occupancy.is_fenced(holder) {
            self.refused += 1;
            return Err(Error::Fenced(holder.process));
        }
        self.poisoned_by.filter(|_| !is_repair).map_or(Ok(()), |by| Err(Error::Poisoned(by)))
    }

    pub(crate) fn used(&mut self, holder: Holder, usage: Usage) {
        match usage {
            Usage::Repair => self.poisoned_by = None,
            // It was shut out in the middle of the access, so its guard will not poison.
            Usage::TornWrite if !self.is_current(holder) => self.poisoned_by = Some(holder.process),
            Usage::Read | Usage::Write | Usage::TornWrite => {}
        }
    }

    /// A holder that has been shut out cannot poison the value, any more than touch it.
    pub(crate) fn poison(&mut self, holder: Holder) {
        if self.is_current(holder) {
            self.poisoned_by = Some(holder.process);
        }
    }

    /// Why the value of a cluster that has shut down may not be whole, if so.
    pub(crate) fn half_update(&self) -> Option<String> {
        let cut_off = self.cut_off.map(|process| {
            format!(
                "a holder at process {process} had written to it, and still had its guard; drop \
                 every guard before the shutdown"
            )
        });
        cut_off.or(self.poisoned_by.map(|process| {
            format!("a holder at process {process} panicked; `repair` it before the shutdown")
        }))
    }

    /// Whether the holder has neither left, nor crashed, nor been fenced off.
    pub(crate) fn is_current(&self, holder: Holder) -> bool {
        self.occupancy.is_inside(holder) && !self.occupancy.is_fenced(holder)
    }
}

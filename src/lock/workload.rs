//! How much work a run has, and at what pace.

use std::time::Duration;

use crate::actor::ProcessId;
use crate::drivers::network::{check_active, check_duration, check_run_length};
use crate::error::{Result, require};

/// It keeps every count far from overflow.
pub(crate) const MAX_ENTRIES: u64 = 1_000_000_000_000;

/// How the processes hammer the counter. By default each enters 100 times, as fast as it can.
#[derive(Clone, Debug)]
#[must_use]
pub struct Workload {
    pub(crate) entries: u64,
    active: Option<Vec<ProcessId>>,
    pub(super) hold: Duration,
    pub(super) think: Duration,
    pub(super) timeout: Option<Duration>,
    pub(super) spacing: Option<Duration>,
    pub(super) reads: f64,
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            entries: 100,
            active: None,
            hold: Duration::ZERO,
            think: Duration::ZERO,
            timeout: None,
            spacing: None,
            reads: 0.0,
        }
    }
}

impl Workload {
    /// The default workload.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many entries each active process completes. One that is refused, or cut short by a
    /// crash, is tried again.
    pub fn entries(self, entries: u64) -> Self {
        Self { entries, ..self }
    }

    /// Which processes want the lock. All do by default; the others only answer.
    pub fn active(self, active: impl IntoIterator<Item = ProcessId>) -> Self {
        Self { active: Some(active.into_iter().collect()), ..self }
    }

    /// The chance, from 0 to 1, that an entry only [reads](crate::Handle::read) the counter.
    pub fn reads(self, chance: f64) -> Self {
        Self { reads: chance, ..self }
    }

    /// The time between the read and the write.
    pub fn hold(self, hold: Duration) -> Self {
        Self { hold, ..self }
    }

    /// The time between leaving and asking again.
    pub fn think(self, think: Duration) -> Self {
        Self { think, ..self }
    }

    /// Gives up a wait after this long, thinks, and tries again with twice the patience.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Light load: one request every `spacing`, each from an active process drawn at random.
    /// The entries in all stay the same, and the think time does not apply.
    pub fn one_at_a_time(self, spacing: Duration) -> Self {
        Self { spacing: Some(spacing), ..self }
    }

    /// The settings that only a lock has a use for, in words for people.
    pub(crate) fn ignored_by_actors(&self) -> impl Iterator<Item = String> {
        let settings = [
            ("hold time", !self.hold.is_zero()),
            ("think time", !self.think.is_zero()),
            ("timeout", self.timeout.is_some()),
            ("spacing", self.spacing.is_some()),
            ("chance of a read", self.reads > 0.0),
        ];
        let given = settings.into_iter().filter(|(_, is_given)| *is_given);
        given.map(|(what, _)| format!("the {what} has no effect on actors, which hold no lock"))
    }

    /// Returns the active processes, in order.
    pub(crate) fn validate(&self, processes: usize) -> Result<Vec<ProcessId>> {
        let entries = self.entries;
        require!(
            (1..=MAX_ENTRIES).contains(&entries),
            "a run cannot have {entries} entries; give 1 to {MAX_ENTRIES}"
        );
        require!(
            self.timeout != Some(Duration::ZERO),
            "a timeout of 0 lets nobody wait; give a longer one, or none"
        );
        let reads = self.reads;
        require!(
            (0.0..=1.0).contains(&reads),
            "the chance of a read cannot be {reads}; give 0 to 1"
        );
        check_duration("hold time", self.hold)?;
        check_duration("think time", self.think)?;
        check_duration("timeout", self.timeout.unwrap_or_default())?;
        check_duration("spacing", self.spacing.unwrap_or_default())?;
        let mut active = self.active.clone().unwrap_or_else(|| (0..processes).collect());
        check_active(&active, processes)?;
        active.sort_unstable();
        active.dedup();
        let round = self.spacing.map_or(self.think, |spacing| spacing * active.len() as u32);
        let round = round.max(self.hold * active.len() as u32).as_secs_f64();
        let length = Duration::try_from_secs_f64(round * entries as f64);
        check_run_length(length.unwrap_or(Duration::MAX))?;
        Ok(active)
    }
}

//! The longest wait of a run, and how often it was passed. All processes of the run share this.

use std::collections::VecDeque;
use std::time::Duration;

use crate::actor::ProcessId;
use crate::drivers::network::Time;

/// The longest time that a process waited for the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LongestWait {
    /// Who waited.
    pub process: ProcessId,
    /// From its request until it entered or gave up, or else until the last entry of the run.
    pub time: Duration,
    /// How many entries meanwhile went to requests that were made after its own.
    pub passed: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Waits {
    /// Oldest first, so a fair protocol only ever touches the two ends.
    open: VecDeque<OpenWait>,
    longest: Option<LongestWait>,
    latest_return: Time,
}

#[derive(Debug)]
struct OpenWait {
    process: ProcessId,
    since: Time,
    passed: u64,
}

impl Waits {
    pub(crate) fn begin(&mut self, process: ProcessId, since: Time) {
        // A thread may have been held up since it read the clock.
        let place = self.open.iter().rposition(|wait| wait.since <= since).map_or(0, |at| at + 1);
        self.open.insert(place, OpenWait { process, since, passed: 0 });
    }

    pub(crate) fn serve(&mut self, process: ProcessId, now: Time) {
        self.latest_return = self.latest_return.max(now);
        let Some(since) = self.end(process, now) else { return };
        for earlier in self.open.iter_mut().take_while(|wait| wait.since < since) {
            earlier.passed += 1;
        }
    }

    /// Returns when the process began to wait, if it did.
    pub(crate) fn end(&mut self, process: ProcessId, now: Time) -> Option<Time> {
        let wait = self.open.remove(self.open.iter().position(|wait| wait.process == process)?)?;
        self.longest = Some(wait.or_longer(now, self.longest));
        Some(wait.since)
    }

    /// A process that starves may never be served, so a wait that is still open counts too.
    pub(crate) fn longest(&self) -> Option<LongestWait> {
        let oldest = self.open.front().filter(|wait| wait.since < self.latest_return);
        oldest.map(|wait| wait.or_longer(self.latest_return, self.longest)).or(self.longest)
    }
}

impl OpenWait {
    fn or_longer(&self, until: Time, other: Option<LongestWait>) -> LongestWait {
        let time = Duration::from_nanos(until.saturating_sub(self.since));
        let own = LongestWait { process: self.process, time, passed: self.passed };
        other.filter(|other| other.time >= time).unwrap_or(own)
    }
}

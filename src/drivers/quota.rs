//! How much a search may spend: a time, or a number of steps, which is the same on any machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::handler;
use crate::error::Result;

/// What is spent of a [part](Self::part) is also spent of the whole.
#[derive(Clone, Debug)]
pub(crate) struct Quota {
    meter: Meter,
    /// In the meter's unit.
    size: u64,
    /// The meter's reading at which it is spent.
    end: u64,
}

#[derive(Clone, Debug)]
enum Meter {
    None,
    /// Nanoseconds since then.
    Clock(Instant),
    Steps(Arc<AtomicU64>),
}

impl Quota {
    pub(crate) fn unlimited() -> Self {
        Self::new(Meter::None, u64::MAX)
    }

    pub(crate) fn time(time: Duration) -> Self {
        Self::new(Meter::Clock(Instant::now()), time.as_nanos().try_into().unwrap_or(u64::MAX))
    }

    pub(crate) fn steps(steps: u64) -> Self {
        Self::new(Meter::Steps(Arc::default()), steps)
    }

    fn new(meter: Meter, size: u64) -> Self {
        Self { meter, size, end: size }
    }

    /// That share of its size, from now on, but no more than is left.
    pub(crate) fn part(&self, share: f64) -> Self {
        let now = self.reading();
        let size = ((self.size as f64 * share) as u64).min(self.end.saturating_sub(now));
        Self { meter: self.meter.clone(), size, end: now + size }
    }

    /// For work that has a bound of its own, and whose result must not depend on what is left.
    pub(crate) fn without_end(&self) -> Self {
        Self { end: u64::MAX, ..self.clone() }
    }

    pub(crate) fn charge(&self, steps: usize) {
        if let Meter::Steps(spent) = &self.meter {
            spent.fetch_add(steps as u64, Ordering::Relaxed);
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.reading() >= self.end
    }

    /// Does `work`, which must stop by itself once this is spent, and names a handler that hangs.
    pub(crate) fn watch<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let deadline = match self.meter {
            Meter::Clock(start) => start.checked_add(Duration::from_nanos(self.end)),
            // A handler that hangs spends no steps, so there is no end to wait for.
            Meter::None | Meter::Steps(_) => Some(Instant::now()),
        };
        handler::until(deadline, work)
    }

    fn reading(&self) -> u64 {
        match &self.meter {
            Meter::None => 0,
            Meter::Clock(start) => start.elapsed().as_nanos() as u64,
            Meter::Steps(spent) => spent.load(Ordering::Relaxed),
        }
    }
}

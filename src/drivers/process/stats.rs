//! What one process counts. Its size does not grow with the length of the run.

use std::collections::VecDeque;
use std::sync::Arc;
use std::{mem, ptr};

use hdrhistogram::Histogram;
use parking_lot::Mutex;

use super::waits::Waits;
use crate::actor::{LossCause, LostMessage, Message, Outbox, ProcessId, ProcessSet, Stuck};
use crate::drivers::network::Time;

#[derive(Debug, Default)]
pub(crate) struct Stats {
    /// That of the run, for the log.
    pub(crate) name: Arc<str>,
    /// The operations from outside that it has handled, and those that came while it was down.
    pub(crate) handled: u64,
    pub(crate) refused: u64,
    pub(crate) sent: Vec<KindCount>,
    pub(crate) multicast_savings: u64,
    pub(crate) received: u64,
    pub(crate) lost: u64,
    pub(crate) latest_lost: VecDeque<(Time, LostMessage)>,
    pub(crate) duplicated: u64,
    pub(crate) abandoned: u64,
    pub(crate) waits: Times,
    pub(crate) all_waits: Arc<Mutex<Waits>>,
    /// How long after their due time delayed messages were delivered.
    pub(crate) lateness: Times,
    pub(crate) views: Vec<(u64, Time, ProcessSet)>,
    pub(crate) faults: Vec<(Time, String)>,
    /// The faults that changed nothing, in words.
    pub(crate) ignored: Vec<String>,
    pub(crate) latest_work: Time,
}

#[derive(Debug)]
pub(crate) struct KindCount {
    pub(crate) kind: &'static str,
    pub(crate) is_control: bool,
    pub(crate) count: u64,
}

/// A distribution. Its histogram rounds, so the mean and the longest are kept apart.
#[derive(Debug)]
pub(crate) struct Times {
    histogram: Histogram<u64>,
    sum: u128,
    longest: Time,
}

impl Stats {
    pub(super) fn new(name: Arc<str>, all_waits: Arc<Mutex<Waits>>) -> Self {
        Self { name, all_waits, ..Self::default() }
    }

    #[inline]
    pub(super) fn sent(&mut self, message: &impl Message) {
        let (kind, is_control) = (message.kind(), message.is_control());
        // Comparing addresses is quick. A kind that has two gets two rows, which the report adds.
        match self
            .sent
            .iter_mut()
            .find(|row| ptr::eq(row.kind, kind) && row.is_control == is_control)
        {
            Some(row) => row.count += 1,
            None => self.sent.push(KindCount { kind, is_control, count: 1 }),
        }
    }

    pub(super) fn multicast<M>(&mut self, out: &mut Outbox<M>) {
        self.multicast_savings += mem::take(&mut out.multicast_savings);
    }

    pub(super) fn lost(
        &mut self,
        message: &impl Message,
        from: ProcessId,
        to: ProcessId,
        cause: LossCause,
        now: Time,
    ) {
        self.lost += 1;
        if !message.is_control() {
            if self.latest_lost.len() == Stuck::SHOWN {
                self.latest_lost.pop_front();
            }
            self.latest_lost
                .push_back((now, LostMessage { kind: message.kind(), from, to, cause }));
        }
    }

    pub(super) fn arrived(&mut self, due: Time, now: Time) {
        if due > 0 {
            self.lateness.record(now - due);
        }
    }

    pub(crate) fn served(&mut self, me: ProcessId, requested_at: Time, now: Time) {
        self.waits.record(now.saturating_sub(requested_at));
        self.all_waits.lock().serve(me, now);
    }
}

impl Default for Times {
    fn default() -> Self {
        let histogram = Histogram::new(2).expect("two significant digits are allowed");
        Self { histogram, sum: 0, longest: 0 }
    }
}

impl Times {
    fn record(&mut self, time: Time) {
        // `record` grows the histogram, and fails only for centuries.
        if self.histogram.record(time).is_err() {
            self.histogram.saturating_record(time);
        }
        self.sum += u128::from(time);
        self.longest = self.longest.max(time);
    }

    pub(crate) fn with(self, other: &Self) -> Self {
        Self {
            histogram: self.histogram + &other.histogram,
            sum: self.sum + other.sum,
            longest: self.longest.max(other.longest),
        }
    }

    pub(crate) fn mean(&self) -> Time {
        self.sum.checked_div(self.histogram.len().into()).unwrap_or(0) as Time
    }

    pub(crate) fn at_quantile(&self, quantile: f64) -> Time {
        self.histogram.value_at_quantile(quantile).min(self.longest)
    }
}

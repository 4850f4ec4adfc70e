//! One process's part of the counter workload. Holding and thinking are timers, not sleeps.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use super::Workload;
use super::admission::Admission;
use super::operations::{ABANDON, READ, RELEASE, REQUEST};
use crate::actor::ProcessId;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Stream, Time, nanos};
use crate::drivers::process::{Activity, Client, Context};
use crate::guard::{Holder, Pass, Resource};
use crate::trace::{Operation, Output};

/// The wait after a refusal, so that a deposed process does not spin until it rejoins.
const BACK_OFF: Time = 2_000_000;

#[derive(Default)]
pub(super) struct Counter {
    pub(super) value: u64,
    /// The entries that have left it as it was.
    pub(super) reads: u64,
}

pub(super) struct Hammer {
    admission: Admission,
    counter: Arc<Resource<Counter>>,
    /// The chance of a read, and what it is drawn from.
    reads: (f64, Pcg64Mcg),
    /// Whether the entry under way only reads.
    is_reading: bool,
    doing: Doing,
    pace: Pace,
    hold: Time,
    think: Time,
    timeout: Option<Time>,
    /// Timeouts and refusals since the last completed entry.
    failures: u32,
    completed: u64,
}

#[derive(Clone, Copy)]
enum Doing {
    Thinking {
        until: Time,
    },
    /// After a refusal. Unlike thinking, it is no excuse for a lack of progress.
    BackingOff {
        until: Time,
    },
    Waiting {
        until: Option<Time>,
    },
    /// `read` is `None` if the resource refused the read.
    Holding {
        until: Time,
        holder: Holder,
        read: Option<u64>,
    },
    Finished,
}

/// When each entry is asked for.
enum Pace {
    /// So many more, each after the think time.
    Eager(u64),
    /// All processes draw the same owner for each slot of time, and each takes its own slots.
    Spaced { slots: Range<u64>, spacing: Time, rng: Pcg64Mcg, rank: usize, active: usize },
}

impl Hammer {
    pub(super) fn new(
        workload: &Workload,
        active: &[ProcessId],
        me: ProcessId,
        seed: u64,
        counter: Arc<Resource<Counter>>,
    ) -> Self {
        let mut pace = match (active.binary_search(&me), workload.spacing) {
            (Err(_), _) => Pace::Eager(0),
            (Ok(_), None) => Pace::Eager(workload.entries),
            (Ok(rank), Some(spacing)) => Pace::Spaced {
                slots: 0..workload.entries * active.len() as u64,
                spacing: nanos(spacing),
                rng: Stream::Turns.rng(seed),
                rank,
                active: active.len(),
            },
        };
        Self {
            admission: Admission::new(me, counter.clone()),
            counter,
            reads: (workload.reads, Stream::Turns.rng(seed.rotate_left(32) ^ !(me as u64))),
            is_reading: false,
            doing: pace.next(0),
            pace,
            hold: nanos(workload.hold),
            think: nanos(workload.think),
            timeout: workload.timeout.map(nanos),
            failures: 0,
            completed: 0,
        }
    }

    fn next_operation(&mut self, now: Time) -> Option<Operation> {
        let after = |length: Time| now.saturating_add(length);
        match self.doing {
            Doing::Thinking { .. } | Doing::BackingOff { .. } => {
                let doubled =
                    |timeout: Time| timeout.saturating_mul(2_u64.saturating_pow(self.failures));
                self.doing = Doing::Waiting { until: self.timeout.map(doubled).map(after) };
                let (chance, rng) = &mut self.reads;
                self.is_reading = *chance > 0.0 && rng.random_bool(*chance);
                Some(if self.is_reading && self.counter.readers_share { READ } else { REQUEST })
            }
            Doing::Waiting { .. } => {
                self.retry_after(Doing::Thinking { until: after(self.think) });
                Some(ABANDON)
            }
            Doing::Holding { holder, read, .. } => {
                if read.is_some_and(|read| self.complete(holder, read)) {
                    (self.completed, self.failures) = (self.completed + 1, 0);
                    self.doing = self.pace.next(after(self.think));
                } else {
                    self.retry_after(Doing::BackingOff { until: after(BACK_OFF) });
                }
                Some(RELEASE)
            }
            Doing::Finished => None,
        }
    }

    /// Returns whether the resource has accepted it.
    fn complete(&self, holder: Holder, read: u64) -> bool {
        let access = |counter: &mut Counter| {
            if self.is_reading { counter.reads += 1 } else { counter.value = read + 1 }
        };
        self.counter.with(holder, access).is_ok()
    }

    fn retry_after(&mut self, doing: Doing) {
        self.failures += 1;
        self.doing = doing;
    }
}

impl Pace {
    fn next(&mut self, after_thinking: Time) -> Doing {
        let until = match self {
            Self::Eager(remaining) => remaining.checked_sub(1).map(|fewer| {
                *remaining = fewer;
                after_thinking
            }),
            Self::Spaced { slots, spacing, rng, rank, active } => slots
                .find(|_| rng.random_range(0..*active) == *rank)
                .map(|slot| slot.saturating_mul(*spacing)),
        };
        until.map_or(Doing::Finished, |until| Doing::Thinking { until })
    }
}

impl Client for Hammer {
    fn due(&self) -> Option<Time> {
        match self.doing {
            Doing::Thinking { until }
            | Doing::BackingOff { until }
            | Doing::Holding { until, .. } => Some(until),
            Doing::Waiting { until } => until,
            Doing::Finished => None,
        }
    }

    fn turn(
        &mut self,
        _process: &dyn StateMachine,
        context: &mut Context<'_>,
    ) -> Option<Operation> {
        let operation = self.next_operation(context.now)?;
        self.admission.invoked(operation, self.failures > 0, context);
        Some(operation)
    }

    fn take(&mut self, output: &Output, context: &mut Context<'_>) {
        let Some(Pass { holder, .. }) = self.admission.take(output, context) else { return };
        let read = self.counter.with(holder, |counter| counter.value).ok();
        let hold = if read.is_some() { self.hold } else { 0 };
        self.doing = Doing::Holding { until: context.now.saturating_add(hold), holder, read };
    }

    fn crashed(&mut self) {
        self.admission.leave();
        if matches!(self.doing, Doing::Waiting { .. } | Doing::Holding { .. }) {
            self.doing = Doing::Thinking { until: 0 };
        }
    }

    fn is_retrying(&self) -> bool {
        self.failures > 0
    }

    fn activity(&self, is_gone: bool) -> Activity {
        match self.doing {
            Doing::Finished => Activity::Finished,
            _ if is_gone => Activity::Finished,
            // Timeouts double, so thinking after each cannot excuse a deadlock for ever.
            Doing::Holding { read: Some(_), .. } | Doing::Thinking { .. } => Activity::Busy,
            _ => Activity::Waiting,
        }
    }

    fn completed(&self) -> u64 {
        self.completed
    }
}

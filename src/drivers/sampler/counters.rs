//! Notices when a counter wraps, in states of any type.
//!
//! Hashing visits all of a value's data, so it can read any state as 16-bit numbers. A counter only
//! grows, a little at a time. So one has wrapped if a large number is gone with none just above it.
//! A false alarm costs only time.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::drivers::stepper::Execution;

/// A counter that wraps below this does so often enough by itself.
const SMALL: u16 = 64;
/// The most that a counter grows from one look to the next.
const GROWTH: u16 = 1024;
/// The sign of a signed counter, which wraps where this bit is set.
const SIGN: u16 = 1 << 15;
/// Numbers that come and go at random must not sound the alarm for ever. So each range of this
/// size has only a few, and the ends of the two halves have their own.
const RANGE: u16 = 4096;
const ALARMS_PER_RANGE: u8 = 3;

#[derive(Default)]
pub(super) struct Counters {
    /// In ascending order.
    numbers: Vec<u16>,
    alarms: FxHashMap<(u16, bool), u8>,
}

/// The numbers that are not small, and how many there are in all.
#[derive(Default)]
struct Reader(Vec<u16>, usize);

impl Hasher for Reader {
    fn write(&mut self, bytes: &[u8]) {
        let number = |pair: &[u8]| pair.try_into().map_or(pair[0].into(), u16::from_ne_bytes);
        self.0.extend(bytes.chunks(2).map(number).filter(|&number| number >= SMALL));
        self.1 += bytes.len();
    }

    fn finish(&self) -> u64 {
        0
    }
}

/// What has become of the state since the last look.
pub(super) struct Sight {
    pub(super) has_wrapped: bool,
    pub(super) bytes: usize,
}

impl Counters {
    pub(super) fn look_at(&mut self, execution: &Execution) -> Sight {
        let mut reader = Reader::default();
        execution.nodes.hash(&mut reader);
        execution.in_flight.copies().for_each(|flight| flight.message.hash(&mut reader));
        let Reader(mut now, bytes) = reader;
        now.sort_unstable();
        now.dedup();
        let is_gone = |&number: &u16| {
            let next = now.get(now.partition_point(|&other| other < number));
            next.is_none_or(|&next| next - number > GROWTH || (next ^ number) & SIGN != 0)
        };
        let highest_gone = self.numbers.iter().copied().rfind(is_gone);
        self.numbers = now;
        let has_wrapped = highest_gone.is_some_and(|number| {
            let is_at_end = number % SIGN >= SIGN - GROWTH;
            let alarms = self.alarms.entry((number / RANGE, is_at_end)).or_default();
            *alarms = alarms.saturating_add(1);
            *alarms <= ALARMS_PER_RANGE
        });
        Sight { has_wrapped, bytes }
    }
}

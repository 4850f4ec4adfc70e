//! loom's atomics, writing each access to the transcript and marking the stale reads.
//!
//! loom lets a load return an older write than the newest, as the memory model does. The
//! value alone cannot show that (a flag goes false, true, false), so each store carries a
//! serial number in the upper half of the word.

use std::sync::atomic::Ordering::{self, Relaxed};

use super::transcript::record;

const VALUE_BITS: u32 = 32;
const VALUE_MASK: u64 = (1 << VALUE_BITS) - 1;

pub fn fence(order: Ordering) {
    loom::sync::atomic::fence(order);
    record(format!("fences ({order:?})"));
}

struct Word {
    modelled: loom::sync::atomic::AtomicU64,
    /// std's atomics, so loom does not see the bookkeeping.
    newest: std::sync::atomic::AtomicU64,
    stores: std::sync::atomic::AtomicU64,
}

impl Word {
    fn new(value: u32) -> Self {
        Self {
            modelled: loom::sync::atomic::AtomicU64::new(value.into()),
            newest: u64::from(value).into(),
            stores: 0.into(),
        }
    }

    /// The value, and a remark for the transcript if it is not the newest write's.
    fn load(&self, order: Ordering) -> (u32, &'static str) {
        let word = self.modelled.load(order);
        let is_stale = word != self.newest.load(Relaxed);
        (value_of(word), if is_stale { ", stale" } else { "" })
    }

    fn store(&self, value: u32, order: Ordering) {
        let serial = self.stores.fetch_add(1, Relaxed) + 1;
        let word = serial << VALUE_BITS | u64::from(value);
        self.modelled.store(word, order);
        self.newest.store(word, Relaxed);
    }

    fn fetch_add(&self, amount: u32, order: Ordering) -> u32 {
        let before = self.modelled.fetch_add(amount.into(), order);
        self.newest.store(before + u64::from(amount), Relaxed);
        value_of(before)
    }
}

fn value_of(word: u64) -> u32 {
    (word & VALUE_MASK) as u32
}

fn narrow(value: usize) -> u32 {
    u32::try_from(value).expect("a modelled value fits in 32 bits")
}

pub struct AtomicBool {
    name: &'static str,
    word: Word,
}

impl AtomicBool {
    pub fn new(name: &'static str, value: bool) -> Self {
        let word = Word::new(value.into());
        Self { name, word }
    }

    pub fn load(&self, order: Ordering) -> bool {
        let (bit, remark) = self.word.load(order);
        let value = bit != 0;
        record(format!("reads {} = {value} ({order:?}{remark})", self.name));
        value
    }

    pub fn store(&self, value: bool, order: Ordering) {
        self.word.store(value.into(), order);
        record(format!("writes {} = {value} ({order:?})", self.name));
    }
}

pub struct AtomicUsize {
    name: &'static str,
    word: Word,
}

impl AtomicUsize {
    pub fn new(name: &'static str, value: usize) -> Self {
        let word = Word::new(narrow(value));
        Self { name, word }
    }

    pub fn load(&self, order: Ordering) -> usize {
        let (value, remark) = self.word.load(order);
        record(format!("reads {} = {value} ({order:?}{remark})", self.name));
        value as usize
    }

    pub fn store(&self, value: usize, order: Ordering) {
        self.word.store(narrow(value), order);
        record(format!("writes {} = {value} ({order:?})", self.name));
    }

    pub fn fetch_add(&self, amount: usize, order: Ordering) -> usize {
        let before = self.word.fetch_add(narrow(amount), order);
        record(format!("adds {amount} to {} ({order:?})", self.name));
        before as usize
    }
}

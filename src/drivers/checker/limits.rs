//! When a check gives up.

use crate::drivers::bounds::Bounds;
use crate::drivers::handler;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::quota::Quota;

#[derive(Clone)]
pub(super) struct Limits {
    pub(super) states: u64,
    bytes: u64,
    quota: Quota,
    interrupt: Interrupt,
}

impl Limits {
    pub(super) fn new(bounds: &Bounds, quota: &Quota) -> Self {
        let (quota, interrupt) = (quota.clone(), bounds.interrupt.clone());
        Self { states: bounds.max_states, bytes: bounds.max_memory, quota, interrupt }
    }

    pub(super) fn is_exceeded(&self, states: usize, bytes: usize) -> bool {
        handler::show_progress();
        states as u64 > self.states
            || bytes as u64 > self.bytes
            || self.quota.is_spent()
            || self.interrupt.is_set()
    }
}

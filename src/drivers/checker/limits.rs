//! When a check gives up.

use std::time::Instant;

use crate::drivers::bounds::Bounds;
use crate::drivers::interrupt::Interrupt;

pub(super) struct Limits {
    states: u64,
    bytes: u64,
    deadline: Option<Instant>,
    interrupt: Interrupt,
}

impl Limits {
    pub(super) fn new(bounds: &Bounds, deadline: Option<Instant>) -> Self {
        let interrupt = bounds.interrupt.clone();
        Self { states: bounds.max_states, bytes: bounds.max_memory, deadline, interrupt }
    }

    pub(super) fn is_exceeded(&self, states: usize, bytes: usize) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        states as u64 > self.states
            || bytes as u64 > self.bytes
            || is_late
            || self.interrupt.is_set()
    }
}

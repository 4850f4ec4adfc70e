//! The guard's primitives, as loom sees them.
//!
//! They are not thin wrappers of loom's `Mutex` and `Condvar`, because the guard must work during
//! a panic. loom's mutex cannot be locked again once a holder has panicked, and its condition
//! variable never times out.

mod condvar;
mod mutex;
mod schedule;
mod sleepers;

use std::time::Instant;

pub(crate) use condvar::Condvar;
pub(crate) use loom::thread;
pub(crate) use mutex::{Mutex, MutexGuard};
pub(crate) use schedule::{IS_BOUNDED, has_failed};

/// Gives up at once. Spinning only saves time, and every look would multiply the schedules.
pub(crate) fn spin_wait(_deadline: Option<Instant>, _is_ready: impl Fn() -> bool) -> bool {
    false
}

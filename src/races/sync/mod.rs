//! The primitives that a race is written with. Each is one of `dimex::sync`, with a name.

mod atomic;
mod cell;
mod condvar;
mod locks;
mod sleepers;

pub use self::atomic::{Atomic, AtomicBool, AtomicUsize, fence};
pub use self::cell::Cell;
pub use self::condvar::Condvar;
pub use self::locks::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
use super::threads;
use crate::{hint, model};

/// Spins until `condition` is true. If it never can be, the race fails as stuck.
///
/// While it is false, the condition must depend on shared variables alone and leave their values
/// as they are. A `compare_exchange` that fails does so, and so does a `swap` of true for true.
#[track_caller]
pub fn spin_until(condition: impl Fn() -> bool) {
    if model::is_running() {
        while !condition() {
            hint::spin_loop();
        }
    } else {
        threads::wait_for(|| condition().then_some(()));
    }
}

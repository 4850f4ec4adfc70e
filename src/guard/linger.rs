//! A short wait without sleeping, since waking a thread costs more than most steps do.

use std::thread;
use std::time::Instant;

/// Waits briefly for `is_ready`, but not past `deadline`. Returns whether it came true.
pub(crate) fn linger(deadline: Option<Instant>, is_ready: impl Fn() -> bool) -> bool {
    for _ in 0..32 {
        if is_ready() {
            return true;
        }
        if deadline.is_some() {
            break;
        }
        thread::yield_now();
    }
    false
}

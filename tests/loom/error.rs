//! The shipped errors, except that a process does not catch panics.

#[path = "../../src/error.rs"]
mod shipped;

pub use shipped::*;

use crate::actor::ProcessId;

/// loom ends a failed schedule by unwinding its threads, and aborts if one of them carries on.
pub(crate) fn catch_panic<T>(_process: ProcessId, work: impl FnOnce() -> T) -> Result<T> {
    Ok(work())
}

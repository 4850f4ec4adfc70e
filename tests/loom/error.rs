//! The shipped errors, except that a process does not catch panics.

#[path = "../../src/error.rs"]
mod shipped;

pub use shipped::*;

/// loom ends a failed schedule by unwinding its threads, and aborts if one of them carries on.
pub(crate) fn catch_message<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    Ok(work())
}

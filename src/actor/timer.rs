//! The names of timers.

use std::fmt;

/// Names one of a process's timers. Setting a timer again replaces it.
///
/// ```
/// const RETRY: dimex::Timer = dimex::Timer::named("retry");
/// assert_eq!(RETRY.to_string(), "retry");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timer {
    pub(crate) name: &'static str,
}

impl Timer {
    /// The timer of that name, which logs and traces show. Names that begin with `recovery:` are
    /// taken.
    pub const fn named(name: &'static str) -> Self {
        Self { name }
    }
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.name, f)
    }
}

impl fmt::Display for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

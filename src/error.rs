//! The crate's one error type.

use std::io;
use std::panic::{self, AssertUnwindSafe};

use crate::actor::{ProcessId, Waiter};

/// A result with dimex's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong. A failed property is not an error but a
/// [`Verdict`](crate::Verdict).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range, or contradicts another. The text gives the cause and the remedy.
    #[error("{0}")]
    Invalid(String),

    /// No built-in algorithm has this name.
    #[error("there is no algorithm `{}`; the closest is `{closest}`", name.escape_debug())]
    #[non_exhaustive]
    UnknownAlgorithm {
        /// The name as given.
        name: String,
        /// The built-in name that is most like it.
        closest: &'static str,
    },

    /// The operating system refused a thread.
    #[error("the system refused a thread ({0}); use fewer processes, or raise its limits")]
    ThreadRefused(io::Error),

    /// The lock was not granted in time.
    #[error("the lock was not granted in time")]
    Timeout,

    /// The cluster has shut down.
    #[error("the cluster has shut down")]
    ShutDown,

    /// The process is down, or crashed while this caller waited or held the lock.
    #[error("process {0} has crashed")]
    Crashed(ProcessId),

    /// An algorithm or a participant panicked.
    #[error("process {process} panicked: {message}")]
    #[non_exhaustive]
    Panicked {
        /// Where it happened.
        process: ProcessId,
        /// What the panic said.
        message: String,
    },

    /// A holder at this process panicked. See [`Handle::repair`](crate::Handle::repair).
    #[error("a holder at process {0} panicked, so the resource may be half updated; repair it")]
    Poisoned(ProcessId),

    /// The guard's process was excluded, and a successor has entered. Drop the guard and lock again.
    #[error("process {0} was excluded while it held the lock; lock again")]
    Fenced(ProcessId),

    /// Nobody has entered within the cluster's [patience](crate::Setup::patience).
    #[error("the cluster is stuck: {0}")]
    Stuck(Waiter),

    /// A trace cannot be read, or does not match the algorithm.
    #[error("line {line}: {problem}")]
    #[non_exhaustive]
    Trace {
        /// The line of the file, counted from 1.
        line: usize,
        /// What is wrong there.
        problem: String,
    },

    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn impure(algorithm: &str, symptom: &str) -> Self {
        Self::Invalid(format!(
            "{algorithm} does something else when it is given the same steps again ({symptom}); \
             its methods must depend on their state and arguments alone"
        ))
    }
}

/// Returns [`Error::Invalid`] with the formatted text unless the condition holds.
macro_rules! require {
    ($condition:expr, $($text:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($text)+)));
        }
    };
}
pub(crate) use require;

/// Runs users' code on behalf of a process, and turns a panic into an error.
pub(crate) fn catch_panic<T>(process: ProcessId, work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        Error::Panicked { process, message: text.unwrap_or("no message").to_owned() }
    })
}

//! The crate's one error type.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once};
use std::time::Duration;
use std::{io, thread};

use crate::actor::{ProcessId, Waiter};
use crate::trace::Trace;
use crate::trace::echo;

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
    #[error("there is no algorithm `{}`; the closest is `{closest}`", echo(name))]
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

    /// The actor had not replied when the time was up. The operation may still take effect.
    #[error("process {0} did not answer in time")]
    NoAnswer(ProcessId),

    /// [`try_lock`](crate::Handle::try_lock) would have to wait for a holder.
    #[error("another caller has the lock")]
    WouldBlock,

    /// Threads wait for each other, or one for itself. The text says who holds and who waits.
    #[error("deadlock: {0}")]
    Deadlock(String),

    /// Threads have long waited for guards that they themselves used last. That is a deadlock unless
    /// a guard has moved to a thread that has yet to use it, which cannot be seen. The text says who
    /// waits for which.
    #[error(
        "gave up waiting: {0}. Drop a guard before you lock again, and take locks in one order; \
         or, if a guard has moved to another thread, use it there sooner or give more patience"
    )]
    NotReleased(String),

    /// The cluster has shut down, and its value may be in the middle of an update.
    #[error("the value may be half updated: {cause}")]
    #[non_exhaustive]
    HalfUpdated {
        /// Which holder did not finish.
        cause: String,
        /// The value as that holder left it.
        value: Leftover,
    },

    /// The cluster or the system has shut down.
    #[error("the processes have shut down")]
    ShutDown,

    /// The process is down, or crashed while this caller waited or held the lock.
    #[error("process {0} has crashed")]
    Crashed(ProcessId),

    /// An algorithm, an actor or a participant panicked.
    #[error("process {process} panicked: {message}")]
    #[non_exhaustive]
    Panicked {
        /// Where it happened.
        process: ProcessId,
        /// What the panic said.
        message: String,
        /// The steps that lead to it, unless the recording of the run had ended.
        trace: Option<Box<Trace>>,
    },

    /// The condition of a [`Property`](crate::Property) panicked.
    #[error("the property `{}` panicked: {message}", property.escape_debug())]
    #[non_exhaustive]
    PropertyPanicked {
        /// Its name.
        property: &'static str,
        /// What the panic said.
        message: String,
    },

    /// A handler did different things in the same state with the same input.
    #[error("{0}; a handler may depend on its state and arguments alone")]
    Impure(String),

    /// The user's code that is named had not returned when the [patience](crate::Setup::patience) of a
    /// run or the [time](crate::Bounds::time) of a check was up. Its thread cannot be stopped, and runs on until the program ends.
    #[error("{0} does not return; look for an endless loop")]
    Hung(String),

    /// Actors were still busy when the [patience](crate::Setup::patience) ran out.
    #[error(
        "the actors are still busy after {0:?}; look for messages or timers that never end, \
         or give more patience"
    )]
    NotQuiet(Duration),

    /// Actors were still busy when the patience ran out, and had broken this
    /// [`Property`](crate::Property). [`System::shutdown`](crate::System::shutdown) gives the verdict.
    #[error(
        "the actors have violated `{}`, and are still busy; shut them down for the trace",
        .0.escape_debug()
    )]
    Violated(&'static str),

    /// More messages were on their way than the [limit](crate::Setup::message_limit) allows.
    #[error(
        "the run was stopped with over {0} messages on their way; look for messages that multiply, \
         or raise the message limit"
    )]
    Storm(usize),

    /// So many messages have waited for the whole [patience](crate::Setup::patience) that a
    /// [`System`](crate::System) takes no more from outside.
    #[error("{0} messages still wait for the actors; send fewer, or raise the message limit")]
    Backlog(usize),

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

/// The value in an [`Error::HalfUpdated`].
#[derive(Debug)]
pub struct Leftover(Mutex<Box<dyn Any + Send>>);

impl Leftover {
    /// The value, or `None` if the cluster guarded another type than `T`.
    pub fn into_inner<T: 'static>(self) -> Option<T> {
        self.0.into_inner().ok()?.downcast().ok().map(|value| *value)
    }
}

impl Error {
    pub(crate) fn half_updated(cause: String, value: impl Any + Send) -> Self {
        // The mutex only makes the error `Sync`.
        Self::HalfUpdated { cause, value: Leftover(Mutex::new(Box::new(value))) }
    }

    pub(crate) fn panicked(process: ProcessId, message: String) -> Self {
        Self::Panicked { process, message, trace: None }
    }

    /// Gives a panic the steps that lead to it.
    pub(crate) fn with_trace(mut self, steps: Option<Trace>) -> Self {
        if let Self::Panicked { trace, .. } = &mut self {
            *trace = steps.map(Box::new);
        }
        self
    }

    pub(crate) fn own_access(deed: &str, site: impl std::fmt::Display) -> Self {
        Self::Deadlock(format!(
            "this thread {deed} while it has the access from {site}; drop that first"
        ))
    }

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
    catch_message(work).map_err(|message| Error::panicked(process, message))
}

/// Returns what a panic in `work` said.
pub(crate) fn catch_message<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
    })
}

/// Keeps panics in `work` from being printed, since shrinking repeats one a thousand times.
/// `work` must catch them.
pub(crate) fn quietly<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    // The hook cannot be set during a panic.
    if !thread::panicking() {
        HOOK.call_once(|| {
            let print = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !IS_QUIET.get() {
                    print(info);
                }
            }));
        });
    }
    let was_quiet = IS_QUIET.replace(true);
    let result = work();
    IS_QUIET.set(was_quiet);
    result
}

//! The vocabulary of every state machine. Pure: no thread, clock, random number or I/O.

mod algorithm;
mod boxed;
mod clock;
mod outbox;
mod process_set;
mod step;
mod timer;
mod verdict;

pub use algorithm::{Algorithm, Message};
pub(crate) use boxed::{Boxed, BoxedMessage};
pub use clock::{LamportClock, Timestamp};
pub use outbox::{Effect, Outbox};
pub use process_set::ProcessSet;
pub(crate) use step::{Command, Input, Notice, Protocol};
pub use timer::Timer;
pub use verdict::{LossCause, LostMessage, Overlap, Stuck, Verdict, Waiter};
pub(crate) use verdict::{name_groups, name_processes};

/// Names a process. The ids of N processes are 0 to N-1.
pub type ProcessId = usize;

/// The most processes that a run, a check or a trace may have.
pub const MAX_PROCESSES: usize = 2048;

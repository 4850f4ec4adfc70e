//! What every state machine is written with. Pure: no thread, clock, random number or I/O.

mod action;
mod caller;
mod clock;
mod erased;
mod fault_kind;
pub mod history;
mod message;
mod outbox;
mod process_set;
mod property;
mod state_machine;
mod symmetry;
mod timer;
mod verdict;
mod world;

pub use action::Action;
pub use caller::Caller;
pub use clock::{LamportClock, Timestamp, shift_down};
pub(crate) use erased::{Constant, Value, cast, hashed_bytes, transparent};
pub use fault_kind::FaultKind;
pub(crate) use message::BoxedMessage;
pub use message::Message;
pub use outbox::{Effect, Outbox};
pub use process_set::ProcessSet;
pub use property::Property;
pub(crate) use property::{AnyHistoryRule, AnyProperty, Claim};
pub use state_machine::Actor;
pub use symmetry::{Renaming, Symmetry};
pub use timer::Timer;
pub use verdict::{Cut, LossCause, LostMessage, Overlap, Stuck, Verdict, Waiter};
pub(crate) use verdict::{name_groups, name_processes};
pub use world::World;
pub(crate) use world::{Phase, Snapshot};

/// Names a process. The ids of N processes are 0 to N-1.
pub type ProcessId = usize;

/// The most processes that a run, a check or a trace may have.
pub const MAX_PROCESSES: usize = 2048;

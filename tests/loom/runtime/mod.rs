//! The shipped process loop, with a mailbox and threads that loom sees.

#[path = "../../../src/runtime/board.rs"]
mod board;
#[path = "../../../src/runtime/callers.rs"]
mod callers;
#[path = "../../../src/runtime/worker.rs"]
mod worker;

mod crew;
mod mailbox;

pub(crate) use crew::Crew;

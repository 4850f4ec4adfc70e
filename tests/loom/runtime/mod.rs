//! The shipped process loop, with a mailbox and threads that loom sees.

#[path = "../../../src/runtime/board.rs"]
mod board;
#[path = "../../../src/runtime/callers.rs"]
mod callers;
// Two processes never fill it, so its own primitives never block.
#[path = "../../../src/runtime/waiting_room.rs"]
mod waiting_room;
#[path = "../../../src/runtime/worker.rs"]
mod worker;

mod crew;
mod mailbox;

pub(crate) use crew::Crew;

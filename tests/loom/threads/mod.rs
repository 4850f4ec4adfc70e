//! The shipped process loop, with a mailbox and threads that loom sees.

#[path = "../../../src/drivers/threads/status_table.rs"]
mod status_table;
// Two processes never fill it, so its own primitives never block.
#[path = "../../../src/drivers/threads/throttle.rs"]
mod throttle;
#[path = "../../../src/drivers/threads/worker.rs"]
mod worker;

mod group;
mod mailbox;

pub(crate) use group::ThreadGroup;

//! The shipped workers and schedulers, with mailboxes and threads that loom sees.

#[path = "../../../src/drivers/threads/dedicated.rs"]
mod dedicated;
#[path = "../../../src/drivers/threads/mail.rs"]
mod mail;
#[path = "../../../src/drivers/threads/pool.rs"]
mod pool;
#[path = "../../../src/drivers/threads/status_table.rs"]
mod status_table;
#[path = "../../../src/drivers/threads/task.rs"]
mod task;
// Two processes never fill it, so its own primitives never block.
#[path = "../../../src/drivers/threads/throttle.rs"]
mod throttle;
#[path = "../../../src/drivers/threads/worker.rs"]
mod worker;

mod group;
pub(crate) mod relays;
mod sync;

pub(crate) use group::ThreadGroup;

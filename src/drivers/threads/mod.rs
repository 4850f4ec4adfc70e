//! The driver with real threads. Each process has a mailbox, and by default a thread of its own.
//!
//! Every thread is a [`worker`], which gives [`task`]s their turns. Its scheduler is either
//! [`dedicated`] to one process, or part of a [`pool`] that shares them all.

mod dedicated;
mod group;
mod mail;
mod pool;
mod status_table;
mod sync;
mod task;
#[cfg(test)]
mod tests;
mod throttle;
mod watchdog;
mod worker;

pub(crate) use group::{Launch, ThreadGroup, launch, run};
pub(crate) use mail::{Order, Remote};
pub(crate) use status_table::StatusTable;
pub(crate) use watchdog::Watchdog;

//! The driver with real threads: one thread and one mailbox for each process.

mod group;
mod mailbox;
mod status_table;
mod throttle;
mod watchdog;
mod worker;

pub(crate) use group::{Launch, ThreadGroup, launch_boxed, run};
pub(crate) use watchdog::Watchdog;
pub(crate) use worker::Order;

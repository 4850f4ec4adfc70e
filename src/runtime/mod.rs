//! The driver with real threads: one thread and one mailbox for each process.

mod board;
mod callers;
mod cluster;
mod crew;
mod mailbox;
mod waiting_room;
mod watcher;
mod worker;

pub use cluster::Cluster;
pub(crate) use crew::{Launch, launch_boxed, launch_lock, run};

//! Picks the executions to run: all of them, those with few preemptions, or random ones.

mod bounded;
mod job;
mod optimal;
mod queue;
mod revisit;
mod sample;
mod schedule;
#[cfg(test)]
mod tests;
mod watch;
mod worker;

pub(crate) use queue::{End, Plan, Strategy, Tally};
pub(crate) use schedule::{Schedule, Step};
pub(crate) use watch::{Hang, Status, watched};
pub(crate) use worker::Worker;

//! Runs the user's closure along a graph.

// A thread's side.
mod call;
pub(crate) mod context;
mod coroutine;
mod life;
mod object;
mod operations;
mod panics;
pub(crate) mod statics;
pub(crate) mod trial;

// The execution's side.
mod data_races;
mod ending;
mod execution;
mod loops;
mod pulse;
mod rules;
mod waits;

pub(crate) use call::{Cause, Moment, Noted, Remark, Span};
pub(crate) use context::{Kind, ObjectInfo, Owner, Values};
pub(crate) use coroutine::is_running;
pub(crate) use ending::{Evidence, is_spoilt};
pub(crate) use execution::{Execution, Findings, Progress, Workspace};
pub(crate) use object::Object;
pub(crate) use operations::{choose, refuse, remark, set_exploring};
pub use panics::panicking;
pub(crate) use panics::quietly;
pub(crate) use pulse::Pulse;
pub(crate) use rules::{Lesson, Model, Rules, Upgrade};

//! Like `std::thread`. No time passes in a model, so a sleep or a timeout may end at any moment.

mod current;
mod local_key;
mod scope;
mod spawn;

use std::panic::Location;
#[doc(no_inline)]
pub use std::thread::{Result, available_parallelism};
use std::time::Duration;

pub use current::{Thread, ThreadId, current, park, park_timeout};
pub use local_key::{AccessError, LocalKey};
pub use scope::{Scope, ScopedJoinHandle, scope};
pub use spawn::{Builder, JoinHandle, spawn};

use crate::model::graph::{Op, Request};
use crate::model::runtime::is_running;
pub use crate::model::runtime::panicking;

/// Lets other threads run. A model loses no execution by it.
#[track_caller]
pub fn yield_now() {
    match is_running() {
        true => _ = Request::new(Op::Yield).at(Location::caller()).run(),
        false => std::thread::yield_now(),
    }
}

/// Like std's. In a model it orders nothing, and is a [`yield_now`].
#[track_caller]
pub fn sleep(duration: Duration) {
    match is_running() {
        true => _ = Request::new(Op::Yield).at(Location::caller()).run(),
        false => std::thread::sleep(duration),
    }
}

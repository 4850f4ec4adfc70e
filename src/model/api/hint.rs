//! Like `std::hint`.

#![allow(unsafe_code, reason = "std's signature")]

pub use std::hint::black_box;
use std::panic::Location;

use crate::model::graph::{Op, Request};
use crate::model::runtime::is_running;

/// Says that this thread is waiting. A model loses no execution by it.
#[track_caller]
pub fn spin_loop() {
    match is_running() {
        true => _ = Request::new(Op::Yield).at(Location::caller()).run(),
        false => std::hint::spin_loop(),
    }
}

/// Panics, so that a model finds it.
///
/// # Safety
///
/// It must not be reached, as with std's.
#[track_caller]
pub unsafe fn unreachable_unchecked() -> ! {
    unreachable!("`unreachable_unchecked` was reached")
}

//! A race's code, as the two runners see it: without the type of its shared state.

use std::any::Any;
use std::sync::Arc;

/// loom runs five threads at most, and one of them is its own.
pub(super) const MAX_THREADS: usize = 4;

pub(super) type State = dyn Any + Send + Sync;
pub(super) type Body = Box<dyn Fn(&State) + Send + Sync>;

pub(super) struct Program {
    pub(super) setup: Box<dyn Fn() -> Arc<State> + Send + Sync>,
    pub(super) threads: Vec<Body>,
    pub(super) checks: Vec<Body>,
}

impl Program {
    pub(super) fn check(&self, state: &State) {
        self.checks.iter().for_each(|check| check(state));
    }
}

pub(super) fn thread_name(thread: usize) -> &'static str {
    const NAMES: [&str; MAX_THREADS] = ["A", "B", "C", "D"];
    NAMES[thread]
}

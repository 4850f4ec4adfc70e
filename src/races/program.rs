//! A race's code, as the two runners see it: without the type of its shared state.

use std::any::Any;
use std::sync::Arc;

use crate::thread;

/// Each has a letter for a name.
pub(super) const MAX_THREADS: usize = 26;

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

    /// The whole race, as the closure of a model.
    pub(super) fn run(&self) {
        let state = (self.setup)();
        thread::scope(|scope| {
            for (name, body) in ('A'..).zip(&self.threads) {
                let thread = thread::Builder::new().name(name.to_string());
                thread.spawn_scoped(scope, || body(&*state)).expect("a model starts any thread");
            }
        });
        self.check(&*state);
    }
}

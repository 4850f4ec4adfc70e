//! `dimex::model`, through its public API.

mod bad_input;
mod counts;
mod litmus;
mod primitives;
mod random {
    mod against_oracle;
    pub mod oracle;
    pub mod program;
}
mod real_threads;
mod searches;
mod stories;
mod waits;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use dimex::model::{Builder, Coverage, Exploration, Failure, FailureKind};

fn explore(model: impl Fn() + Send + Sync + 'static) -> Exploration {
    Builder::new().explore(model)
}

#[track_caller]
fn passes(model: impl Fn() + Send + Sync + 'static) {
    let exploration = explore(model);
    assert!(exploration.failure.is_none(), "{exploration}");
    assert_eq!(exploration.coverage, Coverage::Exhaustive);
}

#[track_caller]
fn fails(kind: FailureKind, model: impl Fn() + Send + Sync + 'static) -> Failure {
    let exploration = explore(model);
    assert_eq!(exploration.failure.as_ref().map(|it| it.kind), Some(kind), "{exploration}");
    exploration.failure.unwrap()
}

/// All that the model returns, in order.
#[track_caller]
fn outcomes<T: Ord + Send + 'static>(model: impl Fn() -> T + Send + Sync + 'static) -> Vec<T> {
    outcomes_with(&Builder::new(), model).0
}

#[track_caller]
fn outcomes_with<T: Ord + Send + 'static>(
    builder: &Builder,
    model: impl Fn() -> T + Send + Sync + 'static,
) -> (Vec<T>, Exploration) {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let theirs = Arc::clone(&seen);
    let exploration = builder.explore(move || {
        let outcome = model();
        theirs.lock().unwrap().insert(outcome);
    });
    assert!(exploration.failure.is_none(), "{exploration}");
    let seen = std::mem::take(&mut *seen.lock().unwrap());
    (seen.into_iter().collect(), exploration)
}

/// Runs the two on a thread each.
fn both<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    dimex::thread::scope(|scope| {
        let (a, b) = (scope.spawn(a), scope.spawn(b));
        (a.join().unwrap(), b.join().unwrap())
    })
}

/// Runs `work` on so many threads, each with its number.
fn each(threads: usize, work: impl Fn(usize) + Sync) {
    dimex::thread::scope(|scope| {
        for me in 0..threads {
            let work = &work;
            scope.spawn(move || work(me));
        }
    });
}

/// Plain memory that threads can share with no `unsafe`. A model keeps them from running at once.
struct Plain(Mutex<dimex::cell::Cell<u64>>);

impl Plain {
    #[track_caller]
    fn new(value: u64) -> Self {
        Self(Mutex::new(dimex::cell::Cell::new(value)))
    }

    #[track_caller]
    fn get(&self) -> u64 {
        self.0.lock().unwrap_or_else(|it| it.into_inner()).get()
    }

    #[track_caller]
    fn set(&self, value: u64) {
        self.0.lock().unwrap_or_else(|it| it.into_inner()).set(value);
    }
}

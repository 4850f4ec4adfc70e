//! Runs a race under loom, one execution after another, until one fails or none is left.

mod atomic;
#[path = "../catalogue/mod.rs"]
pub mod catalogue;
mod sync;
mod transcript;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once};

use crate::race::{Form, Race};
pub use transcript::Step;

#[derive(Debug)]
pub struct Exploration {
    /// How many executions ran, including the one that failed.
    pub executions: usize,
    pub failure: Option<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    pub steps: Vec<Step>,
    pub symptom: String,
}

/// Carries the complaint of [`Race::check`] out of loom, which stops only for a panic.
struct FailedCheck(String);

pub fn explore<R: Race>(form: Form) -> Exploration {
    silence_deadlock_panics();
    let executions = Arc::new(AtomicUsize::new(0));
    let started = Arc::clone(&executions);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        uncapped_model().check(move || {
            started.fetch_add(1, Relaxed);
            execute::<R>(form);
        });
    }));
    Exploration { executions: executions.load(Relaxed), failure: outcome.err().map(diagnose) }
}

/// loom takes caps from `LOOM_*` variables, and a search that a cap cuts short looks like
/// a pass.
fn uncapped_model() -> loom::model::Builder {
    let mut model = loom::model::Builder::new();
    model.max_duration = None;
    model.max_permutations = None;
    model.preemption_bound = None;
    model.checkpoint_file = None;
    model
}

fn execute<R: Race>(form: Form) {
    transcript::clear();
    // std's Arc, because loom's panics when it is dropped after a deadlock.
    let race = Arc::new(R::new(form));
    let threads =
        [spawn("A", Arc::clone(&race), R::thread_a), spawn("B", Arc::clone(&race), R::thread_b)];
    for thread in threads {
        thread.join().expect("loom ends the model if a thread panics");
    }
    if let Err(complaint) = race.check() {
        // Unlike `panic!`, this prints nothing.
        panic::resume_unwind(Box::new(FailedCheck(complaint)));
    }
}

fn spawn<R: Race>(name: &str, race: Arc<R>, body: fn(&R)) -> loom::thread::JoinHandle<()> {
    loom::thread::Builder::new()
        .name(name.to_owned())
        .spawn(move || body(&race))
        .expect("loom's spawn never fails")
}

fn diagnose(payload: Box<dyn Any + Send>) -> Failure {
    let symptom = match payload.downcast::<FailedCheck>() {
        Ok(failed) => failed.0,
        Err(payload) if is_deadlock(&*payload) => {
            format!("stuck for ever: {}", transcript::open_waits().join(", and "))
        }
        // Anything else is a bug in the example, and must not count as a race found.
        Err(payload) => panic::resume_unwind(payload),
    };
    Failure { steps: transcript::steps(), symptom }
}

fn is_deadlock(payload: &(dyn Any + Send)) -> bool {
    payload.downcast_ref::<String>().is_some_and(|message| message.starts_with("deadlock; threads"))
}

/// loom reports a deadlock by panicking, which here is a result. Other panics still print.
fn silence_deadlock_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !is_deadlock(info.payload()) {
                print(info);
            }
        }));
    });
}

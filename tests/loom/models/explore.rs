//! Runs a model under a checker, and makes sure that the search was a real one.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::search::run;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Search {
    Exhaustive,
    /// A bound on how often a schedule interrupts a thread that could have gone on.
    Preemptions(usize),
    /// The same under loom. `dimex::model` samples it, since its bound leaves out much less.
    Large(#[allow(dead_code, reason = "only loom reads it")] usize),
}

impl Search {
    /// No schedule fails, and the model returns each of `expected` in some and nothing else in any.
    #[track_caller]
    pub(super) fn assert_outcomes<O: Ord + Debug + Send + 'static>(
        self,
        expected: impl IntoIterator<Item = O>,
        model: impl Fn() -> O + Send + Sync + 'static,
    ) {
        let tally = Arc::new(Mutex::new(BTreeMap::<O, usize>::new()));
        let shared = Arc::clone(&tally);
        let executions = run(self, move || {
            let outcome = model();
            *shared.lock().entry(outcome).or_default() += 1;
        });
        let executions = executions.expect("no schedule fails");
        let tally = tally.lock();
        println!("{self:?}: {executions} schedules, {tally:?}");
        assert!(executions > 1, "nothing raced");
        let mut expected = Vec::from_iter(expected);
        expected.sort();
        assert!(tally.keys().eq(&expected), "expected {expected:?}, found {tally:?}");
    }

    #[track_caller]
    pub(super) fn assert_passes(self, model: fn()) {
        self.assert_outcomes([()], model);
    }

    /// Some schedule panics with a message that contains `symptom`, or that is `deadlock` and it does.
    #[track_caller]
    pub(super) fn assert_catches(self, symptom: &str, model: fn()) {
        let failure = run(self, model).expect_err("a schedule fails");
        assert!(failure.contains(symptom), "expected `{symptom}`, found `{failure}`");
    }
}

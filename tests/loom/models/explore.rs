//! Runs a model under loom, and makes sure that the search was a real one.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Clone, Copy, Debug)]
pub(super) enum Search {
    Exhaustive,
    /// Schedules that interrupt a thread that could have gone on at most this many times.
    Preemptions(usize),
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
        self.builder().check(move || {
            let outcome = model();
            *shared.lock().entry(outcome).or_default() += 1;
        });
        let tally = tally.lock();
        let schedules: usize = tally.values().sum();
        println!("{self:?}: {schedules} schedules, {tally:?}");
        assert!(schedules > 1, "nothing raced");
        let mut expected = Vec::from_iter(expected);
        expected.sort();
        assert!(tally.keys().eq(&expected), "expected {expected:?}, found {tally:?}");
    }

    #[track_caller]
    pub(super) fn assert_passes(self, model: fn()) {
        self.assert_outcomes([()], model);
    }

    /// Some schedule panics with a message that contains `symptom`.
    #[track_caller]
    pub(super) fn assert_catches(self, symptom: &str, model: fn()) {
        let search = AssertUnwindSafe(|| self.builder().check(model));
        let panic = panic::catch_unwind(search).expect_err("loom missed the bug");
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        assert!(message.contains(symptom), "expected `{symptom}`, found `{message}`");
    }

    /// loom takes caps from `LOOM_*` variables, and a search that a cap cuts short looks like a pass.
    fn builder(self) -> loom::model::Builder {
        let mut builder = loom::model::Builder::new();
        builder.max_duration = None;
        builder.max_permutations = None;
        builder.checkpoint_file = None;
        builder.preemption_bound = match self {
            Self::Exhaustive => None,
            Self::Preemptions(bound) => Some(bound),
        };
        builder
    }
}

//! Runs a model under loom, and makes sure that the search was a real one.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::blocking::IS_BOUNDED;
use crate::loom::search::{Cause, End, Limits};

#[derive(Clone, Copy, Debug)]
pub(super) enum Search {
    Exhaustive,
    /// loom's bound on how often a schedule interrupts a thread that could have gone on.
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
        let search = self.limits().search(move || {
            let outcome = model();
            *shared.lock().entry(outcome).or_default() += 1;
        });
        assert!(matches!(search.end, End::Complete), "{search:?}");
        let tally = tally.lock();
        println!("{self:?}: {} schedules, {tally:?}", search.executions);
        assert!(search.executions > 1, "nothing raced");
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
        match self.limits().search(model).end {
            End::Failed(Cause::Deadlock) if symptom == "deadlock" => {}
            End::Failed(Cause::Panic { message, .. }) if message.contains(symptom) => {}
            end => panic!("expected `{symptom}`, found {end:?}"),
        }
    }

    fn limits(self) -> Limits {
        let preemptions = match self {
            Self::Exhaustive => None,
            Self::Preemptions(bound) => Some(bound),
        };
        IS_BOUNDED.set(preemptions.is_some());
        Limits { preemptions, ..Limits::default() }
    }
}

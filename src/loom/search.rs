//! Runs a model under loom until it fails, no schedule is left, or a limit is reached.

use std::any::Any;
use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use loom::model::Builder;

use super::panics::{self, Watch};

/// loom does not start unless each of these is a number, or is not set.
const NUMERIC_VARIABLES: [&str; 5] = [
    "LOOM_CHECKPOINT_INTERVAL",
    "LOOM_MAX_BRANCHES",
    "LOOM_MAX_DURATION",
    "LOOM_MAX_PERMUTATIONS",
    "LOOM_MAX_PREEMPTIONS",
];

/// The `LOOM_*` variables set none of these, since loom returns from a search that they cut short
/// just as from one that has passed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) preemptions: Option<usize>,
    pub(crate) executions: Option<usize>,
    pub(crate) time: Option<Duration>,
    /// The most choices that loom makes in one execution, at one or two for each operation.
    pub(crate) branches: usize,
}

#[derive(Debug)]
pub(crate) struct Search {
    /// Includes the one that failed.
    pub(crate) executions: usize,
    pub(crate) end: End,
}

#[derive(Debug)]
pub(crate) enum End {
    /// No schedule is left, within the bound on preemptions if there is one.
    Complete,
    /// The limit on executions or on time was reached, and schedules are left.
    CutShort,
    Failed(Cause),
}

/// Why an execution failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// `location` is `file:line`. A panic from `resume_unwind` has none.
    Panic { message: String, location: Option<String> },
    /// Every thread that has not ended is blocked.
    Deadlock,
    /// It went past [`Limits::branches`].
    Endless,
    /// It did not come to the choice that the schedule has next.
    Diverged,
}

/// Unwinds out of loom, which stops for nothing but a panic.
struct LimitReached;

impl Default for Limits {
    fn default() -> Self {
        Self { preemptions: None, executions: None, time: None, branches: 10_000 }
    }
}

impl Limits {
    /// Runs `model` once for each schedule, on this thread. Its panics print nothing.
    ///
    /// loom unwinds the threads of a failed execution, and a call into loom then panics. So a
    /// destructor must ask [`has_failed`](panics::has_failed) first, and a model must use std's `Arc`.
    pub(crate) fn search(self, model: impl Fn() + Send + Sync + 'static) -> Search {
        self.search_with(&self.builder(), model)
    }

    pub(super) fn builder(self) -> Builder {
        for name in NUMERIC_VARIABLES {
            let Ok(value) = env::var(name) else { continue };
            assert!(
                value.parse::<usize>().is_ok(),
                "{name} is {value:?}, and loom starts only if it is a whole number; unset it, since \
                 it sets no limit here"
            );
        }
        let mut builder = Builder::new();
        (builder.max_duration, builder.max_permutations) = (None, None);
        (builder.preemption_bound, builder.max_branches) = (self.preemptions, self.branches);
        (builder.checkpoint_file, builder.checkpoint_interval) = (None, usize::MAX);
        builder
    }

    pub(super) fn search_with(
        self,
        builder: &Builder,
        model: impl Fn() + Send + Sync + 'static,
    ) -> Search {
        let (start, executions) = (Instant::now(), Arc::new(AtomicUsize::new(0)));
        let begun = Arc::clone(&executions);
        let execute = move || {
            if self.executions.is_some_and(|most| begun.load(Relaxed) >= most)
                || self.time.is_some_and(|most| start.elapsed() >= most)
            {
                panic::resume_unwind(Box::new(LimitReached));
            }
            begun.fetch_add(1, Relaxed);
            panics::forget();
            model();
        };
        let watch = Watch::start();
        let end = match panic::catch_unwind(AssertUnwindSafe(|| builder.check(execute))) {
            Ok(()) => End::Complete,
            Err(payload) if payload.is::<LimitReached>() => End::CutShort,
            Err(payload) => {
                let message = message_of(&*payload);
                End::Failed(Cause::new(message, watch.location_of(message)))
            }
        };
        Search { executions: executions.load(Relaxed), end }
    }
}

impl Cause {
    /// loom tells of its own findings only in the words of a panic.
    pub(super) fn new(message: &str, location: Option<String>) -> Self {
        if message.starts_with("deadlock; threads") {
            Self::Deadlock
        } else if message.starts_with("Model exceeded maximum number of branches") {
            Self::Endless
        } else if message == "assertion failed: self.threads.len() < self.max()" {
            let message = format!(
                "the model spawns too many threads: loom has {}, the model's own and those that \
                 have ended included; spawn fewer, and let the model's own do a share",
                loom::MAX_THREADS
            );
            Self::Panic { message, location: None }
        } else if panics::is_divergence(message, location.as_deref().unwrap_or_default()) {
            Self::Diverged
        } else {
            Self::Panic { message: message.to_owned(), location }
        }
    }
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    if let Some(generator::Error::StackErr) = payload.downcast_ref() {
        return "a stack overflowed; spawn the thread with `loom::thread::Builder::stack_size`";
    }
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

#[cfg(test)]
mod tests {
    use loom::sync::atomic::AtomicUsize;
    use loom::thread;

    use super::*;

    fn two_increments() {
        let counter = Arc::new(AtomicUsize::new(0));
        let theirs = Arc::clone(&counter);
        thread::spawn(move || theirs.fetch_add(1, Relaxed));
        counter.fetch_add(1, Relaxed);
    }

    #[test]
    fn a_search_is_cut_short_only_if_a_schedule_is_left() {
        let whole = Limits::default().search(two_increments);
        assert!(matches!(whole.end, End::Complete) && whole.executions > 1);
        let up_to =
            |most| Limits { executions: Some(most), ..Limits::default() }.search(two_increments);
        assert!(matches!(up_to(whole.executions).end, End::Complete));
        assert!(matches!(up_to(whole.executions - 1).end, End::CutShort));
    }

    #[test]
    fn a_failure_has_its_cause() {
        let cause = |model: fn()| match Limits::default().search(model).end {
            End::Failed(cause) => cause,
            end => panic!("{end:?}"),
        };
        assert_eq!(cause(thread::park), Cause::Deadlock);
        assert_eq!(cause(|| (0..20_000).for_each(|_| thread::yield_now())), Cause::Endless);
        let location = Some(format!("{}:{}", file!(), line!() + 1));
        let found = cause(|| _ = thread::spawn(|| panic!("no")).join());
        assert_eq!(found, Cause::Panic { message: "no".to_owned(), location });
    }
}

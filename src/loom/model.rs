//! Runs a user's model, and keeps what is needed to explain its failure.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::exploration::{Coverage, Exploration, Failure};
use super::retries::Retries;
use super::schedule;
use super::search::{Cause, End, Limits, Search};
use super::transcript::{Shared, Transcript};
use super::yields::Counting;
use crate::error::{Result, require};

/// Runs `body` once for each schedule of its threads, like `loom::model`.
///
/// It is short for `Model::new().check(body).assert_ok()`.
///
/// # Panics
///
/// With the story of the first schedule that fails.
#[track_caller]
pub fn model(body: impl Fn() + Send + Sync + 'static) {
    Model::new().check(body).assert_ok();
}

/// How far to search. loom's `LOOM_*` variables set none of these limits.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Model {
    limits: Limits,
    retries: usize,
}

/// What the executions leave behind.
#[derive(Default)]
struct Record {
    latest: Option<Shared>,
    has_limited_retries: bool,
}

impl Default for Model {
    fn default() -> Self {
        Self::new()
    }
}

impl Model {
    /// With no limit, however long that takes.
    pub fn new() -> Self {
        Self { limits: Limits::default(), retries: Retries::EXPLORED_BY_DEFAULT }
    }

    /// Leaves out the schedules that interrupt a running thread more often than this.
    ///
    /// loom also misses some that are within the bound.
    pub fn preemptions(mut self, most: u8) -> Self {
        self.limits.preemptions = Some(most.into());
        self
    }

    /// Cuts the search short after so many executions.
    pub fn max_executions(mut self, most: usize) -> Self {
        self.limits.executions = Some(most);
        self
    }

    /// Cuts the search short after this time.
    pub fn time(mut self, most: Duration) -> Self {
        self.limits.time = Some(most);
        self
    }

    /// A thread whose `lock_timeout` or `try_lock` has failed so many times in a row lets the
    /// others run before it locks again. The default is 2.
    pub fn retries(self, retries: usize) -> Self {
        Self { retries, ..self }
    }

    /// Runs `body` once for each schedule, until one fails. Panics in it print nothing.
    ///
    /// After a failure the executions before it run once more, to find its
    /// [schedule](Failure::schedule).
    ///
    /// # Panics
    ///
    /// If a `LOOM_*` variable has a value with which loom does not start.
    pub fn check(&self, body: impl Fn() + Send + Sync + 'static) -> Exploration {
        let (body, record) = (Arc::new(body), Arc::default());
        let yields = Counting::start();
        let search = self.limits.search(self.recorded(Arc::clone(&body), &record));
        let executions = search.executions;
        let schedule =
            || schedule::of(executions, self.limits, self.recorded(body, &Arc::default()));
        self.conclude(search, &record.lock(), &yields, schedule)
    }

    /// Runs `body` once, in the [schedule](Failure::schedule) of an earlier failure.
    ///
    /// The body may have gained prints, logging and notes. With other calls of loom or dimex the
    /// schedule no longer fits. That is not always noticed, and the result then means nothing.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the text is no schedule or is seen not to fit, and
    /// [`Io`](crate::Error::Io) if the temporary file through which loom takes it cannot be written.
    pub fn replay(
        &self,
        schedule: &str,
        body: impl Fn() + Send + Sync + 'static,
    ) -> Result<Exploration> {
        let (record, yields) = (Arc::default(), Counting::start());
        let search = schedule::run(schedule, self.limits, self.recorded(Arc::new(body), &record))?;
        require!(
            !matches!(search.end, End::Failed(Cause::Diverged)),
            "the schedule does not fit this model; check it again, and copy the new schedule"
        );
        let schedule = || Some(schedule.trim().to_owned());
        let mut found = self.conclude(search, &record.lock(), &yields, schedule);
        found.coverage = Coverage::OneSchedule;
        Ok(found)
    }

    fn recorded<F: Fn() + Send + Sync + 'static>(
        &self,
        body: Arc<F>,
        record: &Arc<Mutex<Record>>,
    ) -> impl Fn() + Send + Sync + use<F> {
        let (record, retries) = (Arc::clone(record), self.retries);
        move || {
            let mut record = record.lock();
            record.has_limited_retries = record.has_limited_retries();
            super::panics::set_narrator(super::story::narrate);
            record.latest = Some(Transcript::begin(Retries::new(retries)));
            drop(record);
            body();
        }
    }

    fn conclude(
        &self,
        Search { executions, end }: Search,
        record: &Record,
        yields: &Counting,
        schedule: impl FnOnce() -> Option<String>,
    ) -> Exploration {
        let coverage = match end {
            End::Complete => Coverage::Bounded {
                preemptions: self.limits.preemptions,
                retries: record.has_limited_retries().then_some(self.retries),
                yields: yields.may_have_yielded(),
            },
            End::CutShort | End::Failed(_) => Coverage::CutShort,
        };
        let failure = match (end, &record.latest) {
            (End::Failed(cause), Some(transcript)) => {
                let schedule = schedule();
                Some(Failure::new(cause, &transcript.lock(), schedule))
            }
            (End::Failed(cause), None) => panic!("loom could not start: {cause:?}"),
            (End::Complete | End::CutShort, _) => None,
        };
        Exploration { executions, failure, coverage }
    }
}

impl Record {
    fn has_limited_retries(&self) -> bool {
        self.has_limited_retries
            || self.latest.as_ref().is_some_and(|latest| latest.lock().retries.has_limited)
    }
}

//! How far to search, and the search itself.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::Location;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::MAX_THREADS;
use super::explain::{Cast, repair, simplify, tell};
use super::exploration::{Bound, Coverage, Exploration, SAMPLES_OF_WAITS};
use super::graph::{Limits, Site};
use super::hammer::{Tally, hammer};
use super::runtime::{Cause, Evidence, Lesson, Model, Rules};
use super::search::{self, End, Hang, Plan, Schedule, Status, Strategy, Worker, watched};
use crate::model::failure::{Failure, FailureKind};

/// Says how a model is searched. It has loom's fields, and some more.
///
/// [`new`](Self::new) takes each from the environment variable that is named with it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Builder {
    /// A model with more threads fails.
    pub max_threads: usize,
    /// An execution with more steps fails. `LOOM_MAX_BRANCHES`; 10,000 by default.
    pub max_branches: usize,
    /// Ends the search after so many executions. `LOOM_MAX_PERMUTATIONS`.
    pub max_permutations: Option<usize>,
    /// Ends the search after this time. `LOOM_MAX_DURATION`, in seconds.
    pub max_duration: Option<Duration>,
    /// The search may end once it has covered all executions that need no more preemptions. If the
    /// whole search is the smaller one, that is done instead. `LOOM_MAX_PREEMPTIONS`.
    pub preemption_bound: Option<usize>,
    /// A failure's schedule is saved here, and the next search tries it first.
    /// `LOOM_CHECKPOINT_FILE`.
    pub checkpoint_file: Option<PathBuf>,
    /// Has no effect, since only a failure is saved.
    pub checkpoint_interval: usize,
    /// Tries no other choices until the model calls [`explore`](super::explore).
    pub expect_explicit_explore: bool,
    /// Has no effect, since source lines are always recorded.
    pub location: bool,
    /// Has no effect, since a failure always tells its steps.
    pub log: bool,

    /// Runs so many random executions in place of a search. `DIMEX_SAMPLES`.
    pub samples: Option<usize>,
    /// The same seed gives the same samples. `DIMEX_SEED`; 0 by default.
    pub seed: u64,
    /// How many real threads search, or 0 for one on each core. `DIMEX_WORKERS`; 1 by default.
    pub workers: usize,
    /// The most spurious events in one execution: a `compare_exchange_weak` that fails, or a
    /// `Condvar`, `park` or `block_on` that wakes, for no reason. `DIMEX_SPURIOUS`; 1 by default.
    pub spurious: usize,
    /// Runs only the execution with this [schedule](Failure::schedule). `DIMEX_REPLAY`.
    pub replay: Option<String>,
    /// [`check`](Self::check) draws a failure into this file. `DIMEX_SVG`.
    pub svg: Option<PathBuf>,
    /// Also runs the closure on real threads for this time. `DIMEX_HAMMER`, in seconds.
    pub hammer: Option<Duration>,
    /// A thread that uses none of dimex's types for this time is taken to hang. `DIMEX_PATIENCE`,
    /// in seconds; 5 by default.
    pub patience: Duration,
    pub(crate) cast: Cast,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// # Panics
    ///
    /// If one of the environment variables has no proper value.
    pub fn new() -> Self {
        let count = |name| variable(name, "a whole number", |text| text.parse().ok());
        let seconds = |name| {
            variable(name, "a number of seconds", |it| {
                Duration::try_from_secs_f64(it.parse().ok()?).ok()
            })
        };
        let path = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let defaults = Self::without_environment();
        Self {
            max_branches: count("LOOM_MAX_BRANCHES").unwrap_or(defaults.max_branches),
            max_permutations: count("LOOM_MAX_PERMUTATIONS"),
            max_duration: seconds("LOOM_MAX_DURATION"),
            preemption_bound: count("LOOM_MAX_PREEMPTIONS"),
            checkpoint_file: path("LOOM_CHECKPOINT_FILE"),
            samples: count("DIMEX_SAMPLES"),
            seed: variable("DIMEX_SEED", "a whole number", |it| u64::from_str(it).ok())
                .unwrap_or(0),
            workers: count("DIMEX_WORKERS").unwrap_or(defaults.workers),
            spurious: count("DIMEX_SPURIOUS").unwrap_or(defaults.spurious),
            replay: variable("DIMEX_REPLAY", "a schedule", |it| Some(it.to_owned())),
            svg: path("DIMEX_SVG"),
            hammer: seconds("DIMEX_HAMMER"),
            patience: seconds("DIMEX_PATIENCE").unwrap_or(defaults.patience),
            ..defaults
        }
    }

    pub(crate) fn without_environment() -> Self {
        Self {
            max_threads: MAX_THREADS,
            max_branches: 10_000,
            max_permutations: None,
            max_duration: None,
            preemption_bound: None,
            checkpoint_file: None,
            checkpoint_interval: 20_000,
            expect_explicit_explore: false,
            location: false,
            log: false,
            samples: None,
            seed: 0,
            workers: 1,
            spurious: 1,
            replay: None,
            svg: None,
            hammer: None,
            patience: Duration::from_secs(5),
            cast: Cast::All,
        }
    }

    /// Sets the field of this name.
    pub fn checkpoint_file(&mut self, file: &str) -> &mut Self {
        self.checkpoint_file = Some(file.into());
        self
    }

    /// Searches the model, and prints how far.
    ///
    /// # Panics
    ///
    /// With the story of an execution that fails.
    #[track_caller]
    pub fn check<F: Fn() + Sync + Send + 'static>(&self, model: F) {
        let exploration = self.explore(model);
        let Some(failure) = &exploration.failure else {
            match exploration.is_blind {
                // A test harness would hold this back, since the test passes.
                true => {
                    _ = writeln!(io::stderr(), "the model at {}: {exploration}", Location::caller())
                }
                false => eprintln!("{exploration}"),
            }
            return;
        };
        let mut hints = String::new();
        if let Some(schedule) = &failure.schedule {
            hints += &format!("\nTo run this execution alone, set DIMEX_REPLAY={schedule}");
        }
        match &self.svg {
            Some(file) => match fs::write(file, failure.to_svg()) {
                Ok(()) => hints += &format!("\nIts picture is in {}", file.display()),
                Err(error) => {
                    hints +=
                        &format!("\nIts picture cannot be written to {}: {error}", file.display())
                }
            },
            None if failure.steps.is_empty() => {}
            None => hints += "\nTo draw it, set DIMEX_SVG=failure.svg",
        }
        panic!("{exploration}\n{hints}");
    }

    /// Searches the model, and returns what it found. Panics in the model print nothing.
    ///
    /// After a failure the closure runs some more times, to make the story short.
    #[track_caller]
    pub fn explore<F: Fn() + Sync + Send + 'static>(&self, model: F) -> Exploration {
        self.explore_erased(Arc::new(model), Location::caller())
    }

    /// Runs the closure on real threads, over and over for about `duration`, and counts the trials
    /// that fail. A data race counts only by its consequences.
    pub fn hammer<F: Fn() + Sync + Send + 'static>(&self, duration: Duration, model: F) -> Tally {
        hammer(&(Arc::new(model) as Model), duration, self.patience)
    }

    pub(super) fn rules(&self, model: Model, site: Site) -> Rules {
        Rules {
            model,
            site,
            limits: Limits { spurious: self.spurious, is_sequential: false },
            max_steps: self.max_branches,
            max_threads: self.max_threads,
            explores_from_start: !self.expect_explicit_explore,
            upgrades: Vec::new(),
            contended_counts: Vec::new(),
            most_rounds: Rules::FIRST_MOST_ROUNDS,
            prolongs_waits: false,
            long_loops: BTreeMap::new(),
        }
    }

    fn explore_erased(&self, model: Model, site: Site) -> Exploration {
        let rules = self.rules(Arc::clone(&model), site);
        let (status, builder) = (Arc::default(), self.clone());
        let watched =
            watched(&status, site, self.patience, move |status| builder.search(status, rules));
        let mut exploration = match watched {
            Ok(Ok(exploration)) => exploration,
            Ok(Err(hang)) => self.hung(&status, &hang),
            Err(error) => {
                Exploration::refused(0, format!("no thread can be started for the search: {error}"))
            }
        };
        if let (Some(file), Some(failure)) = (&self.checkpoint_file, &mut exploration.failure)
            && let Some(Err(error)) = failure.schedule.as_ref().map(|it| fs::write(file, it))
        {
            failure
                .notes
                .push(format!("The schedule cannot be saved to {}: {error}", file.display()));
        }
        let is_checked =
            exploration.failure.as_ref().is_none_or(|it| it.kind != FailureKind::Unchecked);
        exploration.hammered =
            self.hammer.filter(|_| is_checked).map(|it| hammer(&model, it, self.patience));
        exploration
    }

    fn search(&self, status: &Status, mut rules: Rules) -> Exploration {
        let worker = &mut Worker::new(status);
        if let Some(text) = &self.replay {
            return match replay(worker, &mut rules, text) {
                Ok(failure) => self.replayed(failure.as_ref()),
                Err(reason) => Exploration::refused(0, reason.to_owned()),
            };
        }
        let saved = self.checkpoint_file.as_ref().and_then(|file| fs::read_to_string(file).ok());
        if let Some(Ok(Some(failure))) = saved.map(|text| replay(worker, &mut rules, &text)) {
            return self.replayed(Some(&failure));
        }
        *status.failure.lock() = None;

        let unsampled = self.preemption_bound.map_or(Strategy::Exhaustive, Strategy::AtLeast);
        let sampled =
            self.samples.map(|executions| Strategy::Sampled { executions, seed: self.seed });
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let plan = Plan {
            workers: if self.workers == 0 { cores() } else { self.workers },
            max_executions: self.max_permutations,
            deadline: self.max_duration.and_then(|it| Instant::now().checked_add(it)),
            ..Plan::new(sampled.unwrap_or(unsampled))
        };
        let (mut end, tally) = plan.search(worker, &mut rules);
        // A thread may count its rounds where the search cannot see it, and act on that later.
        let wait =
            tally.wait.filter(|_| self.coverage(&end, &tally, &rules) == Coverage::Exhaustive);
        let long_waits = Strategy::Sampled { executions: SAMPLES_OF_WAITS, seed: self.seed };
        let mut strategy = plan.strategy;
        rules.prolongs_waits = wait.is_some();
        if wait.is_some()
            && let (failed @ End::Failed(_), _) = Plan::new(long_waits).search(worker, &mut rules)
        {
            (end, strategy) = (failed, long_waits);
        }
        let coverage = self.coverage(&end, &tally, &rules);
        let mut exploration = Exploration::new(tally.executions, coverage);
        (exploration.abandoned, exploration.wait) = (tally.abandoned, wait);
        match end {
            End::Failed(found) => {
                let simple = simplify(worker, &rules, *found);
                *status.failure.lock() = Some(simple.clone());
                let mut failure = tell(&simple, self.cast);
                if let Some((advice, places)) = repair(worker, &rules, strategy, &simple) {
                    failure.notes.push(advice);
                    failure.blame_orderings(&places);
                }
                exploration.failure = Some(failure);
            }
            _ => exploration.is_blind = !tally.shares && tally.executions > 0,
        }
        exploration
    }

    fn coverage(&self, end: &End, tally: &search::Tally, rules: &Rules) -> Coverage {
        let is_counted_out = self.max_permutations.is_some_and(|most| tally.executions >= most);
        Coverage::Bounded(match (end, tally.cut_loop) {
            _ if self.samples.is_some() => return Coverage::Sampled { seed: self.seed },
            (End::Failed(_), _) => return Coverage::UntilFailure,
            (End::Stopped, _) if is_counted_out => Bound::Executions,
            (End::Stopped, _) => Bound::Duration,
            (End::Done(Strategy::Bounded(most)), _) => Bound::Preemptions(*most),
            _ if tally.has_skipped => Bound::StopExploring,
            (_, Some(site)) => Bound::Loop(site),
            (_, None) => match rules.loop_on_a_clock() {
                Some(site) => Bound::Clock(site),
                None => return Coverage::Exhaustive,
            },
        })
    }

    fn replayed(&self, failure: Option<&Evidence>) -> Exploration {
        let failure = failure.map(|evidence| tell(evidence, self.cast));
        Exploration { failure, ..Exploration::new(1, Coverage::Replayed) }
    }

    fn hung(&self, status: &Status, &Hang { thread, site }: &Hang) -> Exploration {
        let executions = status.executions.load(Relaxed);
        if let Some(evidence) = &*status.failure.lock() {
            let failure = Some(tell(evidence, self.cast));
            return Exploration {
                failure,
                ..Exploration::new(executions.max(1), Coverage::UntilFailure)
            };
        }
        let who = match (thread, self.cast) {
            (0, _) => "the main thread".to_owned(),
            (_, Cast::All) => format!("thread {thread}"),
            (_, Cast::Spawned) => format!("thread {}", char::from(b'A' + (thread - 1) as u8 % 26)),
        };
        let since = site.map_or("its start".to_owned(), |site| format!("its step at {site}"));
        let reason = format!(
            "{who} has not come back for {:?} since {since}. It may wait on a lock, `Condvar`, channel \
             or thread of std's, which no other thread of the model can then end, or spin on an atomic \
             of std's; use dimex's. If it only computes for long, raise `patience`.",
            self.patience,
        );
        Exploration::refused(executions, reason)
    }
}

fn replay(
    worker: &mut Worker<'_>,
    rules: &mut Rules,
    text: &str,
) -> Result<Option<Evidence>, &'static str> {
    let schedule =
        Schedule::from_text(text).ok_or("that is no schedule; copy it from a failure's message")?;
    let misfit = "the schedule does not fit this model; run only the test that it came from, or search \
        again and copy the new one";
    loop {
        let outcome = worker.execute(rules, |execution| schedule.replay(execution));
        match outcome.findings.lesson {
            Some(lesson @ Lesson::CountIsContended(_)) if rules.is_new(lesson) => {
                rules.learn(lesson)
            }
            Some(Lesson::CountIsContended(_)) => return Err(misfit),
            _ if matches!(outcome.failure, Some(Evidence { cause: Cause::Diverged, .. })) => {
                return Err(misfit);
            }
            _ => return Ok(outcome.failure),
        }
    }
}

fn variable<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(|text| parse(text.trim()));
    Some(value.unwrap_or_else(|| panic!("{name} is {text:?}; set it to {expected}, or unset it")))
}

impl Exploration {
    fn refused(executions: usize, reason: String) -> Self {
        let failure = Failure::unchecked(format!("the model cannot be checked: {reason}"));
        Self { failure: Some(failure), ..Self::new(executions, Coverage::UntilFailure) }
    }
}

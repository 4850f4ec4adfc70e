//! Hands out a search's jobs to its workers, and decides when it is over.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::job::Job;
use super::worker::{Outcome, Task, Worker};
use crate::model::graph::Site;
use crate::model::runtime::{Evidence, Lesson, Rules, is_spoilt};

/// With a bound, the whole search gets so many runs before the bounded one has its first.
const HEAD_START: usize = 2_000;
/// So many estimates of the search's size are made each time that the watcher asks.
const ESTIMATES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Strategy {
    Exhaustive,
    /// At most so many preemptions.
    Bounded(usize),
    /// Both of those by turns, until either is done. No other way tells which is the smaller.
    AtLeast(usize),
    Sampled {
        executions: usize,
        seed: u64,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub(crate) strategy: Strategy,
    pub(crate) workers: usize,
    pub(crate) max_executions: Option<usize>,
    pub(crate) deadline: Option<Instant>,
    /// It stops when a worker's count of events reaches this.
    pub(crate) max_events: usize,
    /// It goes on after any other failure.
    pub(crate) is_wanted: &'a (dyn Fn(&Evidence) -> bool + Sync),
}

pub(crate) enum End {
    /// This has nothing left to try.
    Done(Strategy),
    Stopped,
    Failed(Box<Evidence>),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) executions: usize,
    pub(crate) abandoned: usize,
    pub(crate) cut_loop: Option<Site>,
    pub(crate) wait: Option<Site>,
    pub(crate) has_skipped: bool,
    pub(crate) shares: bool,
}

struct Search<'a> {
    plan: Plan<'a>,
    rules: &'a Rules,
    queue: Mutex<Queue>,
    has_changed: Condvar,
}

struct Queue {
    parts: Vec<Part>,
    /// Or what makes the search start again.
    end: Option<Result<(End, Tally), Lesson>>,
}

/// One strategy's share of a search.
struct Part {
    strategy: Strategy,
    jobs: Vec<Job>,
    started: usize,
    running: usize,
    tally: Tally,
}

impl Plan<'_> {
    pub(crate) fn new(strategy: Strategy) -> Self {
        let (max_executions, deadline, max_events) = (None, None, usize::MAX);
        Self { strategy, workers: 1, max_executions, deadline, max_events, is_wanted: &|_| true }
    }

    /// `rules` keeps what the search learns about the model.
    pub(crate) fn search(self, worker: &mut Worker<'_>, rules: &mut Rules) -> (End, Tally) {
        loop {
            let strategies = match self.strategy {
                Strategy::AtLeast(most) => vec![Strategy::Exhaustive, Strategy::Bounded(most)],
                strategy => vec![strategy],
            };
            let queue = Queue { parts: strategies.into_iter().map(Part::new).collect(), end: None };
            let search =
                Search { plan: self, rules, queue: queue.into(), has_changed: Condvar::new() };
            let status = worker.status;
            thread::scope(|scope| {
                for _ in 1..self.workers {
                    // With fewer workers it only takes longer.
                    _ = thread::Builder::new()
                        .spawn_scoped(scope, || search.work(&mut Worker::new(status)));
                }
                search.work(worker);
            });
            match search.queue.into_inner().end.expect("the workers go on until the end") {
                Ok(end) => return end,
                Err(lesson) => rules.learn(lesson),
            }
            worker.start_over();
        }
    }
}

impl Search<'_> {
    fn work(&self, worker: &mut Worker<'_>) {
        while let Some((part, task)) = self.next_task(worker) {
            let mut outcome = worker.perform(self.rules, &task);
            let status = worker.status;
            if matches!(self.plan.strategy, Strategy::Exhaustive)
                && outcome.failure.is_none()
                && status.wants_estimate.load(Relaxed)
                && status.wants_estimate.swap(false, Relaxed)
                && let Some(failed) = (0..ESTIMATES).find_map(|_| worker.estimate_size(self.rules))
            {
                outcome.failure = failed.failure;
            }
            let mut queue = self.queue.lock();
            let end = self.conclude(&mut queue.parts[part], outcome);
            queue.end = queue.end.take().or(end);
            status
                .executions
                .store(queue.parts.iter().map(|it| it.tally.executions).sum(), Relaxed);
            self.has_changed.notify_all();
        }
    }

    fn next_task(&self, worker: &Worker<'_>) -> Option<(usize, Task)> {
        let mut queue = self.queue.lock();
        while queue.end.is_none() {
            let Plan { max_executions, deadline, max_events, .. } = self.plan;
            let executions: usize = queue.parts.iter().map(|it| it.tally.executions).sum();
            if max_executions.is_some_and(|most| executions >= most)
                || deadline.is_some_and(|deadline| executions > 0 && Instant::now() >= deadline)
                || worker.events >= max_events
                || is_spoilt()
            {
                queue.end = Some(Ok((End::Stopped, Tally { executions, ..queue.parts[0].tally })));
                self.has_changed.notify_all();
                break;
            }
            let parts = queue.parts.iter_mut().enumerate().filter(|(_, part)| part.has_task());
            match parts.min_by_key(|(index, part)| part.started + index * HEAD_START) {
                Some((index, part)) => return Some((index, part.take_task())),
                None => self.has_changed.wait(&mut queue),
            }
        }
        None
    }

    fn conclude(&self, part: &mut Part, outcome: Outcome) -> Option<Result<(End, Tally), Lesson>> {
        let Outcome { failure, findings, is_abandoned, shares, jobs } = outcome;
        let tally = &mut part.tally;
        *if is_abandoned { &mut tally.abandoned } else { &mut tally.executions } += 1;
        tally.cut_loop = tally.cut_loop.or(findings.cut_loop);
        tally.wait = tally.wait.or(findings.wait);
        tally.has_skipped |= findings.has_skipped;
        tally.shares |= shares;
        part.running -= 1;
        part.jobs.extend(jobs);

        if let Some(failure) = failure.filter(self.plan.is_wanted) {
            return Some(Ok((End::Failed(Box::new(failure)), part.tally)));
        }
        if let Some(lesson) = findings.lesson.filter(|&lesson| self.rules.is_new(lesson)) {
            return Some(Err(lesson));
        }
        (part.running == 0 && !part.has_task())
            .then_some(Ok((End::Done(part.strategy), part.tally)))
    }
}

impl Part {
    fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            jobs: vec![Job::default()],
            started: 0,
            running: 0,
            tally: Tally::default(),
        }
    }

    fn has_task(&self) -> bool {
        match self.strategy {
            Strategy::Sampled { executions, .. } => self.started < executions.max(1),
            _ => !self.jobs.is_empty(),
        }
    }

    fn take_task(&mut self) -> Task {
        self.started += 1;
        self.running += 1;
        let mut job = || self.jobs.pop().expect("it has a task");
        match self.strategy {
            Strategy::Sampled { seed, .. } => Task::Sample { seed, number: self.started as u64 },
            Strategy::Bounded(most) => Task::Bounded(job(), most),
            Strategy::Exhaustive | Strategy::AtLeast(_) => Task::Optimal(job()),
        }
    }
}

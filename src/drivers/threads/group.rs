//! The threads of a run: starting them, watching them, and joining them.

use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{iter, mem};

use crossbeam_channel::Receiver;
use log::{error, info};

use super::mail::{Order, Remote};
use super::status_table::StatusTable;
use super::task::{self, Tasks};
use super::worker::{self, Scheduler};
use super::{dedicated, pool};
use crate::actor::ProcessId;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Fault, nanos};
use crate::drivers::process::{Feed, Plan, ProcessEnd, StallDetector, Status};
use crate::drivers::report::{Ending, Stop};
use crate::drivers::setup::Progress;
use crate::drivers::supervisor::Supervisor;
use crate::drivers::watch::LOOK_EVERY;
use crate::error::{Error, Result, catch_message};
use crate::trace::Source;

/// Starts the threads for a plan.
pub(crate) type Launch = fn(Plan<'_>) -> Result<ThreadGroup>;

/// What is left of the processes that stopped on one thread.
type Ends = Vec<(ProcessId, Result<ProcessEnd>)>;

/// Dropping it stops and joins every thread, unless a handler hangs.
pub(crate) struct ThreadGroup {
    pub(crate) remotes: Arc<[Arc<Remote>]>,
    pub(crate) statuses: Arc<StatusTable>,
    pub(crate) supervisor: Supervisor,
    threads: Vec<JoinHandle<Ends>>,
    /// Disconnects when every thread has ended.
    have_ended: Receiver<()>,
    /// The threads wait here until all exist. `None` sends them home.
    start: Arc<OnceLock<Option<Instant>>>,
}

/// `P` is the type of the plan's processes, or else [`Boxed`](crate::drivers::boxed::Boxed). A loop
/// that is compiled for the type itself spares every message an allocation.
pub(crate) fn launch<P: StateMachine>(plan: Plan<'_>) -> Result<ThreadGroup> {
    let (policy, threads) = (plan.setup.link_policy(), plan.setup.threads);
    let (supervisor, processes) = Supervisor::start::<P>(plan, Source::Threads, &policy)?;
    let statuses = Arc::new(StatusTable::new(processes.len()));
    ThreadGroup::spawn(task::tasks(processes, &statuses), statuses, supervisor, threads)
}

/// Runs a plan until its clients have finished, or never will.
pub(crate) fn run(launch: Launch, plan: Plan<'_>) -> Result<Ending> {
    let (detector, setup) = (plan.stall_detector(), plan.setup);
    let group = launch(plan)?;
    match group.wait(detector, &setup.progress, &setup.interrupt) {
        Ok(stop) => group.finish(stop),
        Err(hung) => group.finish(Stop::Finished).and(Err(hung)),
    }
}

/// How far all processes have come. Time in which they wait for the judge is not their fault.
pub(super) fn total(statuses: &StatusTable, feed: Option<&Arc<Feed>>) -> Status {
    let total = statuses.total();
    Status { is_excused: total.is_excused || feed.is_some_and(|feed| feed.is_full()), ..total }
}

/// Between two looks. A short run is noticed to be over soon, and a long one is seldom disturbed.
fn pauses() -> impl Iterator<Item = Duration> {
    iter::successors(Some(LOOK_EVERY / 64), |&pause| Some(LOOK_EVERY.min(pause * 5 / 4)))
}

fn work(scheduler: Box<dyn Scheduler>, start: Instant) -> Ends {
    let mut ends = Ends::new();
    worker::work(scheduler, start, |task| {
        let id = task.id();
        let end = catch_message(|| task.into_end());
        ends.push((id, end.map_err(|panic| Error::panicked(id, panic))));
    });
    ends
}

impl ThreadGroup {
    /// Without a number of `threads` to share, each process gets its own.
    fn spawn(
        (tasks, addresses): Tasks,
        statuses: Arc<StatusTable>,
        supervisor: Supervisor,
        threads: Option<usize>,
    ) -> Result<Self> {
        let (schedulers, waker) = match threads {
            None => dedicated::schedulers(tasks),
            Some(threads) => pool::schedulers(tasks, threads.min(addresses.len())),
        };
        let remotes = Remote::for_each(addresses, &waker).collect();
        let (threads, start) = Default::default();
        let (is_alive, have_ended) = crossbeam_channel::bounded(0);
        let mut group = Self { remotes, statuses, supervisor, threads, have_ended, start };
        // After an error this is dropped first, since the group waits for that.
        let is_alive = is_alive;
        for (number, scheduler) in schedulers.into_iter().enumerate() {
            let (start, is_alive) = (Arc::clone(&group.start), is_alive.clone());
            let run = move || {
                let _is_alive = is_alive;
                start.wait().map_or_else(Ends::new, |start| work(scheduler, start))
            };
            let thread = thread::Builder::new().name(format!("dimex-{number}")).spawn(run);
            group.threads.push(thread.map_err(Error::ThreadRefused)?);
        }
        group.start.get_or_init(|| Some(Instant::now()));
        Ok(group)
    }

    /// Waits until the clients have finished, nothing is left to happen, or patience runs out. It
    /// fails if a handler hangs.
    pub(crate) fn wait(
        &self,
        mut detector: StallDetector,
        progress: &Progress,
        interrupt: &Interrupt,
    ) -> Result<Stop> {
        for pause in pauses() {
            thread::sleep(pause);
            self.supervisor.watch.look()?;
            let is_quiet = self.is_still(true);
            let total = total(&self.statuses, self.supervisor.feed());
            progress.report(total.completed);
            if !total.is_unfinished || self.statuses.panic().is_some() {
                return Ok(Stop::Finished);
            } else if is_quiet {
                return Ok(Stop::Quiet);
            } else if interrupt.is_set() {
                return Ok(Stop::Interrupted);
            } else if detector.is_stuck(total, nanos(pause)) {
                // A handler that hangs is the cause, and may have begun only just after this wait.
                return self.supervisor.watch.wait_for_calls().map(|()| Stop::Stalled);
            }
        }
        unreachable!("the pauses have no end")
    }

    /// Waits until so many operations from outside have been taken, and then no message is on its way.
    /// Returns false if none is taken within the patience, or the processes have failed.
    pub(crate) fn drain(&self, operations: u64, mut detector: StallDetector) -> Result<bool> {
        for pause in pauses() {
            let total = total(&self.statuses, self.supervisor.feed());
            if total.taken == operations && self.is_still(false) {
                return Ok(true);
            }
            if self.statuses.panic().is_some()
                || detector.is_stuck(Status { completed: total.taken, ..total }, nanos(pause))
            {
                break;
            }
            thread::sleep(pause);
            self.supervisor.watch.look()?;
        }
        Ok(false)
    }

    fn is_still(&self, for_good: bool) -> bool {
        self.statuses.is_still(for_good, || !self.remotes.iter().any(|one| one.has_mail()))
    }

    /// Causes a fault, and returns once it has struck.
    pub(crate) fn inject(&self, fault: &Fault) -> Result<()> {
        fault.validate(self.remotes.len())?;
        let (pending, struck) = crossbeam_channel::bounded(0);
        for (_, remote) in self.remotes.iter().enumerate().filter(|(id, _)| fault.concerns(*id)) {
            remote.order(Order::Suffer(Box::new(fault.clone()), Some(pending.clone())));
        }
        drop(pending);
        self.supervisor.watch.wait_for(&struck).map(drop)
    }

    pub(crate) fn finish(mut self, stop: Stop) -> Result<Ending> {
        let processes = self.join()?.into_iter().map(|(_, end)| end).collect::<Result<_>>()?;
        Ok(Ending { source: Source::Threads, processes, stop, finding: self.supervisor.finish() })
    }

    /// If a handler hangs, the threads are left to themselves.
    fn join(&mut self) -> Result<Ends> {
        let threads = mem::take(&mut self.threads);
        info!("{}: shuts down", self.supervisor.name);
        self.start.get_or_init(|| None);
        self.remotes.iter().for_each(|remote| remote.order(Order::Stop));
        self.supervisor.watch.wait_for(&self.have_ended)?;
        let join = |thread: JoinHandle<Ends>| thread.join().expect("a worker catches all panics");
        let mut ends: Ends = threads.into_iter().flat_map(join).collect();
        ends.sort_by_key(|(process, _)| *process);
        Ok(ends)
    }
}

impl Drop for ThreadGroup {
    fn drop(&mut self) {
        if !self.threads.is_empty()
            && let Err(hung) = self.join()
        {
            error!("{}: {hung}; its thread is left behind", self.supervisor.name);
        }
    }
}

//! The threads of a run: starting them, watching them, and joining them.

use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_utils::sync::WaitGroup;

use super::mail::{Order, Remote};
use super::status_table::StatusTable;
use super::task::{self, Tasks};
use super::worker::{self, Scheduler};
use super::{dedicated, pool};
use crate::actor::ProcessId;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::{Fault, nanos};
use crate::drivers::process::{Plan, Process, ProcessEnd, StallDetector};
use crate::drivers::protocol::Protocol;
use crate::drivers::report::{Ending, Stop};
use crate::drivers::setup::Progress;
use crate::error::{Error, Result, catch_message};
use crate::trace::Source;

/// The longest time between two looks at a run. Patience is counted in looks, so a program that
/// was suspended for a while does not come back stuck.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Starts the threads for a plan.
pub(crate) type Launch = fn(Plan<'_>) -> Result<ThreadGroup>;

/// What is left of the processes that stopped on one thread.
type Ends = Vec<(ProcessId, Result<ProcessEnd>)>;

/// Dropping it stops and joins every thread.
pub(crate) struct ThreadGroup {
    pub(crate) remotes: Arc<[Arc<Remote>]>,
    pub(crate) statuses: Arc<StatusTable>,
    threads: Vec<JoinHandle<Ends>>,
    /// The threads wait here until all exist. `None` sends them home.
    start: Arc<OnceLock<Option<Instant>>>,
}

pub(crate) fn launch_boxed(plan: Plan<'_>) -> Result<ThreadGroup> {
    let setup = plan.setup;
    ThreadGroup::launch(plan.boxed_processes(setup.link_policy())?, setup.threads)
}

/// Runs a plan until its clients have finished, or never will.
pub(crate) fn run(launch: Launch, plan: Plan<'_>) -> Result<Ending> {
    let (detector, setup) = (plan.stall_detector(), plan.setup);
    let group = launch(plan)?;
    let stop = group.wait(detector, &setup.progress, &setup.interrupt);
    group.finish(stop)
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
    pub(crate) fn launch<P: Protocol>(
        processes: Vec<Process<P>>,
        threads: Option<usize>,
    ) -> Result<Self> {
        let statuses = Arc::new(StatusTable::new(processes.len()));
        Self::spawn(task::tasks(processes, &statuses), statuses, threads)
    }

    fn spawn(
        (tasks, addresses): Tasks,
        statuses: Arc<StatusTable>,
        threads: Option<usize>,
    ) -> Result<Self> {
        let (schedulers, waker) = match threads {
            None => dedicated::schedulers(tasks),
            Some(threads) => pool::schedulers(tasks, threads.min(addresses.len())),
        };
        let remotes = Remote::for_each(addresses, &waker).collect();
        let mut group = Self { remotes, statuses, threads: Vec::new(), start: Arc::default() };
        for (number, scheduler) in schedulers.into_iter().enumerate() {
            let start = Arc::clone(&group.start);
            let run = move || start.wait().map_or_else(Ends::new, |start| work(scheduler, start));
            let thread = thread::Builder::new().name(format!("dimex-{number}")).spawn(run);
            group.threads.push(thread.map_err(Error::ThreadRefused)?);
        }
        group.start.get_or_init(|| Some(Instant::now()));
        Ok(group)
    }

    /// Waits until the clients have finished, nothing is left to happen, or patience runs out.
    pub(crate) fn wait(
        &self,
        mut detector: StallDetector,
        progress: &Progress,
        interrupt: &Interrupt,
    ) -> Stop {
        // A short run is noticed to be over soon, and a long one is seldom disturbed.
        let mut pause = LOOK_EVERY / 64;
        loop {
            thread::sleep(pause);
            let is_quiet =
                self.statuses.is_still(|| !self.remotes.iter().any(|one| one.has_mail()));
            let total = self.statuses.total();
            progress.report(total.completed);
            if !total.is_unfinished || self.statuses.panic().is_some() {
                return Stop::Finished;
            } else if is_quiet {
                return Stop::Quiet;
            } else if interrupt.is_set() {
                return Stop::Interrupted;
            } else if detector.is_stuck(total, nanos(pause)) {
                return Stop::Stalled;
            }
            pause = LOOK_EVERY.min(pause * 5 / 4);
        }
    }

    /// Causes a fault, and returns once it has struck.
    pub(crate) fn inject(&self, fault: &Fault) -> Result<()> {
        fault.validate(self.remotes.len())?;
        let struck = WaitGroup::new();
        for (_, remote) in self.remotes.iter().enumerate().filter(|(id, _)| fault.concerns(*id)) {
            remote.order(Order::Suffer(Box::new(fault.clone()), struck.clone()));
        }
        struck.wait();
        Ok(())
    }

    pub(crate) fn finish(mut self, stop: Stop) -> Result<Ending> {
        let processes = self.join().into_iter().map(|(_, end)| end).collect::<Result<_>>()?;
        Ok(Ending { source: Source::Threads, processes, stop })
    }

    fn join(&mut self) -> Ends {
        self.start.get_or_init(|| None);
        self.remotes.iter().for_each(|remote| remote.order(Order::Stop));
        let join = |thread: JoinHandle<Ends>| thread.join().expect("a worker catches all panics");
        let mut ends: Ends = self.threads.drain(..).flat_map(join).collect();
        ends.sort_by_key(|(process, _)| *process);
        ends
    }
}

impl Drop for ThreadGroup {
    fn drop(&mut self) {
        self.join();
    }
}

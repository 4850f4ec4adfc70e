//! The threads of a run: starting them, watching them, and joining them.

use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_utils::sync::WaitGroup;

use super::mailbox::mailbox;
use super::status_table::StatusTable;
use super::throttle::Throttle;
use super::worker::{Addresses, Order, Remote, Worker};
use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::{Fault, nanos};
use crate::drivers::process::{Plan, Process, ProcessEnd, StallDetector};
use crate::drivers::protocol::Protocol;
use crate::drivers::report::{Ending, Stop};
use crate::drivers::setup::Progress;
use crate::error::{Error, Result};
use crate::trace::Source;

/// The longest time between two looks at a run. Patience is counted in looks, so a program that
/// was suspended for a while does not come back stuck.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Starts the threads for a plan.
pub(crate) type Launch = fn(Plan<'_>) -> Result<ThreadGroup>;

/// Dropping it stops and joins every thread.
pub(crate) struct ThreadGroup {
    pub(crate) remotes: Arc<[Arc<dyn Remote>]>,
    pub(crate) statuses: Arc<StatusTable>,
    threads: Vec<JoinHandle<Result<ProcessEnd>>>,
    /// The threads wait here until all exist. `None` sends them home.
    start: Arc<OnceLock<Option<Instant>>>,
}

pub(crate) fn launch_boxed(plan: Plan<'_>) -> Result<ThreadGroup> {
    let policy = plan.setup.link_policy();
    ThreadGroup::launch(plan.boxed_processes(policy)?)
}

/// Runs a plan until its clients have finished, or never will.
pub(crate) fn run(launch: Launch, plan: Plan<'_>) -> Result<Ending> {
    let (detector, setup) = (plan.stall_detector(), plan.setup);
    let group = launch(plan)?;
    let stop = group.wait(detector, &setup.progress, &setup.interrupt);
    group.finish(stop)
}

impl ThreadGroup {
    pub(crate) fn launch<P: Protocol>(processes: Vec<Process<P>>) -> Result<Self> {
        let (addresses, mailboxes): (Vec<_>, Vec<_>) = processes.iter().map(|_| mailbox()).unzip();
        let addresses: Addresses<P::Message> = addresses.into_iter().map(Arc::new).collect();
        let mut group = Self {
            remotes: addresses
                .iter()
                .map(|address| Arc::clone(address) as Arc<dyn Remote>)
                .collect(),
            statuses: Arc::new(StatusTable::new(processes.len())),
            threads: Vec::new(),
            start: Arc::default(),
        };
        let throttle = Arc::new(Throttle::new());
        for (me, (process, mailbox)) in processes.into_iter().zip(mailboxes).enumerate() {
            let (addresses, statuses) = (Arc::clone(&addresses), Arc::clone(&group.statuses));
            let worker = Worker { me, process, mailbox, addresses, statuses };
            let throttle = Arc::clone(&throttle);
            group.spawn(Box::new(move |start| Ok(worker.run(start, &throttle))))?;
        }
        group.start.get_or_init(|| Some(Instant::now()));
        Ok(group)
    }

    fn spawn(&mut self, work: Box<dyn FnOnce(Instant) -> Result<ProcessEnd> + Send>) -> Result<()> {
        let start = Arc::clone(&self.start);
        let thread = thread::Builder::new()
            .name(format!("dimex-{}", self.threads.len()))
            .spawn(move || work(start.wait().ok_or(Error::ShutDown)?));
        self.threads.push(thread.map_err(Error::ThreadRefused)?);
        Ok(())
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
        let processes = self.join().into_iter().collect::<Result<_>>()?;
        Ok(Ending { source: Source::Threads, processes, stop })
    }

    fn join(&mut self) -> Vec<Result<ProcessEnd>> {
        self.start.get_or_init(|| None);
        self.remotes.iter().for_each(|remote| remote.order(Order::Stop));
        let joined = self.threads.drain(..).map(JoinHandle::join).enumerate();
        let uncaught = |process| Err(Error::panicked(process, "while it stopped".to_owned()));
        joined.map(|(process, end)| end.unwrap_or_else(|_| uncaught(process))).collect()
    }
}

impl Drop for ThreadGroup {
    fn drop(&mut self) {
        self.join();
    }
}

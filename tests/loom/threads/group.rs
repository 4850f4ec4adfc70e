//! Starts and stops two processes as a cluster does, but on loom's threads and with no watchdog.

use std::sync::Arc;
use std::time::{Duration, Instant};

use loom::thread::{self, JoinHandle};

use super::mail::{Order, Remote};
use super::status_table::StatusTable;
use super::{dedicated, pool, task, worker};
use crate::actor::ProcessId;
use crate::drivers::boxed::Boxed;
use crate::drivers::process::{Plan, Process};
use crate::drivers::setup::Setup;
use crate::drivers::spec::{Definition, Family, Options, Spec};
use crate::drivers::watch::Watch;
use crate::guard::{Call, Gate, Handle, Line, Occupancy, Resource, ResourceStats};
use crate::lock::Algorithm;
use crate::lock::admission::Admission;
use crate::lock::callers::Callers;
use crate::lock::protocol::LockProcess;

const PROCESSES: usize = 2;
/// In words. loom's default is too small for an unoptimised process loop.
const STACK_SIZE: usize = 1 << 14;

pub(crate) struct ThreadGroup<T> {
    resource: Arc<Resource<T>>,
    remotes: Vec<Arc<Remote>>,
    threads: Vec<JoinHandle<()>>,
}

impl<T: Send + 'static> ThreadGroup<T> {
    pub(crate) fn start<A: Algorithm>(value: T) -> Self {
        Self::launch::<A>(None, value)
    }

    pub(crate) fn sharing<A: Algorithm>(threads: usize, value: T) -> Self {
        Self::launch::<A>(Some(threads), value)
    }

    fn launch<A: Algorithm>(threads: Option<usize>, value: T) -> Self {
        let resource = Arc::new(Resource::new(value, Occupancy::new(true)));
        // On a real thread, since the stack of a model's first thread is small and cannot be set.
        let gate = resource.clone();
        let processes = std::thread::spawn(|| processes::<A>(gate)).join().unwrap();
        let (tasks, addresses) = task::tasks(processes, &Arc::new(StatusTable::new(PROCESSES)));
        let (schedulers, waker) = match threads {
            None => dedicated::schedulers(tasks),
            Some(threads) => pool::schedulers(tasks, threads),
        };
        let start = Instant::now();
        let spawn = |scheduler| {
            let work = move || {
                worker::work(scheduler, start, |task| assert_eq!(task.into_end().panic, None));
            };
            thread::Builder::new().stack_size(STACK_SIZE).spawn(work).unwrap()
        };
        let remotes = Remote::for_each(addresses, &waker).collect();
        let threads = schedulers.into_iter().map(spawn).collect();
        Self { resource, remotes, threads }
    }

    pub(crate) fn handle(&self, process: ProcessId) -> Handle<T> {
        crate::cluster::handle(process, Arc::clone(&self.resource), self.remotes[process].clone())
    }

    pub(crate) fn shutdown(self) -> (T, ResourceStats) {
        self.remotes.iter().for_each(|remote| remote.order(Order::Stop));
        self.threads.into_iter().for_each(|thread| thread.join().unwrap());
        self.resource.close().unwrap()
    }
}

impl Line for Remote {
    fn call(&self, call: Call) {
        self.order(Order::Call(Box::new(call)));
    }
}

const FAMILY: Family = Family {
    fewest_processes: 1,
    milestone: None,
    no_recovery: None,
    uses_timeouts: false,
    early_timeouts: None,
    records_all: false,
    revision: 0,
};

impl Definition for () {
    fn build(&self, _me: ProcessId, _options: &Options) -> Boxed {
        unreachable!("the processes are not boxed")
    }
}

fn processes<A: Algorithm>(gate: Arc<dyn Gate>) -> Vec<Process<LockProcess<A>>> {
    let setup = &Setup::new().processes(PROCESSES).record(0);
    let client = |me| Callers::new(Admission::new(me, gate.clone()));
    let plan = Plan::new(setup, &Spec::new("model", &FAMILY, &[], &()), Duration::ZERO, client);
    let protocols =
        (0..PROCESSES).map(|me| LockProcess::new(A::new(me, PROCESSES), false)).collect();
    plan.processes(&setup.link_policy(), protocols, &Watch::new(PROCESSES, Duration::MAX), None)
}

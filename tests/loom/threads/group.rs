//! Starts and stops two processes as a cluster does, but on loom's threads and with no watchdog.

use std::sync::Arc;
use std::time::Instant;

use loom::thread::{self, JoinHandle};

use super::mailbox::mailbox;
use super::status_table::StatusTable;
use super::throttle::Throttle;
use super::worker::{Addresses, Order, Remote, Worker};
use crate::actor::ProcessId;
use crate::drivers::process::{Client, Plan, Process, ProcessEnd};
use crate::drivers::setup::Setup;
use crate::drivers::spec::{Family, Spec};
use crate::guard::{Gate, Handle, Occupancy, Resource, ResourceStats};
use crate::lock::Algorithm;
use crate::lock::admission::Admission;
use crate::lock::callers::Callers;
use crate::lock::protocol::LockProcess;

const PROCESSES: usize = 2;
/// In words. loom's default is too small for an unoptimised process loop.
const STACK_SIZE: usize = 1 << 14;

pub(crate) struct ThreadGroup<T> {
    resource: Arc<Resource<T>>,
    remotes: Vec<Arc<dyn Remote>>,
    threads: Vec<JoinHandle<ProcessEnd>>,
}

impl<T: Send + 'static> ThreadGroup<T> {
    pub(crate) fn start<A: Algorithm>(value: T) -> Self {
        let resource = Arc::new(Resource::new(value, Occupancy::new(true)));
        let (addresses, mailboxes): (Vec<_>, Vec<_>) = (0..PROCESSES).map(|_| mailbox()).unzip();
        let addresses: Addresses<A::Message> = addresses.into_iter().map(Arc::new).collect();
        let remotes = addresses.iter().map(|address| address.clone() as Arc<dyn Remote>).collect();
        let statuses = Arc::new(StatusTable::new(PROCESSES));
        let spawn = |(me, (process, mailbox))| {
            let (addresses, statuses) = (Arc::clone(&addresses), Arc::clone(&statuses));
            let worker = Worker { me, process, mailbox, addresses, statuses };
            let builder = thread::Builder::new().stack_size(STACK_SIZE);
            builder.spawn(move || worker.run(Instant::now(), &Throttle::new())).unwrap()
        };
        // On a real thread, since the stack of a model's first thread is small and cannot be set.
        let gate = resource.clone();
        let processes = std::thread::spawn(|| processes::<A>(gate)).join().unwrap();
        let threads = processes.into_iter().zip(mailboxes).enumerate().map(spawn).collect();
        Self { resource, remotes, threads }
    }

    pub(crate) fn handle(&self, process: ProcessId) -> Handle<T> {
        crate::cluster::handle(process, Arc::clone(&self.resource), self.remotes[process].clone())
    }

    pub(crate) fn shutdown(self) -> (T, ResourceStats) {
        self.remotes.iter().for_each(|remote| remote.order(Order::Stop));
        for thread in self.threads {
            assert_eq!(thread.join().unwrap().panic, None);
        }
        self.resource.close().unwrap()
    }
}

/// Only what starting the processes asks of it.
const SPEC: Spec = Spec {
    name: "model",
    family: &Family {
        fewest_processes: 1,
        milestone: None,
        no_recovery: None,
        uses_timeouts: false,
        may_block: false,
        early_timeouts: None,
        records_all: false,
    },
    build: |_, _| unreachable!("the processes are not boxed"),
    monitor: |_| Box::new(()),
    properties: Vec::new,
    inputs: |_, _| Vec::new(),
    rebase: |_, _| {},
};

fn processes<A: Algorithm>(gate: Arc<dyn Gate>) -> Vec<Process<LockProcess<A>>> {
    let setup = &Setup::new().processes(PROCESSES).record(0);
    let client = |me| Box::new(Callers::new(Admission::new(me, gate.clone()))) as Box<dyn Client>;
    let clients = (0..PROCESSES).map(client).collect();
    let plan = Plan {
        setup,
        spec: SPEC,
        faults: Vec::new(),
        inputs: Vec::new(),
        backlog: setup.backlog(0),
        clients,
    };
    plan.processes(setup.link_policy(), |me, _| LockProcess::new(A::new(me, PROCESSES))).unwrap()
}

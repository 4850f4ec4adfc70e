//! One job in a process of its own: `peer DESIGN ALGORITHM PROCESSES ENTRIES`. It prints JSON.

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use dimex::algorithms::{Central, Maekawa, Raymond, RicartAgrawala, TokenRing};
use dimex::{Algorithm, Cluster, Setup};
use serde_json::{Value, json};

use crate::machine::Counter;
use crate::{baton, on_channels, on_ractor, on_stateright, paxos};

pub fn main(job: &[&str]) -> Result<()> {
    let &[design, algorithm, processes, entries] = job else { bail!("{job:?} is no job") };
    let (processes, entries) = (processes.parse()?, entries.parse()?);
    let work = match (design, algorithm) {
        (_, "paxos") => check_paxos,
        ("stateright", RicartAgrawala::NAME) => check::<RicartAgrawala>,
        ("stateright", Maekawa::NAME) => check::<Maekawa>,
        ("stateright", Raymond::NAME) => check::<Raymond>,
        (_, RicartAgrawala::NAME) => run::<RicartAgrawala>,
        (_, Central::NAME) => run::<Central>,
        (_, TokenRing::NAME) => run::<TokenRing>,
        (_, Maekawa::NAME) => run::<Maekawa>,
        _ => bail!("there is no adapter for {algorithm}"),
    };
    println!("{}", work(design, processes, entries)?);
    Ok(())
}

fn check<A: Algorithm<Message: Ord + Sync> + Sync>(
    _design: &str,
    processes: usize,
    entries: u64,
) -> Result<Value> {
    Ok(json!({ "states": on_stateright::count_states::<A>(processes, entries)? }))
}

fn check_paxos(design: &str, servers: usize, clients: u64) -> Result<Value> {
    let count =
        if design == "stateright" { paxos::states_in_stateright } else { paxos::states_in_dimex };
    Ok(json!({ "states": count(servers, clients as usize)? }))
}

fn run<A: Algorithm>(design: &str, processes: usize, entries: u64) -> Result<Value> {
    let counter = Counter::default();
    let setup = Cluster::builder().processes(processes).judge_properties(false);
    let elapsed = match design {
        "baton" => baton::run(processes, entries, &counter),
        "ractor" => on_ractor::run::<A>(processes, entries, &counter)?,
        "textbook" => on_channels::textbook::<A>(processes, entries, &counter),
        "blocking" => on_channels::blocking::<A>(processes, entries, &counter),
        "guards" => with_guards::<A>(&setup, entries, &counter)?,
        "guards-shared" => with_guards::<A>(&setup.threads(2), entries, &counter)?,
        "idle" => idle::<A>(&setup)?,
        "idle-shared" => idle::<A>(&setup.threads(2))?,
        _ => bail!("there is no design `{design}`"),
    };
    let all = processes as u64 * entries;
    ensure!(*counter.lock() == all, "{design} lost updates");
    Ok(json!({ "entries_per_second": all as f64 / elapsed.as_secs_f64() }))
}

/// dimex itself, locked from one user's thread for each process.
fn with_guards<A: Algorithm>(setup: &Setup, entries: u64, total: &Counter) -> Result<Duration> {
    let cluster = setup.start::<A, _>(0_u64)?;
    let ready = Arc::new(Barrier::new(cluster.handles().len() + 1));
    let user = |handle: dimex::Handle<u64>| {
        let ready = Arc::clone(&ready);
        thread::spawn(move || {
            ready.wait();
            (0..entries).try_for_each(|_| -> dimex::Result<()> {
                let mut guard = handle.lock()?;
                let read = *guard.access()?;
                *guard.access()? = read + 1;
                Ok(())
            })
        })
    };
    let users: Vec<_> = cluster.handles().into_iter().map(user).collect();
    let start = Instant::now();
    ready.wait();
    users.into_iter().try_for_each(|user| user.join().expect("no user panics"))?;
    let elapsed = start.elapsed();
    *total.lock() = cluster.shutdown()?.0;
    Ok(elapsed)
}

fn idle<A: Algorithm>(setup: &Setup) -> Result<Duration> {
    let length = Duration::from_secs(1);
    let _cluster = setup.start::<A, _>(())?;
    thread::sleep(length);
    Ok(length)
}

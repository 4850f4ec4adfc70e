//! Your own threads take guards and hammer a counter, under any built-in algorithm.
//!
//! `cargo run --example hammer -- maekawa`

use std::time::Duration;
use std::{env, thread};

use dimex::{AnyAlgorithm, Handle, Result, Setup};

const PROCESSES: usize = 5;
const ENTRIES: u64 = 100;

fn increment(handle: &Handle<u64>) -> Result<()> {
    let mut guard = handle.lock()?;
    // Two separate accesses: only the algorithm keeps others from coming between them.
    let read = *guard.access()?;
    thread::yield_now();
    *guard.access()? = read + 1;
    Ok(())
}

fn hammer(algorithm: AnyAlgorithm) -> Result<u64> {
    let setup = Setup::new().processes(PROCESSES).delay(Duration::ZERO..Duration::from_micros(200));
    let cluster = algorithm.start(&setup, 0)?;
    let start = |handle| thread::spawn(move || (0..ENTRIES).try_for_each(|_| increment(&handle)));
    let workers: Vec<_> = cluster.handles().into_iter().map(start).collect();
    for worker in workers {
        worker.join().expect("no worker panics")?;
    }

    let (counter, report) = cluster.shutdown()?;
    println!("{}: the counter is {counter} after {} entries", algorithm.name(), report.entries);
    println!("{} overlaps; messages {:?}", report.overlaps, report.messages);
    Ok(counter)
}

fn main() -> std::result::Result<(), String> {
    let name = env::args().nth(1).unwrap_or_else(|| "ricart-agrawala".to_owned());
    AnyAlgorithm::named(&name).and_then(hammer).map(drop).map_err(|error| error.to_string())
}

#[test]
fn the_counter_is_exact() -> Result<()> {
    assert_eq!(hammer(AnyAlgorithm::named("maekawa")?)?, PROCESSES as u64 * ENTRIES);
    Ok(())
}

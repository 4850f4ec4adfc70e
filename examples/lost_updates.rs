//! The same read, pause and write, first with no lock and then with one.
//!
//! `cargo run --example lost_updates`

use std::thread;
use std::time::Duration;

use dimex::algorithms::{NoLock, RicartAgrawala};
use dimex::{Algorithm, Cluster, Handle, Result};

fn increment_slowly(handle: &Handle<u64>) -> Result<()> {
    let mut guard = handle.lock()?;
    let read = *guard.access()?;
    thread::sleep(Duration::from_micros(200));
    *guard.access()? = read + 1;
    Ok(())
}

/// Returns how many updates were lost, and how many overlaps the resource saw.
fn hammer<A: Algorithm>() -> Result<(u64, u64)> {
    let cluster = Cluster::builder().processes(4).start::<A, _>(0)?;
    let start =
        |handle| thread::spawn(move || (0..100).try_for_each(|_| increment_slowly(&handle)));
    let workers: Vec<_> = cluster.handles().into_iter().map(start).collect();
    for worker in workers {
        worker.join().expect("no worker panics")?;
    }

    let (counter, report) = cluster.shutdown()?;
    let lost = report.entries - counter;
    println!("{}: {} increments make {counter}, so {lost} were lost", A::NAME, report.entries);
    if let Some(first) = report.first_overlap {
        println!("  {} overlaps; first, {first}", report.overlaps);
    }
    Ok((lost, report.overlaps))
}

fn main() -> Result<()> {
    hammer::<NoLock>()?;
    hammer::<RicartAgrawala>()?;
    Ok(())
}

#[test]
fn no_update_is_lost_without_an_overlap() -> Result<()> {
    let (lost, overlaps) = hammer::<NoLock>()?;
    assert!(lost == 0 || overlaps > 0);
    assert_eq!(hammer::<RicartAgrawala>()?, (0, 0));
    Ok(())
}

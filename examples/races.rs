//! A race of one's own: two threads drop their references to an object, and the last frees it.
//!
//! Run with `cargo run --example races`. `dimex races` shows more, and `docs/races.md` explains.

use std::sync::atomic::Ordering::{self, AcqRel, Relaxed};
use std::time::Duration;

use dimex::races::{AtomicUsize, Cell, Race};

fn reference_count(order: Ordering) -> dimex::Result<Race> {
    Race::builder(|| (AtomicUsize::new("references", 2), Cell::new("object", "alive")))
        .threads(2, move |(references, object), _| {
            assert_eq!(object.get(), "alive");
            if references.fetch_sub(1, order) == 1 {
                object.set("freed");
            }
        })
        .check(|(_, object)| assert_eq!(object.get(), "freed"))
        .build()
}

fn main() -> dimex::Result<()> {
    for order in [Relaxed, AcqRel] {
        let race = reference_count(order)?;
        println!("Counting down with {order:?}");
        println!("  real threads: {}", race.hammer(Duration::from_millis(300))?);
        println!("  search:       {}\n", race.explore());
    }
    Ok(())
}

//! The models, and the critical section that most of them run.

mod broken;
mod end_to_end;
mod explore;
mod fencing;
mod hand_over;
mod poisoning;
mod readers;
mod shared_threads;
mod shutdown;
mod timeouts;

pub(crate) use explore::Search;

use crate::error::Result;
use crate::guard::{Guard, Handle};

/// Reads and writes in two accesses, so that only the lock keeps the update whole.
fn increment(guard: &mut Guard<u64>) -> Result<()> {
    let read = *guard.access()?;
    *guard.access()? = read + 1;
    Ok(())
}

fn lock_and_increment(handle: &Handle<u64>) -> Result<()> {
    increment(&mut handle.lock()?)
}

/// Runs `theirs` on a new thread and `ours` on this one.
fn race<A, B: 'static>(ours: impl FnOnce() -> A, theirs: impl FnOnce() -> B + 'static) -> (A, B) {
    let other = loom::thread::spawn(theirs);
    (ours(), other.join().unwrap())
}

/// One increment through each handle, at the same time.
fn race_increments(ours: Handle<u64>, theirs: Handle<u64>) {
    race(move || lock_and_increment(&ours).unwrap(), move || lock_and_increment(&theirs).unwrap());
}

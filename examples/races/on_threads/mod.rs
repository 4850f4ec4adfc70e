//! Runs a race on two real threads, over and over, and counts the trials that go wrong.

#[expect(clippy::duplicate_mod, reason = "one source, two sets of primitives")]
#[path = "../catalogue/mod.rs"]
pub mod catalogue;
mod pair;
mod sync;

use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::thread;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::race::{Form, Race};
use pair::Seat;
use sync::Stuck;

/// Starting a thread takes far longer than a trial, so each pair of threads runs many.
const TRIALS_PER_BATCH: usize = 2_000;
/// The longest delay before a thread starts a trial, in turns of an empty loop.
const MAX_JITTER: u32 = 512;

#[derive(Default)]
pub struct Tally {
    pub trials: usize,
    pub failures: usize,
}

pub fn hammer<R: Race>(form: Form, duration: Duration) -> Tally {
    let deadline = Instant::now() + duration;
    let mut seeds = Pcg32::seed_from_u64(0);
    let mut tally = Tally::default();
    while Instant::now() < deadline {
        let batch: Vec<R> = (0..TRIALS_PER_BATCH).map(|_| R::new(form)).collect();
        let [seat_a, seat_b] = pair::seats(deadline);
        let [jitter_a, jitter_b] = [(); 2].map(|()| Pcg32::from_rng(&mut seeds));
        let [ended_a, ended_b] = thread::scope(|scope| {
            [
                scope.spawn(|| run_side(&batch, R::thread_a, seat_a, jitter_a)),
                scope.spawn(|| run_side(&batch, R::thread_b, seat_b, jitter_b)),
            ]
            .map(|side| side.join().unwrap_or_else(|bug| panic::resume_unwind(bug)))
        });
        for ((race, a_ended), b_ended) in batch.iter().zip(ended_a).zip(ended_b) {
            let passed = a_ended && b_ended && race.check().is_ok();
            tally.trials += 1;
            tally.failures += usize::from(!passed);
        }
    }
    tally
}

/// Runs one thread's part of each trial. Says for each whether it ended without getting stuck.
fn run_side<R>(batch: &[R], body: fn(&R), seat: Seat, mut jitter: Pcg32) -> Vec<bool> {
    let _seated = seat.occupy();
    let mut ended = Vec::with_capacity(batch.len());
    for race in batch {
        let delay = jitter.random_range(0..MAX_JITTER);
        if !pair::start_trial() {
            break;
        }
        // Without jitter the threads settle into one rhythm, which may never hit the gap.
        for turn in 0..delay {
            black_box(turn);
        }
        ended.push(match panic::catch_unwind(AssertUnwindSafe(|| body(race))) {
            Ok(()) => true,
            Err(payload) if payload.is::<Stuck>() => false,
            Err(bug) => panic::resume_unwind(bug),
        });
    }
    ended
}

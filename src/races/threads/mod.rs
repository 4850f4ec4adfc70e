//! Runs a race on real threads, over and over, and counts the trials that go wrong.

mod start_line;
mod trial;

use std::hint::black_box;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use self::start_line::StartLine;
use self::trial::{Ending, Time, Trial};
pub(super) use self::trial::{count_operation, wait_for};
use super::program::{Program, State};
use crate::error::{Error, Result};
use crate::model::{Tally, quietly};

/// Starting a thread takes far longer than a trial, so each set of threads runs many.
const TRIALS_PER_BATCH: usize = 1_000;
/// The longest delay before a thread starts a trial, in turns of an empty loop.
const MAX_JITTER: u32 = 512;

type Batch = Vec<(Arc<State>, Arc<Trial>)>;

pub(super) fn hammer(program: &Program, duration: Duration) -> Result<Tally> {
    let time = Time { start: Instant::now(), duration };
    let mut seeds = Pcg32::seed_from_u64(0);
    let mut tally = Tally::default();
    // Batches grow, so that a slow setup does not use up the time before any trial has run.
    let mut size = 1;
    while tally.trials == 0 && !tally.called_off || time.overdue().is_none() {
        let batch: Batch = (0..size)
            .map(|_| ((program.setup)(), Trial::new(program.threads.len(), time)))
            .collect();
        let started = run_batch(program, &batch, time, &mut seeds)?;
        let _quiet = quietly();
        for (state, trial) in &batch[..started] {
            let ending = match trial.ending() {
                Ending::Passed => {
                    let check = Trial::new(1, time);
                    check.run(0, || program.check(&**state));
                    check.ending()
                }
                ending => ending,
            };
            tally.trials += usize::from(ending != Ending::CalledOff);
            tally.failures += usize::from(ending == Ending::Failed);
            tally.called_off |= ending == Ending::CalledOff;
        }
        size = TRIALS_PER_BATCH.min(2 * size);
    }
    Ok(tally)
}

/// Returns how many of the trials were run before the time was up.
fn run_batch(program: &Program, batch: &Batch, time: Time, seeds: &mut Pcg32) -> Result<usize> {
    let start_line = &StartLine::new(program.threads.len(), batch.len());
    thread::scope(|scope| {
        for (me, body) in program.threads.iter().enumerate() {
            let mut jitter = Pcg32::from_rng(seeds);
            let run = move || {
                let _quiet = quietly();
                for (index, (state, trial)) in batch.iter().enumerate() {
                    let delay = jitter.random_range(0..MAX_JITTER);
                    if index > 0 && time.overdue().is_some() {
                        start_line.close_before(index);
                    }
                    if !start_line.wait(me, index) {
                        break;
                    }
                    trial.run(me, || {
                        // Without jitter the threads settle into a rhythm that may miss the gap.
                        (0..delay).for_each(|turn| _ = black_box(turn));
                        body(&**state);
                    });
                }
            };
            if let Err(refusal) = thread::Builder::new().spawn_scoped(scope, run) {
                start_line.close_before(0);
                return Err(Error::ThreadRefused(refusal));
            }
        }
        Ok(())
    })?;
    Ok(start_line.trials())
}

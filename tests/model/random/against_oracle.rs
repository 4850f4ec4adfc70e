//! `SEEDS=20000 cargo test --release --test threads of_the_axioms -- --nocapture` tries more.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dimex::model::{Builder, FailureKind};

use super::oracle::truth;
use super::program::{draw, run};
use crate::model::{explore, outcomes_with};

fn seeds(by_default: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(by_default, |seeds| seeds.parse().unwrap())
}

#[test]
fn the_search_has_exactly_the_executions_of_the_axioms_and_runs_each_once() {
    let (mut executions, mut abandoned, mut failures) = (0, 0, 0);
    for seed in seeds(120) {
        let (program, truth) = (draw(seed), truth(&draw(seed)));
        let case = format!("seed {seed}: {program:?}");
        if truth.has_race || truth.has_deadlock {
            let kind = explore(move || drop(run(&program))).failure.map(|it| it.kind);
            let is_true = match kind {
                Some(FailureKind::DataRace) => truth.has_race,
                Some(FailureKind::Deadlock) => truth.has_deadlock,
                _ => false,
            };
            assert!(is_true, "{kind:?} for {case}");
            failures += 1;
            continue;
        }
        let starts = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&starts);
        let mut builder = Builder::new();
        builder.workers = 1 + usize::from(seed % 8 == 0);
        let (outcomes, exploration) = outcomes_with(&builder, move || {
            counted.fetch_add(1, Relaxed);
            run(&program)
        });
        assert_eq!(outcomes, Vec::from_iter(truth.outcomes.into_keys()), "{case}");
        assert_eq!(exploration.executions, truth.executions, "{case}");
        // One line of the interpreter that reads the same value twice is tested for being a loop.
        assert!(starts.load(Relaxed) <= 2 * truth.executions, "{case}");
        abandoned += starts.load(Relaxed) - truth.executions;
        executions += truth.executions;
    }
    println!("{failures} programs fail, and the others have {executions} executions");
    assert!(failures > 0 && executions > 0);
    assert!(abandoned <= executions / 10_000, "{abandoned} starts were for nothing");
}

#[test]
fn the_sampler_finds_most_outcomes_and_no_others() {
    let (mut found, mut all) = (0, 0);
    for seed in seeds(20) {
        let (program, truth) = (draw(seed), truth(&draw(seed)));
        if !truth.has_race && !truth.has_deadlock {
            let mut builder = Builder::new();
            (builder.samples, builder.seed) = (Some(300), seed);
            let (outcomes, _) = outcomes_with(&builder, move || run(&program));
            assert!(outcomes.iter().all(|it| truth.outcomes.contains_key(it)), "seed {seed}");
            (found, all) = (found + outcomes.len(), all + truth.outcomes.len());
        }
    }
    println!("{found} of {all} outcomes");
    assert!(2 * found > all, "{found} of {all}");
}

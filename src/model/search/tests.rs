//! A user's bound never meets a small program, since the whole search ends first. So it is held
//! against the oracle from here.

#[path = "../../../tests/model/random"]
#[allow(dead_code, reason = "the other tests use the rest")]
mod random {
    pub mod oracle;
    pub mod program;
}

use std::collections::BTreeSet;
use std::panic::Location;
use std::sync::Arc;

use parking_lot::Mutex;
use random::oracle::truth;
use random::program::{draw, run};

use super::{End, Plan, Status, Strategy, Worker};
use crate::model::Builder;

#[test]
fn a_bound_covers_all_that_lies_within_it() {
    let mut left_out = 0;
    for seed in 0..std::env::var("SEEDS").map_or(30, |seeds| seeds.parse().unwrap()) {
        let truth = truth(&draw(seed));
        for bound in (0..=2).filter(|_| !truth.has_race && !truth.has_deadlock) {
            let (program, seen) = (draw(seed), Arc::new(Mutex::new(BTreeSet::new())));
            let theirs = Arc::clone(&seen);
            let model = Arc::new(move || {
                let outcome = run(&program);
                theirs.lock().insert(outcome);
            });
            let mut rules = Builder::without_environment().rules(model, Location::caller());
            let status = Status::default();
            let (end, _) =
                Plan::new(Strategy::Bounded(bound)).search(&mut Worker::new(&status), &mut rules);
            assert!(matches!(end, End::Done(_)), "seed {seed}");

            let seen = seen.lock();
            assert!(seen.iter().all(|it| truth.outcomes.contains_key(it)), "seed {seed}");
            for (outcome, &preemptions) in truth.outcomes.iter().filter(|it| !seen.contains(it.0)) {
                assert!(
                    preemptions > bound,
                    "seed {seed}, bound {bound}: {outcome:?} of {:?}",
                    draw(seed)
                );
                left_out += 1;
            }
        }
    }
    assert!(left_out > 0);
}

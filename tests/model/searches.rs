//! A result says how far its search went.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use dimex::model::{Bound, Builder, Coverage, Exploration};
use dimex::sync::Mutex;
use dimex::sync::atomic::AtomicUsize;

use crate::model::{both, each};

fn search(set: impl FnOnce(&mut Builder), model: fn()) -> Exploration {
    let mut builder = Builder::new();
    set(&mut builder);
    builder.explore(model)
}

fn small() {
    let x = AtomicUsize::new(0);
    each(3, |_| _ = x.fetch_add(1, Relaxed));
}

/// It has 184,756 executions.
fn large() {
    let count = Mutex::new(0);
    each(2, |_| (0..10).for_each(|_| *count.lock().unwrap() += 1));
}

#[test]
fn a_bound_ends_a_large_search_and_a_small_one_is_finished() {
    assert_eq!(search(|it| it.preemption_bound = Some(0), small).coverage, Coverage::Exhaustive);
    let bounded = search(|it| it.preemption_bound = Some(1), large);
    assert_eq!(bounded.coverage, Coverage::Bounded(Bound::Preemptions(1)));
    assert!(bounded.to_string().starts_with("bounded: "), "{bounded}");
}

#[test]
fn a_limit_of_the_users_ends_the_search_and_is_named() {
    let counted = search(|it| it.max_permutations = Some(10), large);
    assert_eq!((counted.executions, counted.coverage), (10, Coverage::Bounded(Bound::Executions)));
    let timed = search(|it| it.max_duration = Some(Duration::ZERO), large);
    assert_eq!(timed.coverage, Coverage::Bounded(Bound::Duration));
    assert_eq!(search(|it| it.max_permutations = Some(6), small).coverage, Coverage::Exhaustive);
    let skipped = search(|it| it.expect_explicit_explore = true, large);
    assert_eq!(
        (skipped.executions, skipped.coverage),
        (1, Coverage::Bounded(Bound::StopExploring))
    );
}

#[test]
fn the_sampler_finds_a_stale_read_behind_a_large_search_again_from_its_seed() {
    fn model() {
        large();
        let (x, y) = (AtomicUsize::new(0), AtomicUsize::new(0));
        assert_ne!(
            both(
                || (x.store(1, Relaxed), y.load(SeqCst)).1,
                || (y.store(1, Relaxed), x.load(SeqCst)).1
            ),
            (0, 0)
        );
    }
    let found = [1, 1].map(|seed| search(|it| (it.samples, it.seed) = (Some(200), seed), model));
    assert!(found[0].failure.is_some() && found[0].failure == found[1].failure, "{}", found[0]);
    let passed = search(|it| it.samples = Some(20), large);
    assert_eq!((passed.executions, passed.coverage), (20, Coverage::Sampled { seed: 0 }));
}

#[test]
fn a_checkpoint_brings_the_failure_back_first() {
    fn model() {
        let x = AtomicUsize::new(0);
        each(2, |_| x.store(x.load(SeqCst) + 1, SeqCst));
        assert_eq!(x.into_inner(), 2);
    }
    let file = std::env::temp_dir().join(format!("dimex-checkpoint-{}", std::process::id()));
    let searches = [model, model, small]
        .map(|model| search(|it| it.checkpoint_file = Some(file.clone()), model));
    std::fs::remove_file(file).unwrap();
    assert_eq!(
        searches.map(|it| it.coverage),
        [Coverage::UntilFailure, Coverage::Replayed, Coverage::Exhaustive]
    );
}

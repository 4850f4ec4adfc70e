//! The classic tests of a memory model, each on both sides of its line.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use dimex::hint::spin_loop;
use dimex::model::FailureKind;
use dimex::sync::atomic::{AtomicU64, fence};

use crate::model::random::oracle::truth;
use crate::model::random::program::Instruction::{self, Add, Exchange, Fence, Load, Store};
use crate::model::random::program::run;
use crate::model::{Plain, each, fails, outcomes, passes};

const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

/// Whether the threads can read these values, and the atomics end with those. The oracle must agree.
#[track_caller]
fn allows(threads: &[&[Instruction]], reads: &[u64], ends: &[u64]) -> bool {
    let program: Vec<_> = threads.iter().map(|thread| thread.to_vec()).collect();
    let expected = Vec::from_iter(truth(&program).outcomes.into_keys());
    let outcomes = outcomes(move || run(&program));
    assert_eq!(outcomes, expected);
    outcomes.iter().any(|(seen, last)| seen.concat() == reads && last.starts_with(ends))
}

#[test]
fn message_passing_needs_release_and_acquire() {
    let misses_data = |write, read| {
        allows(
            &[&[Store(X, 1, Relaxed), Store(Y, 1, write)], &[Load(Y, read), Load(X, Relaxed)]],
            &[1, 0],
            &[],
        )
    };
    assert!(misses_data(Relaxed, Acquire) && misses_data(Release, Relaxed));
    assert!(!misses_data(Release, Acquire));
    let writer = [Store(X, 1, Relaxed), Fence(Release), Store(Y, 1, Relaxed)];
    assert!(!allows(
        &[&writer, &[Load(Y, Relaxed), Fence(Acquire), Load(X, Relaxed)]],
        &[1, 0],
        &[]
    ));
}

#[test]
fn store_buffering_needs_seq_cst() {
    let both_miss = |write, fence, read| {
        let thread = |mine, other| [Store(mine, 1, write), Fence(fence), Load(other, read)];
        allows(&[&thread(X, Y), &thread(Y, X)], &[0, 0], &[])
    };
    assert!(both_miss(Release, AcqRel, SeqCst) && both_miss(SeqCst, AcqRel, Acquire));
    assert!(!both_miss(SeqCst, Acquire, SeqCst) && !both_miss(Relaxed, SeqCst, Relaxed));
}

#[test]
fn there_is_no_load_buffering() {
    let thread = |read, written| [Load(read, Relaxed), Store(written, 1, Relaxed)];
    assert!(!allows(&[&thread(X, Y), &thread(Y, X)], &[1, 1], &[]));
}

#[test]
fn independent_reads_agree_only_under_seq_cst() {
    let disagree = |write, read| {
        let reader = |first, second| [Load(first, read), Load(second, read)];
        allows(
            &[&[Store(X, 1, write)], &[Store(Y, 1, write)], &reader(X, Y), &reader(Y, X)],
            &[1, 0, 1, 0],
            &[],
        )
    };
    assert!(disagree(SeqCst, Acquire) && !disagree(SeqCst, SeqCst));
}

#[test]
fn reads_of_one_atomic_never_go_back() {
    assert!(!allows(
        &[&[Store(X, 1, Relaxed)], &[Load(X, Relaxed), Load(X, Relaxed)]],
        &[1, 0],
        &[]
    ));
}

#[test]
fn two_writes_each_may_cross_unless_they_are_seq_cst() {
    let cross = |order| {
        allows(
            &[&[Store(X, 1, order), Store(Y, 2, order)], &[Store(Y, 1, order), Store(X, 2, order)]],
            &[],
            &[1, 1],
        )
    };
    assert!(cross(Release) && !cross(SeqCst));
    let fenced = [Store(X, 1, Relaxed), Fence(SeqCst), Store(Y, 2, Relaxed)];
    assert!(!allows(&[&fenced, &[Store(Y, 1, SeqCst), Store(X, 2, SeqCst)]], &[], &[1, 1]));
}

#[test]
fn only_updates_continue_a_release_sequence() {
    let misses_data = |next| {
        let writer = [Store(X, 1, Relaxed), Store(Y, 1, Release), next];
        let reads: &[u64] = if matches!(next, Add(..)) { &[1, 2, 0] } else { &[2, 0] };
        allows(&[&writer, &[Load(Y, Acquire), Load(X, Relaxed)]], reads, &[])
    };
    assert!(misses_data(Store(Y, 2, Relaxed)) && !misses_data(Add(Y, 1, Relaxed)));
}

/// The example with which C++20 weakened its rule, so that POWER's mapping is right.
#[test]
fn seq_cst_is_not_ordered_by_a_weaker_read_of_it() {
    let threads: [&[Instruction]; 3] = [
        &[Store(X, 1, SeqCst), Store(Z, 1, Relaxed)],
        &[Load(X, Acquire), Load(Y, SeqCst)],
        &[Store(Y, 1, SeqCst), Load(X, SeqCst)],
    ];
    assert!(allows(&threads, &[1, 0, 0], &[]));
}

/// Here C++20 asks for more than RC11: the two loads are ordered through a relaxed write.
#[test]
fn seq_cst_loads_are_ordered_through_a_relaxed_write() {
    let threads: [&[Instruction]; 3] = [
        &[Store(X, 1, Relaxed)],
        &[Load(X, SeqCst), Load(Y, SeqCst)],
        &[Store(Y, 1, SeqCst), Load(X, SeqCst)],
    ];
    assert!(!allows(&threads, &[1, 0, 0], &[]));
}

#[test]
fn an_exchange_that_fails_is_a_load_with_its_failure_ordering() {
    let both_fail = |failure| {
        let thread = |mine, other| [Store(mine, 1, SeqCst), Exchange(other, 1, 2, SeqCst, failure)];
        allows(&[&thread(X, Y), &thread(Y, X)], &[0, 0], &[])
    };
    assert!(both_fail(Relaxed) && !both_fail(SeqCst));
}

#[test]
fn an_update_may_take_effect_before_a_write_that_has_already_run() {
    let thread = |mine, other| [Store(mine, 1, Relaxed), Add(other, 0, Relaxed)];
    assert!(allows(&[&thread(X, Y), &thread(Y, X)], &[0, 0], &[]));
    let writer = [Store(X, 1, Relaxed), Store(Y, 1, Relaxed)];
    assert!(allows(&[&writer, &[Load(Y, Relaxed), Add(X, 2, Relaxed)]], &[1, 0], &[]));
}

#[test]
fn a_read_may_be_any_number_of_writes_behind() {
    let seen = outcomes(|| {
        let (x, done) = (AtomicU64::new(0), AtomicU64::new(0));
        let writer = || {
            (1..=12).for_each(|value| x.store(value, Relaxed));
            done.store(1, Relaxed);
        };
        crate::model::both(writer, || (done.load(Relaxed) == 1).then(|| x.load(Relaxed))).1
    });
    assert_eq!(Vec::from_iter(seen.into_iter().flatten()), Vec::from_iter(0..=12));
}

#[test]
fn petersons_lock_may_mix_fences_with_seq_cst_accesses() {
    fn peterson(fences: Ordering) {
        let (flags, turn, count) = ([0, 0].map(AtomicU64::new), AtomicU64::new(0), Plain::new(0));
        each(2, |me| {
            let (write, read) = if me == 0 { (Release, Acquire) } else { (SeqCst, SeqCst) };
            let pause = || (me == 0).then(|| fence(fences));
            flags[me].store(1, write);
            pause();
            turn.store(me as u64, write);
            pause();
            while flags[1 - me].load(read) == 1 && turn.load(read) == me as u64 {
                spin_loop();
            }
            count.set(count.get() + 1);
            flags[me].store(0, write);
        });
    }
    passes(|| peterson(SeqCst));
    fails(FailureKind::DataRace, || peterson(AcqRel));
}

//! Programs that mix orderings and fences get the verdict of the memory model.

use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use dimex::races::{AtomicBool, AtomicUsize, Cell, Exploration, Race, RwLock, fence, spin_until};

use crate::races::{explore, failure_of};

/// A store, perhaps a `SeqCst` fence, and a load.
type Side = (Ordering, bool, Ordering);

/// Each thread raises its flag and looks at the other's.
fn both_can_miss(sides: [Side; 2]) -> bool {
    let setup = || [(); 2].map(|()| (AtomicBool::new("flag", false), Cell::new("saw", false)));
    let race = Race::builder(setup)
        .threads(2, move |state, me| {
            let (store, has_fence, load) = sides[me];
            state[me].0.store(true, store);
            if has_fence {
                fence(SeqCst);
            }
            state[me].1.set(state[1 - me].0.load(load));
        })
        .check(|state| assert!(state.iter().any(|(_, saw)| saw.get())));
    fails(explore(race))
}

fn fails(exploration: Exploration) -> bool {
    assert!(!matches!(exploration, Exploration::CutShort { .. }), "{exploration}");
    exploration.failure().is_some()
}

#[test]
fn a_load_stays_behind_a_store_only_if_both_threads_ask_for_that() {
    let strong = [(SeqCst, false, SeqCst), (Relaxed, true, Relaxed)];
    let weak = [(Release, false, SeqCst), (SeqCst, false, Acquire), (Release, false, Acquire)];
    for one in strong {
        for other in strong {
            assert!(!both_can_miss([one, other]), "{one:?} {other:?}");
        }
        for other in weak {
            assert!(
                both_can_miss([one, other]) && both_can_miss([other, one]),
                "{one:?} {other:?}"
            );
        }
    }
}

fn peterson_fails(store: Ordering, load: Ordering, fences: [bool; 2]) -> bool {
    let setup = || {
        let wants = [(); 2].map(|()| AtomicBool::new("wants", false));
        (wants, AtomicUsize::new("turn", 0), Cell::new("inside", 0))
    };
    fails(explore(Race::builder(setup).threads(2, move |(wants, turn, inside), me| {
        wants[me].store(true, store);
        fences[0].then(|| fence(SeqCst));
        turn.store(1 - me, store);
        fences[1].then(|| fence(SeqCst));
        spin_until(|| !wants[1 - me].load(load) || turn.load(load) == me);
        inside.set(me);
        wants[me].store(false, store);
    })))
}

#[test]
fn peterson_on_acquire_and_release_needs_both_fences() {
    let fails = |fences| peterson_fails(Release, Acquire, fences);
    assert_eq!([[true, true], [true, false], [false, true]].map(fails), [false, true, true]);
}

#[test]
fn peterson_without_fences_needs_seq_cst_on_both_stores_and_loads() {
    let fails = |(store, load)| peterson_fails(store, load, [false; 2]);
    let orders = [(SeqCst, SeqCst), (SeqCst, Acquire), (Release, SeqCst)];
    assert_eq!(orders.map(fails), [false, true, true]);
}

fn publishes(before_flag: fn(&AtomicBool), load: Ordering, after_flag: fn()) -> bool {
    let setup =
        || (Cell::new("data", 0), AtomicBool::new("ready", false), AtomicBool::new("other", false));
    let race = Race::builder(setup)
        .thread(move |(data, ready, other)| {
            data.set(1);
            before_flag(other);
            ready.store(true, Relaxed);
        })
        .thread(move |(data, ready, _)| {
            spin_until(|| ready.load(load));
            after_flag();
            data.get();
        });
    !fails(explore(race))
}

#[test]
fn a_release_fence_pairs_with_an_acquire_fence() {
    assert!(publishes(|_| fence(Release), Relaxed, || fence(Acquire)));
    assert!(!publishes(|_| fence(Release), Relaxed, || ()));
    assert!(!publishes(|_| (), Relaxed, || fence(Acquire)));
}

#[test]
fn seq_cst_on_another_variable_hides_no_data_race() {
    assert!(!publishes(|other| other.store(true, SeqCst), SeqCst, || ()));
}

#[test]
fn two_threads_can_each_have_the_last_word_on_the_variable_that_they_wrote_first() {
    let race = Race::builder(|| ["x", "y"].map(|name| AtomicUsize::new(name, 0)))
        .threads(2, |words, me| {
            words[me].store(1, Relaxed);
            words[1 - me].store(2, Relaxed);
        })
        .check(|words| assert!(words.iter().any(|word| word.load(Relaxed) == 2)));
    let story = failure_of(race).to_string();
    assert!(story.contains("= 2 (Relaxed), which takes effect before step 1"), "{story}");
}

#[test]
fn readers_share_a_lock_and_a_writer_does_not() {
    let race = |second_writes: bool| {
        let setup = || (RwLock::new("lock", ()), AtomicUsize::new("inside", 0));
        explore(Race::builder(setup).threads(2, move |(lock, inside), me| {
            let writes = me == 1 && second_writes;
            let _held = (writes.then(|| lock.write()), (!writes).then(|| lock.read()));
            assert_eq!(inside.fetch_add(1, SeqCst), 0);
            inside.fetch_sub(1, SeqCst);
        }))
    };
    assert!(fails(race(false)) && !fails(race(true)));
}

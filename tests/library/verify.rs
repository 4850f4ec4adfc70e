//! The report card. The time here is only a bound: each case ends at its failure, or is tiny.

use dimex::{AnyAlgorithm, CausalOrder, Effort, Finding, ReportCard, Verdict};

use crate::homework::*;
use crate::support::*;

fn card(algorithm: AnyAlgorithm, processes: usize, seconds: u64) -> ReportCard {
    algorithm.verify(&Effort::new().processes([processes]).time(ms(1000 * seconds))).unwrap()
}

fn line<'a>(card: &'a ReportCard, name: &str) -> &'a Finding {
    card.properties.iter().find(|finding| finding.name == name).unwrap()
}

#[test]
fn an_overlap_that_takes_three_entries_is_found_and_replays() {
    let card = card(asker::<KEEPS_DEFERRED>(), 2, 60);
    let failure = card.failure().unwrap();
    assert_eq!((card.verdict, failure.name), (Verdict::Overlap, "exclusion"), "{card}");
    assert_eq!(failure.failed_at.unwrap().entries, Some(3));
    let replay = card.algorithm.replay(failure.counterexample.as_ref().unwrap()).unwrap();
    assert_eq!(replay.verdict, Verdict::Overlap);
}

#[test]
fn a_deadlock_that_takes_eleven_processes_is_found_at_random_and_shrunk() {
    let card = card(arbiter::<FORGETS>(), 13, 6);
    assert_eq!(card.verdict, Verdict::Stuck, "{card}");
    assert!(card.failure().unwrap().counterexample.as_ref().unwrap().steps() < 80, "{card}");
}

#[test]
fn code_that_misbehaves_is_a_verdict() {
    assert_eq!(card(asker::<TOSSES>(), 2, 60).verdict, Verdict::Impure);
    bounded(|| assert_eq!(card(arbiter::<HANGS>(), 3, 30).verdict, Verdict::Hung));
}

#[test]
fn starvation_is_not_established_without_a_rebase_and_that_fails_nothing() {
    let card = card(asker::<PLAIN>(), 2, 2);
    assert_eq!(
        (card.verdict, line(&card, "starvation").verdict),
        (Verdict::Ok, Verdict::Inconclusive)
    );
    assert!(card.to_string().lines().next().unwrap().contains("not established: starvation"));
    assert_eq!(card.causal_order, Some(CausalOrder::Yes));
}

#[test]
fn a_need_for_fifo_links_is_told_and_fails_nothing() {
    let card = card(arbiter::<ASSERTS>(), 2, 2);
    assert_eq!((card.verdict, card.reordering.verdict), (Verdict::Ok, Verdict::Panicked), "{card}");
    assert_eq!(line(&card, "starvation").proved[0].entries, None);
}

#[test]
fn a_tree_does_not_serve_in_causal_order() {
    assert_eq!(card(named("raymond"), 7, 2).causal_order, Some(CausalOrder::No));
}

#[test]
fn no_time_to_check_anything_is_not_ok() {
    let effort = Effort::new().time(std::time::Duration::from_nanos(1));
    assert_eq!(named("no-lock").verify(&effort).unwrap().verdict, Verdict::Inconclusive);
}

#[test]
fn a_lock_that_serves_nobody_is_never_ok_though_its_states_have_no_end() {
    let card = card(poller::<POLLS_IN_VAIN>(), 2, 2);
    assert_eq!(
        (card.verdict, line(&card, "livelock").verdict),
        (Verdict::Inconclusive, Verdict::Inconclusive)
    );
}

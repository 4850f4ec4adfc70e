//! Two-phase commit: in the simulator, on real threads and under the checker.

use std::collections::BTreeSet;

use dimex::commit::{self, Outcome, Participant};
use dimex::{AnyAlgorithm, Bounds, EventKind, Fault, Setup, Verdict, When};

use crate::support::*;

/// Holds the coordinator to its contract.
#[derive(Debug, Default)]
struct Clerk {
    refuses: Option<u64>,
    asked: BTreeSet<u64>,
    prepared: BTreeSet<u64>,
    committed: BTreeSet<u64>,
}

impl Participant for Clerk {
    fn prepare(&mut self, transaction: u64) -> bool {
        assert!(self.asked.insert(transaction), "prepared twice");
        self.refuses != Some(transaction) && self.prepared.insert(transaction)
    }

    fn commit(&mut self, transaction: u64) {
        assert!(self.prepared.remove(&transaction), "committed unprepared");
        self.committed.insert(transaction);
    }

    fn abort(&mut self, transaction: u64) {
        assert!(self.prepared.remove(&transaction), "aborted unprepared");
    }
}

fn clerks(first_refuses: Option<u64>) -> Vec<Clerk> {
    vec![Clerk { refuses: first_refuses, ..Clerk::default() }, Clerk::default(), Clerk::default()]
}

#[track_caller]
fn assert_settled(outcome: &Outcome<Clerk>, transactions: u64) {
    assert_eq!(outcome.report.verdict, Verdict::Ok, "{:?}", outcome.report.stuck);
    assert_eq!(outcome.committed + outcome.aborted, transactions);
    for clerk in &outcome.participants {
        assert!(clerk.prepared.is_empty(), "{clerk:?}");
        assert_eq!(clerk.committed.len() as u64, outcome.committed);
        assert_eq!(clerk.committed, outcome.participants[0].committed);
    }
}

#[test]
fn one_no_aborts_everywhere_on_real_threads() {
    let outcome = commit::run(&patient(4).suspect_after(AGES), 5, clerks(Some(3))).unwrap();
    assert_settled(&outcome, 5);
    assert_eq!(outcome.participants[2].committed, BTreeSet::from([0, 1, 2, 4]));
}

#[test]
fn a_transaction_costs_four_messages_for_each_participant() {
    let outcome = commit::simulate(&delayed(4, 0), 10, clerks(None)).unwrap();
    assert_eq!(outcome.report.total_messages(), 10 * 4 * 3);
}

#[test]
fn a_coordinator_that_crashes_after_the_votes_blocks_all_until_it_restarts() {
    let crash = |fault| delayed(4, 0).fault(When::Voted, fault);
    let blocked = commit::simulate(&crash(Fault::crash(0)), 3, clerks(None)).unwrap();
    assert_eq!((blocked.report.verdict, blocked.blocked), (Verdict::Stuck, vec![1, 2, 3]));
    let restart = crash(Fault::crash(0).lasting(ms(5000)));
    assert_settled(&commit::simulate(&restart, 3, clerks(None)).unwrap(), 3);
}

#[test]
fn a_series_that_is_not_decided_is_not_ok_although_nobody_is_blocked() {
    let setup = delayed(4, 0).fault(When::At(ms(0)), Fault::crash(0)).record(usize::MAX);
    let Outcome { report, blocked, .. } = commit::simulate(&setup, 20, clerks(None)).unwrap();
    assert_eq!((report.verdict, blocked), (Verdict::Inconclusive, vec![]));
    assert_eq!(report.caveats, ["the coordinator decided only 0 of 20 transactions"]);
    let trace = report.recording.unwrap().trace().unwrap();
    assert!(trace.coverage().unfinished);
    assert_eq!(AnyAlgorithm::TWO_PHASE_COMMIT.replay(&trace).unwrap().verdict, report.verdict);
}

#[test]
fn an_abort_that_overtakes_its_prepare_leaves_nothing_prepared() {
    let mut overtakings = 0;
    for seed in 0..20 {
        let setup = delayed(4, seed).reorder(true).record(usize::MAX);
        let outcome = commit::simulate(&setup, 2, clerks(Some(0))).unwrap();
        assert_settled(&outcome, 2);
        assert_eq!(outcome.committed, 1, "the next transaction runs");
        overtakings += outcome.participants.iter().filter(|one| !one.asked.contains(&0)).count();
    }
    assert!(overtakings > 0);
}

#[test]
fn a_participant_learns_the_decision_from_a_peer() {
    // Process 1 misses the COMMIT, and the coordinator dies before it can send it again.
    let setup = Setup::new().delay(ms(1)..ms(1)).record(usize::MAX);
    let setup = setup.fault(When::At(us(1500)), Fault::partition([[1]]).lasting(ms(2)));
    let setup = setup.fault(When::At(ms(3)), Fault::crash(0));
    let outcome = commit::simulate(&setup, 1, clerks(None)).unwrap();
    assert_settled(&outcome, 1);
    assert_eq!(outcome.committed, 1);
    let trace = outcome.report.recording.unwrap().trace().unwrap();
    let is_ask = |kind: &EventKind| matches!(kind, EventKind::Send { kind, .. } if kind == "ASK");
    assert!(trace.events().iter().any(|event| event.process == 1 && is_ask(&event.kind)));
}

#[test]
fn chaos_never_splits_a_decision() {
    for seed in 0..100 {
        let setup = delayed(4, seed).chaos(true).reorder(seed % 2 == 1);
        assert_settled(&commit::simulate(&setup, 10, clerks(Some(4))).unwrap(), 10);
    }
}

fn check(bounds: Bounds) -> dimex::Check {
    AnyAlgorithm::TWO_PHASE_COMMIT.check(&bounds.processes(4)).unwrap()
}

#[test]
fn the_checker_finds_blocking_but_no_split_decision_after_a_crash() {
    let check = check(Bounds::new().crashes(1));
    assert_eq!((check.verdict, check.is_safe), (Verdict::Stuck, true));
    let replay = AnyAlgorithm::TWO_PHASE_COMMIT.replay(&check.counterexample.unwrap()).unwrap();
    assert_eq!(replay.stuck.unwrap().crashed, [0]);
}

#[test]
fn the_checker_finds_nothing_wrong_after_a_loss() {
    assert_eq!(check(Bounds::new().losses(1)).verdict, Verdict::Ok);
}

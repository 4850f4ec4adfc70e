//! The exhaustive checker: its verdicts, its shortest failures and its limits.

use dimex::{Algorithm, AnyAlgorithm, Bounds, Message, Outbox, ProcessId, Verdict, Workload};

use crate::subtle_homework::{CLAIMS_DUPLICATION, lamp};
use crate::support::*;

fn of(processes: usize) -> Bounds {
    Bounds::new().processes(processes)
}

fn assert_ok(algorithm: AnyAlgorithm, bounds: &Bounds) {
    let check = algorithm.check(bounds).unwrap();
    let story = check.counterexample.map(|trace| trace.story());
    assert_eq!(check.verdict, Verdict::Ok, "{algorithm:?}, {bounds:?}: {story:#?}");
}

fn all_hold_on_the_links_that_they_claim(bounds: Bounds) {
    for (algorithm, claims) in correct_algorithms() {
        assert_ok(algorithm, &bounds);
        if !claims.needs_fifo {
            assert_ok(algorithm, &bounds.clone().reorder(true));
        }
    }
}

#[test]
fn two_processes_enter_twice() {
    all_hold_on_the_links_that_they_claim(of(2).entries(2));
}

#[test]
fn three_processes_enter_once() {
    all_hold_on_the_links_that_they_claim(of(3));
}

#[test]
fn maekawa_holds_at_four_processes_where_its_flawed_variant_does_not() {
    assert_ok(named("maekawa"), &of(4));
}

#[test]
fn maekawa_holds_at_seven_processes_where_its_flawed_variant_does_not() {
    assert_ok(named("maekawa"), &of(7).active([3, 4, 5, 6]));
}

#[test]
fn each_mistake_has_its_shortest_failure_and_that_replays() {
    use Verdict::{Overlap, Stuck};
    let mistakes = [
        ("no-lock", of(2), Overlap, 2),
        ("ricart-agrawala-no-tiebreak", of(2), Overlap, 6),
        ("ricart-agrawala-current-clock", of(2), Overlap, 6),
        ("silence-is-consent", of(2), Overlap, 4),
        ("permission-one-vote", of(3), Stuck, 8),
        ("majority-no-queue", of(3), Stuck, 9),
        ("maekawa-no-inquire", of(3), Stuck, 6),
        ("maekawa-no-displaced-failed", of(4), Stuck, 14),
        ("maekawa-no-displaced-failed", of(7).active([3, 4, 5, 6]), Stuck, 17),
        ("token-ring-timeout", of(2), Overlap, 3),
        ("lamport", of(2).reorder(true), Overlap, 6),
    ];
    for (name, bounds, verdict, steps) in mistakes {
        let check = named(name).check(&bounds).unwrap();
        let trace = check.counterexample.unwrap_or_else(|| panic!("{name} passes"));
        assert_eq!((check.verdict, trace.steps()), (verdict, steps), "{name}");
        assert_eq!(trace.story().len(), steps, "{name}");
        assert_eq!(named(name).replay(&trace).unwrap().verdict, verdict, "{name}");
    }
}

#[test]
fn state_counts_are_those_that_stateright_finds() {
    let states = |name| named(name).check(&of(3).reorder(true)).unwrap().states;
    assert_eq!(["ricart-agrawala", "maekawa", "raymond"].map(states), [2822, 634, 150]);
}

/// A ring in which process 1 passes the token on, although it waits for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Oblivious {
    waiting: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Token;

impl Message for Token {
    fn kind(&self) -> &'static str {
        "TOKEN"
    }
}

impl Algorithm for Oblivious {
    const NAME: &'static str = "oblivious";
    type Message = Token;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self { waiting: false }
    }

    fn start(&mut self, out: &mut Outbox<Token>) {
        if out.me() == 0 {
            self.release(out);
        }
    }

    fn request(&mut self, out: &mut Outbox<Token>) {
        self.waiting = out.me() != 1;
    }

    fn receive(&mut self, _from: ProcessId, _token: Token, out: &mut Outbox<Token>) {
        if self.waiting { out.enter() } else { self.release(out) }
    }

    fn release(&mut self, out: &mut Outbox<Token>) {
        self.waiting = false;
        out.send((out.me() + 1) % out.processes(), Token);
    }
}

#[test]
fn a_waiter_is_stuck_although_the_token_keeps_circling() {
    let algorithm = AnyAlgorithm::of::<Oblivious>();
    let trace = algorithm.check(&of(3)).unwrap().counterexample.unwrap();
    assert_eq!(trace.story(), ["process 1 asks for the lock"]);
    assert_eq!(algorithm.replay(&trace).unwrap().stuck.unwrap().waiters[0].process, 1);
    assert_ok(algorithm, &of(3).active([0, 2]));
}

#[test]
fn a_limit_gives_inconclusive_and_never_ok() {
    for bounds in [of(3).max_states(100), of(3).max_memory(10_000)] {
        let check = named("ricart-agrawala").check(&bounds).unwrap();
        assert_eq!((check.verdict, check.is_safe), (Verdict::Inconclusive, false));
    }
}

#[test]
fn a_budget_of_faults_finds_the_lost_token_and_the_dead_arbiter() {
    let diagnosis = |name, bounds| {
        let trace = named(name).check(&bounds).unwrap().counterexample.unwrap();
        named(name).replay(&trace).unwrap().stuck.unwrap()
    };
    assert_eq!(diagnosis("token-ring", of(3).losses(1)).lost[0].kind, "TOKEN");
    assert_eq!(diagnosis("central", of(2).active([1]).crashes(1)).crashed, [0]);
}

#[test]
fn skipping_orders_of_steps_that_commute_misses_no_state() {
    // A bound on early timeouts turns the skipping off, and changes nothing where there is no timer.
    let timerless = correct_algorithms().into_iter().filter(|(one, _)| one.name() != "token-ring");
    for (algorithm, claims) in timerless {
        for bounds in [of(3).active([0, 2]).entries(2), of(3).reorder(!claims.needs_fifo)] {
            let states = |bounds| algorithm.check(&bounds).unwrap().states;
            assert_eq!(states(bounds.clone().early_timeouts(0)), states(bounds), "{algorithm:?}");
        }
    }
}

#[test]
fn the_gravest_failure_wins_though_a_milder_one_is_nearer() {
    let verdict = |name, bounds| named(name).check(&bounds).unwrap().verdict;
    assert_eq!(verdict("central", of(3).crashes(1).restarts(true)), Verdict::Overlap);
    // There are two tokens before there are two holders.
    assert_eq!(verdict("token-ring", of(2).duplicates(1)), Verdict::Overlap);
    let check = named("maekawa-no-inquire").check(&of(3)).unwrap();
    assert_eq!((check.verdict, check.is_safe, check.caveats.len()), (Verdict::Stuck, true, 0));
}

#[test]
fn a_failure_stands_if_a_limit_ends_the_search_for_a_graver_one() {
    let check = named("central").check(&of(3).crashes(1).restarts(true).max_states(150)).unwrap();
    assert_eq!((check.verdict, check.is_safe), (Verdict::Stuck, false));
    assert!(check.counterexample.is_some() && check.caveats[0].contains("graver"));
}

#[test]
fn a_check_of_safety_does_not_count_a_stuck_state() {
    let check = named("maekawa-no-inquire").check(&of(3).safety(true)).unwrap();
    assert_eq!((check.verdict, check.is_safe), (Verdict::Ok, true));
}

#[test]
fn a_copy_is_late_only_on_links_that_reorder_in_a_check_and_in_a_run() {
    let (lamp, bounds) = (lamp::<CLAIMS_DUPLICATION>(), of(2).duplicates(1));
    let check = lamp.check(&bounds).unwrap();
    assert!(
        check.verdict == Verdict::Ok && check.caveats[0].contains("`--reorder` lets it come late")
    );
    assert_eq!(lamp.check(&bounds.reorder(true)).unwrap().verdict, Verdict::Violated);
    let some_run_fails = |reorder| {
        (0..30).any(|seed| {
            let setup = delayed(2, seed).duplication(1.0).reorder(reorder);
            lamp.simulate(&setup, &Workload::new().entries(1)).unwrap().report.verdict
                != Verdict::Ok
        })
    };
    assert_eq!([false, true].map(some_run_fails), [false, true]);
}

#[test]
fn a_duplicated_grant_lets_a_second_process_in() {
    let bounds = of(2).entries(2).safety(true);
    let trace = named("central").check(&bounds.duplicates(1)).unwrap().counterexample.unwrap();
    assert_eq!(trace.verdict(), Verdict::Overlap);
    assert!(trace.story().iter().any(|step| step.contains("duplicated")));
}

#[test]
fn an_abandoned_request_adds_states_and_harms_no_algorithm() {
    for (algorithm, _) in correct_algorithms() {
        let check = |bounds| algorithm.check(&bounds).unwrap();
        let (plain, impatient) = (check(of(2).entries(2)), check(of(2).entries(2).abandons(2)));
        assert_eq!(impatient.verdict, Verdict::Ok, "{algorithm:?}");
        assert!(impatient.states > plain.states);
    }
}

#[test]
fn a_participant_that_aborts_on_a_timeout_after_its_yes_splits_the_decision() {
    let impatient = named("two-phase-commit-impatient");
    let trace = impatient.check(&of(3)).unwrap().counterexample.unwrap();
    assert_eq!(impatient.replay(&trace).unwrap().verdict, Verdict::Inconsistent);
}

#[test]
fn a_time_limit_gives_inconclusive() {
    let check = named("maekawa").check(&of(13).time(ms(20))).unwrap();
    assert_eq!(check.verdict, Verdict::Inconclusive);
}

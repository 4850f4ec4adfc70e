//! Symmetry, and a network that is a set, on Lamport's TwoPhase and on the built-in locks.

use dimex::{
    Action, Actor, AnyAlgorithm, Bounds, Error, Outbox, ProcessId, ProcessSet, Property, Protocol,
    Symmetry, Verdict, catalogue,
};

use crate::support::{delayed, message, named, patient, round_trip};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage {
    Init,
    Working,
    Prepared,
    Committed,
    Aborted,
}
message!(Stage);
use Stage::{Aborted, Committed, Init, Prepared, Working};

/// Process 0 is the transaction manager, and the others manage resources.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct TwoPhase<const IS_BIASED: bool> {
    stage: Stage,
    prepared: ProcessSet,
    needed: usize,
}

impl<const IS_BIASED: bool> TwoPhase<IS_BIASED> {
    fn decide(&mut self, decision: Stage, out: &mut Outbox<Stage>) {
        self.stage = decision;
        out.broadcast(decision);
    }
}

impl<const IS_BIASED: bool> Actor for TwoPhase<IS_BIASED> {
    type Message = Stage;

    fn receive(&mut self, from: ProcessId, news: Stage, _out: &mut Outbox<Stage>) {
        match news {
            Prepared => _ = self.stage == Init && self.prepared.insert(from),
            decision => self.stage = decision,
        }
    }

    fn actions() -> Vec<Action<Self, Stage>> {
        vec![
            Action::new(
                "TMCommit",
                |it| it.stage == Init && it.prepared.len() >= it.needed,
                |it, out| it.decide(Committed, out),
            ),
            Action::new("TMAbort", |it| it.stage == Init, |it, out| it.decide(Aborted, out)),
            Action::new(
                "RMPrepare",
                |it| it.stage == Working,
                |it, out| {
                    it.stage = Prepared;
                    out.send(0, Prepared);
                },
            ),
            Action::new("RMChooseToAbort", |it| it.stage == Working, |it, _| it.stage = Aborted),
        ]
    }

    fn properties() -> Vec<Property<Self, Stage>> {
        let consistent = Property::always("consistent", |world| {
            let has = |stage| world.states().skip(1).any(|it: &Self| it.stage == stage);
            !(has(Committed) && has(Aborted))
        });
        let biased = Property::<Self, _>::always("the last never commits", |world| {
            world.state(world.processes() - 1).stage != Committed
        });
        vec![if IS_BIASED { biased } else { consistent }]
    }
}

/// It commits although so many managers are `missing`.
fn two_phase<const IS_BIASED: bool>(missing: usize) -> Protocol<TwoPhase<IS_BIASED>> {
    let new = move |me, processes: usize| TwoPhase {
        stage: if me == 0 { Init } else { Working },
        prepared: ProcessSet::new(),
        needed: processes - 1 - missing,
    };
    let managers = Symmetry::among(1..)
        .in_states(|it: &mut TwoPhase<IS_BIASED>, rename| rename.set(&mut it.prepared));
    Protocol::new("two-phase", new).symmetry(managers)
}

fn as_a_set(managers: usize) -> Bounds {
    Bounds::new().processes(managers + 1).message_set(true)
}

#[test]
fn two_phase_has_its_published_states() {
    let algorithm = AnyAlgorithm::from(two_phase::<false>(0));
    let states = |bounds: Bounds| {
        let check = algorithm.check(&bounds).unwrap();
        assert_eq!(check.verdict, Verdict::Ok);
        check.states
    };
    assert_eq!([3, 5, 6].map(|managers| states(as_a_set(managers))), [288, 8832, 50816]);
    assert_eq!(states(as_a_set(5).symmetry(true)), 314);
}

#[test]
fn a_failure_found_with_symmetry_has_real_ids_and_is_as_short() {
    let hasty = AnyAlgorithm::from(two_phase::<false>(1));
    let [plain, renamed] = [false, true].map(|on| hasty.check(&as_a_set(4).symmetry(on)).unwrap());
    assert!(renamed.states < plain.states / 4);
    let trace = renamed.counterexample.unwrap();
    assert_eq!(trace.steps(), plain.counterexample.unwrap().steps());
    assert!(round_trip(hasty, &trace).header().message_set);
}

fn refusal(algorithm: impl Into<AnyAlgorithm>, bounds: Bounds) -> String {
    match algorithm.into().check(&bounds.symmetry(true)) {
        Err(Error::Invalid(why)) => why,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_wrong_declaration_is_an_error() {
    let forgets_the_set = two_phase::<false>(0).symmetry(Symmetry::among(1..));
    assert!(refusal(forgets_the_set, as_a_set(3)).contains("does something else on Prepared"));
    let with_process_0 =
        Symmetry::among(..).in_states(|it: &mut TwoPhase<false>, to| to.set(&mut it.prepared));
    assert!(
        refusal(two_phase(0).symmetry(with_process_0), as_a_set(3)).contains("processes 0 and 1")
    );
    let no_renaming = Symmetry::among(1..).in_states(|it: &mut TwoPhase<false>, _| it.needed = 1);
    assert!(refusal(two_phase(0).symmetry(no_renaming), as_a_set(3)).contains("twice"));
    let inputs = two_phase::<false>(0).inputs(|me, _| vec![Aborted; me / 3]);
    assert!(refusal(inputs, as_a_set(3)).contains("inputs"));
    assert!(refusal(two_phase::<true>(0), as_a_set(3)).contains("`the last never commits` tells"));
}

#[test]
fn symmetry_is_refused_where_it_is_unsound() {
    assert!(refusal(named("ricart-agrawala"), Bounds::new()).contains("declares no"));
    assert!(refusal(named("central"), Bounds::new().starvation(true)).contains("starvation"));
}

#[test]
fn every_built_in_algorithm_that_allows_it_has_the_same_verdicts() {
    let commits = ["two-phase-commit", "two-phase-commit-impatient"].map(named);
    let all = catalogue().iter().map(|listing| listing.algorithm).chain(commits);
    let allowed = Vec::from_iter(all.filter(|it| it.check(&Bounds::new().symmetry(true)).is_ok()));
    let names = Vec::from_iter(allowed.iter().map(AnyAlgorithm::name));
    assert_eq!(
        names,
        ["central", "naimi-trehel", "no-lock", "two-phase-commit", "two-phase-commit-impatient"]
    );
    let three = Bounds::new;
    for algorithm in allowed {
        for bounds in [
            three().processes(4),
            three().processes(4).reorder(true),
            three().entries(2),
            three().losses(1),
            three().duplicates(1).reorder(true),
            three().crashes(1),
            three().crashes(1).restarts(true),
            three().abandons(1),
            three().active([0]),
        ] {
            let [off, on] =
                [false, true].map(|on| algorithm.check(&bounds.clone().symmetry(on)).unwrap());
            let what = format!("{algorithm:?} within {bounds:?}");
            assert_eq!((off.verdict, off.is_safe), (on.verdict, on.is_safe), "{what}");
            let steps =
                |trace: &dimex::Trace| (trace.steps(), algorithm.replay(trace).unwrap().verdict);
            assert_eq!(
                off.counterexample.as_ref().map(steps),
                on.counterexample.as_ref().map(steps),
                "{what}"
            );
        }
    }
    let states =
        |on| named("central").check(&Bounds::new().processes(6).symmetry(on)).unwrap().states;
    assert!(states(true) < states(false) / 30);
}

#[test]
fn in_a_set_an_old_grant_comes_again() {
    let central = named("central");
    let check =
        central.check(&Bounds::new().entries(2).message_set(true).max_states(50_000)).unwrap();
    assert_eq!(check.verdict, Verdict::Overlap);
    round_trip(central, &check.counterexample.unwrap());
    let conflict = central.check(&Bounds::new().message_set(true).losses(1));
    assert!(matches!(conflict, Err(Error::Invalid(_))));
}

#[test]
fn two_phase_runs_with_late_copies_in_the_simulator_and_on_threads() {
    let (mut copies, mut decisions) = (0, Vec::new());
    for seed in 0..200 {
        let (states, report) =
            two_phase::<false>(0).simulate(&delayed(2, seed).message_set(true), []).unwrap();
        assert_eq!((report.verdict, states[0].stage), (Verdict::Ok, states[1].stage));
        copies += report.duplicated_messages;
        decisions.push(states[0].stage);
    }
    assert!(copies > 20 && decisions.contains(&Committed) && decisions.contains(&Aborted));

    let system = two_phase::<false>(0).spawn(&patient(30).message_set(true)).unwrap();
    system.wait_until_quiet().unwrap();
    let (states, report) = system.shutdown().unwrap();
    assert!(states.iter().all(|it| it.stage == Aborted) && report.duplicated_messages > 0);
    let trace = report.recording.unwrap().trace().unwrap();
    assert_eq!(
        AnyAlgorithm::from(two_phase::<false>(0)).replay(&trace).unwrap().verdict,
        Verdict::Ok
    );
}

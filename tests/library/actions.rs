//! What actors do of their own accord, and what they choose.

use std::collections::BTreeSet;

use dimex::{
    Action, Actor, AnyAlgorithm, Bounds, Effort, Error, Outbox, ProcessId, Property, Protocol,
    Verdict,
};

use crate::support::{delayed, message, patient, round_trip};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Face(u8);
message!(Face);

/// Throws a die with so many faces, once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Die<const IS_FAIR: bool> {
    faces: u8,
    is_thrown: bool,
    shows: Option<u8>,
    fidgets: bool,
}

impl<const IS_FAIR: bool> Actor for Die<IS_FAIR> {
    type Message = Face;

    fn receive(&mut self, _from: ProcessId, Face(face): Face, _out: &mut Outbox<Face>) {
        self.shows = Some(face);
    }

    fn actions() -> Vec<Action<Self, Face>> {
        let throw = Action::<Self, _>::new(
            "throw",
            |it| !it.is_thrown,
            |it, out| {
                it.is_thrown = true;
                out.choose((1..=it.faces).map(Face));
            },
        );
        // A loop of this alone must not count as fair.
        let fidget =
            Action::<Self, _>::new("fidget", |it| !it.is_thrown, |it, _| it.fidgets ^= true);
        vec![fidget.fair(), if IS_FAIR { throw.fair() } else { throw }]
    }

    fn properties() -> Vec<Property<Self, Face>> {
        vec![
            Property::always("not all sixes", |world| world.states().any(|it| it.shows != Some(6))),
            Property::leads_to(
                "all land",
                |_| true,
                |world| world.states().all(|it| it.shows.is_some()),
            ),
        ]
    }
}

fn dice<const IS_FAIR: bool>(faces: u8) -> Protocol<Die<IS_FAIR>> {
    Protocol::new("dice", move |_, _| Die { faces, is_thrown: false, shows: None, fidgets: false })
        .supports(2..=3)
}

#[test]
fn the_checker_tries_each_option_and_counts_only_on_fair_actions() {
    let check = |algorithm: AnyAlgorithm| algorithm.check(&Bounds::new().processes(2)).unwrap();
    let five = check(dice::<true>(5).into());
    // Each die is unthrown, in the air or on one of five faces, and fidgets or not.
    assert_eq!((five.verdict, five.states), (Verdict::Ok, 14 * 14));
    let unfair = check(dice::<false>(5).into());
    assert_eq!(unfair.property, Some("all land"));
    assert!(
        round_trip(dice::<false>(5).into(), &unfair.counterexample.unwrap()).loop_after().is_some()
    );
    let story = check(dice::<true>(6).into()).counterexample.unwrap().story();
    assert_eq!(story[..2], ["process 0 acts (throw)", "process 0 chooses Face(6)"]);
}

#[test]
fn a_run_draws_from_its_seed_and_its_failure_shrinks() {
    let run = |seed| dice::<true>(6).simulate(&delayed(2, seed), []).unwrap();
    assert_eq!(run(1).0, run(1).0);
    let faces = BTreeSet::from_iter((0..100).map(|seed| run(seed).0[0].shows.unwrap()));
    assert_eq!(faces.len(), 6);
    let mut failures = (0..1000).map(|seed| run(seed).1).filter(|it| it.verdict != Verdict::Ok);
    let trace = failures.find_map(|it| it.recording?.trace().ok().filter(|it| it.steps() > 4));
    assert_eq!(round_trip(dice::<true>(6).into(), &trace.unwrap()).steps(), 4);
}

#[test]
fn threads_act_and_choose_and_their_trace_replays() {
    let system = dice::<true>(5).spawn(&patient(3)).unwrap();
    system.wait_until_quiet().unwrap();
    let (states, report) = system.shutdown().unwrap();
    assert!(states.iter().all(|it| it.shows.is_some()));
    let replay =
        AnyAlgorithm::from(dice::<true>(5)).replay(&report.recording.unwrap().trace().unwrap());
    assert_eq!(replay.unwrap().states, Vec::from_iter(states.iter().map(|it| format!("{it:?}"))));
}

#[test]
fn the_stepper_offers_them_and_verify_tries_them() {
    let mut stepper =
        AnyAlgorithm::from(dice::<true>(2)).stepper(&Bounds::new().processes(2)).unwrap();
    stepper.take(&stepper.enabled()[1]).unwrap();
    let offered = Vec::from_iter(stepper.enabled().iter().map(ToString::to_string));
    assert_eq!(offered, ["choose 0 Face(1)", "choose 0 Face(2)", "act 1 fidget", "act 1 throw"]);
    let verdict = |faces| {
        AnyAlgorithm::from(dice::<true>(faces))
            .verify(&Effort::new().work(100_000))
            .unwrap()
            .verdict
    };
    assert_eq!([verdict(5), verdict(6)], [Verdict::Ok, Verdict::Violated]);
}

#[test]
fn a_choice_among_nothing_is_an_error() {
    let check = AnyAlgorithm::from(dice::<true>(0)).check(&Bounds::new());
    assert!(
        matches!(check, Err(Error::Panicked { message, .. }) if message.contains("no options"))
    );
}

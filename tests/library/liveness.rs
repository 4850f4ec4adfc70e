//! Fair loops: livelock and starvation, and the replay's own test of a loop.

use dimex::{AnyAlgorithm, Bounds, Error, Trace, Verdict};

use crate::homework::*;
use crate::subtle_homework::*;
use crate::support::*;
use crate::traces::text_of;

fn unbounded(processes: usize) -> Bounds {
    // The limit also keeps the run short that a `rebase` is held against.
    Bounds::new().processes(processes).starvation(true).max_states(20_000)
}

fn lasso(algorithm: AnyAlgorithm, bounds: &Bounds) -> Trace {
    let trace = algorithm.check(bounds).unwrap().counterexample.unwrap();
    Trace::read(text_of(&trace).as_bytes()).unwrap()
}

fn round(trace: &Trace) -> String {
    trace.story()[trace.loop_after().unwrap()..].join("\n")
}

fn objection(algorithm: AnyAlgorithm, forged: &str) -> String {
    match algorithm.replay(&Trace::read(forged.as_bytes()).unwrap()) {
        Err(Error::Trace { problem, .. }) => problem,
        other => panic!("{other:?}"),
    }
}

#[test]
fn two_clients_that_refuse_each_other_are_a_livelock() {
    let clients = Bounds::new().processes(4).active([2, 3]);
    for bounds in [clients.clone(), clients.reorder(true), Bounds::new().active([0, 2])] {
        let trace = lasso(named("two-stores"), &bounds);
        let replay = named("two-stores").replay(&trace).unwrap();
        assert_eq!((replay.verdict, replay.stuck.unwrap().waiters.len()), (Verdict::Livelock, 2));
        assert!(!round(&trace).contains("enters"));
    }
}

#[test]
fn a_loop_that_needs_a_holder_never_to_leave_is_unfair() {
    // Both take the stores in one order. One is refused again and again only while the other has them.
    let bounds = Bounds::new().processes(5).active([2, 4]);
    assert_eq!(named("two-stores").check(&bounds).unwrap().verdict, Verdict::Ok);
    let endless = named("two-stores").check(&bounds.starvation(true).max_states(20_000)).unwrap();
    assert_eq!(endless.verdict, Verdict::Starvation);
}

#[test]
fn a_retry_on_a_timer_is_no_livelock() {
    let check = arbiter::<RETRIES>().check(&Bounds::new().early_timeouts(1)).unwrap();
    assert_eq!(check.verdict, Verdict::Ok);
}

#[test]
fn timers_that_retry_in_step_are_a_livelock_and_staggered_ones_are_not() {
    let (in_step, staggered) = (AnyAlgorithm::of::<Polite<0>>(), AnyAlgorithm::of::<Polite<5>>());
    for bounds in [Bounds::new().processes(2), Bounds::new().early_timeouts(0)] {
        let trace = lasso(in_step, &bounds);
        assert_eq!(in_step.replay(&trace).unwrap().verdict, Verdict::Livelock);
        assert_eq!(round(&trace).matches("times out").count(), 2);
        assert_eq!(staggered.check(&bounds).unwrap().verdict, Verdict::Ok);
    }
}

#[test]
fn a_rebase_does_not_hide_a_clock_that_wraps() {
    let check = AnyAlgorithm::of::<Asker<REBASES, 8>>().check(&unbounded(2));
    assert!(
        matches!(&check, Err(Error::Invalid(text)) if text.contains("clock: 255")),
        "{check:?}"
    );
}

#[test]
fn a_stack_starves_one_process_but_only_among_three_that_never_stop() {
    let stack = named("central-stack");
    assert_eq!(stack.check(&Bounds::new().entries(2)).unwrap().verdict, Verdict::Ok);
    assert_eq!(stack.check(&unbounded(2)).unwrap().verdict, Verdict::Ok);
    let trace = lasso(stack, &unbounded(3));
    let replay = stack.replay(&trace).unwrap();
    let [starved] = &replay.stuck.unwrap().waiters[..] else { panic!("one starves") };
    assert_eq!(replay.verdict, Verdict::Starvation);
    let entries = Vec::from_iter(
        round(&trace).lines().filter(|step| step.contains("enters")).map(str::to_owned),
    );
    assert!(entries.len() >= 2);
    assert!(entries.iter().all(|step| !step.starts_with(&format!("process {}", starved.process))));
}

#[test]
fn six_algorithms_are_free_of_starvation() {
    for name in
        ["central", "token-ring", "raymond", "naimi-trehel", "ricart-agrawala", "suzuki-kasami"]
    {
        // Three processes with shifted clocks are too slow unoptimised.
        let processes = if ["ricart-agrawala", "suzuki-kasami"].contains(&name) { 2 } else { 3 };
        assert_eq!(
            named(name).check(&unbounded(processes)).unwrap().verdict,
            Verdict::Ok,
            "{name}"
        );
    }
}

#[test]
fn clocks_that_are_not_shifted_never_give_ok() {
    let check = asker::<PLAIN>().check(&unbounded(2).max_states(2000)).unwrap();
    assert_eq!(check.verdict, Verdict::Inconclusive);
}

#[test]
fn a_rebase_that_changes_what_happens_is_refused() {
    let check = asker::<REBASES_BADLY>().check(&unbounded(2).max_states(2000));
    assert!(matches!(&check, Err(Error::Invalid(text)) if text.contains("`rebase`")), "{check:?}");
}

#[test]
fn a_replay_refuses_a_loop_that_is_open_or_shows_something_else() {
    let stack = named("central-stack");
    let trace = lasso(stack, &unbounded(3));
    let (text, way_in) = (text_of(&trace), trace.loop_after().unwrap());
    let later = text
        .replace(&format!(r#""loop_after":{way_in}"#), &format!(r#""loop_after":{}"#, way_in + 1));
    assert!(objection(stack, &later).contains("does not lead back"));
    assert!(objection(stack, &text.replace("starvation", "livelock")).contains("does not show"));
}

#[test]
fn a_replay_refuses_a_loop_that_never_delivers_a_message() {
    let central = named("central");
    let mut stepper = central.stepper(&unbounded(2)).unwrap();
    crate::stepper::take_all(&mut stepper, &["request 1", "request 0", "exit 0"]);
    let forged = text_of(&stepper.trace());
    let forged = forged.replace(r#""verdict":"ok""#, r#""verdict":"starvation","loop_after":1"#);
    assert!(objection(central, &forged).contains("puts off a message"));
}

#[test]
fn a_heartbeat_does_not_hide_a_loop_with_a_timer() {
    for algorithm in [poller::<POLLS>(), poller::<POLLS_BESIDE_A_HEARTBEAT>()] {
        assert_eq!(
            algorithm.replay(&lasso(algorithm, &unbounded(2))).unwrap().verdict,
            Verdict::Starvation
        );
        assert_eq!(algorithm.check(&Bounds::new().processes(2)).unwrap().verdict, Verdict::Ok);
    }
}

#[test]
fn a_timer_that_the_bound_never_lets_fire_is_neither_stuck_nor_ok() {
    let bounds = Bounds::new().processes(2).early_timeouts(0);
    let check = poller::<POLLS_BESIDE_A_HEARTBEAT>().check(&bounds).unwrap();
    assert_eq!(check.verdict, Verdict::Inconclusive);
}

#[test]
fn an_ok_says_what_it_has_left_out_or_trusted() {
    let caveats =
        |algorithm: AnyAlgorithm, bounds| algorithm.check(&bounds).unwrap().caveats.join("; ");
    assert!(caveats(poller::<POLLS>(), Bounds::new()).contains("timers outlast the messages"));
    assert!(caveats(named("ricart-agrawala"), unbounded(2)).contains("`rebase`"));
    assert!(
        caveats(arbiter::<RETRIES>(), Bounds::new().early_timeouts(1)).contains("--early-timeouts")
    );
    assert_eq!(caveats(named("token-ring"), unbounded(3)), "");
}

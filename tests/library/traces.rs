//! Recording, replaying and shrinking.

use dimex::{AnyAlgorithm, Error, Fault, Run, Setup, Trace, Verdict, When, Workload};

use crate::support::*;

pub fn trace_of(run: Run) -> Trace {
    run.report.recording.unwrap().trace().unwrap()
}

pub fn simulate(algorithm: AnyAlgorithm, setup: Setup, workload: &Workload) -> Trace {
    trace_of(algorithm.simulate(&setup.record(usize::MAX), workload).unwrap())
}

pub fn text_of(trace: &Trace) -> String {
    let mut bytes = Vec::new();
    trace.write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn one_seed_gives_one_trace() {
    let text = |seed| {
        let setup = delayed(5, seed).chaos(true).recover(true);
        text_of(&simulate(named("maekawa"), setup, &Workload::new().entries(3)))
    };
    assert!(text(1) == text(1) && text(1) != text(2));
}

#[test]
fn a_race_on_real_threads_replays_identically_a_hundred_times() {
    let algorithm = named("ricart-agrawala-no-tiebreak");
    let setup = patient(3).delay(ms(1)..ms(2)).record(usize::MAX);
    let workload = Workload::new().entries(10).hold(ms(2));
    let mut runs = (0..100).map(|_| algorithm.run(&setup, &workload).unwrap());
    let run = runs.find(|run| run.report.verdict == Verdict::Overlap).expect("it never fails");
    let (overlap, trace) = (run.report.first_overlap, trace_of(run));
    let first = algorithm.replay(&trace).unwrap();
    assert_eq!((first.verdict, first.overlap), (Verdict::Overlap, overlap));
    for _ in 0..100 {
        assert_eq!(algorithm.replay(&trace).unwrap(), first);
    }
}

#[test]
fn faults_on_real_threads_are_recorded_and_replay() {
    let setup = patient(3).recover(true).loss(0.2).duplication(0.2).record(usize::MAX);
    let setup = setup.fault(When::Holding, Fault::crash(1).lasting(ms(10)));
    let trace = trace_of(named("raymond").run(&setup, &Workload::new().entries(20)).unwrap());
    let text = text_of(&trace);
    for event in ["lose", "duplicate", "crash", "restart", "view"] {
        assert!(text.contains(&format!(r#""event":"{event}""#)), "no {event}");
    }
    let read = Trace::read(text.as_bytes()).unwrap();
    assert_eq!(read, trace);
    assert_eq!(named("raymond").replay(&read).unwrap().verdict, Verdict::Ok);
}

#[test]
fn a_replay_names_the_first_line_that_the_algorithm_does_not_bear_out() {
    let trace = simulate(named("ricart-agrawala"), delayed(3, 0), &Workload::new().entries(2));
    let text = text_of(&trace);
    let forged = text.replacen(r#""kind":"GRANT""#, r#""kind":"REFUSAL""#, 1);
    let line = forged.lines().position(|line| line.contains("REFUSAL")).unwrap() + 1;
    let replay = named("ricart-agrawala").replay(&Trace::read(forged.as_bytes()).unwrap());
    assert!(matches!(replay, Err(Error::Trace { line: named, .. }) if named == line), "{replay:?}");

    let slander = text.replace(r#""verdict":"ok""#, r#""verdict":"overlap""#);
    assert!(named("ricart-agrawala").replay(&Trace::read(slander.as_bytes()).unwrap()).is_err());
}

#[test]
fn each_flawed_algorithm_fails_in_a_run_that_shrinks_to_a_few_steps() {
    // A run has an end and random delays, so these two only make it slow.
    let needs_a_loop = ["two-stores", "central-stack"];
    let flawed = dimex::catalogue().iter().filter(|listing| listing.claims.is_none());
    for listing in flawed.filter(|listing| !needs_a_loop.contains(&listing.algorithm.name())) {
        let (algorithm, workload) = (listing.algorithm, Workload::new().entries(20).hold(ms(1)));
        // The one setting that breaks them all.
        let workload = workload.active([3, 4, 5, 6]);
        let mut traces = (0..200).map(|seed| simulate(algorithm, delayed(7, seed), &workload));
        let trace = traces
            .find(|trace| trace.verdict() != Verdict::Ok)
            .unwrap_or_else(|| panic!("{algorithm:?} never failed"));
        let shrunk = algorithm.shrink(&trace).unwrap();
        // Two requests that six peers each receive and grant are 26 steps.
        assert!(shrunk.steps() <= 26, "{algorithm:?}: {:#?}", shrunk.story());
        assert_eq!(algorithm.replay(&shrunk).unwrap().verdict, trace.verdict());
    }
}

#[test]
fn a_hundred_thousand_events_with_a_late_failure_shrink_to_a_few_steps() {
    let setup = delayed(3, 0).fault(When::At(ms(7500)), Fault::loss(0.5));
    let trace = simulate(named("ricart-agrawala"), setup, &Workload::new().entries(10_000));
    assert!(trace.events().len() > 100_000, "{}", trace.events().len());
    assert!(named("ricart-agrawala").shrink(&trace).unwrap().steps() <= 20);
}

#[test]
fn a_recording_that_is_full_keeps_the_beginning() {
    let run = named("lamport").run(&patient(3).record(1000), &Workload::new()).unwrap();
    assert!(!run.report.recording.as_ref().unwrap().is_complete());
    let trace = trace_of(run);
    assert!(trace.events().len() <= 1001);
    assert_eq!(named("lamport").replay(&trace).unwrap().verdict, Verdict::Ok);
}

#[test]
fn a_recording_keeps_most_of_what_was_asked_for() {
    for (processes, events) in [(5, 100), (50, 5000)] {
        let setup = delayed(processes, 0).record(events);
        let run = named("central").simulate(&setup, &Workload::new().entries(20)).unwrap();
        let kept = trace_of(run).events().len();
        assert!((events * 3 / 4..=events + 1).contains(&kept), "{kept} of {events}");
    }
}

#[test]
fn a_finished_run_with_recovery_does_not_pass_for_stuck() {
    let central = named("central");
    let trace = simulate(central, delayed(3, 0).recover(true), &Workload::new().entries(1));
    let forged = text_of(&trace).replace(r#""verdict":"ok""#, r#""verdict":"stuck""#);
    let replay = central.replay(&Trace::read(forged.as_bytes()).unwrap());
    assert!(matches!(replay, Err(Error::Trace { .. })), "{replay:?}");
}

//! A trace, and its replay, claim no more than happened.

use dimex::{Algorithm, AnyAlgorithm, Bounds, Error, Fault, Outbox, ProcessId, Replay, Setup};
use dimex::{Message, Timer, Trace, Verdict, When, Workload};

use crate::support::*;
use crate::traces::{simulate, text_of};

fn replay(text: &str) -> dimex::Result<Replay> {
    let trace = Trace::read(text.as_bytes())?;
    named(&trace.header().algorithm).replay(&trace)
}

#[track_caller]
fn assert_refused(text: &str, line: usize, cause: &str) {
    let error = replay(text).unwrap_err().to_string();
    assert!(error.starts_with(&format!("line {line}:")) && error.contains(cause), "{error}");
}

fn say_ok(trace: &Trace) -> String {
    assert_eq!(trace.verdict(), Verdict::Stuck);
    text_of(trace).replace(r#""verdict":"stuck""#, r#""verdict":"ok""#)
}

fn after_header(text: &str, event: &str) -> String {
    text.replacen('\n', &format!("\n{{\"time_ns\":0,{event}}}\n"), 1)
}

fn crash(process: ProcessId, at: u64, setup: Setup) -> Setup {
    setup.fault(When::At(ms(at)), Fault::crash(process))
}

fn twice() -> Workload {
    Workload::new().entries(2)
}

#[test]
fn a_trace_that_is_cut_short_says_so_and_what_the_run_came_to() {
    for (setup, verdict, later) in [
        (crash(0, 100, delayed(3, 0)), Verdict::Inconclusive, Verdict::Stuck),
        (delayed(3, 0), Verdict::Ok, Verdict::Ok),
    ] {
        let run = named("ricart-agrawala").simulate(&setup.record(100), &Workload::new()).unwrap();
        let mut file = Vec::new();
        run.report.recording.unwrap().write(&mut file).unwrap();
        let text = String::from_utf8(file).unwrap();
        let end = format!(r#""verdict":"{verdict}","cut_short":true,"run_verdict":"{later}"}}"#);
        assert!(text.trim_end().ends_with(&end), "{text}");
        let replay = replay(&text).unwrap();
        assert_eq!(replay.verdict, verdict);
        let caveat = format!("the trace was cut short, and the run came to `{later}`");
        assert_eq!(replay.caveats, [caveat]);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Rumour;

impl Message for Rumour {
    fn kind(&self) -> &'static str {
        "RUMOUR"
    }
}

/// Enters after so many ticks of a timer. If it floods, it answers each message with two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Slow<const TICKS: u32, const FLOODS: bool>(u32);

impl<const TICKS: u32, const FLOODS: bool> Algorithm for Slow<TICKS, FLOODS> {
    const NAME: &'static str = "slow";
    type Message = Rumour;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self(0)
    }

    fn request(&mut self, out: &mut Outbox<Rumour>) {
        out.set_timer(Timer::named("tick"), ms(1));
        out.multicast(FLOODS.then_some(1), Rumour);
    }

    fn release(&mut self, _out: &mut Outbox<Rumour>) {}

    fn receive(&mut self, from: ProcessId, _rumour: Rumour, out: &mut Outbox<Rumour>) {
        (0..2).for_each(|_| out.send(from, Rumour));
    }

    fn timeout(&mut self, timer: Timer, out: &mut Outbox<Rumour>) {
        self.0 += 1;
        if self.0 == TICKS { out.enter() } else { out.set_timer(timer, ms(1)) }
    }
}

fn replay_impatient_run<A: Algorithm>() -> dimex::Result<Replay> {
    let setup = Setup::new().processes(2).delay(ms(1)..ms(1)).patience(ms(2));
    let algorithm = AnyAlgorithm::of::<A>();
    let trace = simulate(algorithm, setup, &Workload::new().entries(1).active([0]));
    assert_eq!(trace.verdict(), Verdict::Stuck);
    algorithm.replay(&trace)
}

#[test]
fn a_limit_on_steps_or_rounds_is_no_proof_of_stuck() {
    for replay in
        [replay_impatient_run::<Slow<50, true>>(), replay_impatient_run::<Slow<9999, false>>()]
    {
        let Replay { verdict, caveats, .. } = replay.unwrap();
        assert!(verdict == Verdict::Inconclusive && caveats[0].contains("not confirmed"));
    }
    assert!(matches!(replay_impatient_run::<Slow<500, false>>(), Err(Error::Trace { .. })));
}

#[test]
fn too_little_patience_is_not_confirmed_under_recovery_either() {
    let trace = simulate(named("central"), delayed(3, 0).recover(true).patience(us(100)), &twice());
    assert_eq!(trace.verdict(), Verdict::Stuck);
    assert_eq!(named("central").replay(&trace).unwrap().verdict, Verdict::Inconclusive);
}

#[test]
fn a_state_that_comes_round_again_is_a_proof_of_stuck() {
    let commit = AnyAlgorithm::TWO_PHASE_COMMIT;
    let check = commit.check(&Bounds::new().crashes(1)).unwrap();
    let replay = commit.replay(&check.counterexample.unwrap()).unwrap();
    assert_eq!((replay.verdict, replay.caveats), (Verdict::Stuck, vec![]));
}

#[test]
fn a_deadlock_does_not_pass_for_ok() {
    let setup = crash(0, 0, delayed(3, 0));
    let simulated = say_ok(&simulate(named("central"), setup, &twice()));
    let checked = named("maekawa-no-inquire").check(&Bounds::new()).unwrap().counterexample;
    for text in [&simulated, &say_ok(&checked.unwrap())] {
        assert_refused(text, text.lines().count(), "come to `stuck`, not `ok`");
    }
    // A cluster may have been shut down before its patience ran out.
    let on_threads = replay(&simulated.replace("simulator", "threads")).unwrap();
    assert_eq!(on_threads.verdict, Verdict::Inconclusive);
    assert!(on_threads.caveats[0].starts_with(&format!("line {} ", simulated.lines().count())));
}

#[test]
fn what_the_faults_or_the_protocol_rule_out_is_refused_with_its_line() {
    let workload = Workload::new().entries(1).active([1]);
    let text = text_of(&simulate(named("central"), delayed(2, 0), &workload));
    let receipt = |process: usize| {
        let is_it = |line: &str| {
            line.contains("receive") && line.contains(&format!(r#""process":{process}"#))
        };
        text.lines().position(is_it).unwrap() + 2
    };
    for (event, line, cause) in [
        (r#""process":0,"event":"pause""#, receipt(0), "the process is paused"),
        (r#""process":0,"event":"partition","groups":[[0]]"#, receipt(1), "across a partition"),
        (r#""process":0,"event":"cut","from":0,"to":1,"one_way":true"#, receipt(1), "or a cut"),
        (r#""process":0,"event":"resume""#, 2, "not paused"),
        (r#""process":0,"event":"heal","groups":[[0]]"#, 2, "no such partition"),
        (r#""process":0,"event":"begin""#, 2, "no phase for that"),
    ] {
        assert_refused(&after_header(&text, event), line, cause);
    }
}

#[test]
fn real_pauses_and_partitions_always_replay() {
    for seed in 0..30 {
        let when = [When::Holding, When::At(ms(0)), When::At(ms(2))][seed as usize % 3];
        let setup = Setup::new().processes(3).delay(ms(1)..ms(1 + seed % 2)).seed(seed);
        let setup = (setup.recover(true).fault(when, Fault::pause(1, ms(3))))
            .fault(when, Fault::cut(1, 0).lasting(ms(2)))
            .fault(when, Fault::partition([[2]]).lasting(ms(1 + seed % 5)));
        let trace = simulate(named("ricart-agrawala"), setup, &twice());
        assert_eq!(replay(&text_of(&trace)).unwrap().verdict, Verdict::Ok);
    }
}

#[track_caller]
fn assert_shrinks(algorithm: AnyAlgorithm, trace: &Trace) {
    let shrunk = algorithm.shrink(trace).unwrap();
    assert!(shrunk.steps() <= 12 && trace.steps() > 24, "{:#?}", shrunk.story());
    assert_eq!(algorithm.replay(&shrunk).unwrap().verdict, Verdict::Stuck);
}

#[test]
fn a_partition_or_a_cut_that_never_ends_shrinks() {
    let split = |when| delayed(3, 1).patience(ms(500)).fault(when, Fault::partition([[0]]));
    let lock = named("ricart-agrawala");
    assert_shrinks(lock, &simulate(lock, split(When::At(ms(0))).recover(true), &twice()));

    let cut = delayed(2, 1).patience(ms(500)).fault(When::At(ms(0)), Fault::cut(0, 1));
    assert_shrinks(lock, &simulate(lock, cut.recover(true), &twice()));

    struct Willing;
    impl dimex::commit::Participant for Willing {
        fn prepare(&mut self, _transaction: u64) -> bool {
            true
        }
        fn commit(&mut self, _transaction: u64) {}
        fn abort(&mut self, _transaction: u64) {}
    }
    let setup = split(When::Voted).record(usize::MAX);
    let outcome = dimex::commit::simulate(&setup, 5, vec![Willing, Willing, Willing]).unwrap();
    let trace = outcome.report.recording.unwrap().trace().unwrap();
    assert_shrinks(AnyAlgorithm::TWO_PHASE_COMMIT, &trace);
}

#[test]
fn a_cluster_whose_callers_were_turned_away_shrinks() {
    bounded(|| {
        let (central, setup) = (named("central"), Setup::new().processes(2).patience(ms(50)));
        let cluster = central.start(&setup.record(usize::MAX), ()).unwrap();
        let handle = cluster.handle(1).unwrap();
        // A busy machine may wear out so short a patience.
        (0..).filter(|_| handle.lock().is_ok()).take(10).for_each(drop);
        cluster.inject(Fault::crash(0)).unwrap();
        assert!(matches!(handle.lock(), Err(Error::Stuck(_))));
        let report = cluster.shutdown().unwrap().1;
        assert_shrinks(central, &report.recording.unwrap().trace().unwrap());
    });
}

/// It asks 2,000 times, and is never answered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Nag;

impl Message for Nag {
    fn kind(&self) -> &'static str {
        "NAG"
    }
}

impl Algorithm for Nag {
    const NAME: &'static str = "nag";
    type Message = Self;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Self>) {
        out.multicast([1; 2000], Self);
    }

    fn receive(&mut self, _from: ProcessId, _nag: Self, _out: &mut Outbox<Self>) {}

    fn release(&mut self, _out: &mut Outbox<Self>) {}
}

/// With a round for each copy, the look ahead took time with the square of their number.
#[test]
fn a_look_ahead_delivers_all_copies_on_a_link_in_one_round() {
    let nag = AnyAlgorithm::of::<Nag>();
    let mut stepper = nag.stepper(&Bounds::new().processes(2)).unwrap();
    crate::stepper::take_all(&mut stepper, &["request 0"]);
    let (trace, mut text) = (stepper.trace(), String::new());
    for event in trace.events() {
        if let dimex::EventKind::Send { id, .. } = event.kind {
            text += &format!(
                "{{\"process\":0,\"time_ns\":1000,\"event\":\"duplicate\",\"id\":{id}}}\n"
            );
        }
    }
    let whole = text_of(&trace);
    let (steps, _end) = whole.trim_end().rsplit_once('\n').unwrap();
    let end = r#"{"process":0,"time_ns":1000,"event":"end","verdict":"stuck"}"#;
    let trace = Trace::read(format!("{steps}\n{text}{end}\n").as_bytes()).unwrap();
    assert_eq!(nag.replay(&trace).unwrap().verdict, Verdict::Stuck);
}

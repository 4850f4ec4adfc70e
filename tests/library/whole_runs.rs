//! Properties are judged from the first step of a run to its last, however it ends.

use dimex::algorithms::TokenRing;
use dimex::{
    Actor, Algorithm, AnyAlgorithm, Error, Fault, Outbox, ProcessId, Property, Run, Setup, Timer,
    Trace, Verdict, When, Workload,
};

use crate::homework::Note;
use crate::support::*;
use crate::traces::{text_of, trace_of};

type Drive = fn(&AnyAlgorithm, &Setup, &Workload) -> dimex::Result<Run>;
const DRIVES: [Drive; 2] = [AnyAlgorithm::simulate, AnyAlgorithm::run];

/// Breaks its promise with the first message, and has a heartbeat that never ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Heart(bool);

const BEAT: Timer = Timer::named("beat");

impl Actor for Heart {
    const NAME: &'static str = "heart";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self(false)
    }

    fn receive(&mut self, _from: ProcessId, _note: Note, out: &mut Outbox<Note>) {
        self.0 = true;
        out.set_timer(BEAT, ms(1));
    }

    fn timeout(&mut self, _timer: Timer, out: &mut Outbox<Note>) {
        out.set_timer(BEAT, ms(1));
    }

    fn inputs(_me: ProcessId, _processes: usize) -> Vec<Note> {
        vec![Note::Grant]
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![Property::always("it is whole", |world| world.states().all(|heart| !heart.0))]
    }
}

#[test]
fn a_violation_is_the_verdict_of_actors_that_never_get_quiet() {
    bounded(|| {
        let (hearts, setup) = (AnyAlgorithm::of_actor::<Heart>(), delayed(2, 0).patience(ms(50)));
        for drive in DRIVES {
            // On a busy machine, so little patience can run out before the first step.
            let mut runs = (0..100).map(|_| drive(&hearts, &setup, &Workload::new().entries(1)));
            let run = runs.find_map(Result::ok).expect("it is never a verdict");
            assert_eq!(run.report.property, Some("it is whole"));
            let trace = Trace::read(text_of(&trace_of(run)).as_bytes()).unwrap();
            assert_eq!((trace.verdict(), trace.steps()), (Verdict::Violated, 1));
            assert_eq!(hearts.replay(&trace).unwrap().verdict, Verdict::Violated);
        }
        let (_, report) = setup.simulate::<Heart>([(1, Note::Grant)]).unwrap();
        assert_eq!(report.verdict, Verdict::Violated);
    });
}

#[test]
fn a_running_system_tells_of_a_violation_before_its_shutdown() {
    bounded(|| {
        let system = delayed(2, 0).patience(ms(20)).spawn::<Heart>().unwrap();
        system.send(1, Note::Grant).unwrap();
        while !matches!(system.wait_until_quiet(), Err(Error::Violated("it is whole"))) {}
        assert_eq!(system.shutdown().unwrap().1.verdict, Verdict::Violated);
    });
}

/// A token ring that claims that no process gets `LIMIT` entries, among `N` or fewer processes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Counted<const LIMIT: u64, const N: usize> {
    ring: TokenRing,
    entries: u64,
}

type Token = <TokenRing as Algorithm>::Message;

impl<const LIMIT: u64, const N: usize> Algorithm for Counted<LIMIT, N> {
    const NAME: &'static str = "counted";
    type Message = Token;

    fn new(me: ProcessId, processes: usize) -> Self {
        Self { ring: TokenRing::new(me, processes), entries: 0 }
    }

    fn start(&mut self, out: &mut Outbox<Token>) {
        self.ring.start(out);
    }

    fn request(&mut self, out: &mut Outbox<Token>) {
        self.ring.request(out);
    }

    fn receive(&mut self, from: ProcessId, token: Token, out: &mut Outbox<Token>) {
        self.ring.receive(from, token, out);
    }

    fn timeout(&mut self, timer: Timer, out: &mut Outbox<Token>) {
        self.ring.timeout(timer, out);
    }

    fn release(&mut self, out: &mut Outbox<Token>) {
        self.entries += 1;
        self.ring.release(out);
    }

    fn properties() -> Vec<Property<Self, Token>> {
        vec![
            Property::always("entries are few", |world| {
                world.processes() > N || world.states().all(|one| one.entries < LIMIT)
            }),
            // Resends and copies are recovery's business, and no second token.
            Property::always("there is exactly one token", |world| {
                let inside = (0..world.processes()).filter(|&id| world.is_inside(id));
                let rests = |one: &Self| format!("{one:?}").contains("token_rests_here: true");
                match inside.count() + world.messages().count() {
                    0 => world.states().any(rests),
                    tokens => tokens == 1,
                }
            }),
        ]
    }
}

#[test]
fn a_property_of_a_lock_breaks_in_the_last_step_of_a_long_run() {
    let algorithm = AnyAlgorithm::of::<Counted<3000, 2>>();
    for drive in DRIVES {
        for (entries, verdict) in [(2999, Verdict::Ok), (3000, Verdict::Violated)] {
            let run = drive(&algorithm, &patient(2), &Workload::new().entries(entries)).unwrap();
            assert_eq!((run.report.verdict, run.report.caveats.len()), (verdict, 0));
            if verdict == Verdict::Violated {
                // It came long after the end of what is recorded by default.
                let trace = trace_of(run);
                assert_eq!(trace.verdict(), Verdict::Inconclusive);
                assert_eq!(trace.coverage().run_verdict, Some(Verdict::Violated));
            }
        }
    }
}

#[test]
fn a_property_of_a_lock_is_judged_under_recovery_and_its_trace_replays_and_shrinks() {
    let algorithm = AnyAlgorithm::of::<Counted<5, 3>>();
    let setup = patient(3).recover(true).loss(0.1).duplication(0.3).record(usize::MAX);
    for drive in DRIVES {
        let run = drive(&algorithm, &setup, &Workload::new().entries(4)).unwrap();
        assert_eq!((run.report.verdict, run.report.caveats.len()), (Verdict::Ok, 0));
        let run = drive(&algorithm, &setup, &Workload::new().entries(30)).unwrap();
        assert_eq!(run.report.property, Some("entries are few"));
        assert_eq!(algorithm.replay(&trace_of(run)).unwrap().verdict, Verdict::Violated);
    }
    let run = algorithm.simulate(&setup, &Workload::new().entries(5)).unwrap();
    assert_eq!(algorithm.shrink(&trace_of(run)).unwrap().property(), Some("entries are few"));
}

#[test]
fn each_view_is_judged_among_its_own_members() {
    // Only the view that follows the crash is small enough to break it.
    let algorithm = AnyAlgorithm::of::<Counted<5, 2>>();
    let (setup, workload) = (delayed(3, 1).recover(true), Workload::new().entries(20));
    assert_eq!(algorithm.simulate(&setup, &workload).unwrap().report.verdict, Verdict::Ok);
    let setup = setup.fault(When::Holding, Fault::crash(0));
    let report = algorithm.simulate(&setup, &workload).unwrap().report;
    assert_eq!((report.property, report.views.len()), (Some("entries are few"), 1));
}

#[test]
fn no_fault_under_recovery_makes_a_view_seem_to_gain_or_lose_a_token() {
    let algorithm = AnyAlgorithm::of::<Counted<{ u64::MAX }, 0>>();
    let mut views = 0;
    for seed in 0..schedules(10) {
        let setup = delayed(4, seed).recover(true).wide_chaos(true).reorder(true);
        let report = algorithm.simulate(&setup, &Workload::new().entries(20)).unwrap().report;
        assert_eq!((report.verdict, report.property), (Verdict::Ok, None), "seed {seed}");
        views += report.views.len();
    }
    assert!(views > 0);
}

#[test]
fn a_cluster_is_judged_under_its_callers() {
    bounded(|| {
        let cluster = patient(2).record(0).start::<Counted<3, 2>, _>(()).unwrap();
        let handle = cluster.handle(1).unwrap();
        (0..4).for_each(|_| drop(handle.lock().unwrap()));
        assert_eq!(cluster.shutdown().unwrap().1.property, Some("entries are few"));
    });
}

#[test]
fn a_second_token_is_seen_in_a_run_of_many_processes() {
    let (ring, once) = (named("token-ring"), Workload::new().entries(1).active([39]));
    let report = |setup| ring.simulate(&setup, &once).unwrap().report;
    assert_eq!(report(delayed(40, 1)).verdict, Verdict::Ok);
    // A copy on a link, and a first process that starts again with a token of its own.
    let reborn = delayed(40, 1).fault(When::At(ms(5)), Fault::crash(0).lasting(ms(1)));
    for setup in [delayed(40, 1).duplication(0.2), reborn] {
        assert_eq!(report(setup).property, Some("there is at most one token"));
    }
}

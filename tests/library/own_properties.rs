//! Always, sometimes and leads-to, and locks that several may hold: all drivers must agree.

use dimex::render::Diagram;
use dimex::{
    Actor, Algorithm, AnyAlgorithm, Bounds, Error, Outbox, ProcessId, ProcessSet, Property, Trace,
    Verdict, Workload,
};

use crate::homework::Note;
use crate::support::*;
use crate::traces::text_of;

const ANSWERS: u8 = 0;
const IGNORES: u8 = 1;
const PASSES_THE_BUCK: u8 = 2;
const PANICS_IN_PROPERTY: u8 = 3;
const CLAIMS_TOO_MUCH: u8 = 4;

/// Process 0 is told to put a question to process 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Question<const HOW: u8> {
    is_answered: bool,
}

impl<const HOW: u8> Actor for Question<HOW> {
    const NAME: &'static str = "question";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match (note, out.me()) {
            (Note::Grant, _) => self.is_answered = true,
            (ask, 0) => out.send(1, ask),
            _ if HOW == IGNORES => {}
            (ask, _) if HOW == PASSES_THE_BUCK => out.send(from, ask),
            _ => out.send(from, Note::Grant),
        }
    }

    fn inputs(me: ProcessId, _processes: usize) -> Vec<Note> {
        Vec::from_iter((me == 0).then_some(Note::Ask(None)))
    }

    fn properties() -> Vec<Property<Self, Note>> {
        match HOW {
            PANICS_IN_PROPERTY => {
                vec![Property::always("out of range", |world| world.state(9).is_answered)]
            }
            CLAIMS_TOO_MUCH => {
                vec![Property::sometimes("1 is answered", |world| world.state(1).is_answered)]
            }
            // The trigger no longer holds in the state in which the property fails.
            _ => vec![Property::leads_to(
                "a question is answered",
                |world| world.messages().any(|(from, _, _)| from == 0),
                |world| world.state(0).is_answered,
            )],
        }
    }
}

fn question<const HOW: u8>() -> AnyAlgorithm {
    AnyAlgorithm::of_actor::<Question<HOW>>()
}

fn two() -> Bounds {
    Bounds::new().processes(2)
}

/// The verdicts of the checker, the simulator and real threads.
fn verdicts(
    algorithm: AnyAlgorithm,
    bounds: &Bounds,
    processes: usize,
    workload: &Workload,
) -> [Verdict; 3] {
    let run = |drive: fn(&_, &_, &_) -> dimex::Result<dimex::Run>| {
        drive(&algorithm, &patient(processes), workload).unwrap().report.verdict
    };
    [algorithm.check(bounds).unwrap().verdict, run(AnyAlgorithm::simulate), run(AnyAlgorithm::run)]
}

#[test]
fn a_leads_to_fails_in_a_final_state_under_every_driver() {
    let once = Workload::new().entries(1);
    assert_eq!(verdicts(question::<ANSWERS>(), &two(), 2, &once), [Verdict::Ok; 3]);
    assert_eq!(verdicts(question::<IGNORES>(), &two(), 2, &once), [Verdict::Violated; 3]);
    let run = question::<IGNORES>().simulate(&delayed(2, 0), &once.entries(9)).unwrap();
    let shrunk =
        question::<IGNORES>().shrink(&run.report.recording.unwrap().trace().unwrap()).unwrap();
    assert_eq!(shrunk.steps(), 2);
    assert_eq!(
        question::<IGNORES>().replay(&shrunk).unwrap().property,
        Some("a question is answered")
    );
}

#[test]
fn a_leads_to_fails_on_a_fair_loop() {
    let check = question::<PASSES_THE_BUCK>().check(&two()).unwrap();
    let trace = check.counterexample.unwrap();
    assert_eq!(
        (check.property, trace.loop_after(), trace.steps()),
        (Some("a question is answered"), Some(1), 3)
    );
    assert_eq!(question::<PASSES_THE_BUCK>().replay(&trace).unwrap().verdict, Verdict::Violated);
}

#[test]
fn a_sometimes_fails_only_a_whole_check() {
    let check = question::<CLAIMS_TOO_MUCH>().check(&two()).unwrap();
    assert_eq!((check.verdict, check.property), (Verdict::Violated, Some("1 is answered")));
    let cut_short = question::<CLAIMS_TOO_MUCH>().check(&two().max_states(1)).unwrap();
    assert_eq!(cut_short.verdict, Verdict::Inconclusive);
}

#[test]
fn a_panic_in_a_property_is_an_error_that_names_it() {
    let algorithm = question::<PANICS_IN_PROPERTY>();
    let run = algorithm.run(&patient(2), &Workload::new().entries(1));
    for error in [algorithm.check(&two()).unwrap_err(), run.unwrap_err()] {
        assert!(
            matches!(error, Error::PropertyPanicked { property: "out of range", .. }),
            "{error}"
        );
    }
}

#[test]
fn each_token_algorithm_sees_a_second_token() {
    for name in ["token-ring", "suzuki-kasami", "raymond", "naimi-trehel"] {
        // With one process that asks, there is no overlap, which would be graver.
        let check = named(name).check(&two().active([1]).duplicates(1).safety(true)).unwrap();
        assert_eq!(check.property, Some("there is at most one token"), "{name}");
    }
}

/// Everyone just enters, and `K` may be inside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Room<const K: usize>;

impl<const K: usize> Algorithm for Room<K> {
    const NAME: &'static str = "room";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Note>) {
        out.enter();
    }

    fn receive(&mut self, _from: ProcessId, _note: Note, _out: &mut Outbox<Note>) {}

    fn release(&mut self, _out: &mut Outbox<Note>) {}

    fn may_share(inside: &ProcessSet, _processes: usize) -> bool {
        inside.len() <= K
    }
}

#[test]
fn k_may_be_inside_and_no_more_on_threads_under_the_checker_and_in_pictures() {
    let room = AnyAlgorithm::of::<Room<2>>();
    assert_eq!(room.check(&two()).unwrap().verdict, Verdict::Ok);
    assert_eq!(room.check(&Bounds::new()).unwrap().counterexample.unwrap().steps(), 3);
    for (holders, verdict) in [(2, Verdict::Ok), (3, Verdict::Overlap)] {
        let cluster = room.start(&patient(3).record(100), ()).unwrap();
        let _guards: Vec<_> =
            cluster.handles()[..holders].iter().map(|one| one.lock().unwrap()).collect();
        let report = cluster.shutdown().unwrap().1;
        let text = text_of(&report.recording.unwrap().trace().unwrap());
        let trace = Trace::read(text.as_bytes()).unwrap();
        assert_eq!((report.verdict, room.replay(&trace).unwrap().verdict), (verdict, verdict));
        assert_eq!(Diagram::new(&trace).to_string().contains("! overlap"), holders == 3);
    }
}

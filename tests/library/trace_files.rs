//! The trace file format.

use std::fs;

use dimex::{Algorithm, AnyAlgorithm, Error, Outbox, ProcessId, Trace, Verdict};

use crate::actors::{ACCOUNTS, Note};
use crate::own_properties::Room;
use crate::traces::text_of;

/// Files as format version 1 was released. They must open in every later release: never edit them.
const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/traces/v1");
/// The same for version 2.
const VERSION_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/traces/v2");
const RACE: &str = include_str!("../traces/v1/race.jsonl");

fn refusal(text: &str) -> (usize, String) {
    match Trace::read(text.as_bytes()) {
        Err(Error::Trace { line, problem, .. }) => (line, problem),
        other => panic!("{other:?}"),
    }
}

/// Whether writing the trace gives the `text` of its file, but for the `version`.
fn is_written_back_whole(trace: &Trace, text: &str, version: u64) -> bool {
    let newest = text.replacen(&format!(r#""version":{version}"#), r#""version":3"#, 1);
    text_of(trace).lines().eq(newest.lines())
}

#[test]
fn version_1_opens_whole_and_replays() {
    let files: Vec<_> = fs::read_dir(VERSION_1).unwrap().collect();
    assert_eq!(files.len(), 24);
    for file in files {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        let trace = Trace::read(text.as_bytes()).unwrap();
        assert!(is_written_back_whole(&trace, &text, 1));
        let algorithm = AnyAlgorithm::named(&trace.header().algorithm).unwrap();
        assert_eq!(algorithm.replay(&trace).unwrap().verdict, trace.verdict());
    }
}

/// Panics at the first request that it hears of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Touchy;

impl Algorithm for Touchy {
    const NAME: &'static str = "touchy";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Note>) {
        out.broadcast(Note::Explode);
    }

    fn receive(&mut self, _from: ProcessId, _note: Note, _out: &mut Outbox<Note>) {
        panic!("boom");
    }

    fn release(&mut self, _out: &mut Outbox<Note>) {}
}

#[test]
fn version_2_opens_whole_and_replays_to_its_verdict() {
    use Verdict::*;
    let files = [
        ("actors", Ok, 4),
        ("actors-checker", Violated, 2),
        ("actors-violated", Violated, 4),
        ("commit-cut", Ok, 40),
        ("commit-unfinished", Inconclusive, 1),
        ("cut-recovery", Ok, 509),
        ("cut-short", Ok, 15),
        ("cut-stuck", Stuck, 17),
        ("false-suspicion", Ok, 1167),
        ("fenced", Ok, 238),
        ("interrupted", Inconclusive, 83),
        ("livelock", Livelock, 10),
        ("loom", Overlap, 8),
        ("no-fencing", Overlap, 381),
        ("panicked", Panicked, 2),
        ("second-token", Violated, 2),
        ("shared-guards", Ok, 4),
        ("shrunk", Violated, 4),
        ("starvation", Starvation, 10),
        ("threads-cut", Stuck, 81),
    ];
    assert_eq!(fs::read_dir(VERSION_2).unwrap().count(), files.len());
    let own = [ACCOUNTS, AnyAlgorithm::of::<Room<2>>(), AnyAlgorithm::of::<Touchy>()];
    for (file, verdict, steps) in files {
        let text = fs::read_to_string(format!("{VERSION_2}/{file}.jsonl")).unwrap();
        assert!(text.starts_with(r#"{"format":"dimex-trace","version":2,"#), "{file}");
        let trace = Trace::read(text.as_bytes()).unwrap();
        assert!(is_written_back_whole(&trace, &text, 2), "{file}");
        assert_eq!((trace.verdict(), trace.steps()), (verdict, steps), "{file}");
        let name = &trace.header().algorithm;
        let algorithm = own.into_iter().find(|own| own.name() == name);
        let algorithm = algorithm.unwrap_or_else(|| AnyAlgorithm::named(name).unwrap());
        let replay = algorithm.replay(&trace).unwrap();
        assert_eq!((replay.verdict, replay.property), (verdict, trace.property()), "{file}");
    }
}

#[test]
fn a_file_as_editors_save_it_reads_like_a_clean_one() {
    let clean = Trace::read(RACE.as_bytes()).unwrap();
    let marked = format!("\u{feff}{RACE}");
    let variants = [
        RACE.replace('\n', "\r\n").into_bytes(),
        format!("\n{}", RACE.replace('\n', "\n \n")).into_bytes(),
        RACE.trim_end().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into_bytes(),
    ];
    for variant in variants {
        assert_eq!(Trace::read(&variant[..]).unwrap(), clean);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_at_its_last_line() {
    for length in 1..RACE.trim_end().len() {
        let cut = &RACE[..length];
        assert_eq!(refusal(cut).0, cut.lines().count());
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_its_cause() {
    let cases = [
        (String::new(), 1, "not a dimex trace"),
        ("name,age\n".to_owned(), 1, "not a dimex trace"),
        ("x".repeat(2 << 20), 1, "over 1 MiB"),
        (RACE.replacen(r#""version":1"#, r#""version":99"#, 1), 1, "upgrade dimex"),
        (RACE.replacen(r#""version":1"#, r#""version":"1""#, 1), 1, "header is damaged"),
        (RACE.replacen(r#""processes":2"#, r#""processes":1000000"#, 1), 1, "1 to 2048"),
        (RACE.replacen(r#""process":0"#, r#""process":7"#, 1), 2, "no process 7"),
        (RACE.repeat(2), RACE.lines().count() + 1, "one trace in each file"),
    ];
    for (text, line, cause) in cases {
        let (named, problem) = refusal(&text);
        assert!(named == line && problem.contains(cause), "line {named}: {problem}");
    }
}

#[test]
fn version_1_replays_with_its_pauses_and_partitions() {
    let files: Vec<_> = fs::read_dir(format!("{VERSION_1}-faults")).unwrap().collect();
    assert_eq!(files.len(), 5);
    for file in files {
        let trace = Trace::read(fs::File::open(file.unwrap().path()).unwrap()).unwrap();
        let algorithm = AnyAlgorithm::named(&trace.header().algorithm).unwrap();
        assert_eq!(algorithm.replay(&trace).unwrap().verdict, trace.verdict());
    }
}

#[test]
fn bytes_that_are_not_utf_8_are_refused_with_or_without_a_mark() {
    let (before, after) = RACE.split_once(r#""message":""#).unwrap();
    for mark in ["", "\u{feff}"] {
        let start = format!(r#"{mark}{before}"message":""#);
        let error = Trace::read(&[start.as_bytes(), b"\xff", after.as_bytes()].concat()[..]);
        let error = error.unwrap_err().to_string();
        assert!(error.starts_with("line 3: byte") && error.contains("not UTF-8"), "{error}");
    }
}

#[test]
fn an_error_quotes_only_the_start_of_a_long_name() {
    let (name, long) = ("ricart-agrawala-no-tiebreak", "x".repeat(500_000));
    let algorithm = AnyAlgorithm::named(name).unwrap();
    let replay = |text: String| algorithm.replay(&Trace::read(text.as_bytes())?).map(drop);
    let errors = [name, "request", "REQUEST"].map(|word| replay(RACE.replacen(word, &long, 1)));
    for error in errors.into_iter().chain([AnyAlgorithm::named(&long).map(drop)]) {
        let error = error.unwrap_err().to_string();
        assert!(error.len() < 1000 && error.contains("xxx…"), "{} bytes", error.len());
    }
}

//! `dimex explore`, with its choices piped in.

use std::fs;
use std::path::Path;

use crate::{Ended, command, dimex_in, run};

const TIE: &str = "request 0\nrequest 1\ndeliver 0 1\ndeliver 1 0\ndeliver 0 1\ndeliver 1 0\n";
const FLAWED: &str = "ricart-agrawala-no-tiebreak -n 2";

/// Also returns the trace that was saved.
fn explore(folder: &Path, arguments: &str, script: impl Into<Vec<u8>>) -> (Ended, String) {
    let mut command = command(&format!("explore {arguments} --trace t.jsonl"));
    let ended = run(command.current_dir(folder).write_stdin(script));
    (ended, fs::read_to_string(folder.join("t.jsonl")).unwrap_or_default())
}

fn replayed(folder: &Path, status: i32) -> (String, u64) {
    let replay = dimex_in(folder, "replay t.jsonl --json").json(status);
    (replay["verdict"].as_str().unwrap().to_owned(), replay["steps"].as_u64().unwrap())
}

#[test]
fn six_lines_make_the_overlap_and_a_replay_confirms_it() {
    let folder = tempfile::tempdir().unwrap();
    let (ended, _) = explore(folder.path(), FLAWED, TIE);
    assert_eq!(ended.status, 1, "{}", ended.stderr);
    for shown in ["P0 -> P1", "1  request 0", "lose 0 1", "crash 1", "inside"] {
        assert!(ended.stdout.contains(shown), "no {shown} in {}", ended.stdout);
    }
    assert_eq!(replayed(folder.path(), 1), ("overlap".to_owned(), 6));
}

#[test]
fn a_script_as_people_save_it_reads_like_a_clean_one() {
    let folder = tempfile::tempdir().unwrap();
    let clean = explore(folder.path(), FLAWED, TIE).1;
    let marked = format!("\u{feff}{TIE}");
    let variants = [
        TIE.replace('\n', "\r\n\r\n").into_bytes(),
        format!("# a tie\n{}", TIE.replace('\n', "  # and then\n")).into_bytes(),
        TIE.to_uppercase().replace(' ', "\t P").trim_end().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into_bytes(),
        TIE.replacen("request 0", "1", 1).into_bytes(),
    ];
    for (number, variant) in variants.into_iter().enumerate() {
        let (ended, trace) = explore(folder.path(), FLAWED, variant);
        assert!(ended.stderr.is_empty(), "variant {number}: {}", ended.stderr);
        assert!(trace == clean, "variant {number}");
    }
}

#[test]
fn a_wrong_choice_says_what_is_possible_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (ended, _) =
        explore(folder.path(), "central", "request 1\ndeliver 0 1\n99\nrequest\ndeliver 1 0\n");
    for said in ["line 2", "deliver 1 0 Request", "line 3", "several steps"] {
        assert!(ended.stderr.contains(said), "no {said} in {}", ended.stderr);
    }
    assert_eq!((ended.status, replayed(folder.path(), 0)), (2, ("ok".to_owned(), 2)));
}

#[test]
fn one_can_branch_from_a_counterexample() {
    let folder = tempfile::tempdir().unwrap();
    dimex_in(folder.path(), &format!("check {FLAWED} --trace race.jsonl"));
    for (flags, back) in [("", "undo 5\n"), ("--step 1", "")] {
        let script = format!("{back}deliver 0 1\nrequest 1\nrun\n");
        let (ended, trace) = explore(folder.path(), &format!("--from race.jsonl {flags}"), script);
        assert_eq!((ended.status, trace.matches(r#""enter""#).count()), (0, 2), "{}", ended.stderr);
    }
}

#[test]
fn find_takes_the_shortest_way_from_here_even_into_a_loop() {
    let folder = tempfile::tempdir().unwrap();
    explore(folder.path(), FLAWED, "request 1\nfind\n");
    assert_eq!(replayed(folder.path(), 1), ("overlap".to_owned(), 6));
    explore(folder.path(), "two-stores", "find\n");
    assert_eq!(replayed(folder.path(), 1).0, "livelock");
}

#[test]
fn a_lost_request_is_stuck() {
    let folder = tempfile::tempdir().unwrap();
    explore(folder.path(), "central", "request 1\nlose 1 0\n");
    assert_eq!(replayed(folder.path(), 1), ("stuck".to_owned(), 2));
}

#[test]
fn a_recorded_pause_and_partition_end_where_the_hand_takes_over() {
    let folder = tempfile::tempdir().unwrap();
    let faults = "--pause 1@0+1s --partition 0,1/2@0+1s";
    dimex_in(
        folder.path(),
        &format!("run central -n 3 --active 0 --entries 1 {faults} --simulate --trace run.jsonl"),
    );
    let (ended, _) = explore(folder.path(), "--from run.jsonl", "request 1\nrequest 2\nrun\n");
    assert!(ended.stdout.contains("heals") && ended.stdout.contains("resumes"), "{}", ended.stdout);
    assert_eq!(replayed(folder.path(), 0).0, "ok");
}

#[test]
fn a_script_whose_lines_end_in_cr_alone_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (ended, _) = explore(folder.path(), FLAWED, format!("# a tie\n{TIE}").replace('\n', "\r"));
    assert!(ended.status == 2 && ended.stderr.contains("LF or CRLF"), "{}", ended.stderr);
}

#[test]
fn the_quotes_around_a_name_are_no_part_of_it() {
    let folder = tempfile::tempdir().unwrap();
    explore(folder.path(), FLAWED, "save \"q r.jsonl\"\nsave 's t'\nsave \"no #1\" # a comment\n");
    for name in ["q r.jsonl", "s t", "no #1"] {
        assert!(folder.path().join(name).is_file(), "{name}");
    }
}

#[test]
fn each_step_of_a_long_script_is_told_as_its_trace_tells_it() {
    let folder = tempfile::tempdir().unwrap();
    let script = "request 1\nrequest 0\nrun 3\nundo 2\nrun\n".repeat(30);
    let (ended, trace) = explore(folder.path(), "lamport -n 2", script);
    let story = dimex::Trace::read(trace.as_bytes()).unwrap().story();
    assert!(ended.status == 0 && story.len() > 200, "{}", ended.stderr);
    for (number, sentence) in (1..).zip(story) {
        assert!(ended.stdout.contains(&format!("\n{number}. {sentence}\n")), "{number}");
    }
}

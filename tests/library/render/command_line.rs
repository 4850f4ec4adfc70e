//! `dimex show`, and the diagrams of other commands.

use std::fs;

use assert_cmd::Command;
use tempfile::TempDir;

use super::*;

fn folder_with(trace: &Trace) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("trace"), file_of(trace)).unwrap();
    folder
}

fn dimex(folder: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dimex"));
    command.current_dir(folder).args(line.split_whitespace());
    command
}

/// What `show` with those flags makes of the trace of a command.
fn shown(command: &str, flags: &str) -> String {
    let folder = TempDir::new().unwrap();
    dimex(&folder, &format!("{command} --trace trace")).output().unwrap();
    let show = dimex(&folder, &format!("show trace {flags}")).assert().success().stderr("");
    String::from_utf8(show.get_output().stdout.clone()).unwrap()
}

#[test]
fn the_extension_chooses_the_format_and_any_algorithm_and_verdict_succeed() {
    let trace = relabelled("my-own");
    let folder = folder_with(&trace);
    for (name, format) in ["a.txt", "a.SVG", "a.html", "a.json", "a.log"].iter().zip(FORMATS) {
        dimex(&folder, &format!("show trace -o {name}")).assert().success().stdout("");
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), render(&trace, format));
    }
    let shiviz = render(&trace, Format::ShiViz);
    dimex(&folder, "show trace --format shiviz").assert().success().stdout(shiviz);
}

#[test]
fn check_and_replay_draw_a_short_failure() {
    let folder = folder_with(&six_steps());
    for line in ["check ricart-agrawala-no-tiebreak -n 2", "replay trace"] {
        let stdout = dimex(&folder, line).assert().code(1).get_output().stdout.clone();
        assert!(String::from_utf8(stdout).unwrap().contains(&render(&six_steps(), Format::Text)));
    }
}

#[test]
fn bad_input_names_its_cause_and_harms_no_file() {
    let folder = folder_with(&six_steps());
    fs::hard_link(folder.path().join("trace"), folder.path().join("link.json")).unwrap();
    fs::write(folder.path().join("notes.txt"), "notes").unwrap();
    for (arguments, cause) in [
        ("missing", "cannot read missing"),
        ("notes.txt", "not a dimex trace"),
        ("trace -o ./trace --format svg", "the trace itself"),
        ("trace -o link.json", "the trace itself"),
        ("trace -o a.png", "add --format"),
        ("trace -o nowhere/a.svg", "cannot write"),
        ("trace --steps 7.. -o notes.txt", "there is no step 7"),
        ("trace --steps 4..2", "reversed"),
        ("trace --steps x", "such as 100..140"),
        ("trace --steps 1..2 --format html", "only for text or SVG"),
    ] {
        let assert = dimex(&folder, &format!("show {arguments}")).assert().code(2);
        let stderr = String::from_utf8_lossy(&assert.get_output().stderr);
        assert!(stderr.contains(cause), "{arguments}: {stderr}");
    }
    let contents = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!((contents("trace"), contents("notes.txt")), (file_of(&six_steps()), "notes".into()));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = folder_with(&six_steps());
    let (_, writer) = std::io::pipe().unwrap();
    let mut show = std::process::Command::new(env!("CARGO_BIN_EXE_dimex"));
    assert!(
        show.current_dir(&folder)
            .args(["show", "trace"])
            .stdout(writer)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn the_svg_of_a_long_run_has_its_crash_fits_a_screen_and_says_how_to_see_more() {
    for run in ["run central --recover --crash 2@100ms", "commit -n 7 --crash 0@voted"] {
        let svg = shown(&format!("{run} --simulate --seed 1"), "--format svg");
        let document = roxmltree::Document::parse(&svg).unwrap();
        let size = |name| document.root_element().attribute(name).unwrap().parse::<f64>().unwrap();
        assert!(size("width") <= 1366.0 && size("height") <= 800.0, "{run}");
        assert_eq!(shapes(&svg, "crash").len(), 1 + 1, "one in the lane, one in the legend");
        assert!(svg.contains("--steps"));
    }
}

#[test]
fn show_replays_a_trace_for_its_reasons_and_does_without_if_it_cannot() {
    assert!(shown("check maekawa-no-inquire", "").contains("process 0 waits for process 1"));

    let folder = folder_with(&six_steps());
    let foreign = file_of(&six_steps()).replace("ricart-agrawala-no-tiebreak", "central");
    fs::write(folder.path().join("trace"), foreign).unwrap();
    let output = dimex(&folder, "show trace --control").assert().success().get_output().clone();
    assert!(String::from_utf8_lossy(&output.stdout).contains("process 1 is inside too"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no states, waits or suspicions"));
}

#[test]
fn a_participant_waits_for_as_long_as_any_transaction_is_in_doubt() {
    let symbol = |text: &str, step: &str, lane: usize| {
        let row = text.lines().find(|row| row.contains(step)).unwrap_or_else(|| panic!("{text}"));
        row.as_bytes()[2 + 4 * lane] as char
    };
    // Process 1 has settled transaction 3, and has still not heard of 1 and 2.
    let lossy = shown("commit --transactions 6 --loss 0.2 --vote-no 0.2 --simulate --seed 2", "");
    assert!(lossy.contains(" 47. process 1 votes no on transaction 3"));
    assert_eq!([" 48. ", " 110. "].map(|step| symbol(&lossy, step, 1)), [':', '|']);

    let restart = "commit --transactions 1 --crash 1@voted+10ms --delay 1ms --simulate --seed 1";
    let text = shown(restart, "");
    let after_restart = text.lines().skip_while(|row| !row.contains("restarts")).nth(1).unwrap();
    assert_eq!(symbol(after_restart, "", 1), ':', "{text}");
}

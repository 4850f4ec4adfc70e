//! Diagrams and exports, read back as their consumers read them. `tests/viewer` has the browser.

use std::collections::BTreeMap;
use std::time::Duration;

use dimex::render::{Axis, Diagram, Format};
use dimex::{AnyAlgorithm, Bounds, EventKind, Fault, Setup, Trace, When, Workload};
use serde_json::{Value, json};

const FORMATS: [Format; 5] =
    [Format::Text, Format::Svg, Format::Html, Format::Perfetto, Format::ShiViz];
const HOSTILE: &str = "</script><b>&\"]]>\u{1b}[2J\u{202e}\u{2028}\u{ffff}\0\nP0 {\"P0\":9}\n";
const MS: Duration = Duration::from_millis(1);

fn named(name: &str) -> AnyAlgorithm {
    AnyAlgorithm::named(name).unwrap()
}

fn six_steps() -> Trace {
    let check = named("ricart-agrawala-no-tiebreak").check(&Bounds::new().processes(2));
    check.unwrap().counterexample.unwrap()
}

fn simulate(name: &str, setup: Setup, entries: u64) -> Trace {
    let setup = setup.seed(1).delay(Duration::ZERO..MS).record(100_000);
    let run = named(name).simulate(&setup, &Workload::new().entries(entries)).unwrap();
    run.report.recording.unwrap().trace().unwrap()
}

fn lossy() -> Trace {
    let setup = Setup::new().processes(3).recover(true).loss(0.2).duplication(0.2);
    simulate("ricart-agrawala", setup, 2)
}

fn file_of(trace: &Trace) -> String {
    let mut file = Vec::new();
    trace.write(&mut file).unwrap();
    String::from_utf8(file).unwrap()
}

/// The six steps, with `label` as the algorithm's name and as each message.
fn relabelled(label: &str) -> Trace {
    let relabel = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        for field in ["algorithm", "kind", "message"] {
            line.get_mut(field).into_iter().for_each(|text| *text = label.into());
        }
        format!("{line}\n")
    };
    Trace::read(file_of(&six_steps()).lines().map(relabel).collect::<String>().as_bytes()).unwrap()
}

fn render(trace: &Trace, format: Format) -> String {
    Diagram::new(trace).render(format).unwrap()
}

fn count(trace: &Trace, test: fn(&EventKind) -> bool) -> usize {
    trace.events().iter().filter(|event| test(&event.kind)).count()
}

/// The left and right ends of each shape of that class. It also proves the SVG well-formed.
fn shapes(svg: &str, class: &str) -> Vec<(f64, f64)> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let shapes = document.descendants().filter(|node| node.attribute("class") == Some(class));
    shapes.map(ends_of).collect()
}

fn ends_of(shape: roxmltree::Node) -> (f64, f64) {
    let number = |name| shape.attribute(name).map_or(0.0, |text| text.parse().unwrap());
    (number("x"), number("x") + number("width"))
}

/// Each event's host and clock, by ShiViz's default pattern.
fn shiviz_clocks(log: &str) -> Vec<(String, BTreeMap<String, u32>)> {
    let lines: Vec<&str> = log.strip_prefix("\n\n").unwrap().lines().collect();
    let events = lines.chunks(2).map(|event| {
        assert!(!event[0].split_once(' ').unwrap().1.starts_with('{'), "it looks like a clock");
        let (host, clock) = event[1].split_once(' ').unwrap();
        (host.to_owned(), serde_json::from_str(clock).unwrap())
    });
    events.collect()
}

#[test]
fn text_has_lanes_beside_the_numbered_steps() {
    let trace = six_steps();
    let lanes = ["o   |", ":   o", ":-->o", "o<--:", ":-->#", "!<--!"];
    let steps = (1..).zip(lanes).zip(trace.story());
    let steps: String =
        steps.map(|((n, lanes), step)| format!("  {lanes}   {n}. {step}\n")).collect();
    assert_eq!(
        render(&trace, Format::Text),
        format!("  P0  P1\n{steps}\n  o step   : waiting   # holding   ! overlap\n")
    );
}

#[test]
fn svg_labels_each_message_and_marks_the_overlap_on_either_axis() {
    let trace = six_steps();
    for axis in [Axis::Logical, Axis::Real] {
        let svg = Diagram::new(&trace).axis(axis).render(Format::Svg).unwrap();
        assert_eq!((shapes(&svg, "step").len(), shapes(&svg, "message").len()), (6, 4));
        assert_eq!(shapes(&svg, "label").len(), 4 + 1);
        assert_eq!(shapes(&svg, "overlap").len(), 2 + 1, "one in each lane, one in the legend");
        assert!(svg.contains(">OVERLAP<"));
    }
}

#[test]
fn holders_that_never_met_do_not_overlap_on_the_logical_axis() {
    // With no message between them, Lamport times alone would put all holders in one column.
    let setup = Setup::new().processes(4).record(1000);
    let run = named("no-lock").simulate(&setup, &Workload::new().entries(1).one_at_a_time(MS));
    let trace = run.unwrap().report.recording.unwrap().trace().unwrap();
    let mut bars = shapes(&render(&trace, Format::Svg), "holding");
    bars.sort_by(|one, other| one.0.total_cmp(&other.0));
    assert_eq!(bars.len(), 4 + 1);
    assert!(bars.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{bars:?}");
}

#[test]
fn faults_are_marked_and_a_fenced_holder_is_no_overlap() {
    let setup = Setup::new()
        .processes(5)
        .recover(true)
        .fault(When::At(Duration::ZERO), Fault::partition([[4]]).lasting(2 * MS))
        .fault(When::At(MS), Fault::crash(3).lasting(MS))
        .fault(When::Holding, Fault::pause(2, 300 * MS));
    let trace = simulate("central", setup.clone(), 2);
    let svg = render(&trace, Format::Svg);
    for class in ["partition", "lost", "crash", "down", "paused", "fenced"] {
        assert!(!shapes(&svg, class).is_empty(), "nothing is {class}");
    }
    assert!(svg.contains(">restart<") && shapes(&svg, "overlap").is_empty());
    assert!(render(&trace, Format::Text).contains("z paused   X crash   x lost   ~ partition"));

    let unfenced = render(&simulate("central", setup.fencing(false), 2), Format::Svg);
    assert!(shapes(&unfenced, "fenced").is_empty() && !shapes(&unfenced, "overlap").is_empty());
}

#[test]
fn a_partition_made_twice_is_drawn_until_its_second_heal() {
    let split = Fault::partition([[0]]);
    let setup = Setup::new()
        .processes(3)
        .recover(true)
        .fault(When::At(Duration::ZERO), split.clone().lasting(2 * MS))
        .fault(When::At(MS), split.lasting(4 * MS));
    let svg = render(&simulate("central", setup, 2), Format::Svg);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let groups = document.descendants().filter(|node| node.attribute("class") == Some("partition"));
    let ends: Vec<_> = groups.map(|group| ends_of(group.first_child().unwrap())).collect();
    assert!(matches!(ends[..], [first, second] if first.1 + 1.0 < second.1), "{ends:?}");
}

#[test]
fn upkeep_is_left_out_unless_it_is_asked_for() {
    let trace = lossy();
    let steps_in = |text: &str| trace.story().iter().filter(|step| text.contains(*step)).count();
    assert_eq!(steps_in(&Diagram::new(&trace).upkeep(true).to_string()), trace.steps());

    let text = Diagram::new(&trace).to_string();
    assert!(steps_in(&text) < trace.steps() && text.contains("upkeep left out"));
    assert_eq!(text.matches(" enters").count(), 3 * 2);
}

#[test]
fn a_window_keeps_the_numbers_of_its_steps_and_the_bars_from_before() {
    let trace = six_steps();
    let window = Diagram::new(&trace).steps(3..=4);
    assert_eq!(window.to_string().matches(". process").count(), 2);
    assert!(window.to_string().contains(":-->o   3. process 1 receives"));
    let svg = window.render(Format::Svg).unwrap();
    assert!(svg.contains("Steps 3 to 4 of 6.") && shapes(&svg, "overlap").is_empty());
    assert_eq!(shapes(&svg, "waiting").len(), 2 + 1);
}

#[test]
fn the_svg_of_a_long_trace_is_cut_around_the_violation() {
    let step = |process, event| json!({ "process": process, "time_ns": 0, "event": event });
    let enter = |process| json!({ "process": process, "time_ns": 0, "event": "enter", "epoch": 0 });
    let turns = || (0..400).flat_map(|_| [step(0, "request"), enter(0), step(0, "exit")]);
    let race = [step(0, "request"), enter(0), step(1, "request"), enter(1), step(1, "exit")];
    let events: String = turns().chain(race).chain(turns()).map(|it| format!("{it}\n")).collect();
    let six = file_of(&six_steps());
    let file = format!("{}\n{events}{}", six.lines().next().unwrap(), six.lines().last().unwrap());
    let trace = Trace::read(file.as_bytes()).unwrap();

    let svg = render(&trace, Format::Svg);
    assert!(svg.contains("Steps 313 to 812 of 1603.") && svg.contains(">OVERLAP<"));
    let refusal = Diagram::new(&trace).steps(1..=501).render(Format::Svg).unwrap_err();
    assert!(refusal.to_string().contains("room for 500 steps"));
}

#[test]
fn html_has_states_only_when_it_is_given_the_algorithm() {
    let trace = six_steps();
    let with = |name| Diagram::new(&trace).states(named(name)).render(Format::Html);
    assert!(with("ricart-agrawala-no-tiebreak").unwrap().contains("request: Some(1.0)"));
    assert!(!render(&trace, Format::Html).contains("request: Some(1.0)"));
    assert!(with("central").is_err());
}

#[test]
fn shiviz_has_the_clocks_that_one_works_out_by_hand() {
    let clocks = shiviz_clocks(&render(&six_steps(), Format::ShiViz));
    let entry = |clock: &BTreeMap<String, u32>, host| clock.get(host).copied().unwrap_or(0);
    let vectors: Vec<_> = clocks.iter().map(|(_, it)| [entry(it, "P0"), entry(it, "P1")]).collect();
    assert_eq!(vectors, [[1, 0], [0, 1], [1, 2], [2, 1], [2, 3], [3, 2]]);
}

#[test]
fn each_own_clock_starts_at_one_and_rises_by_one_despite_loss_and_duplication() {
    let trace = lossy();
    assert!(count(&trace, |kind| matches!(kind, EventKind::Lose { .. })) > 0);
    assert!(count(&trace, |kind| matches!(kind, EventKind::Duplicate { .. })) > 0);
    let log = render(&trace, Format::ShiViz);
    let mut ticks: BTreeMap<String, u32> = BTreeMap::new();
    for (host, clock) in shiviz_clocks(&log) {
        *ticks.entry(host.clone()).or_default() += 1;
        assert_eq!(clock[&host], ticks[&host]);
        assert!(clock.iter().all(|(other, seen)| (1..=ticks[other]).contains(seen)));
    }
    assert!(log.contains("is lost") && log.contains("is duplicated"));
}

#[test]
fn perfetto_has_disjoint_slices_and_a_bound_flow_for_each_copy_of_a_message() {
    let trace = lossy();
    let export: Value = serde_json::from_str(&render(&trace, Format::Perfetto)).unwrap();
    let events = export["traceEvents"].as_array().unwrap();
    let phase = |phase| events.iter().filter(move |event| event["ph"] == phase);
    let number = |event: &Value, name: &str| event[name].as_f64().unwrap();

    let mut tracks: BTreeMap<Option<u64>, Vec<(f64, f64)>> = BTreeMap::new();
    for slice in phase("X") {
        let (track, start) =
            (tracks.entry(slice["tid"].as_u64()).or_default(), number(slice, "ts"));
        assert!(track.last().is_none_or(|&(_, end)| end < start));
        track.push((start, start + number(slice, "dur")));
    }
    let mut ids = Vec::new();
    for (start, finish) in phase("s").zip(phase("f")) {
        assert!(["id", "cat", "name"].iter().all(|key| start[key] == finish[key]));
        assert!(finish["bp"] == "e" && number(start, "ts") < number(finish, "ts"));
        for end in [start, finish] {
            let (track, at) = (&tracks[&end["tid"].as_u64()], number(end, "ts"));
            assert!(track.iter().any(|&(from, to)| from < at && at < to));
        }
        assert!(!ids.contains(&&start["id"]));
        ids.push(&start["id"]);
    }
    let ends =
        |kind: &EventKind| matches!(kind, EventKind::Receive { .. } | EventKind::Lose { .. });
    assert_eq!(ids.len(), count(&trace, ends));
}

#[test]
fn a_hostile_label_stays_text_in_every_format() {
    let (hostile, tame) = (relabelled(HOSTILE), relabelled("tame"));
    for format in FORMATS {
        let output = render(&hostile, format);
        assert!(
            !output.contains(['\u{1b}', '\u{202e}', '\u{2028}', '\u{ffff}', '\0']),
            "{format:?}"
        );
        assert_eq!(output.lines().count(), render(&tame, format).lines().count(), "{format:?}");
    }
    let tags = |trace| render(trace, Format::Html).matches('<').count();
    assert_eq!(tags(&hostile), tags(&tame));
    assert_eq!(shapes(&render(&hostile, Format::Svg), "message").len(), 4);
    assert_eq!(shiviz_clocks(&render(&hostile, Format::ShiViz)).len(), 6);
}

#[test]
fn a_trace_with_no_steps_or_many_processes_has_every_format() {
    let six = file_of(&six_steps());
    let bare = format!("{}\n{}", six.lines().next().unwrap(), six.lines().last().unwrap());
    let vast = six.replace("\"processes\":2", "\"processes\":2048");
    for file in [bare, vast] {
        let trace = Trace::read(file.as_bytes()).unwrap();
        for format in FORMATS {
            assert!(!render(&trace, format).contains("NaN"));
        }
    }
}

#[cfg(feature = "cli")]
mod command_line {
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

    #[test]
    fn the_extension_chooses_the_format_and_any_algorithm_and_verdict_succeed() {
        let trace = relabelled("my-own");
        let folder = folder_with(&trace);
        for (name, format) in ["a.txt", "a.SVG", "a.html", "a.json", "a.log"].iter().zip(FORMATS) {
            dimex(&folder, &format!("show trace -o {name}")).assert().success().stdout("");
            assert_eq!(
                fs::read_to_string(folder.path().join(name)).unwrap(),
                render(&trace, format)
            );
        }
        let shiviz = render(&trace, Format::ShiViz);
        dimex(&folder, "show trace --format shiviz").assert().success().stdout(shiviz);
    }

    #[test]
    fn check_and_replay_draw_a_short_failure() {
        let folder = folder_with(&six_steps());
        for line in ["check ricart-agrawala-no-tiebreak -n 2", "replay trace"] {
            let stdout = dimex(&folder, line).assert().code(1).get_output().stdout.clone();
            assert!(
                String::from_utf8(stdout).unwrap().contains(&render(&six_steps(), Format::Text))
            );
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
        assert_eq!(
            (contents("trace"), contents("notes.txt")),
            (file_of(&six_steps()), "notes".into())
        );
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
}

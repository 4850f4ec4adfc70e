//! Diagrams and exports, read back as their consumers read them. `tests/viewer` has the browser.

mod claims;
#[cfg(feature = "cli")]
mod command_line;
mod every_format;
mod exports;
mod reasons;
mod svg;
mod text;

use std::collections::BTreeMap;
use std::time::Duration;

use dimex::render::{Axis, Diagram, Format};
use dimex::{AnyAlgorithm, Bounds, EventKind, Fault, Setup, Trace, Verdict, When, Workload};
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

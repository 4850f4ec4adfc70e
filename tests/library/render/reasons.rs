//! Every picture says why.

use super::*;

/// The trace as text, SVG and HTML, replayed with its algorithm.
pub fn pictures(trace: &Trace) -> [String; 3] {
    let diagram = Diagram::new(trace).states(named(&trace.header().algorithm));
    [Format::Text, Format::Svg, Format::Html].map(|format| diagram.render(format).unwrap())
}

#[track_caller]
fn assert_all_say(trace: &Trace, phrases: &[&str]) {
    let [text, svg, html] = pictures(trace);
    let svg = roxmltree::Document::parse(&svg).unwrap();
    let svg = svg.descendants().filter(|node| node.is_text()).filter_map(|it| it.text()).collect();
    for picture in [text, svg, html.replace("&gt;", ">")] {
        for phrase in phrases {
            assert!(picture.contains(phrase), "no {phrase:?} in {picture:.3000}");
        }
    }
}

pub fn counterexample(name: &str, bounds: &Bounds) -> Trace {
    named(name).check(bounds).unwrap().counterexample.unwrap()
}

/// The number of the first step whose line has that text.
fn step_with(text: &str, wanted: &str) -> usize {
    let line = text.lines().find(|line| line.contains(wanted)).unwrap();
    line.split(". ").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_deadlock_has_its_cycle_in_words_and_as_arrows() {
    let trace = counterexample("maekawa-no-inquire", &Bounds::new());
    assert_all_say(&trace, &["a cycle: P0 -> P1 -> P2 -> P0", "process 2 waits for process 0"]);
    assert_eq!(shapes(&pictures(&trace)[1], "wait").len(), 3);

    let without_algorithm = render(&trace, Format::Text);
    assert!(
        without_algorithm.contains("process 2 waits\n") && !without_algorithm.contains("cycle")
    );
}

#[test]
fn a_blocked_commit_names_its_coordinator_and_has_no_cycle() {
    let trace = counterexample("two-phase-commit", &Bounds::new().processes(3).crashes(1));
    assert_all_say(&trace, &["process 0 is the coordinator", " for process 0"]);
    assert!(pictures(&trace)[1].contains("processes 1, 2 wait for process 0"));
    assert!(!pictures(&trace)[0].contains("cycle"));
}

#[test]
fn a_split_decision_names_both_sides() {
    let trace = counterexample("two-phase-commit-impatient", &Bounds::new().processes(2));
    assert_all_say(&trace, &["committed, by process 0, and aborted, by process 1"]);
}

#[test]
fn each_overlapping_entry_names_who_else_is_inside() {
    let workload = Workload::new().entries(1).hold(MS);
    let run = named("no-lock").simulate(&Setup::new().processes(3).record(100), &workload);
    let trace = run.unwrap().report.recording.unwrap().trace().unwrap();
    let phrases = ["process 0 is inside too", "processes 0, 1 are inside too", "2 entries overlap"];
    assert_all_say(&trace, &phrases);
}

#[test]
fn a_broken_property_is_named_at_its_step() {
    let trace = counterexample("raymond", &Bounds::new().active([1]).duplicates(1));
    assert_all_say(&trace, &["`there is at most one token` does not hold"]);
    assert_eq!(step_with(&pictures(&trace)[0], "one token` fails here"), trace.steps());
}

#[test]
fn a_loop_is_marked_where_it_begins_and_says_who_is_left_waiting() {
    let trace = counterexample("two-stores", &Bounds::new().processes(4));
    let (first, last) = (trace.loop_after().unwrap() + 1, trace.steps());
    let headline = format!("Livelock: steps {first} to {last} can repeat for ever");
    assert_all_say(&trace, &[&headline, "the loop begins", "process 2 waits"]);
    let [text, svg, _] = pictures(&trace);
    assert_eq!(["the loop begins", "round again"].map(|it| step_with(&text, it)), [first, last]);
    assert_eq!(shapes(&svg, "loop").len(), 1);
}

#[test]
fn a_recovery_has_the_silence_the_suspicion_and_the_proposal_in_words() {
    let setup = Setup::new().processes(5).recover(true).fault(When::Holding, Fault::crash(0));
    let trace = simulate("central", setup, 2);
    let story =
        ["suspects process 0, silent for 1", "a proposal of view 6", "a promise for view 6"];
    assert_all_say(&trace, &story);
    let [text, svg, _] = pictures(&trace);
    assert!(story.map(|phrase| step_with(&text, phrase)).is_sorted());
    assert_eq!(text.matches("it suspects process 0").count(), 4);
    assert!(text.contains("ms pass, with ") && svg.contains("ms pass<"));
}

#[test]
fn a_false_suspicion_is_taken_back_and_its_victim_is_fenced_off() {
    let pause = Fault::pause(2, 300 * MS);
    let trace =
        simulate("central", Setup::new().processes(3).recover(true).fault(When::Holding, pause), 2);
    let text = &pictures(&trace)[0];
    let story = [
        "suspects process 2",
        "process 2 is still inside, but fenced off",
        "trusts process 2 again",
    ];
    assert!(story.map(|phrase| step_with(text, phrase)).is_sorted());
}

#[test]
fn each_loss_that_a_resend_mends_is_paired_with_it() {
    let trace = simulate("central", Setup::new().processes(3).recover(true).loss(0.3), 3);
    // The trace alone tells this much.
    let text = render(&trace, Format::Text);
    let lost = text.lines().filter(|line| line.contains("is lost") && !line.contains("Release"));
    let lost: Vec<usize> = lost.map(|line| step_with(line, "")).collect();
    assert!(lost.len() > 1);
    for step in lost {
        let arrival = format!("a resend, as the original was lost in step {step}\n");
        assert_eq!(text.matches(&arrival).count(), 1, "{text}");
    }
    assert!(pictures(&trace)[1..].iter().all(|picture| picture.contains(" again")));
}

#[test]
fn a_duplicate_is_no_second_grant() {
    let trace = simulate("central", Setup::new().processes(2).recover(true).duplication(1.0), 2);
    let [text, svg, html] = pictures(&trace);
    let grants: Vec<&str> = text.lines().filter(|line| line.contains("receives Grant")).collect();
    let first = step_with(grants[0], "enters");
    assert!(grants[1].ends_with(&format!("a duplicate of what came in step {first}")), "{text}");
    assert!(svg.contains("Grant #1 copy") && html.contains("GRANT copy"));
}

#[test]
fn a_stored_trace_gets_the_present_wording_from_a_replay() {
    let stored =
        include_str!("../../traces/v1/central.jsonl").replace(r#":"Grant""#, r#":"Go ahead""#);
    let trace = Trace::read(stored.as_bytes()).unwrap();
    assert!(render(&trace, Format::Text).contains("Go ahead"));
    let text = Diagram::new(&trace).states(named("central")).to_string();
    assert!(text.contains("Grant") && !text.contains("Go ahead"), "{text}");
}

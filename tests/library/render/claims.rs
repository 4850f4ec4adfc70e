//! What a picture states is held against its trace, on many seeded runs.

use std::collections::BTreeSet;

use dimex::{Outbox, commit};

use super::*;
use crate::render::reasons::{counterexample, pictures};

/// The numbers in a line.
fn numbers(line: &str) -> Vec<usize> {
    line.split(|it: char| !it.is_ascii_digit()).filter_map(|word| word.parse().ok()).collect()
}

fn lines_with<'a>(text: &'a str, wanted: &'a str) -> impl Iterator<Item = &'a str> {
    text.rsplit("\nStuck:").next().unwrap().lines().filter(move |line| line.contains(wanted))
}

fn stuck_runs(name: &str, setup: Setup, seeds: u64) -> Vec<Trace> {
    let run = |seed| {
        let setup = setup.clone().seed(seed).delay(Duration::ZERO..MS).record(100_000);
        let run = named(name).simulate(&setup, &Workload::new().entries(2)).unwrap();
        run.report.recording.unwrap().trace().unwrap()
    };
    (0..seeds).map(run).filter(|trace| trace.verdict() == Verdict::Stuck).collect()
}

/// By the final states: the votes that each process lacks, and who holds each one's own.
fn votes(trace: &Trace) -> Vec<(BTreeSet<usize>, Option<usize>)> {
    let states = named(&trace.header().algorithm).replay(trace).unwrap().states;
    let field = |state: &str, name: &str, end: char| {
        state.split_once(name).map_or(Vec::new(), |(_, it)| numbers(it.split(end).next().unwrap()))
    };
    let of = |state: &String| {
        let granted = field(state, "granted: ", '}');
        let lacks = field(state, "quorum: ", '}').into_iter().filter(|it| !granted.contains(it));
        (lacks.collect(), field(state, "holder: Some(", ')').last().copied())
    };
    states.iter().map(of).collect()
}

#[test]
fn each_process_of_a_cycle_lacks_a_vote_that_the_next_one_holds() {
    let flawed = ["maekawa-no-inquire", "maekawa-no-displaced-failed"];
    let mut traces = flawed.map(|name| counterexample(name, &Bounds::new().processes(4))).to_vec();
    for processes in [4, 7, 13] {
        traces.extend(stuck_runs(flawed[0], Setup::new().processes(processes), 12));
    }
    assert!(traces.len() > 20);
    for trace in traces {
        let (text, votes) = (
            Diagram::new(&trace).states(named(&trace.header().algorithm)).to_string(),
            votes(&trace),
        );
        let cycle = numbers(lines_with(&text, "form a cycle").next().expect(&text));
        for pair in cycle.windows(2) {
            assert!(
                votes[pair[0]].0.iter().any(|&voter| votes[voter].1 == Some(pair[1])),
                "{text}"
            );
        }
        for line in lines_with(&text, "'s vote, which") {
            for claim in line.split(", and ").filter(|claim| claim.contains("'s vote")) {
                let [.., voter, holder] = numbers(claim)[..] else { panic!("{line}") };
                assert!(votes[numbers(line)[0]].0.contains(&voter), "{text}");
                assert_eq!(votes[voter].1, Some(holder), "{text}");
            }
        }
    }
}

#[test]
fn processes_that_wait_for_lost_messages_form_no_cycle() {
    let traces = stuck_runs("ricart-agrawala", Setup::new().processes(3).loss(0.3), 20);
    assert!(traces.len() > 15);
    for trace in traces {
        let [text, ..] = pictures(&trace);
        assert!(text.contains("was lost on the link") && !text.contains("cycle"), "{text}");
    }
}

struct Willing;

impl commit::Participant for Willing {
    fn prepare(&mut self, _transaction: u64) -> bool {
        true
    }

    fn commit(&mut self, _transaction: u64) {}

    fn abort(&mut self, _transaction: u64) {}
}

#[test]
fn the_loss_that_blocks_a_commit_is_the_decision_of_a_transaction_in_doubt() {
    let mut blamed = 0;
    for seed in 0..20 {
        let split = Fault::partition([vec![0], vec![1, 2, 3]]);
        let setup = Setup::new().seed(seed).delay(Duration::ZERO..MS).record(100_000);
        let setup = setup.fault(When::At(MS * (1 + seed as u32 % 4)), split);
        let trace = {
            let outcome = commit::simulate(&setup, 10, vec![Willing, Willing, Willing]).unwrap();
            outcome.report.recording.unwrap().trace().unwrap()
        };
        if trace.verdict() != Verdict::Stuck {
            continue;
        }
        let (story, text) = (trace.story(), Diagram::new(&trace).to_string());
        for line in lines_with(&text, "was lost") {
            let [transaction, 0, to] = numbers(line)[..] else { panic!("{line}") };
            let does = |process, deed| {
                let (who, what) =
                    (format!("process {process} "), format!("{deed} transaction {transaction},"));
                story.iter().any(|it| it.starts_with(&who) && format!("{it},").contains(&what))
            };
            assert!(does(0, if line.contains("COMMIT") { "commits" } else { "aborts" }), "{line}");
            assert!(
                does(to, "votes yes on") && !does(to, "commits") && !does(to, "aborts"),
                "{line}"
            );
            blamed += 1;
        }
    }
    assert!(blamed > 20, "{blamed}");
}

fn crash_of_the_arbiter(seed: u64) -> Trace {
    let setup = Setup::new().processes(5).recover(true).fault(When::Holding, Fault::crash(0));
    let setup = setup.seed(seed).delay(Duration::ZERO..MS).record(100_000);
    let run = named("central").simulate(&setup, &Workload::new().entries(2)).unwrap();
    run.report.recording.unwrap().trace().unwrap()
}

#[test]
fn on_a_real_axis_a_wait_ends_at_the_time_of_its_entry() {
    let mut ends = 0;
    for trace in (0..10).map(crash_of_the_arbiter) {
        let svg = Diagram::new(&trace).axis(Axis::Real).render(Format::Svg).unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let ticks = document.descendants().filter_map(|node| {
            let ms: f64 = node.text()?.strip_suffix("ms")?.parse().ok()?;
            Some((node.attribute("x")?.parse::<f64>().ok()?, ms * 1e6))
        });
        let ticks = Vec::from_iter(ticks);
        let (first, last) = (ticks[0], ticks[ticks.len() - 1]);
        let x_of =
            |ns: u64| first.0 + (ns as f64 - first.1) * (last.0 - first.0) / (last.1 - first.1);
        let changes = trace.events().iter().filter(|it| matches!(it.kind, EventKind::Enter { .. }));
        let changes = Vec::from_iter(changes.map(|event| x_of(event.time_ns)));
        let edge = shapes(&svg, "down")[0].1;
        for (left, right) in shapes(&svg, "waiting") {
            // A bar is at least 3 pixels wide, and the legend's begins at 0.
            let is_true = |&x: &f64| (x.min(edge) - right).abs() < 3.5;
            assert!(left == 0.0 || changes.iter().any(is_true), "{right} of {changes:?}");
            ends += 1;
        }
    }
    assert!(ends > 40);
}

#[test]
fn each_waiter_has_an_arrow_and_those_left_out_are_counted() {
    for trace in stuck_runs("maekawa-no-inquire", Setup::new().processes(13), 4) {
        let [_, svg, _] = pictures(&trace);
        let waiters = named("maekawa-no-inquire").replay(&trace).unwrap().stuck.unwrap().waiters;
        for waiter in waiters {
            assert!(svg.contains(&format!("<title>process {} waits for", waiter.process)));
        }
        assert!(
            svg.contains("Waits left out for lack of room") && svg.contains(">waits in a cycle<")
        );
    }
}

#[test]
fn a_cross_lies_nearest_to_the_lane_of_its_addressee() {
    let setup = Setup::new().processes(16).fault(When::At(MS / 4), Fault::crash(0));
    let svg = render(&simulate("ricart-agrawala", setup, 1), Format::Svg);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let y = |node: roxmltree::Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let lane = |name| {
        y(
            document
                .descendants()
                .find(|it| it.has_tag_name("text") && it.text() == Some(name))
                .unwrap(),
            "y",
        ) - 5.0
    };
    let crosses = document.descendants().filter(|it| it.attribute("class") == Some("lost"));
    let ends = crosses.map(|cross| y(cross.prev_sibling().unwrap(), "y2")).filter(|&y| y != 0.0);
    let ends = Vec::from_iter(ends);
    assert!(!ends.is_empty() && ends.iter().all(|y| y - lane("P0") < lane("P1") - y), "{ends:?}");
}

#[test]
fn a_message_on_its_way_has_a_mark_of_its_own_and_a_loop_names_no_cycle() {
    let [text, svg, html] = pictures(&counterexample("two-stores", &Bounds::new()));
    assert!(shapes(&svg, "on-its-way").len() > 1 && shapes(&svg, "lost").is_empty());
    assert!(html.contains("○ on its way") && !html.contains("✕ lost") && !text.contains("cycle"));
}

#[test]
fn the_svg_of_a_recovery_has_the_fault_the_suspicion_the_view_and_the_repair() {
    let split = Fault::partition([vec![0, 1], vec![2, 3, 4]]).lasting(500 * MS);
    let setup = Setup::new().processes(5).recover(true).fault(When::At(2 * MS), split);
    for name in ["central", "ricart-agrawala", "maekawa", "raymond", "suzuki-kasami", "majority"] {
        let [_, svg, _] = pictures(&simulate(name, setup.clone(), 2));
        for phrase in [">partition 0,1/2,3,4<", "it suspects", "starts view", "enters", ">heal<"] {
            assert!(svg.contains(phrase), "no {phrase} for {name}");
        }
        assert!(!shapes(&svg, "fold").is_empty());
    }
}

#[test]
fn a_cut_shows_while_it_lasts_and_a_relayed_message_names_its_ends() {
    let setup = Setup::new().processes(3).recover(true).fault(When::At(10 * MS), Fault::cut(0, 1));
    let setup = setup.seed(1).delay(Duration::ZERO..MS).record(100_000);
    let run = named("central").simulate(&setup, &Workload::new().think(5 * MS)).unwrap();
    let trace = run.report.recording.unwrap().trace().unwrap();
    let relay = trace.story().iter().position(|it| it.contains("Grant") && it.contains("relayed"));
    let window = Diagram::new(&trace).steps(relay.unwrap()..=relay.unwrap() + 40);
    assert!(window.to_string().contains("The link 0-1 was cut in step"));
    let svg = window.render(Format::Svg).unwrap();
    assert!(svg.contains(">link 0-1 is cut<") && shapes(&svg, "cut").len() == 2 + 1);
    assert!(svg.contains(" from P0<") && svg.contains(">relay<"));
}

#[test]
fn a_tie_is_named_only_where_it_is_the_cause() {
    let [text, ..] = pictures(&six_steps());
    assert!(text.contains("Request(1.0) and Request(1.1) tie at time 1"), "{text}");
    let overtaken = counterexample("lamport", &Bounds::new().processes(2).reorder(true));
    assert!(!pictures(&overtaken)[0].contains(" tie "));
}

#[test]
fn starvation_names_the_process_that_never_enters_in_the_loop() {
    let trace = counterexample("central-stack", &Bounds::new().starvation(true));
    let [text, ..] = pictures(&trace);
    let starved = *numbers(text.split(" starves while").next().unwrap()).last().unwrap();
    let round = &trace.story()[trace.loop_after().unwrap()..];
    let enters = |it: &&String| it.ends_with("enters");
    assert!(round.iter().filter(enters).all(|it| numbers(it)[0] != starved), "{text}");
}

#[test]
fn an_overlap_says_what_let_each_one_in() {
    let two = || Bounds::new().processes(2);
    for (name, bounds, cause) in [
        ("no-lock", two(), "process 1 as soon as it asked (step 2)"),
        ("silence-is-consent", two(), "process 0 entered on a timeout (step 2)"),
        ("lamport", two().reorder(true), "Ack(2.0) from process 0, which overtook Request(1.0)"),
        ("central", two().entries(2).duplicates(1), "on a duplicate of Grant from process 0"),
        ("central", two().crashes(1).restarts(true), "after process 0 had restarted (step 5)"),
    ] {
        let [text, ..] = pictures(&counterexample(name, &bounds));
        assert!(text.contains(cause), "{text}");
    }

    let mut named_steps = 0;
    for (name, seed) in
        (0..10).flat_map(|seed| [("token-ring", seed), ("silence-is-consent", seed)])
    {
        let setup = Setup::new().processes(3).duplication(0.3).seed(seed).delay(Duration::ZERO..MS);
        let run =
            named(name).simulate(&setup.record(2000), &Workload::new().entries(4).hold(3 * MS));
        let trace = run.unwrap().report.recording.unwrap().trace().unwrap();
        let (story, text) = (trace.story(), Diagram::new(&trace).to_string());
        let Some(cause) = text.lines().find(|line| line.contains(" entered on ")) else { continue };
        let last = cause.split(", and ").map(|claim| {
            let (process, step) = (numbers(claim)[0], *numbers(claim).last().unwrap());
            let deed = &story[step - 1];
            assert!(deed.starts_with(&format!("process {process} ")) && deed.contains("enters"));
            assert_eq!(claim.contains("timeout"), deed.contains("times out"), "{claim}");
            let row = text.lines().find(|row| row.contains(&format!(" {step}. "))).unwrap();
            assert_eq!(claim.contains("duplicate"), row.contains("duplicate"), "{claim}");
            named_steps += 1;
            row
        });
        let rows = Vec::from_iter(last);
        assert_eq!(text.lines().find(|row| row.contains("inside too")), rows.last().copied());
    }
    assert!(named_steps > 20, "{named_steps}");
}

/// The lines of the finding in an SVG, as one.
fn heading(svg: &str) -> String {
    let document = roxmltree::Document::parse(svg).unwrap();
    let lines = document.descendants().filter(|node| node.attribute("font-size") == Some("14"));
    lines.filter_map(|line| line.text()).collect()
}

#[test]
fn a_heading_has_the_fault_first_and_a_common_wait_once() {
    let setup = Setup::new().processes(4).fault(When::Holding, Fault::crash(0));
    let [_, svg, _] = pictures(&simulate("central", setup, 1));
    assert_eq!(
        heading(&svg),
        "Stuck: process 0 crashed and did not restart; processes 1, 2, 3 wait for process 0."
    );
}

/// Passes a message on, as in an election, until it has nearly gone round twice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Ring {
    has_passed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Candidate(usize);

impl dimex::Message for Candidate {
    fn kind(&self) -> &'static str {
        "CANDIDATE"
    }
}

impl dimex::Actor for Ring {
    const NAME: &'static str = "ring";
    type Message = Candidate;

    fn new(_me: usize, _processes: usize) -> Self {
        Self { has_passed: false }
    }

    fn receive(&mut self, _from: usize, _candidate: Candidate, out: &mut Outbox<Candidate>) {
        let next = (out.me() + 1) % out.processes();
        if !self.has_passed || out.me() + 3 < out.processes() {
            out.send(next, Candidate(out.me()));
        }
        self.has_passed = true;
    }
}

#[test]
fn a_ring_fits_the_screen() {
    for processes in 2..=8 {
        let (_, report) =
            Setup::new().processes(processes).simulate::<Ring>([(0, Candidate(0))]).unwrap();
        let svg = render(&report.recording.unwrap().trace().unwrap(), Format::Svg);
        let document = roxmltree::Document::parse(&svg).unwrap();
        let size = |name| document.root_element().attribute(name).unwrap().parse::<f64>().unwrap();
        assert!(size("width") <= 1366.0 && size("height") <= 768.0, "{processes}: {svg:.120}");
        assert!(svg.contains(">Candidate(1)<") && !svg.contains("Labels left out"), "{processes}");
    }
}

#[test]
fn a_history_has_its_values_and_a_gap_between_calls_that_follow_each_other() {
    let file = r#"{"format":"dimex-trace","version":3,"algorithm":"replicas","processes":2,"source":"checker","reorder":false,"recover":false,"fencing":true,"seed":null}
{"process":0,"time_ns":1000,"event":"invoke","call":0,"input":0,"kind":"WRITE","message":"Write(1)"}
{"process":0,"time_ns":1000,"event":"return","call":0,"kind":"WRITTEN","message":"Written"}
{"process":0,"time_ns":1000,"event":"send","to":1,"id":0,"kind":"VALUE","message":"Value(1)"}
{"process":1,"time_ns":2000,"event":"invoke","call":0,"input":0,"kind":"READ","message":"Read"}
{"process":1,"time_ns":2000,"event":"return","call":0,"kind":"VALUE","message":"Value(0)"}
{"process":0,"time_ns":2000,"event":"end","verdict":"violated","property":"linearizable","broken_after":2,"unordered":[{"process":0,"number":0},{"process":1,"number":0}]}"#;
    let svg = render(&Trace::read(file.as_bytes()).unwrap(), Format::Svg);
    assert!(svg.contains(">Write(1) -&gt; Written<") && svg.contains(">Read -&gt; Value(0)<"));
    let document = roxmltree::Document::parse(&svg).unwrap();
    let calls = document.descendants().find(|node| node.attribute("class") == Some("calls"));
    let bars = calls.unwrap().children().filter(|node| node.has_tag_name("rect")).map(ends_of);
    let [write, read] = Vec::from_iter(bars)[..] else { panic!("{svg}") };
    assert!(write.1 + 20.0 < read.0, "{write:?} {read:?}");
}

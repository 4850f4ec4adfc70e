//! `dimex compare`, held against figures that can be worked out by hand. All are simulated.

use std::fs;
use std::sync::LazyLock;
use std::time::Duration;

use assert_cmd::Command;
use dimex::{AnyAlgorithm, EventKind, Setup, Workload};
use serde_json::{Value, json};

fn compare(flags: &str) -> Command {
    crate::command(&format!("compare {flags}"))
}

fn stdout(command: &mut Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

fn rows(flags: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(&stdout(compare(flags).arg("--json"))).unwrap();
    all["rows"].as_array().unwrap().clone()
}

static SEVEN: LazyLock<Vec<Value>> = LazyLock::new(|| rows("-n 7 --samples 210 --simulate"));

fn at_seven(algorithm: &str, pointer: &str) -> &'static Value {
    let row = SEVEN.iter().find(|row| row["algorithm"] == algorithm).unwrap();
    row.pointer(pointer).unwrap()
}

#[track_caller]
fn assert_figures(pointer: &str, expected: &[(&str, f64)]) {
    for (algorithm, expected) in expected {
        let measured = at_seven(algorithm, pointer).as_f64().unwrap();
        assert!((measured - expected).abs() < 1e-9, "{algorithm}{pointer} is {measured}");
    }
}

#[test]
fn messages_meet_the_theory_exactly_when_saturated_and_roughly_under_light_load() {
    assert_eq!(SEVEN.len(), 12);
    for row in SEVEN.iter() {
        for (load, tolerance) in [("saturated", 1e-9), ("light", 0.15)] {
            let Some(theory) = row[load]["theory"].as_f64() else { continue };
            let error = row[load]["messages"].as_f64().unwrap() / theory - 1.0;
            assert!(error.abs() < tolerance, "{load}: {row}");
        }
    }
}

#[test]
fn a_broadcast_saves_the_requests_but_not_the_replies() {
    assert_figures("/light/sends_with_multicast", &[("ricart-agrawala", 7.0), ("lamport", 8.0)]);
}

#[test]
fn the_coordinator_handles_every_message_and_a_ring_shares_them() {
    assert_figures("/saturated/busiest", &[("central", 18.0 / 7.0), ("token-ring", 2.0 / 7.0)]);
}

#[test]
fn asking_all_peers_takes_one_round_trip() {
    assert_figures("/light/response", &[("ricart-agrawala", 2.0), ("majority", 2.0)]);
}

#[test]
fn hand_over_depends_on_who_is_next() {
    assert_figures("/saturated/hand_over", &[("token-ring", 1.0), ("central", 12.0 / 7.0)]);
    assert_figures("/pair_hand_over", &[("token-ring", 3.5), ("ricart-agrawala", 1.0)]);
}

#[test]
fn an_idle_ring_pays_for_the_time_between_requests() {
    assert!((95.0..100.0).contains(&at_seven("token-ring", "/light/messages").as_f64().unwrap()));
}

#[test]
fn a_saturated_ring_overtakes_nobody_and_a_tree_does() {
    assert_figures("/fairness/overtaken", &[("token-ring", 0.0)]);
    assert!(at_seven("raymond", "/fairness/overtaken").as_f64().unwrap() > 0.1);
}

#[test]
fn only_a_majority_survives_every_idle_crash_and_none_survives_the_holders() {
    for row in SEVEN.iter() {
        let survives = row["crash"]["blocked_by_idle"] == json!([0, 0, 0, 0, 0, 0, 0]);
        assert_eq!(survives, row["algorithm"] == "majority", "{row}");
        assert_eq!(row["crash"]["blocked_by_holder"], 6, "{row}");
    }
    assert_eq!(at_seven("central", "/crash/blocked_by_idle"), &json!([6, 0, 0, 0, 0, 0, 0]));
    assert_figures("/crash/needed_alone", &[("maekawa", 2.0), ("lamport", 6.0)]);
}

/// Seven processes ask at once, and each message takes 0 to 2 T.
fn serves_in_timestamp_order(algorithm: &str, seed: u64) -> bool {
    let delay = Duration::from_secs(1);
    let setup = Setup::new().processes(7).delay(Duration::ZERO..delay * 2);
    let setup = setup.seed(seed).record(usize::MAX);
    let workload = Workload::new().entries(1).hold(delay / 10);
    let run = AnyAlgorithm::named(algorithm).unwrap().simulate(&setup, &workload).unwrap();
    let (mut times, mut served) = ([0_u64; 7], Vec::new());
    for event in run.report.recording.unwrap().trace().unwrap().events() {
        match &event.kind {
            // Such as `Request(3.1)`: time 3 at process 1.
            EventKind::Send { kind, message, .. } if kind == "REQUEST" => {
                times[event.process] = message.split(['(', '.']).nth(1).unwrap().parse().unwrap();
            }
            EventKind::Enter { .. } => served.push((times[event.process], event.process)),
            _ => {}
        }
    }
    served.is_sorted()
}

#[test]
fn maekawa_does_not_serve_in_timestamp_order() {
    let disorderly = |name| (0..100).filter(|&seed| !serves_in_timestamp_order(name, seed)).count();
    // docs/comparison.md quotes these.
    assert_eq!([disorderly("ricart-agrawala"), disorderly("maekawa")], [0, 100]);
}

#[test]
fn the_seed_fixes_every_simulated_figure() {
    let with_seed = |seed| rows(&format!("raymond -n 5 --samples 50 --simulate --seed {seed}"));
    assert_eq!(with_seed(1), with_seed(1));
    assert_ne!(with_seed(1), with_seed(2));
}

#[test]
fn real_threads_run_unless_left_out() {
    assert!(rows("central -n 2 --samples 1")[0]["entries_per_second"].is_number());
    assert!(at_seven("central", "/entries_per_second").is_null());
}

#[test]
fn the_table_is_plain_and_fits_100_columns() {
    let text = stdout(&mut compare("roucairol-carvalho,raymond -n 13,2,2 --samples 20 --simulate"));
    assert_eq!(text.matches("raymond").count(), 4, "two sizes in two tables:\n{text}");
    assert!(text.lines().all(|line| line.len() <= 100 && !line.contains('\x1b')), "{text}");
}

/// What three rivals come to in a file of that name.
fn written_to(name: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let rivals = "ricart-agrawala maekawa suzuki-kasami -n 3,9 --samples 18 --simulate -o";
    stdout(compare(rivals).arg(&path));
    fs::read_to_string(path).unwrap()
}

#[test]
fn the_page_has_the_rivals_on_each_plot_in_their_own_colours_with_values_and_a_winner() {
    let page = written_to("page.html");
    assert_eq!((page.matches("<svg").count(), page.matches("<table").count()), (8, 2));
    assert!(["src=", "href=", "url(", "NaN"].iter().all(|text| !page.contains(text)));
    assert!(page.contains("<dt>N = 9</dt><dd>suzuki-kasami: 9</dd>"));
    assert!(page.contains("<b>maekawa</b> hands over in T, not 2 T, when"));

    let (start, _) = page.match_indices("<svg").nth(1).unwrap();
    let saturated = page[start..].split_inclusive("</svg>").next().unwrap();
    let plot = roxmltree::Document::parse(saturated).unwrap();
    let colour = |wanted| {
        let mut texts = plot.descendants().filter(|node| node.has_tag_name("text"));
        texts.rfind(|node| node.text().unwrap().trim() == wanted).unwrap().attribute("fill")
    };
    let names = ["ricart-agrawala", "maekawa", "suzuki-kasami"].map(colour);
    assert_eq!(names, ["16", "12", "9"].map(colour));
    assert!(names[0] != names[1] && names[1] != names[2] && names[2] != names[0]);
}

#[test]
fn the_extension_chooses_what_is_written() {
    let svg = written_to("plots.SVG");
    assert!(roxmltree::Document::parse(&svg).unwrap().root_element().has_tag_name("svg"));
    let json: Value = serde_json::from_str(&written_to("figures.json")).unwrap();
    assert_eq!(json["rows"][3]["saturated"]["messages"], 16.0);

    let csv = written_to("figures.csv");
    let mut table = csv::Reader::from_reader(csv.as_bytes());
    let column = table.headers().unwrap().iter().position(|name| name == "saturated.messages");
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    assert_eq!(
        (rows.len(), &rows[3][0], &rows[3][column.unwrap()]),
        (6, "ricart-agrawala", "16.0")
    );
}

#[test]
fn bad_input_is_refused() {
    for (flags, complaint) in [
        ("-n 3,65", "2..=64"),
        ("-n 1", "2..=64"),
        ("--samples 0", "1..=5000"),
        ("no-lock", "not a correct lock"),
        ("two-phase-commit", "not a correct lock"),
        // The work would take far longer than the timeout.
        ("-n 62,63,64 --samples 5000 -o no/such/folder.html", "cannot write"),
        ("-n 62,63,64 --samples 5000 -o plots.png", "end it in .html, .svg, .csv"),
    ] {
        let refusal = compare(flags).timeout(Duration::from_secs(30)).assert().code(2).stdout("");
        let stderr = String::from_utf8_lossy(&refusal.get_output().stderr);
        assert!(stderr.contains(complaint), "{flags}: {stderr}");
    }
}

#[test]
fn no_two_seeds_name_different_winners_and_each_plot_has_its_unit() {
    let folder = tempfile::tempdir().unwrap();
    let leads = |seed| {
        let rivals = "central token-ring suzuki-kasami raymond naimi-trehel roucairol-carvalho";
        let flags = format!("{rivals} -n 3 --samples 100 --simulate --seed {seed} -o page.html");
        compare(&flags).current_dir(folder.path()).assert().success();
        let page = std::fs::read_to_string(folder.path().join("page.html")).unwrap();
        assert!(page.contains("\nmessage delays\n"));
        let leads = page.split("<dt>N = 3</dt><dd>").skip(1);
        Vec::from_iter(leads.map(|rest| rest.split_once(':').unwrap().0.to_owned()))
    };
    let pages = Vec::from_iter((1..=8).map(leads));
    let mut won = 0;
    for figure in 0..8 {
        let mut winners = Vec::from_iter(pages.iter().map(|leads| &leads[figure]));
        winners.retain(|names| *names != "too close to call");
        assert!(winners.iter().all(|names| *names == winners[0]), "{figure}: {winners:?}");
        won += winners.len();
    }
    assert!((32..64).contains(&won), "{won}");
}

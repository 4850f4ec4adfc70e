//! The contract: exit statuses and JSON names.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::{command, dimex, dimex_in, run};

#[track_caller]
fn assert_has(object: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&object[name], value, "{name} in {object}");
    }
}

#[test]
fn a_check_is_the_same_on_any_number_of_cores() {
    for check in ["maekawa-no-displaced-failed -n 4", "maekawa -n 4 --max-states 20000"] {
        let on = |cores| {
            let mut command = crate::command(&format!("check {check} --json"));
            crate::run(command.env("RAYON_NUM_THREADS", cores)).stdout
        };
        let alone = on("1");
        let states = serde_json::from_str::<serde_json::Value>(&alone).unwrap()["states"].as_u64();
        assert!(states > Some(10_000), "too few to share: {alone}");
        assert_eq!([on("2"), on("7")], [alone.clone(), alone]);
    }
}

#[test]
fn list_has_twelve_correct_algorithms_and_eleven_flawed() {
    let list = dimex("list --json").json(0);
    let algorithms = list["algorithms"].as_array().unwrap();
    let flawed = algorithms.iter().filter(|algorithm| algorithm["flawed"] == true);
    assert_eq!((algorithms.len(), flawed.count()), (23, 11));
    let text = dimex("list").stdout;
    assert!(algorithms.iter().all(|one| text.contains(one["name"].as_str().unwrap())));
}

#[test]
fn run_with_no_arguments_reports_ricart_agrawala_with_delays() {
    let ended = dimex("run");
    assert_eq!((ended.status, &*ended.stderr), (0, ""));
    let parts = ["ricart-agrawala", "delay 0..1ms", "seed", "500, expected 500", "2(N-1)", "p99"];
    assert!(parts.iter().all(|part| ended.stdout.contains(part)), "{}", ended.stdout);
}

#[test]
fn run_has_its_json_names_and_takes_names_in_any_case() {
    let report = dimex("run Ricart_AGRAWALA -n 3 --entries 4 --active 0,2 --seed 9 --json").json(0);
    let counts = json!({"entries": 8, "counter": 8, "lost_updates": 0, "overlaps": 0});
    assert_has(&report, counts);
    assert_has(&report, json!({"verdict": "ok", "refused": 0, "messages": 32, "seed": 9}));
    assert!(report["entries_per_second"].as_f64().unwrap() > 0.0);
    assert_eq!([0, 1, 2].map(|id| &report["per_process"][id]["entries"]), [4, 0, 4]);
}

#[test]
fn no_lock_loses_updates_on_real_threads_and_exits_with_1() {
    let report = dimex("run no-lock --hold 100us --entries 2000 --json").json(1);
    assert!(report["verdict"] == "overlap" && report["lost_updates"].as_u64() > Some(0));
}

#[test]
fn the_title_counts_only_the_threads_that_exist() {
    for command in ["run central --entries 1", "commit"] {
        let ended = dimex(&format!("{command} -n 3 --threads 99"));
        assert!(ended.stdout.contains("sharing 3 threads"), "{}", ended.stdout);
    }
}

#[test]
fn a_stuck_run_says_who_waits_for_whom() {
    let ended = dimex("run central --crash 0@0");
    assert_eq!(ended.status, 1);
    assert!(ended.stdout.contains("process 4 waits for process 0"), "{}", ended.stdout);
}

#[test]
fn fencing_can_be_turned_off_to_show_the_damage() {
    let pause = "run --simulate --seed 1 --recover --hold 1ms --pause 1@holding+500ms --json";
    assert_has(&dimex(pause).json(0), json!({"counter": 500, "refused": 1}));
    assert!(dimex(&format!("{pause} --no-fencing")).json(1)["lost_updates"].as_u64() > Some(0));
}

#[test]
fn check_exits_with_0_or_1_or_at_a_limit_with_3() {
    assert_has(&dimex("check central --json").json(0), json!({"verdict": "ok"}));
    let flawed = dimex("check ricart-agrawala-no-tiebreak -n 2 --json").json(1);
    assert_has(&flawed, json!({"verdict": "overlap", "steps": 6}));
    let limited = dimex("check maekawa --max-states 50 --json").json(3);
    assert!(limited["verdict"] == "inconclusive" && limited["states"].as_u64() > Some(50));
}

#[test]
fn a_seeded_trace_is_the_same_each_time_and_replays_and_shrinks() {
    let folder = tempfile::tempdir().unwrap();
    let here = |arguments: &str| dimex_in(folder.path(), arguments);
    let simulate = "run ricart-agrawala-no-tiebreak --simulate --seed 3 --hold 1ms --trace";
    let [one, other] = ["one", "other"].map(|name| {
        assert_eq!(here(&format!("{simulate} {name}")).status, 1);
        fs::read(folder.path().join(name)).unwrap()
    });
    assert!(one == other);
    let shrunk = here("replay one --shrink short --json").json(1);
    assert!(shrunk["verdict"] == "overlap" && shrunk["steps"].as_u64() <= Some(20));
    assert_eq!(here("replay short --json").json(1)["steps"], shrunk["steps"]);
}

#[test]
fn commit_counts_its_decisions_and_names_the_blocked() {
    let refused = dimex("commit --transactions 5 --vote-no 1 --json").json(0);
    assert_has(&refused, json!({"verdict": "ok", "committed": 0, "aborted": 5, "blocked": []}));
    let crashed = dimex("commit --crash 0@voted --simulate --json").json(1);
    assert_has(&crashed, json!({"verdict": "stuck", "committed": 0, "blocked": [1, 2, 3]}));
}

#[test]
fn the_log_shows_each_message_and_entry_on_stderr() {
    let ended = run(command("run -n 2 --entries 1 --active 1 --json").env("RUST_LOG", "debug"));
    ended.json(0);
    for line in ["process 1 sends Request(1.1) to process 0", "process 1 enters"] {
        assert!(ended.stderr.contains(line), "{}", ended.stderr);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    for arguments in ["list", "run --entries 1", "check central --json", "commit", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_dimex"));
        let output = command.args(arguments.split(' ')).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    }
}

#[test]
fn too_little_patience_gets_its_report_and_the_remedy() {
    let ended = dimex("run --patience 1ms --simulate --seed 1");
    assert_eq!(ended.status, 1, "{}", ended.stderr);
    assert!(ended.stdout.contains("verdict   stuck") && ended.stdout.contains("--patience"));
}

#[test]
fn the_report_says_which_faults_struck() {
    let faults = "--partition 0/1@1ms+1ms --crash 1@10s --pause 2@holding+1ms";
    let report =
        dimex(&format!("run --active 0 --recover {faults} --simulate --seed 1 --json")).json(0);
    let struck = json!([
        {"time_ns": 1_000_000, "what": "the network splits into 0/1"},
        {"time_ns": 2_000_000, "what": "the partition 0/1 heals"},
    ]);
    assert_has(&report, json!({"faults": struck, "unstruck_faults": 2}));
}

#[test]
fn a_late_blocked_commit_shrinks_to_one_transaction() {
    let folder = tempfile::tempdir().unwrap();
    dimex_in(folder.path(), "commit --crash 0@30ms --simulate --seed 1 --trace long");
    let replay = dimex_in(folder.path(), "replay long --shrink short --json").json(1);
    let steps = |name: &str| replay[name].as_u64().unwrap();
    assert!(steps("recorded_steps") > 200 && steps("steps") <= 20, "{replay}");
}

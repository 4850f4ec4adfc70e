//! `dimex new` and `dimex verify`.

use std::fs;

use crate::{command, dimex, dimex_in, run};

#[test]
fn new_writes_the_starter_under_its_own_name_and_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(dimex_in(folder.path(), "new class/Ada_2").status, 0);
    let main = folder.path().join("class/Ada_2/src/main.rs");
    let source = fs::read_to_string(&main).unwrap();
    assert!(source.contains(r#"= "ada-2";"#) && source.contains("`cargo run -- verify ada-2`"));

    let manifest = folder.path().join("class/Ada_2/Cargo.toml");
    assert!(fs::read_to_string(&manifest).unwrap().contains(env!("CARGO_MANIFEST_DIR")));
    fs::remove_file(&manifest).unwrap();
    fs::write(&main, "my work").unwrap();
    let again = dimex_in(folder.path(), "new class/Ada_2");
    assert!(again.status == 2 && again.stderr.contains("exists already"), "{}", again.stderr);
    assert_eq!(
        (fs::read_to_string(&main).unwrap().as_str(), manifest.exists()),
        ("my work", false)
    );
}

#[test]
fn the_command_that_verify_gives_repeats_the_failure() {
    for (name, verdict) in [("silence-is-consent", "overlap"), ("central-stack", "starvation")] {
        let card = dimex(&format!("verify {name} -n 3 --work 1000000 --json")).json(1);
        let failed =
            card["properties"].as_array().unwrap().iter().find(|line| line["verdict"] == verdict);
        let repeat = failed.unwrap()["repeat"].as_str().unwrap().strip_prefix("dimex ").unwrap();
        assert_eq!(card["verdict"], verdict);
        assert_eq!(dimex(&format!("{repeat} --json")).json(1)["verdict"], verdict);
    }
}

#[test]
fn one_random_run_can_be_repeated_by_its_number() {
    let story = || dimex("verify no-lock --run 3 --json").json(1)["properties"][0]["story"].clone();
    assert_eq!(story().as_array().unwrap().len(), 2);
    assert_eq!(story(), story());
}

#[test]
fn a_failure_that_a_run_of_13_finds_is_shown_with_the_fewest_processes() {
    for (name, fewest) in [("no-lock", 2), ("permission-one-vote", 3)] {
        let card = dimex(&format!("verify {name} --run 0 --json")).json(1);
        let mut lines = card["properties"].as_array().unwrap().iter();
        let failed = lines.find(|line| line["verdict"] == card["verdict"]).unwrap();
        assert_eq!(failed["failed_at"]["processes"], fewest, "{name}");
    }
}

#[test]
fn the_same_work_gives_the_same_card_on_any_number_of_cores() {
    let card = |work, cores| {
        let mut command = command(&format!("verify maekawa -n 3,4 --work {work}"));
        run(command.env("RAYON_NUM_THREADS", cores)).stdout
    };
    let first = card(100_000, "1");
    assert!(first.starts_with("maekawa: ok"), "{first}");
    assert_eq!(card(100_000, "3"), first);
    assert_ne!(card(20_000, "1"), first);
    for bad in ["--work 0", "--work 5 --time 1s"] {
        assert_eq!(dimex(&format!("verify central {bad}")).status, 2);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_pool_that_cannot_start_is_an_error_and_a_small_check_needs_none() {
    let status = |check| run(command(check).env("RUST_MIN_STACK", "999999999999999")).status;
    assert_eq!(["check maekawa -n 2", "check maekawa -n 4"].map(status), [0, 2]);
}

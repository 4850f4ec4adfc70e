//! `dimex new` and `dimex verify`.

use std::fs;

use crate::{dimex, dimex_in};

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
        let card = dimex(&format!("verify {name} -n 3 --time 10s --json")).json(1);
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

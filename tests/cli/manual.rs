//! Runs the commands that the manual shows. Its Rust code runs as doctests.
//!
//! In a `console` block, `$ dimex ...` is a command. Unless its output depends on real threads,
//! every line shown under it must be in that output. `...` stands for lines left out.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::dimex_in;

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([root.join("README.md")]).collect()
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap().replace("\r\n", "\n")
}

#[test]
fn the_commands_work_as_typed_and_print_what_is_shown() {
    let mut commands = 0;
    for page in pages() {
        let (text, folder) = (read(&page), tempfile::tempdir().unwrap());
        let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
        // The trace of a run on real threads differs each time, and so does all that is made of it.
        let mut chancy_files = Vec::new();
        for session in blocks.flat_map(|block| block.split("\n$ dimex ").skip(1)) {
            let (line, shown) = session.split_once('\n').unwrap_or((session, ""));
            let arguments = line.split(" # ").next().unwrap();
            let ended = dimex_in(folder.path(), arguments);
            assert_ne!(ended.status, 2, "{page:?}: {line}: {}", ended.stderr);
            commands += 1;

            let words: Vec<_> = arguments.split_whitespace().collect();
            let is_on_threads =
                matches!(words[0], "run" | "commit" | "compare") && !words.contains(&"--simulate");
            if is_on_threads || words.iter().any(|word| chancy_files.contains(word)) {
                chancy_files.extend(words.iter().filter(|word| word.ends_with(".jsonl")));
                continue;
            }
            for expected in shown.lines().map(str::trim).filter(|line| *line != "...") {
                assert!(
                    ended.stdout.contains(expected),
                    "{line}: no {expected:?} in\n{}",
                    ended.stdout
                );
            }
        }
    }
    assert!(commands > 20, "only {commands} commands were found");
}

#[test]
fn the_store_of_the_manual_is_the_example() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(read(&root.join("docs/actors.md")).contains(&read(&root.join("examples/store.rs"))));
}

#[test]
fn links_between_pages_lead_somewhere() {
    for page in pages() {
        for link in read(&page).split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            let exists = target.contains("://") || page.parent().unwrap().join(target).exists();
            assert!(exists, "{page:?} links to {target}");
        }
    }
}

/// `REDRAW=1 cargo test --test cli figures` draws them anew.
#[test]
fn the_figures_are_what_dimex_draws() {
    let figures = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/figures");
    let assert_drawn = |name: &str, svg: String| {
        let figure = figures.join(name).with_extension("svg");
        if env::var_os("REDRAW").is_some() {
            fs::write(&figure, &svg).unwrap();
        }
        assert!(read(&figure) == svg, "{figure:?} is out of date");
    };
    assert_drawn("race", dimex_in(&figures, "show race.jsonl --format svg").stdout);

    let folder = tempfile::tempdir().unwrap();
    let two_ask = "-n 3 --active 1,2 --entries 1 --delay 1ms --hold 1500us --simulate --seed 1";
    let some_read = "-n 3 --entries 2 --reads 0.5 --delay 1ms --hold 3ms --simulate --seed 1";
    for listing in dimex::catalogue().iter().filter(|listing| listing.claims.is_some()) {
        let name = listing.algorithm.name();
        let flags = if name == "readers-writers" { some_read } else { two_ask };
        dimex_in(folder.path(), &format!("run {name} {flags} --trace two.jsonl"));
        assert_drawn(
            name,
            dimex_in(folder.path(), "show two.jsonl --axis real --format svg").stdout,
        );
    }
}

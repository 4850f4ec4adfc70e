//! Runs the commands that the manual shows. Its Rust code runs as doctests.
//!
//! In a `console` block, `$ dimex ...` is a command, and the commands of one page share a folder.
//!
//! - It must exit with 0, unless its comment begins with another status, as in `# exit 1`.
//! - The lines under it, if there are any, must be all that it prints. A line of `...` stands for any
//!   number of lines, and `...` within a line for a part that varies or is left out.
//! - `$ cat FILE` makes that file of the lines under it, for a later `< FILE`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{command, dimex_in, run};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([root.join("README.md")]).collect()
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap().replace("\r\n", "\n")
}

/// Whether `shown` fits the whole of `actual`, where a gap stands for any run of items.
fn fits<T>(shown: &[T], actual: &[T], is_gap: fn(&T) -> bool, same: fn(&T, &T) -> bool) -> bool {
    let Some((first, rest)) = shown.split_first() else { return actual.is_empty() };
    let fits_from = |start: usize| fits(rest, &actual[start..], is_gap, same);
    match is_gap(first) {
        true => (0..=actual.len()).any(fits_from),
        false => actual.first().is_some_and(|item| same(first, item)) && fits_from(1),
    }
}

fn is_output(shown: &str, printed: &str) -> bool {
    let lines = |text: &str| -> Vec<Vec<char>> {
        text.lines().map(|line| line.trim_end().replace("...", "…").chars().collect()).collect()
    };
    let is_gap = |line: &Vec<char>| line.iter().filter(|it| **it != ' ').eq(&['…']);
    fits(&lines(shown), &lines(printed), is_gap, |shown, printed| {
        fits(shown, printed, |letter| *letter == '…', char::eq)
    })
}

/// Runs the commands of a page. Returns how many there are, and what is wrong.
fn try_commands(page: &str) -> (usize, Vec<String>) {
    let (folder, mut commands, mut problems) = (tempfile::tempdir().unwrap(), 0, Vec::new());
    let blocks = page.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    for session in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let (line, shown) = session.split_once('\n').unwrap_or((session, ""));
        let (typed, comment) = line.split_once(" # ").unwrap_or((line, ""));
        if let Some(file) = typed.strip_prefix("cat ") {
            fs::write(folder.path().join(file.trim()), shown).unwrap();
            continue;
        }
        let Some(arguments) = typed.strip_prefix("dimex ") else {
            problems.push(format!("`{line}` cannot be run here; put it in a `sh` block"));
            continue;
        };
        let (arguments, input) = match arguments.split_once(" < ") {
            Some((arguments, file)) => (arguments, read(&folder.path().join(file.trim()))),
            None => (arguments, String::new()),
        };
        let ended = run(command(arguments).current_dir(folder.path()).write_stdin(input));
        commands += 1;

        let status = comment.strip_prefix("exit ").map_or(0, |it| it[..1].parse().unwrap());
        if ended.status != status {
            problems.push(format!("`{line}` exits with {}\n{}", ended.status, ended.stderr));
        }
        if !shown.is_empty() && !is_output(shown, &ended.stdout) {
            problems.push(format!("`{line}` prints\n{}", ended.stdout));
        }
    }
    (commands, problems)
}

#[test]
fn the_commands_exit_and_print_as_shown() {
    let (mut commands, mut problems) = (0, String::new());
    for page in pages() {
        let (count, found) = try_commands(&read(&page));
        commands += count;
        problems.extend(found.iter().map(|problem| format!("{}: {problem}\n", page.display())));
    }
    assert!(problems.is_empty(), "{problems}");
    assert!(commands > 30, "only {commands} commands were found");
}

#[test]
fn a_page_with_a_wrong_status_or_line_is_caught() {
    let page = "```console
$ dimex check no-lock -n 2   # exit 1: both enter
no-lock: 2 processes, 1 entry each, FIFO links

overlap: a shortest failure has 2 steps (... states)
...
  process 1  NoLock
```";
    assert_eq!(try_commands(page), (1, Vec::new()));
    for (right, wrong) in [
        ("exit 1: ", ""),
        ("exit 1", "exit 3"),
        ("2 steps", "3 steps"),
        (" (... states)", ""),
        ("\n...\n", "\n"),
        ("NoLock", "NoLock\nOne more line."),
        ("$ dimex", "$ dimx"),
    ] {
        assert_eq!(try_commands(&page.replace(right, wrong)).1.len(), 1, "{right:?} as {wrong:?}");
    }
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    let anchor = |heading: &str| {
        let name = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_wanted = |line: &str| line.starts_with('#') && anchor(line) == heading;
            assert!(
                target.exists() && (heading.is_empty() || read(&target).lines().any(is_wanted)),
                "{page:?} links to {link}"
            );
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

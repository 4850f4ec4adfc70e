//! `dimex races`

use std::path::Path;
use std::{env, fs};

use crate::{dimex, dimex_in};

#[test]
fn the_whole_gallery_is_broken_and_mended() {
    let ended = dimex("races --time 1ms --json");
    assert_eq!(ended.stderr, "");
    let json = ended.json(0);
    let races = json["races"].as_array().unwrap();
    assert!(races.len() >= 11);
    let manual = include_str!("../../docs/races.md");
    for race in races {
        assert!(manual.contains(&format!("| `{}` |", race["name"].as_str().unwrap())));
        assert_eq!(race["broken"]["loom"]["verdict"], "failed");
        assert!(race["broken"]["loom"]["failure"]["steps"][0]["line"].is_u64());
        assert_eq!(race["mended"]["loom"]["verdict"], "ok");
        assert_eq!(race["mended"]["threads"]["failures"], 0);
    }
}

#[test]
fn a_bad_name_or_file_is_refused_before_any_work() {
    for (arguments, remedy) in [
        ("races petersen", "peterson"),
        ("races --svg all.svg", "<NAME>"),
        ("races aba --time 1h --svg missing/aba.svg", "cannot write"),
    ] {
        let ended = dimex(arguments);
        assert!(ended.status == 2 && ended.stderr.contains(remedy), "{}", ended.stderr);
    }
}

/// `REDRAW=1 cargo test --test cli figures` draws it anew.
#[test]
fn the_figures_of_races_are_what_dimex_draws() {
    let folder = tempfile::tempdir().unwrap();
    dimex_in(folder.path(), "races publication --time 0 --svg drawn.svg");
    let drawn = fs::read_to_string(folder.path().join("drawn.svg")).unwrap();
    let figure = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/figures/publication.svg");
    if env::var_os("REDRAW").is_some() {
        fs::write(&figure, &drawn).unwrap();
    }
    assert!(fs::read_to_string(&figure).unwrap() == drawn, "{figure:?} is out of date");
}

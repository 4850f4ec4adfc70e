//! `dimex new`

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::output::{print, warn};
use crate::Verdict;

/// It is an example too, so that it is compiled and tested.
const STARTER: &str = include_str!("../../examples/starter.rs");
const STARTER_NAME: &str = "starter";

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to write the crate. Its last part names the algorithm.
    directory: PathBuf,
    /// The source of dimex for the crate to depend on [default: that of this program]
    #[arg(long, value_name = "DIRECTORY")]
    dimex: Option<PathBuf>,
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    let (name, source) = (name_of(&args.directory)?, source_of(args)?);
    let files = [
        ("Cargo.toml", manifest(&name, &source)?),
        ("src/main.rs", STARTER.replace("--example starter ", "").replace(STARTER_NAME, &name)),
        (".gitignore", "/target\n".to_owned()),
    ];
    let files = files.map(|(file, text)| (args.directory.join(file), text));
    for (path, _) in &files {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists already; choose another directory",
            path.display()
        );
    }
    for (path, text) in &files {
        fs::create_dir_all(path.parent().expect("each file is in the directory"))
            .with_context(|| format!("cannot write {}", path.display()))?;
        super::files::write(path, |file| Ok(file.write_all(text.as_bytes())?))?;
    }
    let directory = args.directory.display();
    print(format!(
        "The algorithm `{name}` is in {}. In {directory}, try:\n\n  cargo run -- verify {name}\n  cargo test",
        files[1].0.display()
    ))?;
    if !is_source(&source) {
        warn(format!(
            "the source of this dimex is no longer at {}; in {}, set `path` to a copy of it",
            source.display(),
            files[0].0.display()
        ));
    }
    Ok(Verdict::Ok)
}

/// Lower-case letters, digits and hyphens, which suit Cargo, Rust's strings and a shell alike.
fn name_of(directory: &Path) -> Result<String> {
    let directory = path::absolute(directory).context("give the name of a directory")?;
    let last = directory.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = last.split(|character: char| !character.is_ascii_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    Ok(if name.is_empty() { "mine".to_owned() } else { name })
}

fn source_of(args: &Args) -> Result<PathBuf> {
    let Some(given) = &args.dimex else { return Ok(env!("CARGO_MANIFEST_DIR").into()) };
    ensure!(
        is_source(given),
        "{} has no Cargo.toml; give the directory of dimex's source",
        given.display()
    );
    Ok(path::absolute(given)?)
}

fn is_source(directory: &Path) -> bool {
    directory.join("Cargo.toml").is_file()
}

fn manifest(name: &str, source: &Path) -> Result<String> {
    // A JSON string is a TOML string too.
    let path = serde_json::to_string(source).context("move dimex's source to a path in UTF-8")?;
    // The prefix keeps clear of names that Cargo refuses, such as `test` and `2pc`.
    Ok(format!(
        r#"[package]
name = "lock-{name}"
version = "0.1.0"
edition = "2024"

[dependencies]
# Add "plots" for the pictures of `compare`, "model" to check threads, and "loom" for `races`.
dimex = {{ path = {path}, default-features = false, features = ["cli"] }}

# Unoptimised, the checker reaches far fewer states in the same time.
[profile.dev]
opt-level = 1
lto = "off"
debug = "line-tables-only"

# The first build is the long one, so of all dependencies it optimises only dimex.
[profile.dev.package]
"*" = {{ opt-level = 0, debug = false, incremental = false }}
dimex = {{ opt-level = 2, codegen-units = 4 }}

# This crate stands alone, even in the directory of another.
[workspace]
"#
    ))
}

//! The whole `dimex` command, for your own algorithms and actors too.
//!
//! ```no_run
//! # use dimex::algorithms::Central as Mine;
//! fn main() -> std::process::ExitCode {
//!     dimex::cli::main(&[dimex::AnyAlgorithm::of::<Mine>()])
//! }
//! ```
//!
//! Results go to stdout; logs, progress and errors to stderr.

mod bounds;
mod check;
mod commit;
mod compare;
mod explore;
mod failure;
mod files;
mod interrupt;
mod known;
mod list;
mod network;
mod new;
mod output;
mod progress;
#[cfg(feature = "loom")]
mod races;
mod replay;
mod run;
mod show;
mod summary;
mod values;
mod verify;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::SystemTime;

use crate::{AnyAlgorithm, Verdict};
use clap::Parser;

const BAD_INPUT: u8 = 2;

/// Run distributed lock algorithms on real threads, check every message order, and replay failures.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Exit status: 0 all held; 1 a property failed; 2 bad usage or input; \
                  3 inconclusive; 130 interrupted.\nSet RUST_LOG=debug to see every message."
)]
enum Command {
    /// List the algorithms, with what each assumes and costs
    List(list::Args),
    /// Hammer a shared counter: read, hold, write back plus one
    Run(Box<run::Args>),
    /// Explore every order of events
    Check(check::Args),
    /// Tell whether an algorithm is right, and how far that was checked
    Verify(verify::Args),
    /// Write a crate for an algorithm of your own
    New(new::Args),
    /// Step an algorithm by hand
    Explore(explore::Args),
    /// Re-execute a trace, and shrink it
    Replay(replay::Args),
    /// Run transactions under two-phase commit
    Commit(Box<commit::Args>),
    /// Draw a trace as a space-time diagram, or export it
    Show(show::Args),
    /// Measure the algorithms side by side
    Compare(compare::Args),
    /// Run classic races between threads, on real threads and in every order
    #[cfg(feature = "loom")]
    Races(races::Args),
    #[cfg(not(feature = "loom"))]
    #[command(hide = true, disable_help_flag = true)]
    Races {
        #[arg(allow_hyphen_values = true)]
        _arguments: Vec<String>,
    },
}

/// Runs the program's command line, with `own` beside the built-in algorithms.
///
/// One of `own` hides a built-in one of the same name. Bad usage and `--help` end the program.
pub fn main(own: &[AnyAlgorithm]) -> ExitCode {
    known::register(own);
    start_log();
    let verdict = match Command::parse() {
        Command::List(args) => list::main(&args),
        Command::Run(args) => run::main(&args),
        Command::Check(args) => check::main(&args),
        Command::Verify(args) => verify::main(&args),
        Command::New(args) => new::main(&args),
        Command::Explore(args) => explore::main(args),
        Command::Replay(args) => replay::main(args),
        Command::Commit(args) => commit::main(&args),
        Command::Show(args) => show::main(&args),
        Command::Compare(args) => compare::main(&args),
        #[cfg(feature = "loom")]
        Command::Races(args) => races::main(&args),
        #[cfg(not(feature = "loom"))]
        Command::Races { .. } => Err(anyhow::anyhow!(
            "this program is built without races; run `dimex races`, or add \"loom\" to the \
             features of dimex in Cargo.toml"
        )),
    };
    ExitCode::from(match verdict {
        Ok(_) if interrupt::has_come() => interrupt::STATUS,
        Ok(Verdict::Ok) => 0,
        Ok(Verdict::Inconclusive) => 3,
        Ok(_) => 1,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {error:#}{}", failure::of_error(&error));
            BAD_INPUT
        }
    })
}

fn start_log() {
    // The caller may have a logger of its own.
    _ = env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("error"))
        // loom's coroutines log each failed execution as an error of their own.
        .filter_module("generator", log::LevelFilter::Off)
        // env_logger's own timestamps would add a calendar library to every build.
        .format(|line, record| {
            let time = humantime::format_rfc3339_micros(SystemTime::now());
            let (level, style) = (record.level(), line.default_level_style(record.level()));
            writeln!(line, "[{time} {style}{level:<5}{style:#}] {}", record.args())
        })
        .try_init();
}

//! Six classic races, each broken and mended, each on real threads and under loom.
//!
//! Run with `cargo run --release --example races`. The races are in `catalogue/`, and
//! `docs/races.md` explains them.

mod on_loom;
mod on_threads;
mod race;
mod report;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::time::Duration;

use on_loom::catalogue as modelled;
use on_threads::catalogue as real;
use race::{Form, Race};

/// How long each form of each race runs on real threads.
const TIME_PER_FORM: Duration = Duration::from_millis(700);

fn main() -> ExitCode {
    match show_all(&mut io::stdout()) {
        // A reader such as `head` has simply seen enough.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("races: cannot write the results: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn show_all(out: &mut impl Write) -> io::Result<()> {
    show::<real::LostUpdate, modelled::LostUpdate>(out)?;
    show::<real::CheckThenAct, modelled::CheckThenAct>(out)?;
    show::<real::Peterson, modelled::Peterson>(out)?;
    show::<real::Publication, modelled::Publication>(out)?;
    show::<real::LostWakeup, modelled::LostWakeup>(out)?;
    show::<real::LockOrder, modelled::LockOrder>(out)
}

/// `Real` and `Modelled` are the two compilations of one source file.
fn show<Real: Race, Modelled: Race>(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", Real::TITLE)?;
    for form in [Form::Broken, Form::Mended] {
        match form {
            Form::Broken => writeln!(out, "  broken")?,
            Form::Mended => writeln!(out, "  mended: {}", Real::REPAIR)?,
        }
        report::tally(out, &on_threads::hammer::<Real>(form, TIME_PER_FORM))?;
        report::exploration(out, &on_loom::explore::<Modelled>(form))?;
    }
    writeln!(out)
}

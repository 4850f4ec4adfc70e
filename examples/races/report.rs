//! Prints what the two runners found.

use std::io::{self, Write};

use crate::on_loom::{Exploration, Failure};
use crate::on_threads::Tally;

const COLUMN_WIDTH: usize = 32;

pub fn tally(out: &mut impl Write, tally: &Tally) -> io::Result<()> {
    let Tally { trials, failures } = *tally;
    write!(out, "    real threads: {failures} of {trials} trials failed")?;
    if failures > 0 {
        write!(out, " ({:.3}%)", 100.0 * failures as f64 / trials as f64)?;
    }
    writeln!(out)
}

pub fn exploration(out: &mut impl Write, exploration: &Exploration) -> io::Result<()> {
    let executions = exploration.executions;
    match &exploration.failure {
        None => writeln!(out, "    loom:         all {executions} executions passed"),
        Some(failure) => {
            writeln!(out, "    loom:         execution {executions} failed")?;
            interleaving(out, failure)
        }
    }
}

/// One column for each thread, with time running downward.
fn interleaving(out: &mut impl Write, failure: &Failure) -> io::Result<()> {
    writeln!(out)?;
    for (number, step) in (1..).zip(&failure.steps) {
        let indent = if step.thread == "A" { 0 } else { COLUMN_WIDTH };
        let (thread, action) = (&step.thread, &step.action);
        writeln!(out, "{number:6}  {:indent$}{thread} {action}", "")?;
    }
    writeln!(out, "    =>  {}\n", failure.symptom)
}

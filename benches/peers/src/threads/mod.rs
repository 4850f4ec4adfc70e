//! The checker of threads: against loom's search, and against shuttle's sampler.

pub mod job;

use anyhow::Result;

use crate::child::peer;
use crate::contest::{Figure, Rounds, geometric_mean, in_turn, print_table, row, times};

/// Each program, at the largest size that loom ends in a minute.
const PROGRAMS: [(&str, usize); 6] =
    [("ainc", 4), ("binc", 3), ("casrot", 4), ("readers", 3), ("lockinc", 4), ("lockloop", 3)];

pub fn against_loom() -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for (program, size) in PROGRAMS {
        let both = search(["loom", "dimex"], program, size)?;
        let starts = both.each_ref().map(|rounds| rounds.of(|one| one.number("/starts")).median);
        let [theirs, ours] = both.map(|rounds| rounds.of(|one| one.number("/seconds") * 1e3));
        let ratio = theirs.over(&ours);
        rows.push(row![program, size, starts[0], starts[1], theirs, ours, times(ratio)]);
        ratios.push(ratio);
    }
    rows.push(row!["Geometric mean", "", "", "", "", "", times(geometric_mean(&ratios))]);
    let header = ["Program", "N", "loom starts", "dimex starts", "loom ms", "dimex ms", "Ratio"];
    print_table("A whole search, on one thread", &header, rows);
    Ok(())
}

pub fn against_shuttle() -> Result<()> {
    let mut rows = Vec::new();
    for size in [1, 5, 25] {
        let [theirs, ours] = search(["shuttle", "sampler"], "seqcst", size)?.map(rate);
        rows.push(row![size, theirs, ours, times(ours.over(&theirs))]);
    }
    let title = "Thousands of random executions a second, four threads";
    print_table(title, &["Rounds", "shuttle", "dimex", "Ratio"], rows);
    Ok(())
}

fn search(checkers: [&str; 2], program: &str, size: usize) -> Result<[Rounds; 2]> {
    in_turn(checkers.map(|checker| peer(&format!("threads {checker} {program} {size}"))))
}

fn rate(rounds: Rounds) -> Figure {
    rounds.of(|one| one.number("/starts") / one.number("/seconds") / 1e3)
}

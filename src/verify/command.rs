//! The commands that repeat a failure, without the program's name.

use super::effort::{Amount, Effort};
use crate::drivers::bounds::Bounds;

pub(super) fn check(name: &str, bounds: &Bounds) -> String {
    let count = |flag: &str, count: u8| (count > 0).then(|| format!("{flag} {count}"));
    let flags = [
        (bounds.entries > 1).then(|| format!("--entries {}", bounds.entries)),
        bounds.starvation.then(|| "--starvation".to_owned()),
        bounds.reorder.then(|| "--reorder".to_owned()),
        count("--losses", bounds.losses),
        count("--duplicates", bounds.duplicates),
        count("--crashes", bounds.crashes),
        bounds.restarts.then(|| "--restarts".to_owned()),
        bounds.safety.then(|| "--safety".to_owned()),
        bounds.early_timeouts.map(|most| format!("--early-timeouts {most}")),
    ];
    let command = format!("check {name} -n {}", bounds.processes);
    flags.into_iter().flatten().fold(command, |command, flag| format!("{command} {flag}"))
}

pub(super) fn verify(name: &str, effort: &Effort) -> String {
    let mut command = format!("verify {name}");
    if let Some(counts) = &effort.processes {
        command +=
            &format!(" -n {}", Vec::from_iter(counts.iter().map(usize::to_string)).join(","));
    }
    if let Amount::Work(steps) = effort.amount {
        command += &format!(" --work {steps}");
    }
    if effort.seed != Effort::new().seed {
        command += &format!(" --seed {}", effort.seed);
    }
    command
}

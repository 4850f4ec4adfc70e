//! The commands that repeat a failure, without the program's name.

use super::card::Extent;
use super::effort::Effort;
use crate::actor::Verdict;
use crate::drivers::bounds::Bounds;

pub(super) fn check(name: &str, bounds: &Bounds, extent: Extent, verdict: Verdict) -> String {
    let flags = [
        extent.entries.filter(|&entries| entries > 1).map(|entries| format!("--entries {entries}")),
        bounds.starvation.then(|| "--starvation".to_owned()),
        bounds.reorder.then(|| "--reorder".to_owned()),
        bounds.safety.then(|| "--safety".to_owned()),
        extent.early_timeouts.map(|most| format!("--early-timeouts {most}")),
        (verdict == Verdict::Hung).then(|| "--time 2s".to_owned()),
    ];
    let command = format!("check {name} -n {}", extent.processes);
    flags.into_iter().flatten().fold(command, |command, flag| format!("{command} {flag}"))
}

pub(super) fn verify(name: &str, effort: &Effort) -> String {
    let (usual, mut command) = (Effort::new(), format!("verify {name}"));
    if effort.processes != usual.processes {
        let counts: Vec<_> = effort.processes.iter().map(ToString::to_string).collect();
        command += &format!(" -n {}", counts.join(","));
    }
    if effort.seed != usual.seed {
        command += &format!(" --seed {}", effort.seed);
    }
    command
}

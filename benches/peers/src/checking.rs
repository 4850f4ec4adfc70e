//! The checker: against Stateright, and against the clock.

use std::time::Duration;

use anyhow::{Result, ensure};
use dimex::catalogue;

use crate::child::{dimex, measure, peer, within};
use crate::contest::{in_turn, print_table, row, times};

pub fn against_stateright() -> Result<()> {
    let both = |algorithm: &str, processes: usize| {
        let ours = dimex(&format!("check {algorithm} -n {processes} --reorder"));
        [ours, peer(&format!("stateright {algorithm} {processes} 1"))]
    };
    let mut rows = Vec::new();
    for algorithm in ["ricart-agrawala", "maekawa", "raymond"] {
        for processes in if algorithm == "raymond" { [3, 7] } else { [2, 3] } {
            let [ours, theirs] = both(algorithm, processes).map(|mut check| measure(&mut check));
            let (ours, theirs) = (ours?.number("/states"), theirs?.number("/states"));
            ensure!(ours == theirs, "{algorithm}: {ours} states here, {theirs} in Stateright");
            rows.push(row![algorithm, processes, ours, theirs]);
        }
    }
    print_table("States of the same model", &["Algorithm", "N", "dimex", "Stateright"], rows);

    let all = in_turn(both("ricart-agrawala", 4))?;
    let states = all.each_ref().map(|rounds| rounds.of(|one| one.number("/states")).median);
    let seconds = all.each_ref().map(|rounds| rounds.of(|one| one.seconds));
    let memory = all.each_ref().map(|rounds| rounds.of(|one| one.peak_mib));
    let rows = vec![
        row!["States", states[0], states[1], times(states[1] / states[0])],
        row!["Seconds", seconds[0], seconds[1], times(seconds[1].over(&seconds[0]))],
        row!["Peak MiB", memory[0], memory[1], times(memory[1].over(&memory[0]))],
    ];
    let title = "ricart-agrawala, N = 4, one entry each, reordering links";
    print_table(title, &["", "dimex check", "Stateright", "Ratio"], rows);
    Ok(())
}

pub fn reach() -> Result<()> {
    let mut rows = Vec::new();
    for listing in catalogue().iter().filter(|listing| listing.claims.is_some()) {
        let (name, mut largest) = (listing.algorithm.name(), Vec::new());
        for processes in 2.. {
            let limits = "--max-states 4000000000 --max-memory 12000";
            let mut check = dimex(&format!("check {name} -n {processes} {limits}"));
            let Some((json, seconds)) = within(Duration::from_secs(60), &mut check)? else { break };
            largest = row![name, processes, json["states"], format!("{seconds:.1}")];
        }
        rows.push(largest);
    }
    let title = "The largest check that ends within 60 s: one entry each, FIFO links";
    print_table(title, &["Algorithm", "N", "States", "Seconds"], rows);
    Ok(())
}

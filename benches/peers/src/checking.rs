//! The checker: against Stateright, and against the clock.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use dimex::history::RegisterMessage::{Read, Write};
use dimex::history::{History, Register, RegisterMessage, Specification};
use dimex::{Caller, catalogue};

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

    let title = "ricart-agrawala, N = 4, one entry each, reordering links";
    side_by_side(title, both("ricart-agrawala", 4))
}

pub fn on_paxos() -> Result<()> {
    let both = ["dimex", "stateright"].map(|checker| peer(&format!("{checker} paxos 3 3")));
    side_by_side("Paxos, 3 servers, 2 proposers and a reader, linearizable, reordering links", both)
}

/// Four clients take turns at random on a register, and each call takes effect at some moment within it.
pub fn long_history() -> Result<()> {
    let (mut history, mut register, mut random) = (History::new(), Register(0), 1_u64);
    let mut clients: [Option<(Caller, RegisterMessage<u64>, bool)>; 4] = Default::default();
    let mut calls = 0;
    while calls < 100_000 {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let process = (random >> 62) as usize;
        clients[process] = match clients[process].take() {
            None => {
                calls += 1;
                let caller = Caller { process, number: calls };
                let operation = if random >> 61 & 1 == 0 { Read } else { Write(random >> 32 & 7) };
                history.invoke(caller, operation.clone());
                Some((caller, operation, false))
            }
            Some((caller, operation, false)) => Some((caller, register.apply(&operation), true)),
            Some((caller, answer, true)) => {
                history.answer(caller, answer);
                None
            }
        };
    }
    let start = Instant::now();
    ensure!(history.is_linearizable(Register(0)) == Some(true), "the history is refused");
    let rows = vec![row![calls, format!("{:.2}", start.elapsed().as_secs_f64())]];
    print_table("Linearizability of four clients on a register", &["Calls", "Seconds"], rows);
    Ok(())
}

fn side_by_side(title: &str, both: [Command; 2]) -> Result<()> {
    let all = in_turn(both)?;
    let states = all.each_ref().map(|rounds| rounds.of(|one| one.number("/states")).median);
    ensure!(states[0] == states[1], "{title}: the states differ: {states:?}");
    let seconds = all.each_ref().map(|rounds| rounds.of(|one| one.seconds));
    let memory = all.each_ref().map(|rounds| rounds.of(|one| one.peak_mib));
    let rows = vec![
        row!["States", states[0], states[1], times(states[1] / states[0])],
        row!["Seconds", seconds[0], seconds[1], times(seconds[1].over(&seconds[0]))],
        row!["Peak MiB", memory[0], memory[1], times(memory[1].over(&memory[0]))],
    ];
    print_table(title, &["", "dimex", "Stateright", "Ratio"], rows);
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

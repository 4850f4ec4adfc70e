//! dimex against itself: lateness, idling, and ten times the work.

use anyhow::Result;

use crate::child::{dimex, peer};
use crate::contest::{in_turn, print_table, row, times};

pub fn lateness() -> Result<()> {
    let mut rows = Vec::new();
    for delay in ["10us", "100us", "1ms"] {
        let [runs] = in_turn([dimex(&format!("run --delay {delay}"))])?;
        let late = |pointer| runs.of(|one| one.number(pointer) / 1e3);
        rows.push(row![delay, late("/lateness_ns/p50"), late("/lateness_ns/p99")]);
    }
    print_table("Lateness of an injected delay, µs", &["Delay", "Median", "p99"], rows);
    Ok(())
}

pub fn idle() -> Result<()> {
    let mut rows = Vec::new();
    for algorithm in ["ricart-agrawala", "token-ring"] {
        let [runs] = in_turn([peer(&format!("idle {algorithm} 16 0"))])?;
        rows.push(row![algorithm, runs.of(|one| 100.0 * one.cpu_seconds / one.seconds)]);
    }
    print_table("An idle cluster of 16", &["Algorithm", "% of a core"], rows);
    Ok(())
}

pub fn tenfold() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let trace = |entries: u64| folder.path().join(format!("{entries}.jsonl"));
    let run = |entries: u64| dimex(&format!("run --delay 0 --entries {entries}"));
    let record = |entries: u64| {
        let mut command = run(entries);
        command.arg("--trace").arg(trace(entries));
        command
    };
    let replay = |entries: u64| {
        let mut command = dimex("replay");
        command.arg(trace(entries));
        command
    };
    let pairs = [
        ("run, 50,000 entries each", [50_000, 500_000].map(run)),
        ("run --trace, 4,000 entries each", [4_000, 40_000].map(record)),
        ("replay of that trace", [4_000, 40_000].map(replay)),
    ];
    let mut rows = Vec::new();
    for (what, commands) in pairs {
        let both = in_turn(commands)?;
        let [short, long] = both.each_ref().map(|rounds| rounds.of(|one| one.seconds));
        let [small, large] = both.each_ref().map(|rounds| rounds.of(|one| one.peak_mib));
        rows.push(row![what, short, times(long.over(&short)), small, times(large.over(&small))]);
    }
    let header = ["Work", "Seconds", "At ten times", "Peak MiB", "At ten times"];
    print_table("Ten times the work", &header, rows);
    Ok(())
}

//! dimex against itself: lateness, idling, memory, and ten times the work.

use anyhow::Result;

use crate::child::{dimex, peer};
use crate::contest::{in_turn, print_table, row, times};

const MODES: [&str; 2] = ["", "--threads 2"];

pub fn lateness() -> Result<()> {
    let mut rows = Vec::new();
    for delay in ["10us", "100us", "1ms"] {
        let both = in_turn(MODES.map(|mode| dimex(&format!("run --delay {delay} {mode}"))))?;
        let late = |mode: usize, pointer| both[mode].of(|one| one.number(pointer) / 1e3);
        let (median, tail) = ("/lateness_ns/p50", "/lateness_ns/p99");
        rows.push(row![delay, late(0, median), late(0, tail), late(1, median), late(1, tail)]);
    }
    let header = ["Delay", "Median", "p99", "Median, shared", "p99, shared"];
    print_table("Lateness of an injected delay, µs", &header, rows);
    Ok(())
}

pub fn idle() -> Result<()> {
    let mut rows = Vec::new();
    for algorithm in ["ricart-agrawala", "token-ring"] {
        let idle = |design| peer(&format!("{design} {algorithm} 16 0"));
        let both = in_turn(["idle", "idle-shared"].map(idle))?;
        let [own, shared] = both.map(|runs| runs.of(|one| 100.0 * one.cpu_seconds / one.seconds));
        rows.push(row![algorithm, own, shared]);
    }
    print_table("An idle cluster of 16, % of a core", &["Algorithm", "Default", "Shared"], rows);
    Ok(())
}

pub fn memory() -> Result<()> {
    let run =
        |mode| dimex(&format!("run raymond -n 2048 --entries 10 --delay 0 --no-properties {mode}"));
    let both = in_turn(MODES.map(run))?;
    let [own, shared] = both.map(|runs| runs.of(|one| one.peak_mib));
    let rows = vec![row![own, shared]];
    print_table("raymond with 2,048 processes, peak MiB", &["Default", "Shared"], rows);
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

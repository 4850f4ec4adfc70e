//! Entries per second, with every process contending and no delay.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{hint, thread};

use anyhow::Result;
use dimex::catalogue;

use crate::child::{dimex, peer};
use crate::contest::{geometric_mean, in_turn, print_table, row, times};

const SIZES: [usize; 5] = [2, 5, 16, 64, 256];
pub const RICART_AGRAWALA: &str = "ricart-agrawala";

/// The same work for every contestant.
struct Work {
    algorithm: &'static str,
    processes: usize,
    entries: u64,
}

impl Work {
    /// About `messages` messages in all, where a hand-over weighs as much as eight.
    fn new(algorithm: &'static str, processes: usize, messages: f64) -> Self {
        let listing = catalogue().iter().find(|listing| listing.algorithm.name() == algorithm);
        let cost = listing.and_then(|listing| listing.claims?.messages_when_saturated(processes));
        let all = messages / (cost.expect("it has a formula") + 8.0);
        Self { algorithm, processes, entries: (all / processes as f64).ceil() as u64 }
    }

    fn on_dimex(&self) -> Command {
        let Self { algorithm, processes, entries } = self;
        dimex(&format!("run {algorithm} -n {processes} --entries {entries} --delay 0"))
    }

    fn on(&self, design: &str) -> Command {
        let Self { algorithm, processes, entries } = self;
        peer(&format!("{design} {algorithm} {processes} {entries}"))
    }
}

pub fn against_ractor(algorithms: &[&'static str]) -> Result<()> {
    for algorithm in algorithms {
        let (mut rows, mut ratios) = (Vec::new(), Vec::new());
        for processes in SIZES {
            let work = Work::new(algorithm, processes, 3e6);
            let all = in_turn([work.on_dimex(), work.on("ractor"), work.on("one-thread")])?;
            let [ours, ractor, ceiling] = all.map(|rounds| rounds.rate());
            ratios.push(ours.over(&ractor));
            rows.push(row![processes, ours, ractor, times(ours.over(&ractor)), ceiling]);
        }
        let mean = times(geometric_mean(&ratios));
        let title = format!("{algorithm}, thousands of entries per second: {mean} ractor");
        print_table(&title, &["N", "dimex run", "ractor", "Ratio", "One thread"], rows);
    }
    Ok(())
}

pub fn guards() -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for processes in SIZES {
        let work = Work::new(RICART_AGRAWALA, processes, 6e5);
        let all = in_turn([work.on("textbook"), work.on("guards"), work.on_dimex()])?;
        let [textbook, guards, run] = all.map(|rounds| rounds.rate());
        ratios.push(guards.over(&textbook));
        let (of_guards, of_run) = (times(guards.over(&textbook)), times(run.over(&textbook)));
        rows.push(row![processes, textbook, guards, of_guards, run, of_run]);
    }
    let mean = times(geometric_mean(&ratios));
    let title = format!("Guards, thousands of entries per second: {mean} the textbook design");
    print_table(&title, &["N", "Textbook", "Guards", "Ratio", "dimex run", "Ratio"], rows);
    Ok(())
}

pub fn beside_busy_loops() -> Result<()> {
    let contest = |processes| {
        let work = Work::new(RICART_AGRAWALA, processes, 1e5);
        let all = in_turn([work.on_dimex(), work.on("blocking"), work.on("ractor")])?;
        let [ours, blocking, ractor] = all.map(|rounds| rounds.rate());
        Ok(row![processes, ours, blocking, times(ours.over(&blocking)), ractor])
    };
    let is_over = AtomicBool::new(false);
    let rows = thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| while !hint::black_box(is_over.load(Ordering::Relaxed)) {});
        }
        let rows: Result<_> = [5, 16].into_iter().map(contest).collect();
        is_over.store(true, Ordering::Relaxed);
        rows
    });
    let title = "Beside two busy loops, thousands of entries per second";
    print_table(title, &["N", "dimex run", "Blocking recv", "Ratio", "ractor"], rows?);
    Ok(())
}

pub fn tracing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut rows = Vec::new();
    for processes in [2, 5, 16, 64] {
        let work = Work::new(RICART_AGRAWALA, processes, 1.5e6);
        let mut recorded = work.on_dimex();
        recorded.arg("--trace").arg(folder.path().join("trace.jsonl"));
        let [without, with] = in_turn([work.on_dimex(), recorded])?;
        let writing = with.of(|one| one.seconds - one.number("/elapsed_ns") / 1e9);
        let (without, with) = (without.rate(), with.rate());
        rows.push(row![processes, without, with, times(with.over(&without)), writing]);
    }
    let title = "Recording a trace, thousands of entries per second";
    print_table(title, &["N", "Without", "With", "Ratio", "Writing afterwards, s"], rows);
    Ok(())
}

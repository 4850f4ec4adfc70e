//! Entries per second, with every process contending and no delay.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{hint, thread};

use anyhow::Result;
use dimex::catalogue;

use crate::child::{dimex, peer};
use crate::contest::{geometric_mean, in_turn, print_table, row, times};

const SIZES: [usize; 5] = [2, 5, 16, 64, 256];
const RICART_AGRAWALA: &str = "ricart-agrawala";
const TOKEN_RING: &str = "token-ring";
const ALGORITHMS: [&str; 4] = [RICART_AGRAWALA, "central", TOKEN_RING, "maekawa"];

/// The same work for every contestant.
struct Work {
    algorithm: &'static str,
    processes: usize,
    entries: u64,
}

impl Work {
    /// About `messages` messages in all, where a hand-over weighs as much as eight.
    fn new(algorithm: &'static str, processes: usize, messages: f64) -> Self {
        Self::weighing(algorithm, processes, messages, 8.0)
    }

    /// With a thread for each process, a hand-over costs the more, the more threads there are.
    fn for_many_threads(algorithm: &'static str, processes: usize, messages: f64) -> Self {
        Self::weighing(algorithm, processes, messages, 100.min(4 * processes) as f64)
    }

    fn weighing(algorithm: &'static str, processes: usize, messages: f64, hand_over: f64) -> Self {
        let listing = catalogue().iter().find(|listing| listing.algorithm.name() == algorithm);
        let cost = listing.and_then(|listing| listing.claims?.messages_when_saturated(processes));
        let all = messages / (cost.expect("it has a formula") + hand_over);
        Self { algorithm, processes, entries: (all / processes as f64).ceil() as u64 }
    }

    fn on_dimex(&self) -> Command {
        let Self { algorithm, processes, entries } = self;
        dimex(&format!(
            "run {algorithm} -n {processes} --entries {entries} --delay 0 --no-properties"
        ))
    }

    fn on_shared_threads(&self) -> Command {
        let mut command = self.on_dimex();
        command.args(["--threads", "2"]);
        command
    }

    fn on(&self, design: &str) -> Command {
        let Self { algorithm, processes, entries } = self;
        peer(&format!("{design} {algorithm} {processes} {entries}"))
    }
}

pub fn shared() -> Result<()> {
    against_ractor("--threads 2", |algorithm, processes| {
        let work = Work::new(algorithm, processes, 2e6);
        [work.on_shared_threads(), work.on("ractor")]
    })
}

pub fn dedicated() -> Result<()> {
    against_ractor("A thread for each process", |algorithm, processes| {
        let work = Work::for_many_threads(algorithm, processes, 1.5e6);
        [work.on_dimex(), work.on("ractor")]
    })
}

/// Prints dimex's rate, and its ratio to ractor's.
fn against_ractor(
    mode: &str,
    contestants: impl Fn(&'static str, usize) -> [Command; 2],
) -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), ALGORITHMS.map(|_| Vec::new()));
    for processes in SIZES {
        let mut row = row![processes];
        for (algorithm, ratios) in ALGORITHMS.into_iter().zip(&mut ratios) {
            let [ours, ractor] = in_turn(contestants(algorithm, processes))?.map(|all| all.rate());
            ratios.push(ours.over(&ractor));
            row.push(format!("{ours}, {}", times(ours.over(&ractor))));
        }
        rows.push(row);
    }
    let means = ratios.map(|ratios| times(geometric_mean(&ratios)));
    rows.push([&row!["Geometric mean"][..], &means].concat());
    let title = format!("{mode}: thousands of entries per second, and the ratio to ractor");
    print_table(&title, &[&["N"][..], &ALGORITHMS].concat(), rows);
    Ok(())
}

pub fn baton() -> Result<()> {
    let mut rows = Vec::new();
    for processes in SIZES {
        let work = Work::for_many_threads(TOKEN_RING, processes, 8e5);
        let [ring, baton] = in_turn([work.on_dimex(), work.on("baton")])?.map(|all| all.rate());
        rows.push(row![processes, ring, baton, times(ring.over(&baton))]);
    }
    let title = "A thread for each process, thousands of hops per second";
    print_table(title, &["N", TOKEN_RING, "Baton", "Ratio"], rows);
    Ok(())
}

pub fn guards() -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), [Vec::new(), Vec::new()]);
    for processes in SIZES {
        let work = Work::new(RICART_AGRAWALA, processes, 3e5);
        let all = in_turn(["textbook", "guards", "guards-shared"].map(|design| work.on(design)))?;
        let [textbook, own, shared] = all.map(|rounds| rounds.rate());
        let (of_own, of_shared) = (own.over(&textbook), shared.over(&textbook));
        ratios[0].push(of_own);
        ratios[1].push(of_shared);
        rows.push(row![processes, textbook, own, times(of_own), shared, times(of_shared)]);
    }
    let [of_own, of_shared] = ratios.map(|ratios| times(geometric_mean(&ratios)));
    rows.push(row!["Geometric mean", "", "", of_own, "", of_shared]);
    let header = ["N", "Textbook", "Default", "Ratio", "Shared", "Ratio"];
    print_table("Guards, thousands of entries per second", &header, rows);
    Ok(())
}

pub fn beside_busy_loops() -> Result<()> {
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| while !hint::black_box(is_over.load(Ordering::Relaxed)) {});
        }
        let outcome = contend_with_busy_loops();
        is_over.store(true, Ordering::Relaxed);
        outcome
    })
}

fn contend_with_busy_loops() -> Result<()> {
    against_ractor("--threads 2 beside two busy loops", |algorithm, processes| {
        let work = Work::new(algorithm, processes, 7e5);
        [work.on_shared_threads(), work.on("ractor")]
    })?;
    let mut rows = Vec::new();
    for processes in [5, 16] {
        let work = Work::new(RICART_AGRAWALA, processes, 5e4);
        let all = in_turn([work.on_dimex(), work.on("blocking")])?;
        let [ours, blocking] = all.map(|rounds| rounds.rate());
        rows.push(row![processes, ours, blocking, times(ours.over(&blocking))]);
    }
    let title = "A thread for each process beside two busy loops, thousands of entries per second";
    print_table(title, &["N", "dimex run", "Blocking recv", "Ratio"], rows);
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

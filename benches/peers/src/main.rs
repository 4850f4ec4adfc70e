//! Runs dimex and its peers in turn on the same work, and prints medians, spread and ratios.
//!
//! `cargo bench --manifest-path benches/peers/Cargo.toml [-- SECTION...]`

mod actors;
mod baton;
mod checking;
mod child;
mod contest;
mod growth;
mod machine;
mod on_channels;
mod on_ractor;
mod on_stateright;
mod paxos;
mod peer;
mod threads;
mod throughput;

use std::env;

use anyhow::{Result, ensure};

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: [Section; 18] = [
    // First, since a child's peak memory is reported as at least this process's own.
    ("growth", growth::tenfold),
    ("mailboxes", actors::memory),
    ("actors", actors::against_ractor),
    ("shared", throughput::shared),
    ("dedicated", throughput::dedicated),
    ("baton", throughput::baton),
    ("guards", throughput::guards),
    ("busy", throughput::beside_busy_loops),
    ("tracing", throughput::tracing),
    ("delays", growth::lateness),
    ("idle", growth::idle),
    ("memory", growth::memory),
    ("threads", threads::against_loom),
    ("sampler", threads::against_shuttle),
    ("checker", checking::against_stateright),
    ("paxos", checking::on_paxos),
    ("histories", checking::long_history),
    ("reach", checking::reach),
];

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).filter(|word| word != "--bench").collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match &words[..] {
        ["peer", "actors", job @ ..] => return actors::main(job),
        ["peer", "threads", job @ ..] => return threads::job::main(job),
        ["peer", job @ ..] => return peer::main(job),
        _ => {}
    }
    let names = SECTIONS.map(|(name, _)| name);
    ensure!(words.iter().all(|word| names.contains(word)), "the sections are {names:?}");
    child::build_dimex()?;
    for (name, section) in SECTIONS {
        // `reach` takes a quarter of an hour, so it runs only when it is named.
        if words.contains(&name) || (words.is_empty() && name != "reach") {
            section()?;
        }
    }
    Ok(())
}

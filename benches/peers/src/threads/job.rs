//! One search in a process of its own: `threads CHECKER PROGRAM SIZE`. It prints JSON.

#![allow(clippy::duplicate_mod, reason = "one source for each checker is the purpose")]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::json;

#[path = "."]
mod on_dimex {
    use dimex as checker;
    pub mod programs;
}

#[path = "."]
mod on_loom {
    use loom as checker;
    pub mod programs;
}

#[path = "."]
mod on_shuttle {
    use shuttle as checker;
    pub mod programs;
}

const SAMPLES: usize = 20_000;
/// A shorter search is repeated, so that the clock can time it.
const SHORTEST: Duration = Duration::from_millis(200);

static STARTS: AtomicUsize = AtomicUsize::new(0);

pub fn main(job: &[&str]) -> Result<()> {
    let &[checker, name, size] = job else { bail!("{job:?} is no job") };
    let size: usize = size.parse()?;
    let program = match checker {
        "loom" => on_loom::programs::named(name),
        "shuttle" => on_shuttle::programs::named(name),
        _ => on_dimex::programs::named(name),
    };
    let program = program.context("there is no such program")?;
    let model = move || {
        STARTS.fetch_add(1, Relaxed);
        program(size);
    };
    let mut sampler = dimex::model::Builder::new();
    sampler.samples = Some(SAMPLES);

    let (start, mut searches) = (Instant::now(), 0);
    while start.elapsed() < SHORTEST {
        match checker {
            "loom" => loom::model(model),
            "shuttle" => shuttle::check_random(model, SAMPLES),
            "dimex" => assert!(dimex::model::Builder::new().explore(model).failure.is_none()),
            "sampler" => assert!(sampler.explore(model).failure.is_none()),
            _ => bail!("there is no checker `{checker}`"),
        }
        searches += 1;
    }
    let seconds = start.elapsed().as_secs_f64() / searches as f64;
    println!("{}", json!({ "seconds": seconds, "starts": STARTS.load(Relaxed) / searches }));
    Ok(())
}

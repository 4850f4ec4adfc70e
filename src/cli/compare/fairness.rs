//! How often a later request is served first.

use std::time::Duration;

use crate::Workload;
use anyhow::Result;
use serde::Serialize;

use super::bench::{Bench, T, mean, standard_error};
use super::visits::{Visit, Visits};

#[derive(Serialize)]
pub struct Fairness {
    /// The share of entries, from 0 to 1, that waited for a request made after their own.
    pub overtaken: f64,
    /// The most later requests that one entry waited for.
    pub most_overtakes: usize,
    /// The standard error of `overtaken`.
    #[serde(skip)]
    #[cfg_attr(not(feature = "plots"), expect(dead_code, reason = "only the plots' page asks"))]
    pub noise: f64,
}

pub fn measure(bench: &Bench) -> Result<Fairness> {
    // Requests race only if delays differ, and if they follow each other within a delay or so.
    let setup = bench.setup().delay(Duration::ZERO..T * 2);
    let workload = Workload::new().entries(bench.rounds()).hold(T / 10);
    let (visits, _) = Visits::record(bench, setup, &workload, bench.processes)?;
    let overtakes: Vec<usize> =
        visits.steady.map(|index| overtakes(&visits.all[index], &visits.all[..index])).collect();
    let overtaken = Vec::from_iter(overtakes.iter().map(|&count| f64::from(count > 0)));
    Ok(Fairness {
        noise: standard_error(&overtaken),
        overtaken: mean(overtaken.into_iter()),
        most_overtakes: overtakes.into_iter().max().unwrap_or(0),
    })
}

fn overtakes(visit: &Visit, served_before: &[Visit]) -> usize {
    let meanwhile = served_before.iter().rev().take_while(|other| other.entered > visit.requested);
    meanwhile.filter(|other| other.requested > visit.requested).count()
}

//! Taking turns, and summing up.

use std::fmt;
use std::process::Command;

use anyhow::Result;
use comfy_table::{Table, presets};

use crate::child::{Measurement, measure};

const ROUNDS: usize = 5;

/// One contestant's measurements.
pub struct Rounds(Vec<Measurement>);

/// A median, which prints with half the range of the rounds as its spread.
pub struct Figure {
    pub median: f64,
    spread: f64,
}

/// Runs each command once in every round, so that a slow spell of the machine hits all alike.
pub fn in_turn<const N: usize>(mut commands: [Command; N]) -> Result<[Rounds; N]> {
    let mut all = [(); N].map(|()| Rounds(Vec::new()));
    for _ in 0..ROUNDS {
        for (command, rounds) in commands.iter_mut().zip(&mut all) {
            rounds.0.push(measure(command)?);
        }
    }
    Ok(all)
}

impl Rounds {
    pub fn of(&self, value: impl Fn(&Measurement) -> f64) -> Figure {
        let mut values: Vec<f64> = self.0.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        let median = values[ROUNDS / 2];
        Figure { median, spread: (values[ROUNDS - 1] - values[0]) / 2.0 / median }
    }

    /// Thousands of entries per second.
    pub fn rate(&self) -> Figure {
        self.of(|one| one.number("/entries_per_second") / 1e3)
    }
}

impl Figure {
    pub fn over(&self, other: &Self) -> f64 {
        self.median / other.median
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = (2.0 - self.median.log10().floor()).clamp(0.0, 3.0) as usize;
        write!(f, "{:.decimals$} ±{:.0}%", self.median, self.spread * 100.0)
    }
}

pub fn times(ratio: f64) -> String {
    format!("{ratio:.2}x")
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

pub fn print_table(title: &str, header: &[&str], rows: Vec<Vec<String>>) {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    println!("\n{title}\n\n{table}");
}

/// A table's row from values of any printable types.
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { vec![$($cell.to_string()),+] };
}
pub(crate) use row;

//! What is plotted, and who wins.

use super::plot::{Plot, Series};
use super::row::Row;
use super::sheets::{HAND_OVERS, LIGHT_LOADS, Surprise};

pub struct Figure {
    pub title: &'static str,
    unit: &'static str,
    pub caption: &'static str,
    pub surprises: &'static [Surprise],
    is_more_better: bool,
    value: fn(&Row) -> Option<f64>,
    /// The standard error of the value.
    noise: fn(&Row) -> f64,
}

/// Values that are no further apart than so many standard errors are too close to call.
const TOO_CLOSE: f64 = 3.0;
/// One short run on threads does not tell its own noise. This share of its value is taken for it.
const NOISE_OF_THREADS: f64 = 0.1;

/// Who has the best value at one number of processes.
pub struct Lead {
    pub processes: usize,
    /// The best, and all that are within the noise of it, from the best down.
    pub names: Vec<&'static str>,
    /// As it is shown, if they all have the same.
    pub value: Option<String>,
}

const fn cost(
    title: &'static str,
    unit: &'static str,
    caption: &'static str,
    value: fn(&Row) -> Option<f64>,
) -> Figure {
    Figure { title, unit, caption, surprises: &[], is_more_better: false, value, noise: |_| 0.0 }
}

const FIGURES: [Figure; 9] = [
    Figure {
        surprises: &LIGHT_LOADS,
        noise: |row| row.light.noise_of_messages,
        ..cost("Messages per entry, light load", "messages", "One process asks at a time.", |row| {
            Some(row.light.messages)
        })
    },
    cost(
        "Messages per entry, saturated",
        "messages",
        "Every process asks again as soon as it leaves.",
        |row| Some(row.saturated.messages),
    ),
    cost(
        "Load on the busiest process",
        "messages per entry",
        "The messages that it sends and receives per entry, saturated.",
        |row| Some(row.saturated.busiest),
    ),
    Figure {
        noise: |row| row.light.noise_of_response,
        ..cost(
            "Response time",
            "message delays",
            "Message delays from request to entry, under light load.",
            |row| Some(row.light.response),
        )
    },
    Figure {
        surprises: &HAND_OVERS,
        ..cost(
            "Hand-over time, saturated",
            "message delays",
            "Message delays from one exit to the next entry.",
            |row| row.saturated.hand_over,
        )
    },
    cost(
        "Hand-over time, two contenders",
        "message delays",
        "Message delays from exit to entry, as the last process takes turns with each other one.",
        |row| Some(row.pair_hand_over),
    ),
    Figure {
        noise: |row| row.fairness.noise * 100.0,
        ..cost(
            "Overtaken entries",
            "% of entries",
            "The percentage that waited for a later request, saturated, with random delays.",
            |row| Some(row.fairness.overtaken * 100.0),
        )
    },
    cost(
        "Blocked by the crash of an idle process",
        "processes",
        "How many of the others wait for ever, as a mean over who crashes. No recovery.",
        |row| Some(row.crash.mean_blocked_by_idle()),
    ),
    Figure {
        is_more_better: true,
        noise: |row| row.entries_per_second.unwrap_or(0.0) * NOISE_OF_THREADS,
        ..cost(
            "Throughput on real threads",
            "entries per second",
            "Entries per second. It depends on the machine and its load.",
            |row| row.entries_per_second,
        )
    },
];

/// The figures for which anything was measured.
pub fn measured(rows: &[Row]) -> impl Iterator<Item = &'static Figure> {
    FIGURES.iter().filter(|figure| rows.iter().any(|row| (figure.value)(row).is_some()))
}

impl Figure {
    pub fn plot(&self, rows: &[Row]) -> Plot {
        let mut series: Vec<Series> = Vec::new();
        for row in rows {
            let point = (self.value)(row).map(|value| (row.processes, value));
            match series.iter_mut().find(|series| series.name == row.algorithm) {
                Some(series) => series.points.extend(point),
                None => series.push(Series { name: row.algorithm, points: Vec::from_iter(point) }),
            }
        }
        Plot { title: self.title, unit: self.unit, series }
    }

    pub fn leads(&self, rows: &[Row]) -> Vec<Lead> {
        let sizes = rows.chunk_by(|one, next| one.processes == next.processes);
        sizes.filter_map(|rivals| self.lead(rivals)).collect()
    }

    fn lead(&self, rivals: &[Row]) -> Option<Lead> {
        let mut ranking =
            Vec::from_iter(rivals.iter().filter_map(|row| Some(((self.value)(row)?, row))));
        let sign = if self.is_more_better { -1.0 } else { 1.0 };
        ranking.sort_by(|one, other| (sign * one.0).total_cmp(&(sign * other.0)));
        let &(best, leader) = ranking.first()?;
        let is_alike = |value| Plot::label(value) == Plot::label(best);
        ranking.retain(|&(value, row)| {
            let noise = (self.noise)(row).hypot((self.noise)(leader));
            is_alike(value) || (value - best).abs() <= TOO_CLOSE * noise
        });
        Some(Lead {
            processes: leader.processes,
            names: ranking.iter().map(|(_, row)| row.algorithm).collect(),
            value: ranking.iter().all(|&(value, _)| is_alike(value)).then(|| Plot::label(best)),
        })
    }

    pub fn superlative(&self) -> &'static str {
        if self.is_more_better { "Highest" } else { "Lowest" }
    }
}

//! What is plotted, and who wins.

use super::plot::{Plot, Series};
use super::row::Row;
use super::sheets::{HAND_OVERS, LIGHT_LOADS, Surprise};

pub struct Figure {
    pub title: &'static str,
    pub caption: &'static str,
    pub surprises: &'static [Surprise],
    is_more_better: bool,
    value: fn(&Row) -> Option<f64>,
}

const fn cost(
    title: &'static str,
    caption: &'static str,
    value: fn(&Row) -> Option<f64>,
) -> Figure {
    Figure { title, caption, surprises: &[], is_more_better: false, value }
}

const FIGURES: [Figure; 9] = [
    Figure {
        surprises: &LIGHT_LOADS,
        ..cost("Messages per entry, light load", "One process asks at a time.", |row| {
            Some(row.light.messages)
        })
    },
    cost(
        "Messages per entry, saturated",
        "Every process asks again as soon as it leaves.",
        |row| Some(row.saturated.messages),
    ),
    cost(
        "Load on the busiest process",
        "The messages that it sends and receives per entry, saturated.",
        |row| Some(row.saturated.busiest),
    ),
    cost("Response time", "Message delays from request to entry, under light load.", |row| {
        Some(row.light.response)
    }),
    Figure {
        surprises: &HAND_OVERS,
        ..cost(
            "Hand-over time, saturated",
            "Message delays from one exit to the next entry.",
            |row| row.saturated.hand_over,
        )
    },
    cost(
        "Hand-over time, two contenders",
        "Message delays from exit to entry, as the last process takes turns with each other one.",
        |row| Some(row.pair_hand_over),
    ),
    cost(
        "Overtaken entries",
        "The percentage that waited for a later request, saturated, with random delays.",
        |row| Some(row.fairness.overtaken * 100.0),
    ),
    cost(
        "Blocked by the crash of an idle process",
        "How many of the others wait for ever, as a mean over who crashes. No recovery.",
        |row| Some(row.crash.mean_blocked_by_idle()),
    ),
    Figure {
        is_more_better: true,
        ..cost(
            "Throughput on real threads",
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
        Plot { title: self.title, series }
    }

    /// For each number of processes, the best value as it is shown, and all who have it.
    pub fn winners(&self, rows: &[Row]) -> Vec<(usize, String, Vec<&'static str>)> {
        let sizes = rows.chunk_by(|one, next| one.processes == next.processes);
        let winners = sizes.filter_map(|rivals| {
            let values = rivals.iter().filter_map(self.value);
            let best = Plot::label(values.reduce(if self.is_more_better {
                f64::max
            } else {
                f64::min
            })?);
            let has_it = |row: &&Row| (self.value)(row).is_some_and(|it| Plot::label(it) == best);
            let names = rivals.iter().filter(has_it).map(|row| row.algorithm).collect();
            Some((rivals[0].processes, best, names))
        });
        winners.collect()
    }

    pub fn superlative(&self) -> &'static str {
        if self.is_more_better { "Highest" } else { "Lowest" }
    }
}

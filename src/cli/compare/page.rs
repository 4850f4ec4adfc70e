//! The comparison as one HTML file that needs no network: plots, and then the tables.

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Comparison;
use super::plot::{self, Scale, Series};
use super::row::Row;
use super::sheets::{self, SHEETS, Sheet};

/// Each panel's title and families. Eleven lines would be too many for one.
const PANELS: [(&str, &[&str]); 3] = [
    ("Permission", &["permission"]),
    ("Quorum and coordinator", &["quorum", "coordinator"]),
    ("Token", &["token"]),
];

struct Figure {
    title: &'static str,
    caption: &'static str,
    scale: Scale,
    value: fn(&Row) -> Option<f64>,
}

impl Figure {
    fn plottable(&self, row: &Row) -> Option<f64> {
        // Zero has no logarithm.
        (self.value)(row).filter(|&value| value > 0.0 || matches!(self.scale, Scale::Linear))
    }
}

const FIGURES: [Figure; 9] = [
    Figure {
        title: "Messages per entry, light load",
        caption: "On a logarithmic scale. The ring's token moves whether or not anyone asks, so \
                  its cost is the time between requests.",
        scale: Scale::Logarithmic,
        value: |row| Some(row.light.messages),
    },
    Figure {
        title: "Messages per entry, saturated",
        caption: "On a logarithmic scale. Every process asks again as soon as it leaves.",
        scale: Scale::Logarithmic,
        value: |row| Some(row.saturated.messages),
    },
    Figure {
        title: "Load on the busiest process",
        caption: "The messages that it sends and receives per entry, saturated.",
        scale: Scale::Linear,
        value: |row| Some(row.saturated.busiest),
    },
    Figure {
        title: "Response time",
        caption: "Message delays from request to entry, under light load.",
        scale: Scale::Linear,
        value: |row| Some(row.light.response),
    },
    Figure {
        title: "Hand-over time, saturated",
        caption: "Message delays from one exit to the next entry.",
        scale: Scale::Linear,
        value: |row| row.saturated.hand_over,
    },
    Figure {
        title: "Hand-over time, two contenders",
        caption: "The same, as the last process takes turns with each of the others.",
        scale: Scale::Linear,
        value: |row| Some(row.pair_hand_over),
    },
    Figure {
        title: "Overtaken entries",
        caption: "The percentage that waited for a later request, saturated, with random delays.",
        scale: Scale::Linear,
        value: |row| Some(row.fairness.overtaken * 100.0),
    },
    Figure {
        title: "Blocked by the crash of an idle process",
        caption: "How many of the others wait for ever, as a mean over who crashes. No recovery.",
        scale: Scale::Linear,
        value: |row| Some(row.crash.mean_blocked_by_idle()),
    },
    Figure {
        title: "Throughput on real threads",
        caption: "Entries per second, on a logarithmic scale. It depends on the machine and its load.",
        scale: Scale::Logarithmic,
        value: |row| row.entries_per_second,
    },
];

pub fn render(comparison: &Comparison) -> Result<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "dimex compare" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Distributed locks, side by side" }
                p { (sheets::conditions(comparison).join(" ")) }
                @for figure in &FIGURES { (plots(figure, &comparison.rows)?) }
                @for sheet in &SHEETS { (table(sheet, &comparison.rows)) }
            }
        }
    };
    Ok(page.into_string())
}

fn plots(figure: &Figure, rows: &[Row]) -> Result<Markup> {
    let values = || rows.iter().filter_map(|row| figure.plottable(row));
    let (Some(least), Some(most)) = (values().reduce(f64::min), values().reduce(f64::max)) else {
        return Ok(html! {});
    };
    Ok(html! {
        h2 { (figure.title) }
        p { (figure.caption) }
        div.panels {
            @for (title, families) in PANELS {
                @let series = series(figure, families, rows);
                @if !series.is_empty() {
                    div role="img" aria-label={ (figure.title) ": " (title) } {
                        (PreEscaped(plot::panel(title, &series, figure.scale, least..most)?))
                    }
                }
            }
        }
    })
}

fn series(figure: &Figure, families: &[&str], rows: &[Row]) -> Vec<Series> {
    let mut all: Vec<Series> = Vec::new();
    for row in rows.iter().filter(|row| families.contains(&row.family)) {
        let point = figure.plottable(row).map(|value| (row.processes, value));
        match all.iter_mut().find(|series| series.name == row.algorithm) {
            Some(series) => series.points.extend(point),
            None => all.push(Series { name: row.algorithm, points: Vec::from_iter(point) }),
        }
    }
    all
}

fn table(sheet: &Sheet, rows: &[Row]) -> Markup {
    html! {
        h2 { (sheet.title) }
        dl { @for [term, meaning] in sheet.key { dt { (term) } dd { (meaning) } } }
        div.scrolls { table {
            @for rows in rows.chunk_by(|one, next| one.processes == next.processes) {
                tbody {
                    tr.headings {
                        th scope="rowgroup" { "N = " (rows[0].processes) }
                        @for column in sheet.columns {
                            th scope="col" { (column.heading[0]) br; (column.heading[1]) }
                        }
                    }
                    @for row in rows {
                        tr {
                            th scope="row" { (row.algorithm) }
                            @for column in sheet.columns { td { ((column.cell)(row)) } }
                        }
                    }
                }
            }
        } }
    }
}

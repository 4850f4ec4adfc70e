//! The comparison as one HTML file that needs no network: plots, and then the tables.

use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::figures::{self, Figure, Lead};
use super::plot;
use super::row::{Comparison, Row};
use super::sheets::{self, SHEETS, Sheet};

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
                @for figure in figures::measured(&comparison.rows) {
                    (section(figure, &comparison.rows)?)
                }
                @for sheet in &SHEETS { (table(sheet, &comparison.rows)) }
            }
        }
    };
    Ok(page.into_string())
}

fn section(figure: &Figure, rows: &[Row]) -> Result<Markup> {
    Ok(html! {
        section {
            div role="img" aria-label=(figure.title) {
                (PreEscaped(plot::svg(&[figure.plot(rows)])?))
            }
            div {
                p { (figure.caption) }
                @if rows.iter().any(|row| row.algorithm != rows[0].algorithm) {
                    h2 { (figure.superlative()) }
                    dl.winners {
                        @for Lead { processes, names, value } in figure.leads(rows) {
                            dt { "N = " (processes) }
                            @match value {
                                Some(value) => dd { (names.join(", ")) ": " (value) },
                                None => dd { "too close to call: " (names.join(", ")) },
                            }
                        }
                    }
                }
                @for (algorithm, why) in sheets::surprises(rows, figure.surprises) {
                    p { b { (algorithm) } " " (why) }
                }
            }
        }
    })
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

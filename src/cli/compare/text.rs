//! The comparison as plain text, within 100 columns.

use comfy_table::{CellAlignment, Table, presets};

use super::row::Comparison;
use super::sheets::{self, HAND_OVERS, LIGHT_LOADS, SHEETS, Sheet};
use crate::cli::output;

pub fn render(comparison: &Comparison) -> String {
    let mut sections = vec![sheets::conditions(comparison).join("\n")];
    for sheet in &SHEETS {
        sections.push(format!("{}\n{}", sheet.title, figures(sheet, comparison)));
        sections.push(output::table(sheet.key));
    }
    let surprises = sheets::surprises(&comparison.rows, &[&LIGHT_LOADS[..], &HAND_OVERS].concat());
    sections.extend(surprises.iter().map(|(algorithm, why)| format!("{algorithm} {why}")));
    let rows = output::count(comparison.rows.len(), "row", "rows");
    sections.extend(
        comparison.interrupted.then(|| format!("The comparison was interrupted after {rows}.")),
    );
    sections.join("\n\n")
}

fn figures(sheet: &Sheet, comparison: &Comparison) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    for rows in comparison.rows.chunk_by(|one, next| one.processes == next.processes) {
        // Each size repeats the headings, since the whole is taller than a screen.
        let headings =
            sheet.columns.iter().map(|column| format!("\n{}", column.heading.join("\n")));
        table.add_row(line(format!("\n\nN = {}", rows[0].processes), headings));
        for row in rows {
            let cells = sheet.columns.iter().map(|column| (column.cell)(row));
            table.add_row(line(row.algorithm.to_owned(), cells));
        }
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((2, 0)));
    table.column_iter_mut().skip(1).for_each(|one| one.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

fn line(label: String, cells: impl Iterator<Item = String>) -> Vec<String> {
    [label].into_iter().chain(cells).collect()
}

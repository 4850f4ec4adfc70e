//! The comparison as CSV, with a column for each figure of the JSON.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::row::Row;

pub fn render(rows: &[Row]) -> Result<String> {
    let mut names: IndexSet<String> = ["algorithm", "family", "processes"].map(String::from).into();
    let mut records = Vec::new();
    for row in rows {
        let mut cells = IndexMap::new();
        flatten("", serde_json::to_value(row)?, &mut cells);
        names.extend(cells.keys().cloned());
        records.push(cells);
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&names)?;
    for cells in records {
        writer.write_record(names.iter().map(|name| cells.get(name).map_or("", String::as_str)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn flatten(name: &str, value: Value, cells: &mut IndexMap<String, String>) {
    let cell = match value {
        Value::Object(fields) => {
            for (field, value) in fields {
                flatten(format!("{name}.{field}").trim_start_matches('.'), value, cells);
            }
            return;
        }
        Value::Null => String::new(),
        // A spreadsheet would take it for a formula.
        Value::String(text) if text.starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        Value::String(text) => text,
        other => other.to_string(),
    };
    cells.insert(name.to_owned(), cell);
}

//! The forms in which a comparison can be written.

use std::path::Path;

use anyhow::{Result, bail};

use super::row::Comparison;
use super::{figures, page, plot, spreadsheet, text};

#[derive(Clone, Copy)]
pub enum Format {
    Html,
    Svg,
    Csv,
    Json,
    Text,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm" | "") => Self::Html,
            Some("svg") => Self::Svg,
            Some("csv") => Self::Csv,
            Some("json") => Self::Json,
            Some("txt") => Self::Text,
            _ => bail!(
                "the name {} gives no format; end it in .html, .svg, .csv, .json or .txt",
                path.display()
            ),
        })
    }

    pub fn render(self, comparison: &Comparison) -> Result<String> {
        let rows = &comparison.rows;
        match self {
            Self::Html => page::render(comparison),
            Self::Svg => {
                plot::svg(&Vec::from_iter(figures::measured(rows).map(|it| it.plot(rows))))
            }
            Self::Csv => spreadsheet::render(rows),
            Self::Json => Ok(serde_json::to_string(comparison)? + "\n"),
            Self::Text => Ok(text::render(comparison) + "\n"),
        }
    }
}

//! The forms in which a comparison can be written.

use std::path::Path;

use anyhow::{Result, bail};

use super::row::Comparison;
#[cfg(feature = "plots")]
use super::{figures, page, plot};
use super::{spreadsheet, text};

#[derive(Clone, Copy)]
pub enum Format {
    #[cfg(feature = "plots")]
    Html,
    #[cfg(feature = "plots")]
    Svg,
    Csv,
    Json,
    Text,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            #[cfg(feature = "plots")]
            Some("html" | "htm" | "") => Self::Html,
            #[cfg(feature = "plots")]
            Some("svg") => Self::Svg,
            #[cfg(not(feature = "plots"))]
            Some("html" | "htm" | "" | "svg") => bail!(
                "this program is built without plots; add \"plots\" to the features of dimex in \
                 Cargo.toml, or end the name in .csv, .json or .txt"
            ),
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
            #[cfg(feature = "plots")]
            Self::Html => page::render(comparison),
            #[cfg(feature = "plots")]
            Self::Svg => {
                plot::svg(&Vec::from_iter(figures::measured(rows).map(|it| it.plot(rows))))
            }
            Self::Csv => spreadsheet::render(rows),
            Self::Json => Ok(serde_json::to_string(comparison)? + "\n"),
            Self::Text => Ok(text::render(comparison) + "\n"),
        }
    }
}

//! `dimex show`

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;

use super::failure::not_in_full;
use super::files;
use super::output::{print, warn};
use crate::render::{Axis, Diagram, Format};
use crate::{Trace, Verdict};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file from `--trace`
    trace: PathBuf,
    /// What to make [default: by the extension of FILE, or text]
    #[arg(long, ignore_case = true)]
    format: Option<FormatName>,
    /// Write to this file, and not to stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The time axis, in svg and html
    #[arg(long, ignore_case = true, default_value = "logical")]
    axis: AxisName,
    /// Only these steps, such as 100..140 or 100.., in any format but html
    #[arg(long, value_name = "FIRST..LAST", value_parser = steps)]
    steps: Option<RangeInclusive<usize>>,
    /// Draw heartbeats, receipts and other control messages even where they lead to nothing
    #[arg(long)]
    control: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// Lanes beside the numbered steps (.txt)
    Text,
    /// A picture of what matters most, or of up to 500 --steps (.svg)
    Svg,
    /// An offline page to step through (.html)
    Html,
    /// For Perfetto (.json)
    Perfetto,
    /// For ShiViz (.log)
    Shiviz,
}

#[derive(Clone, Copy, ValueEnum)]
enum AxisName {
    /// Order alone
    Logical,
    /// The trace's own times
    Real,
}

impl Args {
    fn format(&self) -> Result<Format> {
        let name = match (self.format, &self.output) {
            (Some(name), _) => name,
            (None, Some(path)) => format_of(path)?,
            (None, None) => FormatName::Text,
        };
        Ok(match name {
            FormatName::Text => Format::Text,
            FormatName::Svg => Format::Svg,
            FormatName::Html => Format::Html,
            FormatName::Perfetto => Format::Perfetto,
            FormatName::Shiviz => Format::ShiViz,
        })
    }

    fn diagram<'a>(&self, trace: &'a Trace) -> Diagram<'a> {
        let diagram = Diagram::new(trace).control(self.control).axis(match self.axis {
            AxisName::Logical => Axis::Logical,
            AxisName::Real => Axis::Real,
        });
        self.steps.iter().cloned().fold(diagram, Diagram::steps)
    }
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    files::check_differs(args.output.as_deref(), &args.trace)?;
    let format = args.format()?;
    files::check_writable(args.output.as_deref())?;
    let trace = files::read_trace(&args.trace)?;
    let mut contents = render(args.diagram(&trace), &trace, format)
        .with_context(|| format!("cannot show {}", args.trace.display()))?;
    // The pictures say this in their titles, and text has none.
    if let (Format::Text, Some(caveats)) = (format, not_in_full(&trace.coverage().caveats())) {
        contents = format!("{}\n\n{caveats}\n", contents.trim_end());
    }
    match &args.output {
        Some(path) => files::write(path, |file| Ok(file.write_all(contents.as_bytes())?))?,
        None => print(contents.trim_end())?,
    }
    // Showing a failure is no failure.
    Ok(Verdict::Ok)
}

/// Adds what a replay tells, if the algorithm is known and agrees. Any other trace is still shown.
fn render(diagram: Diagram, trace: &Trace, format: Format) -> crate::Result<String> {
    let Ok(algorithm) = super::known::find(&trace.header().algorithm) else {
        return diagram.render(format);
    };
    diagram.clone().states(algorithm).render(format).or_else(|error| {
        let page = diagram.render(format)?;
        warn(format_args!("there will be no states, waits or suspicions: {error}"));
        Ok(page)
    })
}

fn format_of(path: &Path) -> Result<FormatName> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    Ok(match extension.to_str() {
        Some("txt") => FormatName::Text,
        Some("svg") => FormatName::Svg,
        Some("html" | "htm") => FormatName::Html,
        Some("json") => FormatName::Perfetto,
        Some("log") => FormatName::Shiviz,
        _ => bail!(
            "the name {} gives no format; add --format, or end it in .txt, .svg, .html, .json or .log",
            path.display()
        ),
    })
}

fn steps(text: &str) -> Result<RangeInclusive<usize>> {
    let number =
        |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    text.split_once("..")
        .and_then(|(first, last)| Some(number(first, 1)?..=number(last, usize::MAX)?))
        .context("give the first and the last step, such as 100..140")
}

//! One panel of a figure, as SVG: a line for each algorithm over the number of processes.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

const SIZE: (u32, u32) = (360, 330);
/// The legend has a strip of its own above the axes, so that it never hides a point.
const LEGEND_HEIGHT: u32 = 66;
const FONT: (&str, u32) = ("sans-serif", 15);

/// A colour, and the outline of a marker. The markers are hollow and differ in reach, so that
/// lines that coincide can still be told apart.
const LOOKS: [(RGBColor, &[(i32, i32)]); 4] = [
    (RGBColor(0, 114, 178), &[(-5, -5), (5, -5), (5, 5), (-5, 5), (-5, -5)]),
    (RGBColor(213, 94, 0), &[(0, -7), (7, 0), (0, 7), (-7, 0), (0, -7)]),
    (RGBColor(0, 135, 95), &[(0, -6), (6, 5), (-6, 5), (0, -6)]),
    (RGBColor(40, 40, 40), &[(-4, -4), (4, 4), (0, 0), (-4, 4), (4, -4)]),
];

pub struct Series {
    pub name: &'static str,
    /// The number of processes, and the value.
    pub points: Vec<(usize, f64)>,
}

#[derive(Clone, Copy)]
pub enum Scale {
    Linear,
    Logarithmic,
}

/// The panels of a figure get the same `values`, and so the same axis.
pub fn panel(title: &str, series: &[Series], scale: Scale, values: Range<f64>) -> Result<String> {
    match scale {
        Scale::Linear => draw(title, series, 0.0..values.end.max(1.0) * 1.08),
        Scale::Logarithmic => {
            // Whole decades, so that there are always two labels.
            let decade = |value: f64| 10_f64.powf(value.log10().floor());
            draw(title, series, (decade(values.start)..decade(values.end) * 10.0).log_scale())
        }
    }
}

fn draw<Axis>(title: &str, series: &[Series], axis: Axis) -> Result<String>
where
    Axis: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let mut svg = String::new();
    let root = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
    let (legend, body) = root.split_vertically(LEGEND_HEIGHT);
    legend.draw(&Text::new(title, (8, 4), FONT.into_font().resize(17.0).style(FontStyle::Bold)))?;

    let sizes = series.iter().flat_map(|series| &series.points).map(|&(processes, _)| processes);
    let mut chart = ChartBuilder::on(&body)
        .margin(10)
        .x_label_area_size(38)
        .y_label_area_size(42)
        .build_cartesian_2d(0..sizes.max().unwrap_or(0) + 1, axis)?;
    chart
        .configure_mesh()
        // No light lines at all would make plotters overflow on an axis of integers.
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.1))
        .x_labels(8)
        .y_labels(7)
        .y_label_formatter(&|&value| tick(value))
        .x_desc("processes, N")
        .label_style(FONT)
        .draw()?;

    for ((place, series), (colour, outline)) in (0..).zip(series).zip(LOOKS.iter().cycle()) {
        let pen = colour.stroke_width(2);
        let marker = || PathElement::new(*outline, pen);
        let points = || series.points.iter().copied();
        chart.draw_series(LineSeries::new(points(), colour))?;
        chart.draw_series(points().map(|point| EmptyElement::at(point) + marker()))?;
        let slot = EmptyElement::at((16 + place % 2 * 170, 35 + place / 2 * 20));
        legend.draw(&(slot + marker() + Text::new(series.name, (13, -5), FONT)))?;
    }
    root.present()?;
    // They all borrow `svg`.
    drop((chart, legend, body, root));
    Ok(svg)
}

/// Short enough for the margin.
fn tick(value: f64) -> String {
    match value {
        1e6.. => format!("{}M", value / 1e6),
        1e3.. => format!("{}k", value / 1e3),
        _ => format!("{}", (value * 100.0).round() / 100.0),
    }
}

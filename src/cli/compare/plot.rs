//! Plots as SVG: a line for each algorithm over the number of processes, with its values and name.

use std::ops::Range;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::render::label::{abridge, printable};

const SIZE: (u32, u32) = (860, 440);
/// Room at the right for the last values and the names.
const NAMES_WIDTH: u32 = 190;
const MAX_NAME_CHARS: usize = 22;
const FONT: (&str, u32) = ("sans-serif", 17);
const LINE_HEIGHT: i32 = 16;
const DIGIT_WIDTH: i32 = 8;
const VALUE_WIDTH: i32 = 64;
/// Sizes that are closer than this part of the axis would crowd, and are spaced evenly.
const MOST_COLUMNS: i32 = 8;
const MOST_TICKS: usize = 16;
/// Values that are further apart than by this factor get a logarithmic axis.
const WIDE_RANGE: f64 = 20.0;

/// Dark enough for text. The first four stay apart for the colour-blind too.
const COLOURS: [RGBColor; 12] = [
    RGBColor(0, 100, 180),
    RGBColor(205, 85, 0),
    RGBColor(0, 130, 90),
    RGBColor(30, 30, 30),
    RGBColor(175, 55, 140),
    RGBColor(135, 105, 0),
    RGBColor(105, 70, 210),
    RGBColor(200, 20, 40),
    RGBColor(0, 150, 175),
    RGBColor(100, 150, 0),
    RGBColor(115, 120, 135),
    RGBColor(100, 45, 20),
];
/// Hollow and of unlike reach, so that points that coincide can be told apart. Their number has no
/// factor in common with that of the colours, so the pairs are long in repeating.
const MARKERS: [&[(i32, i32)]; 5] = [
    &[(-5, -5), (5, -5), (5, 5), (-5, 5), (-5, -5)],
    &[(0, -8), (8, 0), (0, 8), (-8, 0), (0, -8)],
    &[(0, -7), (7, 6), (-7, 6), (0, -7)],
    &[(-5, -5), (5, 5), (0, 0), (-5, 5), (5, -5)],
    &[(0, 7), (7, -6), (-7, -6), (0, 7)],
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub struct Plot {
    pub title: &'static str,
    pub unit: &'static str,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: &'static str,
    /// The number of processes, in ascending order, and the value.
    pub points: Vec<(usize, f64)>,
}

/// A point that is on the canvas.
struct Mark {
    series: usize,
    value: f64,
    x: i32,
    y: i32,
}

/// One picture, with the plots below each other.
pub fn svg(plots: &[Plot]) -> Result<String> {
    let mut svg = String::new();
    let size = (SIZE.0, SIZE.1 * plots.len() as u32);
    let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    root.fill(&WHITE)?;
    for (plot, area) in plots.iter().zip(root.split_evenly((plots.len(), 1))) {
        let values = || plot.series.iter().flat_map(|it| &it.points).map(|&(_, value)| value);
        let (least, most) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
        if least > 0.0 && most > least * WIDE_RANGE {
            let title = format!("{} (logarithmic)", plot.title);
            plot.draw(&root, &area, &title, (least / 1.5..most * 1.3).log_scale())?;
        } else {
            plot.draw(&root, &area, plot.title, 0.0..most.max(1.0) * 1.08)?;
        }
    }
    root.present()?;
    drop(root);
    Ok(svg)
}

impl Plot {
    /// A value as the plots show it.
    pub fn label(value: f64) -> String {
        match value {
            1e6.. => format!("{:.2}M", value / 1e6),
            1e3.. => format!("{:.1}k", value / 1e3),
            _ => format!("{}", (value * 100.0).round() / 100.0),
        }
    }

    fn draw<Axis>(&self, root: &Area, area: &Area, title: &str, axis: Axis) -> Result<()>
    where
        Axis: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let all = self.series.iter().flat_map(|series| &series.points);
        let mut sizes: Vec<i32> = all.map(|&(processes, _)| processes as i32).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let span = sizes[sizes.len() - 1] - sizes[0];
        let is_to_scale = sizes.windows(2).all(|pair| (pair[1] - pair[0]) * MOST_COLUMNS >= span);
        let places =
            if is_to_scale { sizes.clone() } else { (0..).step_by(10).take(sizes.len()).collect() };
        let place_of = |processes| places[sizes.partition_point(|&size| size < processes as i32)];
        let size_at =
            |&place: &i32| sizes[places.partition_point(|&other| other < place)].to_string();
        let (first, last) = (places[0], places[places.len() - 1]);
        let ticks = places.iter().copied().step_by(places.len().div_ceil(MOST_TICKS)).collect();
        let margin = 1 + (last - first) / 10;
        let mut chart = ChartBuilder::on(area)
            .caption(title, FONT.into_font().resize(22.0).style(FontStyle::Bold))
            .margin(10)
            .margin_right(NAMES_WIDTH)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d((first - margin..last + 1).with_key_points(ticks), axis)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.1))
            .y_labels(7)
            .y_label_formatter(&|&value| Self::label(value))
            .x_label_formatter(&size_at)
            .x_desc(if is_to_scale { "processes, N" } else { "processes, N (not to scale)" })
            .y_desc(self.unit)
            .label_style(FONT)
            .draw()?;

        let mut marks = Vec::new();
        for (series, Series { points, .. }) in self.series.iter().enumerate() {
            let points = points.iter().map(|&(processes, value)| (place_of(processes), value));
            let pen = colour(series).mix(0.6).stroke_width(2);
            chart.draw_series(LineSeries::new(points.clone(), pen))?;
            marks.extend(points.map(|point| {
                let (x, y) = chart.backend_coord(&point);
                Mark { series, value: point.1, x, y }
            }));
        }
        marks.sort_by(|one, other| one.x.cmp(&other.x).then(other.value.total_cmp(&one.value)));
        for mark in &marks {
            root.draw(&(EmptyElement::at((mark.x, mark.y)) + marker(mark.series)))?;
        }
        let (_, rows) = chart.plotting_area().get_pixel_range();
        let mut taken = None;
        for column in marks.chunk_by(|one, next| one.x == next.x).rev() {
            let x = column[0].x;
            // Where sizes crowd, the tables have the values.
            if taken.is_none_or(|taken| x + VALUE_WIDTH <= taken) {
                let names_at = taken.is_none().then_some(x + VALUE_WIDTH + 14);
                self.label_column(root, column, &rows, names_at)?;
                taken = Some(x);
            }
        }
        Ok(())
    }

    /// The values of one size, from the top down: left of their points, or right and with names.
    fn label_column(
        &self,
        root: &Area,
        marks: &[Mark],
        room: &Range<i32>,
        names_at: Option<i32>,
    ) -> Result<()> {
        // Rivals that tie share a label, unless it stands beside their names.
        let is_tie = |one: &Mark, next: &Mark| {
            names_at.is_none() && Self::label(one.value) == Self::label(next.value)
        };
        let ties: Vec<&[Mark]> = marks.chunk_by(is_tie).collect();
        let rows = spread(
            ties.iter().map(|tie| tie[0].y).collect(),
            room.start + LINE_HEIGHT / 2..room.end - LINE_HEIGHT / 2,
        );
        for (tie, y) in ties.into_iter().zip(rows) {
            let Mark { series, value, x, .. } = tie[0];
            let ink = if tie.len() == 1 { colour(series) } else { RGBColor(90, 90, 90) };
            let style = FONT.into_font().color(&ink).pos(Pos::new(HPos::Left, VPos::Center));
            let label = Self::label(value);
            let width = DIGIT_WIDTH * label.len() as i32;
            let left = if names_at.is_some() { x + 12 } else { x - 11 - width };
            root.draw(&Rectangle::new([(left - 2, y - 7), (left + width, y + 7)], WHITE.filled()))?;
            root.draw(&Text::new(label, (left, y), style.clone()))?;
            if let Some(x) = names_at {
                let name = Text::new(
                    printable(&abridge(self.series[series].name, MAX_NAME_CHARS)),
                    (13, 0),
                    style,
                );
                root.draw(&(EmptyElement::at((x, y)) + marker(series) + name))?;
            }
        }
        Ok(())
    }
}

fn colour(series: usize) -> RGBColor {
    COLOURS[series % COLOURS.len()]
}

fn marker(series: usize) -> PathElement<(i32, i32)> {
    PathElement::new(MARKERS[series % MARKERS.len()], colour(series).stroke_width(2))
}

/// Moves ascending `rows` a line apart, each crowd around its middle, and within `room`.
fn spread(rows: Vec<i32>, room: Range<i32>) -> Vec<i32> {
    // Each crowd's count, and the sum of the tops that its members would like it to have.
    let mut crowds: Vec<(i32, i32)> = Vec::new();
    let top = |(count, sum): (i32, i32)| {
        (sum / count).min(room.end - (count - 1) * LINE_HEIGHT).max(room.start)
    };
    for row in rows {
        let mut crowd = (1, row);
        while let Some(above) =
            crowds.pop_if(|above| top(*above) + above.0 * LINE_HEIGHT > top(crowd))
        {
            crowd = (above.0 + crowd.0, above.1 + crowd.1 - crowd.0 * above.0 * LINE_HEIGHT);
        }
        crowds.push(crowd);
    }
    let lines = |crowd: (i32, i32)| (0..crowd.0).map(move |line| top(crowd) + line * LINE_HEIGHT);
    crowds.into_iter().flat_map(lines).collect()
}

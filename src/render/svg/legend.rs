//! Explains the marks that a picture has, and no others.

use maud::{Markup, html};

use super::geometry::{Point, Segment};
use super::layout::{LEFT, Layout};
use super::picture::stroke_of;
use super::shapes::{self, INK, LABEL_SIZE, PURPLE, Stroke, px, text_width};
use crate::render::bars::{Activity, Bar};
use crate::render::timeline::Axis;
use crate::trace::EventKind;

const SAMPLE_WIDTH: f64 = 34.0;
const NAME_OFFSET: f64 = 44.0;
const ROW_HEIGHT: f64 = 36.0;

/// Lays the entries out in rows from `top` down, and returns them with the y at which they end.
pub(super) fn draw(layout: &Layout, top: f64) -> (Markup, f64) {
    let (mut x, mut y) = (LEFT, top + ROW_HEIGHT / 2.0);
    let mut placed = Vec::new();
    for (name, sample) in entries(layout) {
        let width = NAME_OFFSET + text_width(name, LABEL_SIZE);
        if x + width > layout.right {
            (x, y) = (LEFT, y + ROW_HEIGHT);
        }
        placed.push(html! {
            g transform={ "translate(" (px(x)) " " (px(y)) ")" } {
                (sample)
                text x=(NAME_OFFSET) y="4" { (name) }
            }
        });
        x += width + 20.0;
    }
    (html! { g class="legend" { @for entry in placed { (entry) } } }, y + ROW_HEIGHT / 2.0)
}

fn entries(layout: &Layout) -> Vec<(&'static str, Markup)> {
    let excerpt = layout.excerpt;
    let bars = layout.lanes.iter().flat_map(|&process| &excerpt.timeline.bars[process]);
    let bars: Vec<&Bar> = bars.filter(|bar| layout.extent(&bar.moments).is_some()).collect();
    let (extent, middle) = ((0.0, SAMPLE_WIDTH), Point { x: SAMPLE_WIDTH / 2.0, y: 0.0 });
    let level = Segment::level(middle.x, middle.y, SAMPLE_WIDTH);

    let number = (layout.axis == Axis::Logical).then_some(1);
    let mut entries = vec![("step", shapes::dot(middle, number))];
    for (name, stroke) in
        [("message", Stroke::Arrives), ("on its way", Stroke::OnItsWay), ("lost", Stroke::Lost)]
    {
        if excerpt.arrows().any(|arrow| stroke_of(layout, arrow) == stroke) {
            entries.push((name, shapes::arrow(level, stroke, INK)));
        }
    }
    use Activity::{Down, Fenced, Holding, Overlapping, Reading, Waiting};
    for activity in [Waiting, Holding, Reading, Overlapping, Fenced, Down] {
        if bars.iter().any(|bar| bar.activity == activity) {
            entries.push((activity.name(), shapes::bar(activity, extent, 0.0)));
        }
    }
    if excerpt.moments().any(|(_, moment)| *moment.kind() == EventKind::Crash) {
        entries.push(("crash", shapes::crash(middle)));
    }
    if bars.iter().any(|bar| bar.is_paused) {
        entries.push(("paused", shapes::pause(extent, 0.0)));
    }
    if excerpt.timeline.splits().iter().any(|split| layout.extent(&split.moments).is_some()) {
        let sample = html! {
            (shapes::shade(extent, (-13.0, 13.0), PURPLE)) (shapes::line(level, PURPLE, "10 4 2 4"))
        };
        entries.push(("partition", sample));
    }
    if !layout.cuts().is_empty() {
        entries.push(("end of a cut link", shapes::cut(extent, 0.0)));
    }
    if !excerpt.folds.is_empty() {
        entries.push(("steps left out", shapes::fold(middle.x, (-13.0, 13.0))));
    }
    for (name, is_in_cycle) in [("waits for", false), ("waits in a cycle", true)] {
        if excerpt.waits().iter().any(|wait| wait.is_in_cycle == is_in_cycle) {
            entries.push((name, shapes::wait(level, is_in_cycle)));
        }
    }
    entries
}

//! The diagram itself, layer by layer from the back.

use maud::{Markup, html};

use super::geometry::{Point, Segment};
use super::labels::{Label, Role};
use super::layout::{Band, LEFT, Layout, TOP};
use super::shapes::{self, GREY, INK, PURPLE, RED, Stroke, px};
use crate::actor::{ProcessId, Verdict};
use crate::render::arrows::{Arrow, Fate};
use crate::render::moments::Moment;
use crate::render::timeline::{Axis, Split};
use crate::trace::{EventKind, Source};

pub(super) fn draw(layout: &Layout, labels: &[Label]) -> Markup {
    let excerpt = layout.excerpt;
    html! {
        @for split in excerpt.timeline.splits() {
            @if excerpt.touches(&split.moments) { (partition(layout, &split)) }
        }
        @for (cut, extent) in layout.cuts() {
            @for end in [cut.from, cut.to] { (shapes::cut(extent, layout.y(end))) }
        }
        @for (x, _) in layout.lulls() { (shapes::shade((x - 5.0, x + 5.0), (TOP, layout.bottom()), GREY)) }
        @if let Some(left) = layout.loop_left() { (round(layout, left)) }
        @else { @for moment in excerpt.violations() { (violation(layout, moment)) } }
        @for &process in &layout.lanes { (lane(layout, process)) }
        @for (x, _) in layout.folds() { (shapes::fold(x, (TOP, layout.bottom()))) }
        @for arrow in excerpt.arrows() { (message(layout, arrow)) }
        @for (index, moment) in excerpt.moments() { (step(layout, index, moment)) }
        @for Label { text, place, role } in labels {
            @match role {
                Role::Message => (shapes::label(text, *place, INK, "normal")),
                Role::Note => (shapes::label(text, *place, INK, "bold")),
                Role::Violation => (shapes::label(text, *place, RED, "bold")),
                Role::Cut => (shapes::label(text, *place, PURPLE, "bold")),
                Role::Side(side) => (shapes::label(text, *place, shapes::side_colour(*side), "bold")),
            }
        }
        @if !excerpt.waits().is_empty() { (waits(layout)) }
        (axis(layout))
    }
}

pub(super) fn stroke_of(layout: &Layout, arrow: &Arrow) -> Stroke {
    match arrow.fate {
        Fate::Lost(end) if layout.excerpt.span.contains(&end) => Stroke::Lost,
        _ if layout.arrives(arrow) => Stroke::Arrives,
        _ => Stroke::OnItsWay,
    }
}

/// Each side has a shade, and a line parts it from the one above.
fn partition(layout: &Layout, split: &Split) -> Markup {
    html! {
        g class="partition" {
            @for (band, Band { side, extent, rows }) in layout.bands(split).into_iter().enumerate() {
                (shapes::shade(extent, rows, shapes::side_colour(side)))
                @let border = Segment::new((extent.0, rows.0), (extent.1, rows.0));
                @if band > 0 { (shapes::line(border, PURPLE, "10 4 2 4")) }
            }
        }
    }
}

fn violation(layout: &Layout, moment: usize) -> Markup {
    let x = layout.x(moment);
    let is_for_ever = layout.excerpt.timeline.trace.verdict() == Verdict::Stuck;
    html! {
        @if is_for_ever { (shapes::shade((x, layout.right), (TOP, layout.bottom()), RED)) }
        (shapes::line(Segment::new((x, TOP), (x, layout.bottom())), RED, "5 3"))
    }
}

fn round(layout: &Layout, left: f64) -> Markup {
    html! {
        g class="loop" {
            (shapes::shade((left, layout.right), (TOP, layout.bottom()), RED))
            (shapes::line(Segment::new((left, TOP), (left, layout.bottom())), RED, "none"))
        }
    }
}

/// After the end, an arrow from each waiter to whom it waits for. Those of a cycle are red.
fn waits(layout: &Layout) -> Markup {
    html! {
        text x=(px(layout.right + 12.0)) y=(TOP) font-weight="bold" { "waits for" }
        @for &process in &layout.lanes {
            @let y = layout.y(process);
            (shapes::line(Segment::new((layout.right, y), (layout.far_right, y)), GREY, "1 4"))
        }
        @for (column, wait) in layout.excerpt.waits().iter().enumerate() {
            @let shaft = layout.wait(column, wait);
            g class="wait" {
                title { "process " (wait.from) " waits for process " (wait.to) }
                (shapes::wait(shaft, wait.is_in_cycle))
            }
        }
    }
}

fn lane(layout: &Layout, process: ProcessId) -> Markup {
    let y = layout.y(process);
    html! {
        text x=(LEFT - 10.0) y=(px(y + 5.0)) font-size="16" font-weight="bold" text-anchor="end" {
            "P" (process)
        }
        @if let Some(role) = layout.excerpt.timeline.role(process) {
            text x="6" y=(px(y + 24.0)) fill=(GREY) { (role) }
        }
        (shapes::line(Segment::new((LEFT, y), (layout.right, y)), GREY, "none"))
        @for bar in &layout.excerpt.timeline.bars[process] {
            @if let Some(extent) = layout.extent(&bar.moments) {
                (shapes::bar(bar.activity, extent, y))
                @if bar.is_paused { (shapes::pause(extent, y)) }
            }
        }
    }
}

fn message(layout: &Layout, arrow: &Arrow) -> Markup {
    let colour = if arrow.is_control { GREY } else { INK };
    html! {
        g class="message" {
            title { (arrow.message()) (arrow.suffix()) }
            (shapes::arrow(layout.shaft(arrow), stroke_of(layout, arrow), colour))
        }
    }
}

fn step(layout: &Layout, index: usize, moment: &Moment) -> Markup {
    let Some(process) = moment.process() else { return html! {} };
    let at = Point { x: layout.x(index), y: layout.y(process) };
    // In real time steps can coincide, and their numbers would cover each other.
    let number = moment.number().filter(|_| layout.axis == Axis::Logical);
    html! {
        g class="step" {
            title { (moment.caption()) }
            @if *moment.kind() == EventKind::Crash { (shapes::crash(at)) }
            @else { (shapes::dot(at, number)) }
        }
    }
}

fn axis(layout: &Layout) -> Markup {
    let name = match (layout.axis, layout.excerpt.timeline.trace.header().source) {
        (Axis::Logical, _) => "logical time",
        (Axis::Real, Source::Threads) => "real time",
        (Axis::Real, Source::Simulator) => "simulated time",
        (Axis::Real, Source::Checker | Source::Shrinker | Source::Loom) => "nominal time",
    };
    let y = layout.bottom();
    html! {
        g fill=(GREY) {
            (shapes::arrow(Segment::new((LEFT, y), (layout.right, y)), Stroke::Arrives, GREY))
            @for (x, time) in layout.ticks() {
                (shapes::line(Segment::new((x, y), (x, y + 5.0)), GREY, "none"))
                text x=(px(x)) y=(px(y + 18.0)) text-anchor="middle" { (format!("{time:?}")) }
            }
            @let drop = if layout.axis == Axis::Real { 34.0 } else { 18.0 };
            text x=(px(layout.right)) y=(px(y + drop)) text-anchor="end" { (name) }
        }
    }
}

//! The marks that the picture and its legend share. Each differs in shape as well as in colour.
//!
//! They are styled by attributes, since slide programs tend to drop style sheets.

use maud::{Markup, html};

use super::geometry::{Point, Segment};
use crate::render::bars::Activity;
pub(super) use crate::style::{GREY, INK, PAPER, RED, text_width};

pub(super) const PURPLE: &str = "#7e22ce";
const TEAL: &str = "#0f766e";
const BLUE: &str = "#2563eb";
const SKY: &str = "#93c5fd";
const AMBER: &str = "#f5b73d";

pub(super) const BAR_HEIGHT: f64 = 26.0;
pub(super) const DOT_RADIUS: f64 = 10.0;
pub(super) const LABEL_SIZE: f64 = 12.0;
pub(super) const LABEL_HEIGHT: f64 = 13.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stroke {
    Arrives,
    OnItsWay,
    Lost,
}

pub(super) fn side_colour(side: usize) -> &'static str {
    [PURPLE, TEAL, GREY][side % 3]
}

/// A tenth of a pixel is precise enough, and keeps the file small.
pub(super) fn px(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}

pub(super) fn patterns() -> Markup {
    html! {
        defs {
            pattern id="dimex-overlap" width="8" height="8" patternUnits="userSpaceOnUse"
                patternTransform="rotate(45)" {
                rect width="8" height="8" fill=(RED) {}
                rect width="2" height="8" fill=(PAPER) {}
            }
            pattern id="dimex-paused" width="7" height="7" patternUnits="userSpaceOnUse" {
                rect width="1.5" height="7" fill=(INK) {}
            }
        }
    }
}

pub(super) fn bar(activity: Activity, (left, right): (f64, f64), y: f64) -> Markup {
    let (height, fill, outline) = match activity {
        Activity::Idle => return html! {},
        Activity::Waiting => (10.0, AMBER, "none"),
        Activity::Holding => (BAR_HEIGHT, BLUE, BLUE),
        Activity::Reading => (18.0, SKY, BLUE),
        Activity::Overlapping => (BAR_HEIGHT, "url(#dimex-overlap)", RED),
        Activity::Fenced => (BAR_HEIGHT, PAPER, BLUE),
        Activity::Down => (4.0, PAPER, "none"),
    };
    html! {
        rect class=(activity.name()) x=(px(left)) y=(px(y - height / 2.0))
            width=(px((right - left).max(3.0))) height=(height) fill=(fill) stroke=(outline) {}
        @if activity == Activity::Down { (line(Segment::new((left, y), (right, y)), GREY, "2 7")) }
    }
}

pub(super) fn pause((left, right): (f64, f64), y: f64) -> Markup {
    html! {
        rect class="paused" x=(px(left)) y=(px(y - BAR_HEIGHT / 2.0)) width=(px(right - left))
            height=(BAR_HEIGHT) fill="url(#dimex-paused)" {}
    }
}

pub(super) fn shade((left, right): (f64, f64), (top, bottom): (f64, f64), colour: &str) -> Markup {
    html! {
        rect x=(px(left)) y=(px(top)) width=(px(right - left)) height=(px(bottom - top))
            fill=(colour) fill-opacity="0.1" {}
    }
}

pub(super) fn line(Segment { start, end }: Segment, colour: &str, dashes: &str) -> Markup {
    html! {
        line x1=(px(start.x)) y1=(px(start.y)) x2=(px(end.x)) y2=(px(end.y))
            stroke=(colour) stroke-width="1.3" stroke-dasharray=(dashes) {}
    }
}

pub(super) fn arrow(shaft: Segment, stroke: Stroke, colour: &str) -> Markup {
    let head = html! {
        path d="M0 0L-9 -3.5V3.5Z" fill=(colour) transform=(frame(shaft.end, shaft.degrees())) {}
    };
    html! {
        @match stroke {
            Stroke::Arrives => { (line(shaft, colour, "none")) (head) }
            Stroke::OnItsWay => {
                (line(shaft, colour, "2 4"))
                circle class="on-its-way" cx=(px(shaft.end.x)) cy=(px(shaft.end.y)) r="4.5"
                    fill=(PAPER) stroke=(colour) stroke-width="1.5" {}
            }
            Stroke::Lost => { (line(shaft, colour, "7 4")) (cross(shaft.end, 5.0, "lost")) }
        }
    }
}

/// As thick as a waiter's bar, and nothing like a message.
pub(super) fn wait(shaft: Segment, is_in_cycle: bool) -> Markup {
    let (colour, start) = (if is_in_cycle { RED } else { AMBER }, shaft.start);
    let end = shaft.part(0.0, (shaft.length() - 12.0).max(0.0)).end;
    html! {
        line x1=(px(start.x)) y1=(px(start.y)) x2=(px(end.x)) y2=(px(end.y))
            stroke=(colour) stroke-width="5" stroke-linecap="round" {}
        path d="M0 0L-13 -7V7Z" fill=(PAPER) stroke=(colour) stroke-width="2.5"
            transform=(frame(shaft.end, shaft.degrees())) {}
    }
}

/// A strip along the lane of one end of a link that is cut.
pub(super) fn cut((left, right): (f64, f64), y: f64) -> Markup {
    let reach = BAR_HEIGHT / 2.0 + 4.0;
    html! {
        g class="cut" {
            (shade((left, right), (y - reach, y + reach), PURPLE))
            @for y in [y - reach, y + reach] { (line(Segment::new((left, y), (right, y)), PURPLE, "4 3")) }
        }
    }
}

/// A gap in all lanes, where steps are left out.
pub(super) fn fold(x: f64, (top, bottom): (f64, f64)) -> Markup {
    html! {
        rect class="fold" x=(px(x - 6.0)) y=(px(top)) width="12" height=(px(bottom - top)) fill=(PAPER) {}
        @for x in [x - 6.0, x + 6.0] { (line(Segment::new((x, top), (x, bottom)), GREY, "none")) }
    }
}

pub(super) fn crash(at: Point) -> Markup {
    cross(at, 10.0, "crash")
}

/// A step, with its number inside if there is one to show.
pub(super) fn dot(Point { x, y }: Point, number: Option<usize>) -> Markup {
    let Some(number) = number.map(|number| number.to_string()) else {
        return html! { circle cx=(px(x)) cy=(px(y)) r="3.5" fill=(INK) stroke=(PAPER) {} };
    };
    let width = (text_width(&number, 11.0) + 2.0).max(2.0 * DOT_RADIUS);
    html! {
        rect x=(px(x - width / 2.0)) y=(px(y - DOT_RADIUS)) width=(px(width))
            height=(2.0 * DOT_RADIUS) rx=(DOT_RADIUS) fill=(PAPER) stroke=(INK) {}
        text x=(px(x)) y=(px(y + 4.0)) font-size="11" text-anchor="middle" { (number) }
    }
}

/// Text along `place`, on a patch of paper.
pub(super) fn label(text: &str, place: Segment, colour: &str, weight: &str) -> Markup {
    html! {
        g class="label" transform=(frame(place.middle(), place.degrees())) {
            rect x=(px(-place.length() / 2.0)) y=(-LABEL_HEIGHT / 2.0) width=(px(place.length()))
                height=(LABEL_HEIGHT) rx="3" fill=(PAPER) {}
            text y="4" text-anchor="middle" fill=(colour) font-weight=(weight) { (text) }
        }
    }
}

fn cross(at: Point, reach: f64, class: &str) -> Markup {
    let strokes = format!("M-{reach} -{reach}L{reach} {reach}M-{reach} {reach}L{reach} -{reach}");
    html! {
        path class=(class) d=(strokes) stroke=(INK) stroke-width=(px(0.4 * reach))
            transform=(frame(at, 0.0)) {}
    }
}

fn frame(origin: Point, degrees: f64) -> String {
    format!("translate({} {}) rotate({})", px(origin.x), px(origin.y), px(degrees))
}

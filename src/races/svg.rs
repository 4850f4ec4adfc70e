//! A failing execution as a picture: a lane for each thread, and each step's sentence beside them.

use maud::{Markup, html};

use super::failure::{Failure, Step};
use super::program::thread_name;
use crate::render::label::printable;
use crate::render::svg::FONTS;
use crate::render::svg::shapes::{GREY, INK, PAPER, RED, text_width};

const MARGIN: usize = 24;
const ROW: usize = 30;
const LANE: usize = 72;
const FONT_SIZE: f64 = 13.0;
const DOT_RADIUS: usize = 10;
const LEGEND: [&str; 2] = [
    "An arrow leads to each read from the write that it saw.",
    "A dashed one marks a stale read, and rings the newer writes that it missed.",
];

/// Lane 0 and row 0 hold the values at the start. Step `n` is in row `n`.
fn centre(lane: usize, row: usize) -> (usize, usize) {
    (MARGIN + LANE / 4 + lane * LANE, MARGIN + (row + 1) * ROW)
}

fn centre_of(failure: &Failure, number: usize) -> (usize, usize) {
    centre(number.checked_sub(1).map_or(0, |index| failure.steps[index].thread + 1), number)
}

pub(super) fn draw(failure: &Failure) -> String {
    let (heading, places) = failure.places();
    let symptom: Vec<_> = failure.symptom.lines().map(printable).collect();
    let below = |line: usize| centre(0, failure.steps.len() + 1).1 + (line + 1) * ROW * 2 / 3;

    let (places_left, top) = (centre(failure.threads + 1, 0).0 - LANE / 4, centre(0, 0).1);
    let steps_left = places_left + widest(&places) + MARGIN / 2;
    let right = [
        places_left + widest([&heading]),
        steps_left + widest(&failure.steps),
        MARGIN + widest(&symptom).max(widest(LEGEND)),
    ];
    let width = right.into_iter().fold(0, usize::max) + MARGIN;
    let height = below(symptom.len() + LEGEND.len()) + MARGIN;

    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) }
            font-family=(FONTS) font-size=(FONT_SIZE) fill=(INK) role="img" {
            title { (symptom.join(" ")) }
            defs { (arrowhead("fresh", INK)) (arrowhead("stale", RED)) }
            rect width=(width) height=(height) fill=(PAPER) {}
            (lanes(failure))
            text x=(places_left) y=(top + 4) fill=(GREY) { (heading) }
            @for (number, step) in (1..).zip(&failure.steps) { (arrow(failure, number, step)) }
            @for ((number, step), place) in (1..).zip(&failure.steps).zip(&places) {
                @let (x, y) = centre_of(failure, number);
                @let colour = if step.misses.is_empty() { INK } else { RED };
                circle cx=(x) cy=(y) r=(DOT_RADIUS) fill=(colour) {}
                text x=(x) y=(y + 4) font-size="11" text-anchor="middle" fill=(PAPER) { (number) }
                text x=(places_left) y=(y + 4) fill=(GREY) { (place) }
                text x=(steps_left) y=(y + 4) fill=(colour) { (step) }
            }
            @for (line, text) in symptom.iter().enumerate() {
                text x=(MARGIN) y=(below(line)) font-weight="bold" { (text) }
            }
            @for (line, text) in (symptom.len() + 1..).zip(LEGEND) {
                text x=(MARGIN) y=(below(line)) fill=(GREY) { (text) }
            }
        }
    };
    picture.into_string()
}

fn widest(texts: impl IntoIterator<Item: ToString>) -> usize {
    let widths = texts.into_iter().map(|text| text_width(&text.to_string(), FONT_SIZE));
    widths.fold(0.0, f64::max).ceil() as usize
}

fn lanes(failure: &Failure) -> Markup {
    let ((start, top), (_, bottom)) = (centre(0, 0), centre(0, failure.steps.len()));
    html! {
        text x=(start) y=(top - ROW / 2) text-anchor="middle" fill=(GREY) { "start" }
        circle cx=(start) cy=(top) r="4" fill=(GREY) {}
        @for thread in 0..failure.threads {
            @let (x, _) = centre(thread + 1, 0);
            text x=(x) y=(top - ROW / 2) text-anchor="middle" font-weight="bold" {
                (thread_name(thread))
            }
            line x1=(x) y1=(top) x2=(x) y2=(bottom + ROW / 2) stroke=(GREY) stroke-opacity="0.4" {}
        }
    }
}

/// Leaves the write sideways and comes down between two lanes, so that it hides no other step.
fn arrow(failure: &Failure, number: usize, step: &Step) -> Markup {
    let Some(write) = step.reads_from else { return html! {} };
    let ((from_x, from_y), (x, y)) = (centre_of(failure, write), centre_of(failure, number));
    // Arrows from different writes run side by side.
    let aside = LANE / 2 - 8 + write % 4 * 6;
    let (turn, tip) = match from_x < x {
        true => (x - aside, x - DOT_RADIUS - 1),
        false => (x + aside, x + DOT_RADIUS + 1),
    };
    let path = format!("M{from_x} {from_y}H{turn}V{y}H{tip}");
    html! {
        @for &missed in &step.misses {
            @let (x, y) = centre_of(failure, missed);
            circle cx=(x) cy=(y) r=(DOT_RADIUS + 3) fill="none" stroke=(RED) stroke-width="2" {}
        }
        @if step.misses.is_empty() {
            path d=(path) fill="none" stroke=(INK) marker-end="url(#fresh)" {}
        } @else {
            path d=(path) fill="none" stroke=(RED) stroke-width="2" stroke-dasharray="5 3"
                marker-end="url(#stale)" {}
        }
    }
}

fn arrowhead(id: &str, colour: &str) -> Markup {
    html! {
        marker id=(id) markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8"
            refX="8" refY="4" orient="auto" {
            path d="M0 0L8 4L0 8z" fill=(colour) {}
        }
    }
}

//! A failing execution as a picture: a lane for each thread, and each step's sentence beside them.

use maud::{Markup, html};

use super::{Failure, Step, lane_of};
use crate::render::label::printable;
use crate::render::svg::FONTS;
use crate::render::svg::shapes::{GREY, INK, PAPER, RED, text_width};

const MARGIN: usize = 24;
const ROW: usize = 30;
const LINE: usize = 20;
const LANE: usize = 72;
const FONT_SIZE: f64 = 13.0;
const DOT_RADIUS: usize = 10;
const HIGHLIGHT: &str = "#fde68a";

struct Layout<'a> {
    failure: &'a Failure,
    lanes: Vec<&'a Step>,
    /// The height of the title.
    top: usize,
}

pub(super) fn draw(failure: &Failure) -> String {
    let (heading, places) = failure.places();
    let title: Vec<_> = failure.symptom.lines().map(printable).collect();
    let notes: Vec<_> = failure.notes.iter().flat_map(|note| note.lines()).map(printable).collect();
    let legend = legend(failure);
    let layout = Layout { failure, lanes: failure.lanes(), top: MARGIN + title.len() * LINE };
    let below = |line: usize| layout.centre(0, failure.steps.len() + 1).1 + line * LINE;

    let (places_left, top) = layout.centre(layout.lanes.len() + 1, 0);
    let places_left = places_left - LANE / 4;
    let steps_left = places_left + widest(&places) + MARGIN / 2;
    let right = [
        places_left + widest([&heading]),
        steps_left + widest(&failure.steps),
        // Bold letters are wider.
        MARGIN + (widest(&title) * 9 / 8).max(widest(&notes)).max(widest(&legend)),
    ];
    let width = right.into_iter().fold(0, usize::max) + MARGIN;
    let height = below(notes.len() + legend.len()) + MARGIN / 2;

    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) }
            font-family=(FONTS) font-size=(FONT_SIZE) fill=(INK) role="img" {
            title { (title.join(" ")) }
            defs { (arrowhead("fresh", INK)) (arrowhead("stale", RED)) }
            rect width=(width) height=(height) fill=(PAPER) {}
            @for (line, text) in title.iter().enumerate() {
                text x=(MARGIN) y=(MARGIN + line * LINE) font-weight="bold" { (text) }
            }
            @for (number, _) in (1..).zip(&failure.steps).filter(|(_, step)| step.is_culprit) {
                rect x=(MARGIN / 2) y=(layout.centre(0, number).1 + 1 - ROW / 2)
                    width=(width - MARGIN) height=(ROW - 2) fill=(HIGHLIGHT) {}
            }
            (layout.lanes())
            text x=(places_left) y=(top + 4) fill=(GREY) { (heading) }
            @for (number, step) in (1..).zip(&failure.steps) { (layout.arrow(number, step)) }
            @for ((number, step), place) in (1..).zip(&failure.steps).zip(&places) {
                @let (x, y) = layout.centre_of(number);
                @let colour = if step.misses.is_empty() { INK } else { RED };
                circle cx=(x) cy=(y) r=(DOT_RADIUS) fill=(colour) {}
                text x=(x) y=(y + 4) font-size="11" text-anchor="middle" fill=(PAPER) { (number) }
                text x=(places_left) y=(y + 4) fill=(GREY) { (place) }
                text x=(steps_left) y=(y + 4) fill=(colour) { (step) }
            }
            @for (line, text) in notes.iter().enumerate() {
                text x=(MARGIN + widest([&text[..text.len() - text.trim_start().len()]])) y=(below(line)) { (text) }
            }
            @for (line, text) in (notes.len()..).zip(legend) {
                text x=(MARGIN) y=(below(line) + LINE / 4) fill=(GREY) { (text) }
            }
        }
    };
    picture.into_string()
}

/// Only what is in the picture.
fn legend(failure: &Failure) -> Vec<&'static str> {
    let has = |mark: fn(&Step) -> bool| failure.steps.iter().any(mark);
    let entries = [
        (
            has(|step| step.reads_from.is_some()),
            "An arrow leads to each read from the write that it saw.",
        ),
        (
            has(|step| !step.misses.is_empty()),
            "A dashed one marks a stale read, and rings the newer writes that it missed.",
        ),
        (has(|step| step.is_culprit), "The steps on yellow are to blame."),
    ];
    entries.into_iter().filter_map(|(is_there, text)| is_there.then_some(text)).collect()
}

fn widest(texts: impl IntoIterator<Item: ToString>) -> usize {
    let widths = texts.into_iter().map(|text| text_width(&text.to_string(), FONT_SIZE));
    widths.fold(0.0, f64::max).ceil() as usize
}

impl Layout<'_> {
    /// Lane 0 and row 0 hold the values at the start. Step `n` is in row `n`.
    fn centre(&self, lane: usize, row: usize) -> (usize, usize) {
        (MARGIN + LANE / 4 + lane * LANE, self.top + (row + 1) * ROW)
    }

    fn centre_of(&self, number: usize) -> (usize, usize) {
        let step = number.checked_sub(1).map(|index| &self.failure.steps[index]);
        self.centre(step.map_or(0, |step| lane_of(&self.lanes, step) + 1), number)
    }

    fn lanes(&self) -> Markup {
        let ((start, top), (_, bottom)) =
            (self.centre(0, 0), self.centre(0, self.failure.steps.len()));
        html! {
            text x=(start) y=(top - ROW / 2) text-anchor="middle" fill=(GREY) { "start" }
            circle cx=(start) cy=(top) r="4" fill=(GREY) {}
            @for (lane, first) in (1..).zip(&self.lanes) {
                @let ((x, _), name) = (self.centre(lane, 0), printable(&first.name));
                @let squeezed = (widest([&name]) * 9 / 8 > LANE).then_some(LANE - 4);
                text x=(x) y=(top - ROW / 2) text-anchor="middle" font-weight="bold"
                    textLength=[squeezed] lengthAdjust=[squeezed.map(|_| "spacingAndGlyphs")] { (name) }
                line x1=(x) y1=(top) x2=(x) y2=(bottom + ROW / 2) stroke=(GREY) stroke-opacity="0.4" {}
            }
        }
    }

    /// Leaves the write sideways and comes down between two lanes, so that it hides no other step.
    fn arrow(&self, number: usize, step: &Step) -> Markup {
        let Some(write) = step.reads_from else { return html! {} };
        let ((from_x, from_y), (x, y)) = (self.centre_of(write), self.centre_of(number));
        // Arrows from different writes run side by side.
        let aside = LANE / 2 - 8 + write % 4 * 6;
        let (turn, tip) = match from_x < x {
            true => (x - aside, x - DOT_RADIUS - 1),
            false => (x + aside, x + DOT_RADIUS + 1),
        };
        let path = format!("M{from_x} {from_y}H{turn}V{y}H{tip}");
        html! {
            @for &missed in &step.misses {
                @let (x, y) = self.centre_of(missed);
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
}

fn arrowhead(id: &str, colour: &str) -> Markup {
    html! {
        marker id=(id) markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8"
            refX="8" refY="4" orient="auto" {
            path d="M0 0L8 4L0 8z" fill=(colour) {}
        }
    }
}

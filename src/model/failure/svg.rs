//! A failing execution as a picture: a lane for each thread, and each step's sentence beside them.

use maud::{Markup, html};

use super::{Blame, Failure, Step, lane_of};
use crate::style::{FONTS, GREY, INK, PAPER, RED, printable, text_width};

const MARGIN: usize = 24;
const ROW: usize = 30;
const LINE: usize = 20;
const LANE: usize = 72;
const FONT_SIZE: f64 = 13.0;
const DOT_RADIUS: usize = 10;
const TITLE_SIZE: f64 = 17.0;

struct Layout<'a> {
    failure: &'a Failure,
    lanes: Vec<&'a Step>,
    /// The height of the title.
    top: usize,
}

/// The `title` may be empty.
pub(super) fn draw(failure: &Failure, title: &str) -> String {
    let (heading, places) = failure.places();
    let symptom: Vec<_> = failure.symptom.lines().map(printable).collect();
    let cause = failure.cause.as_deref().map(printable);
    let head = if title.is_empty() { MARGIN } else { MARGIN + ROW };
    let notes: Vec<_> = failure.notes.iter().flat_map(|note| note.lines()).map(printable).collect();
    let legend = legend(failure);
    let top = head + (symptom.len() + cause.iter().len()) * LINE;
    let layout = Layout { failure, lanes: failure.lanes(), top };
    let below = |line: usize| layout.centre(0, failure.steps.len() + 1).1 + line * LINE;

    let (places_left, top) = layout.centre(layout.lanes.len() + 1, 0);
    let places_left = places_left - LANE / 4;
    let steps_left = places_left + widest(&places) + MARGIN / 2;
    let tags = failure.steps.iter().filter_map(|step| Some(look(step.blame?).0));
    let tags_left = steps_left + widest(&failure.steps) + MARGIN;
    let right = [
        places_left + widest([&heading]),
        tags_left + widest(tags),
        MARGIN + text_width(title, TITLE_SIZE).ceil() as usize,
        // Bold letters are wider.
        MARGIN
            + (widest(&symptom) * 9 / 8)
                .max(widest(cause.iter().chain(&notes)))
                .max(widest(&legend)),
    ];
    let width = right.into_iter().fold(0, usize::max) + MARGIN;
    let height = below(notes.len() + legend.len()) + MARGIN / 2;

    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) }
            font-family=(FONTS) font-size=(FONT_SIZE) fill=(INK) role="img" {
            title { (symptom.join(" ")) }
            defs { (arrowhead("fresh", INK)) (arrowhead("stale", RED)) }
            rect width=(width) height=(height) fill=(PAPER) {}
            @if !title.is_empty() {
                text x=(MARGIN) y=(MARGIN + 4) font-size=(TITLE_SIZE) font-weight="bold" { (title) }
            }
            @for (line, text) in symptom.iter().enumerate() {
                text x=(MARGIN) y=(head + line * LINE) font-weight="bold" fill=(RED) { (text) }
            }
            @if let Some(cause) = &cause {
                text x=(MARGIN) y=(head + symptom.len() * LINE) { (cause) }
            }
            @for (number, step) in (1..).zip(&failure.steps) {
                @if let Some((tag, colour)) = step.blame.map(look) {
                    @let (_, y) = layout.centre(0, number);
                    rect x=(MARGIN / 2) y=(y + 1 - ROW / 2) width=(width - MARGIN) height=(ROW - 2)
                        fill=(colour) {}
                    text x=(tags_left) y=(y + 4) font-weight="bold" { (tag) }
                }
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

/// A step's tag, and the colour of its row.
fn look(blame: Blame) -> (&'static str, &'static str) {
    match blame {
        Blame::DataRace => ("data race", "#fecaca"),
        Blame::WeakOrdering => ("too weak", "#fde68a"),
        Blame::Interference => ("interference", "#bfdbfe"),
    }
}

/// Only what is in the picture.
fn legend(failure: &Failure) -> Vec<&'static str> {
    let has = |mark: fn(&Step) -> bool| failure.steps.iter().any(mark);
    let entries = [
        (
            has(|step| step.blame == Some(Blame::DataRace)),
            "data race: two accesses that nothing orders, and at least one writes.",
        ),
        (
            has(|step| step.blame == Some(Blame::WeakOrdering)),
            "too weak: its ordering allows this execution.",
        ),
        (
            has(|step| step.blame == Some(Blame::Interference)),
            "interference: a read, the same thread's later write, and writes between them.",
        ),
        (
            has(|step| step.reads_from.is_some()),
            "An arrow leads to each read from the write that it saw.",
        ),
        (
            has(|step| !step.misses.is_empty()),
            "A dashed one marks a stale read, and rings the newer writes that it missed.",
        ),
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

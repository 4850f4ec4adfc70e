//! A still picture, fit for a slide.

mod calls;
mod columns;
mod geometry;
mod labels;
mod layout;
mod legend;
mod picture;
mod shapes;

use maud::html;

use self::labels::Labels;
use self::layout::{LEFT, Layout, Spacing};
use self::shapes::{GREY, INK, LABEL_SIZE, PAPER, RED, px, text_width};
use super::excerpt::Excerpt;
use super::history::CallBars;
use super::timeline::Axis;
use crate::error::{Result, require};
use crate::style::FONTS;

const MAX_STEPS: usize = 500;
const MAX_LANES: usize = 64;
/// Unless steps are chosen, a trace with more moments than this is cut if it would not fit a screen.
const MAX_UNCUT: usize = 40;
/// It keeps the first of these numbers of moments that does fit.
const CUTS: [usize; 7] = [64, 48, 40, 32, 24, 18, 12];
const SCREEN: (f64, f64) = (1366.0, 768.0);
/// A picture is scaled down to fit the screen, but no further than its text can be read.
const MIN_SCALE: f64 = 0.75;
/// What the title, the finding, the axis and the legend take of the height. A cut adds footnotes.
const FRAME_HEIGHT: f64 = 366.0;
const MIN_LANE_SPACING: f64 = 40.0;

const SPACINGS: [Spacing; 4] = [
    Spacing { column: 56.0, lane: 112.0 },
    Spacing { column: 60.0, lane: 148.0 },
    Spacing { column: 80.0, lane: 180.0 },
    Spacing { column: 112.0, lane: 212.0 },
];
const LABELS_PER_CROSSING: usize = 6;
const MARGIN: f64 = 24.0;
const TITLE_SIZE: f64 = 20.0;
const FINDING_SIZE: f64 = 14.0;
const LINE_HEIGHT: f64 = 18.0;

pub(super) fn render(excerpt: &Excerpt, axis: Axis) -> Result<String> {
    check_size(excerpt)?;
    let (layout, labels) = arrange(excerpt, axis);
    let title = excerpt.timeline.title();
    let (legend, legend_bottom) = legend::draw(&layout, layout.bottom() + 40.0);
    let (calls, (calls_right, legend_bottom)) = match CallBars::of(excerpt.timeline.trace) {
        Some(bars) => calls::draw(&bars, legend_bottom),
        None => (html! {}, (0.0, legend_bottom)),
    };
    let mut footnotes = excerpt.omissions();
    if labels.left_out > 0 {
        footnotes.push(format!("Labels left out for lack of room: {}.", labels.left_out));
    }
    let (drawn, waits) = (excerpt.waits().len(), excerpt.timeline.waits.count);
    if (1..waits).contains(&drawn) {
        footnotes.push(format!("Waits left out for lack of room: {} of {waits}.", waits - drawn));
    }
    let width =
        px(layout.far_right.max(calls_right).max(LEFT + text_width(&title, TITLE_SIZE)) + MARGIN);
    let finding = excerpt.timeline.evidence.in_one_line(excerpt.timeline.trace);
    let finding = wrap(&finding, width - LEFT - MARGIN);
    let drop = finding.len() as f64 * LINE_HEIGHT;
    let height = px(drop + legend_bottom + footnotes.len() as f64 * LINE_HEIGHT + MARGIN);
    let scale = (SCREEN.0 / width).min(SCREEN.1 / height).clamp(MIN_SCALE, 1.0);
    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(px(width * scale)) height=(px(height * scale))
            viewBox={ "0 0 " (width) " " (height) }
            font-family=(FONTS) font-size=(LABEL_SIZE) fill=(INK) role="img" {
            title { (title) }
            (shapes::patterns())
            rect width=(width) height=(height) fill=(PAPER) {}
            text x=(LEFT) y=(MARGIN + TITLE_SIZE) font-size=(TITLE_SIZE) font-weight="bold" {
                (title)
            }
            @for (line, text) in (1..).zip(&finding) {
                text x=(LEFT) y=(MARGIN + TITLE_SIZE + 4.0 + f64::from(line) * LINE_HEIGHT)
                    font-size=(FINDING_SIZE) fill=(RED) { (text) }
            }
            g transform={ "translate(0 " (drop) ")" } {
                (picture::draw(&layout, &labels.placed))
                (legend)
                (calls)
                @for (line, footnote) in (1..).zip(&footnotes) {
                    text x=(LEFT) y=(px(legend_bottom + f64::from(line) * LINE_HEIGHT)) fill=(GREY) {
                        (footnote)
                    }
                }
            }
        }
    };
    Ok(picture.into_string() + "\n")
}

/// Breaks a finding into lines, between its clauses if they fit and else between words.
fn wrap(text: &str, width: f64) -> Vec<String> {
    let fits = |text: &str| text_width(text, FINDING_SIZE) <= width;
    let clauses = text.split_inclusive("; ");
    let pieces =
        clauses.flat_map(|it| if fits(it) { vec![it] } else { it.split_inclusive(' ').collect() });
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if fits(&format!("{line}{piece}")) => *line += piece,
            _ => lines.push(piece.to_owned()),
        }
    }
    lines
}

/// As much of a long trace as can be read at one look.
pub(super) fn glance(whole: Excerpt<'_>, axis: Axis) -> Excerpt<'_> {
    if whole.moments().count() <= MAX_UNCUT {
        return whole;
    }
    let fits = |cut: &Excerpt| {
        check_size(cut).is_ok() && arrange(cut, axis).0.far_right + MARGIN <= SCREEN.0 / MIN_SCALE
    };
    let cuts = CUTS.map(|limit| {
        // A real axis has no place for a fold.
        whole
            .fold_to(limit)
            .filter(|_| axis == Axis::Logical)
            .unwrap_or_else(|| whole.cut_to(limit))
    });
    cuts.iter().find(|cut| fits(cut)).unwrap_or(&cuts[CUTS.len() - 1]).clone()
}

fn check_size(excerpt: &Excerpt) -> Result<()> {
    let steps = excerpt.steps();
    require!(
        steps <= MAX_STEPS,
        "an SVG has room for {MAX_STEPS} steps, not {steps}; choose fewer, or see all as HTML"
    );
    let lanes = excerpt.lanes().len();
    require!(
        lanes <= MAX_LANES,
        "an SVG has room for {MAX_LANES} processes, and {lanes} take part; \
         choose fewer steps, or see all as HTML"
    );
    Ok(())
}

/// The tightest spacing at which all labels find room and few cover an arrow. Failing that, the
/// one that leaves out the fewest.
fn arrange<'a>(excerpt: &'a Excerpt, axis: Axis) -> (Layout<'a>, Labels) {
    let mut attempts = Vec::new();
    let gaps = excerpt.lanes().len().saturating_sub(1).max(1) as f64;
    let calls = CallBars::of(excerpt.timeline.trace).map_or(0.0, |bars| calls::height(&bars));
    let frame = FRAME_HEIGHT + calls + if excerpt.is_cut { 3.0 * LINE_HEIGHT } else { 0.0 };
    let fitting = ((SCREEN.1 / MIN_SCALE - frame) / gaps).max(MIN_LANE_SPACING).floor();
    for mut spacing in SPACINGS {
        let is_squeezed = spacing.lane > fitting;
        spacing.lane = spacing.lane.min(fitting);
        let mut layout = Layout::new(excerpt, axis, spacing);
        // A short trace is never cut, so its columns give way.
        let excess = layout.far_right + MARGIN - SCREEN.0 / MIN_SCALE;
        if excess > 0.0 && !excerpt.is_cut && excerpt.moments().count() <= MAX_UNCUT {
            let narrower = spacing.column * (1.0 - excess / layout.width_of_columns());
            spacing.column = narrower.floor().max(SPACINGS[0].column);
            layout = Layout::new(excerpt, axis, spacing);
        }
        let is_roomy = spacing.lane >= SPACINGS[0].lane;
        let mut labels = Labels::place(&layout, !is_roomy);
        if labels.left_out > 0 && is_roomy && is_squeezed {
            labels = Labels::place(&layout, true);
        }
        if labels.left_out == 0 && labels.crossings <= labels.placed.len() / LABELS_PER_CROSSING {
            return (layout, labels);
        }
        attempts.push((layout, labels));
    }
    attempts.into_iter().min_by_key(|(_, labels)| labels.left_out).expect("there are spacings")
}

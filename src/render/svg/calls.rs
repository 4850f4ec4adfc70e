//! A bar for each call, below the lanes of a history that has no order.

use maud::{Markup, html};

use super::layout::LEFT;
use super::shapes::{GREY, LABEL_SIZE, RED, px, text_width};
use crate::render::history::CallBars;

const ROW_HEIGHT: f64 = 20.0;
const BAR_HEIGHT: f64 = 12.0;
const BARS_WIDTH: f64 = 420.0;
const GAP: f64 = 12.0;

pub(super) fn height(calls: &CallBars) -> f64 {
    (calls.bars.len() + 1) as f64 * ROW_HEIGHT + GAP
}

/// Returns them with the x and the y at which they end.
pub(super) fn draw(calls: &CallBars, top: f64) -> (Markup, (f64, f64)) {
    let widest =
        |texts: Vec<String>| texts.iter().map(|it| text_width(it, LABEL_SIZE)).fold(0.0, f64::max);
    let left = LEFT + widest(calls.bars.iter().map(|bar| bar.label()).collect()) + GAP;
    let right = left + BARS_WIDTH + GAP;
    let baseline = |row: usize| px(top + (row + 1) as f64 * ROW_HEIGHT);
    // A call that begins after another has returned must be seen not to touch it.
    let inset = BARS_WIDTH / calls.steps.len() as f64 / 5.0;
    let picture = html! {
        g class="calls" {
            text x=(LEFT) y=(baseline(0)) font-weight="bold" { (calls.heading()) }
            @for (row, bar) in (1..).zip(&calls.bars) {
                @let (start, end) = calls.extent(bar);
                @let (start, end) = (start * BARS_WIDTH + inset, end * BARS_WIDTH - inset);
                @let colour = if bar.is_unordered { RED } else { GREY };
                text x=(LEFT) y=(baseline(row)) { (bar.label()) }
                rect x=(px(left + start)) y=(px(baseline(row) - BAR_HEIGHT + 2.0))
                    width=(px((end - start).max(1.0))) height=(BAR_HEIGHT) rx="3"
                    fill=(colour) stroke=(colour) fill-opacity=(if bar.has_returned() { 0.7 } else { 0.15 }) {}
                text x=(px(right)) y=(baseline(row)) fill=(colour) { (bar.when()) }
            }
        }
    };
    let width = widest(calls.bars.iter().map(|bar| bar.when()).collect());
    (picture, (right + width, px(top + height(calls))))
}

//! Where moments, lanes and arrows go. Time runs to the right.

use std::ops::Range;
use std::time::Duration;

use super::columns;
use super::geometry::Segment;
use super::shapes::DOT_RADIUS;
use crate::actor::{Cut, ProcessId};
use crate::render::arrows::{Arrow, Fate};
use crate::render::excerpt::{Excerpt, LULL};
use crate::render::sides;
use crate::render::timeline::{Axis, Split};
use crate::render::waits::Wait;

pub(super) const LEFT: f64 = 76.0;
/// Where the space for lanes begins, below the title and the names of partitions.
pub(super) const TOP: f64 = 84.0;
/// Room above the first lane and below the last.
const LANE_MARGIN: f64 = 44.0;
/// Room before the first moment and after the last.
const TIME_MARGIN: (f64, f64) = (44.0, 96.0);
/// A short trace is stretched to the width of this many columns.
const MIN_COLUMNS: u64 = 10;
/// How far from a lane an arrow ends, or starts, if it has no step there. It stays nearer to that
/// lane than to the next.
const SHORTFALL: f64 = 30.0;
/// After the end, each arrow from a waiter to whom it waits for has a column this wide.
const WAIT_WIDTH: f64 = 22.0;
const MIN_TICK_SPACING: f64 = 110.0;

/// Pixels from one column to the next, and from one lane to the next.
#[derive(Clone, Copy)]
pub(super) struct Spacing {
    pub(super) column: f64,
    pub(super) lane: f64,
}

/// Neighbouring lanes that are on one side of a partition, for as long as it lasts.
pub(super) struct Band {
    pub(super) side: usize,
    /// Left and right.
    pub(super) extent: (f64, f64),
    /// Top and bottom.
    pub(super) rows: (f64, f64),
}

pub(super) struct Layout<'a> {
    pub(super) excerpt: &'a Excerpt<'a>,
    pub(super) axis: Axis,
    /// From top to bottom.
    pub(super) lanes: Vec<ProcessId>,
    pub(super) right: f64,
    /// The right end of the whole, with the arrows of those who wait for ever.
    pub(super) far_right: f64,
    pub(super) lane_spacing: f64,
    /// The column or the time of each moment in the excerpt's span.
    places: Vec<u64>,
    first_place: u64,
    pixels_per_place: f64,
}

impl<'a> Layout<'a> {
    pub(super) fn new(excerpt: &'a Excerpt, axis: Axis, spacing: Spacing) -> Self {
        let mut lanes = excerpt.lanes();
        let splits = excerpt.timeline.splits();
        sides::group(&mut lanes, splits.iter().find(|split| excerpt.touches(&split.moments)));
        let columns = columns::assign(excerpt, &lanes);
        let gaps = columns.iter().max().map_or(0, |last| last.saturating_sub(1));
        let width = gaps.max(MIN_COLUMNS) as f64 * spacing.column;
        let moments = &excerpt.timeline.moments[excerpt.span.clone()];
        let places = match axis {
            Axis::Logical => columns,
            Axis::Real => moments.iter().map(|moment| moment.time_ns).collect(),
        };
        let shown = || excerpt.moments().map(|(index, _)| places[index - excerpt.span.start]);
        let (first_place, last_place) = (shown().min().unwrap_or(0), shown().max().unwrap_or(0));
        let right = LEFT + TIME_MARGIN.0 + width + TIME_MARGIN.1;
        let waits = excerpt.waits().len();
        Self {
            excerpt,
            axis,
            lanes,
            right,
            far_right: right + if waits > 0 { (waits + 1).max(4) as f64 * WAIT_WIDTH } else { 0.0 },
            lane_spacing: spacing.lane,
            places,
            first_place,
            pixels_per_place: width / (last_place - first_place).max(1) as f64,
        }
    }

    /// A moment outside the excerpt is at the nearer edge, unless a real axis has its time.
    pub(super) fn x(&self, moment: usize) -> f64 {
        if self.axis == Axis::Real {
            let time = self.excerpt.timeline.moments.get(moment).map(|it| it.time_ns);
            return time.map_or(self.right, |time| self.x_of_place(time).clamp(LEFT, self.right));
        }
        let Some(offset) = moment.checked_sub(self.excerpt.span.start) else { return LEFT };
        self.places.get(offset).map_or(self.right, |&place| self.x_of_place(place))
    }

    /// The left and right ends of a stretch of moments, if any of it is in the picture.
    pub(super) fn extent(&self, moments: &Range<usize>) -> Option<(f64, f64)> {
        let (left, right) = (self.x(moments.start), self.x(moments.end));
        let fold = self.excerpt.fold_of(moments.start);
        let is_folded = fold.is_some_and(|fold| fold.contains(&moments.end));
        let is_in_view = self.excerpt.touches(moments) || (LEFT < right && left < self.right);
        (is_in_view && !is_folded).then_some((left, right))
    }

    pub(super) fn y(&self, process: ProcessId) -> f64 {
        TOP + LANE_MARGIN + columns::lane_of(&self.lanes, process) as f64 * self.lane_spacing
    }

    pub(super) fn width_of_columns(&self) -> f64 {
        self.right - LEFT - TIME_MARGIN.0 - TIME_MARGIN.1
    }

    pub(super) fn bottom(&self) -> f64 {
        self.lanes.last().map_or(TOP, |&last| self.y(last)) + LANE_MARGIN
    }

    pub(super) fn bands(&self, split: &Split) -> Vec<Band> {
        let Some(extent) = self.extent(&split.moments) else { return Vec::new() };
        let sides = split.sides(self.excerpt.timeline.trace.header().processes);
        let neighbours = self.lanes.chunk_by(|&one, &next| sides[one] == sides[next]);
        let bands = neighbours.map(|lanes| {
            let top = self.y(lanes[0]) - self.lane_spacing / 2.0;
            let bottom = top + lanes.len() as f64 * self.lane_spacing;
            Band { side: sides[lanes[0]], extent, rows: (top.max(TOP), bottom.min(self.bottom())) }
        });
        bands.collect()
    }

    /// Each cut between two of its lanes, with its left and right ends.
    pub(super) fn cuts(&self) -> Vec<(Cut, (f64, f64))> {
        let has_lanes = |cut: &Cut| self.lanes.contains(&cut.from) && self.lanes.contains(&cut.to);
        let cuts = self.excerpt.timeline.cuts().into_iter().filter(|(cut, _)| has_lanes(cut));
        cuts.filter_map(|(cut, moments)| Some((cut, self.extent(&moments)?))).collect()
    }

    /// The middle of each fold, and how many steps it has.
    pub(super) fn folds(&self) -> impl Iterator<Item = (f64, usize)> {
        self.excerpt.folds.iter().map(|fold| (self.x(fold.start), self.excerpt.steps_in(fold)))
    }

    /// Whether the arrow reaches its addressee within the excerpt.
    pub(super) fn arrives(&self, arrow: &Arrow) -> bool {
        matches!(arrow.fate, Fate::Received(end) if self.excerpt.span.contains(&end))
    }

    pub(super) fn shaft(&self, arrow: &Arrow) -> Segment {
        let (from, to) = (self.y(arrow.from), self.y(arrow.to));
        let end = arrow.fate.moment().map_or(self.right, |end| self.x(end));
        let shortfall = SHORTFALL.min(self.lane_spacing / 3.0).copysign(to - from);
        let from = if self.excerpt.span.contains(&arrow.sent) { from } else { from + shortfall };
        if !self.arrives(arrow) {
            return Segment::new((self.x(arrow.sent), from), (end, to - shortfall));
        }
        let whole = Segment::new((self.x(arrow.sent), from), (end, to));
        let clearance = if self.axis == Axis::Logical { DOT_RADIUS + 2.0 } else { 5.0 };
        whole.part(0.0, whole.length() - clearance)
    }

    /// The arrow of the wait in that column.
    pub(super) fn wait(&self, column: usize, wait: &Wait) -> Segment {
        let x = self.right + (column + 1) as f64 * WAIT_WIDTH;
        Segment::new((x, self.y(wait.from)), (x, self.y(wait.to)))
    }

    /// Where the loop begins, if that is in the excerpt or before it.
    pub(super) fn loop_left(&self) -> Option<f64> {
        let start =
            self.excerpt.timeline.loop_start.filter(|&start| start < self.excerpt.span.end)?;
        Some((self.x(start) - 2.0 * DOT_RADIUS).max(LEFT))
    }

    /// The middle of each lull, with its length. On a real axis a lull shows by itself.
    pub(super) fn lulls(&self) -> Vec<(f64, Duration)> {
        let lulls = self.excerpt.lulls().into_iter().filter(|_| self.axis == Axis::Logical);
        lulls.map(|(hidden, time)| (self.x(hidden.start + LULL - 1), time)).collect()
    }

    /// Round times for the real axis, each with its x.
    pub(super) fn ticks(&self) -> Vec<(f64, Duration)> {
        let mut round = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let interval = round.find(|&ns| ns as f64 * self.pixels_per_place >= MIN_TICK_SPACING);
        let (Axis::Real, Some(interval)) = (self.axis, interval) else { return Vec::new() };
        (self.first_place.div_ceil(interval)..=u64::MAX)
            .map_while(|count| count.checked_mul(interval))
            .map(|ns| (self.x_of_place(ns), Duration::from_nanos(ns)))
            .take_while(|&(x, _)| x <= self.right - TIME_MARGIN.1 / 2.0)
            .collect()
    }

    fn x_of_place(&self, place: u64) -> f64 {
        LEFT + TIME_MARGIN.0
            + (i128::from(place) - i128::from(self.first_place)) as f64 * self.pixels_per_place
    }
}

//! The part of a timeline that a still picture shows.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use super::arrows::Arrow;
use super::bars::Activity;
use super::moments::Moment;
use super::timeline::Timeline;
use super::waits::Wait;
use crate::actor::{ProcessId, Verdict};

/// With more processes than this, one that has no part in the excerpt gets no lane.
const FEW_PROCESSES: usize = 8;
/// This many hidden moments in a row are a lull.
pub(super) const LULL: usize = 20;

#[derive(Clone)]
pub(super) struct Excerpt<'a> {
    pub(super) timeline: &'a Timeline<'a>,
    /// The moments that it covers, hidden ones too.
    pub(super) span: Range<usize>,
    has_control: bool,
    /// Whether it was cut to what matters most, and not chosen.
    pub(super) is_cut: bool,
}

/// A moment that is worth seeing with what follows it, or with what leads to it.
enum Focus {
    Cause(usize),
    Effect(usize),
}

impl<'a> Excerpt<'a> {
    pub(super) fn new(
        timeline: &'a Timeline,
        steps: RangeInclusive<usize>,
        has_control: bool,
    ) -> Self {
        let end_of = |step| timeline.moments.partition_point(|moment| moment.steps_so_far <= step);
        let start = if *steps.start() <= 1 { 0 } else { end_of(steps.start() - 1) };
        Self { timeline, span: start..end_of(*steps.end()).max(start), has_control, is_cut: false }
    }

    /// Keeps at most `limit` of the moments that it shows, around what matters most.
    pub(super) fn cut_to(&self, limit: usize) -> Self {
        let shown: Vec<usize> = self.moments().map(|(index, _)| index).collect();
        if shown.len() <= limit {
            return self.clone();
        }
        let rank = |moment| shown.partition_point(|&index| index < moment);
        let start = match self.focus(&shown) {
            Focus::Cause(moment) => rank(moment).saturating_sub(limit / 6),
            Focus::Effect(moment) => (rank(moment) + 1 + limit / 6).saturating_sub(limit),
        };
        let start = start.min(shown.len() - limit);
        Self { span: shown[start]..shown[start + limit - 1] + 1, is_cut: true, ..*self }
    }

    /// A loop, a violation, or the fault that left everyone stuck. If all went well, the first fault.
    fn focus(&self, shown: &[usize]) -> Focus {
        let Timeline { moments, trace, loop_start, .. } = self.timeline;
        if let Some(start) = *loop_start {
            return Focus::Cause(start);
        }
        let those = |test: fn(&Moment<'a>) -> bool| {
            shown.iter().copied().filter(move |&index| test(&moments[index]))
        };
        match self.timeline.violation() {
            Some(end) if trace.verdict() == Verdict::Stuck => {
                let cause = those(Moment::is_outage).next_back();
                let cause = cause.or_else(|| those(Moment::is_fault).next_back());
                cause.map_or(Focus::Effect(end), Focus::Cause)
            }
            Some(violation) => Focus::Effect(violation),
            None => Focus::Cause(
                those(Moment::is_outage).chain(those(Moment::is_fault)).next().unwrap_or(0),
            ),
        }
    }

    pub(super) fn shows(&self, moment: usize) -> bool {
        self.span.contains(&moment)
            && (self.has_control || !self.timeline.moments[moment].is_control)
    }

    /// Whether any of that stretch of moments is in it.
    pub(super) fn touches(&self, moments: &Range<usize>) -> bool {
        moments.start < self.span.end && moments.end >= self.span.start
    }

    /// The moments that it shows, with their indices in the timeline.
    pub(super) fn moments(&self) -> impl Iterator<Item = (usize, &'a Moment<'a>)> {
        let shown = self.span.clone().filter(|&index| self.shows(index));
        shown.map(|index| (index, &self.timeline.moments[index]))
    }

    /// How many of those are steps.
    pub(super) fn steps(&self) -> usize {
        self.moments().filter_map(|(_, moment)| moment.number()).count()
    }

    /// The moments at which a property fails, as far as they are shown.
    pub(super) fn violations(&self) -> impl Iterator<Item = usize> {
        self.timeline.violations.iter().copied().filter(|&moment| self.shows(moment))
    }

    /// The long runs of hidden moments between two that are shown, such as the wait for a failure
    /// detector, each with the time between those two.
    pub(super) fn lulls(&self) -> Vec<(Range<usize>, Duration)> {
        let pairs = self.moments().zip(self.moments().skip(1));
        let lulls = pairs.filter(|((before, _), (after, _))| after - before > LULL);
        let lulls = lulls.map(|((before, one), (after, other))| {
            (before + 1..after, Duration::from_nanos(other.time_ns - one.time_ns))
        });
        lulls.collect()
    }

    /// An arrow is shown if it starts or ends in the excerpt.
    pub(super) fn shows_arrow(&self, arrow: &Arrow) -> bool {
        let mut ends = arrow.fate.moment().into_iter().chain([arrow.sent]);
        (self.has_control || !arrow.is_control) && ends.any(|end| self.span.contains(&end))
    }

    pub(super) fn arrows(&self) -> impl Iterator<Item = &'a Arrow<'a>> {
        self.timeline.arrows.iter().filter(|arrow| self.shows_arrow(arrow))
    }

    /// Who waits for whom in the end, unless steps were chosen that stop short of it.
    pub(super) fn waits(&self) -> &'a [Wait] {
        let has_end = self.is_cut || self.violations().next().is_some();
        if has_end { &self.timeline.waits.arrows } else { &[] }
    }

    /// The processes that get a lane, in order.
    pub(super) fn lanes(&self) -> Vec<ProcessId> {
        let processes = self.timeline.trace.header().processes;
        if processes <= FEW_PROCESSES {
            return (0..processes).collect();
        }
        let actors = self.moments().filter_map(|(_, moment)| moment.process());
        let correspondents = self.arrows().flat_map(|arrow| [arrow.from, arrow.to]);
        let waiters = self.waits().iter().flat_map(|wait| [wait.from, wait.to]);
        let holders = self.violations().flat_map(|moment| {
            (0..processes)
                .filter(move |&id| self.timeline.activity(id, moment) == Activity::Overlapping)
        });
        let all = actors.chain(correspondents).chain(waiters).chain(holders);
        BTreeSet::from_iter(all).into_iter().collect()
    }

    /// Sentences that own up to what is left out.
    pub(super) fn omissions(&self) -> Vec<String> {
        let moments = &self.timeline.moments[self.span.clone()];
        let numbers: Vec<usize> = moments.iter().filter_map(Moment::number).collect();
        let all = self.timeline.trace.steps();
        let mut omissions = Vec::new();
        if let (Some(first), Some(last)) = (numbers.first(), numbers.last())
            && numbers.len() < all
        {
            omissions.push(format!("Steps {first} to {last} of {all}."));
        }
        if self.is_cut {
            omissions
                .push("Choose others with --steps FIRST..LAST, or see all as HTML.".to_owned());
        }
        let shown = self.steps();
        if shown < numbers.len() {
            omissions.push(format!("Control steps left out: {}.", numbers.len() - shown));
        }
        omissions
    }
}

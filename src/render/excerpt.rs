//! The part of a timeline that a still picture shows.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use super::arrows::Arrow;
use super::moments::Moment;
use super::timeline::Timeline;
use crate::actor::ProcessId;

/// With more processes than this, one that has no part in the excerpt gets no lane.
const FEW_PROCESSES: usize = 8;
/// An excerpt that is cut around a violation has this many moments after it.
const AFTERMATH: usize = 10;

pub(super) struct Excerpt<'a> {
    pub(super) timeline: &'a Timeline<'a>,
    /// The moments that it covers, hidden ones too.
    pub(super) span: Range<usize>,
    has_upkeep: bool,
    is_cut: bool,
}

impl<'a> Excerpt<'a> {
    pub(super) fn new(
        timeline: &'a Timeline,
        steps: RangeInclusive<usize>,
        has_upkeep: bool,
    ) -> Self {
        let end_of = |step| timeline.moments.partition_point(|moment| moment.steps_so_far <= step);
        let start = if *steps.start() <= 1 { 0 } else { end_of(steps.start() - 1) };
        Self { timeline, span: start..end_of(*steps.end()).max(start), has_upkeep, is_cut: false }
    }

    /// Keeps at most `limit` moments: those around the violation, or else the first.
    pub(super) fn cut_to(self, limit: usize) -> Self {
        let shown: Vec<usize> = self.moments().map(|(index, _)| index).collect();
        if shown.len() <= limit {
            return self;
        }
        let focus = shown.partition_point(|&index| Some(index) <= self.timeline.violation);
        let end = (focus + AFTERMATH).clamp(limit, shown.len());
        Self { span: shown[end - limit]..shown[end - 1] + 1, is_cut: true, ..self }
    }

    pub(super) fn shows(&self, moment: usize) -> bool {
        self.span.contains(&moment) && (self.has_upkeep || !self.timeline.moments[moment].is_upkeep)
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

    /// The moment at which a property first fails, if it is shown.
    pub(super) fn violation(&self) -> Option<usize> {
        self.timeline.violation.filter(|&moment| self.shows(moment))
    }

    /// An arrow is shown if it starts or ends in the excerpt.
    pub(super) fn shows_arrow(&self, arrow: &Arrow) -> bool {
        let mut ends = arrow.fate.moment().into_iter().chain([arrow.sent]);
        (self.has_upkeep || !arrow.is_upkeep) && ends.any(|end| self.span.contains(&end))
    }

    pub(super) fn arrows(&self) -> impl Iterator<Item = &'a Arrow<'a>> {
        self.timeline.arrows.iter().filter(|arrow| self.shows_arrow(arrow))
    }

    /// The processes that get a lane, in order.
    pub(super) fn lanes(&self) -> Vec<ProcessId> {
        let processes = self.timeline.trace.header().processes;
        if processes <= FEW_PROCESSES {
            return (0..processes).collect();
        }
        let actors = self.moments().filter_map(|(_, moment)| moment.process());
        let correspondents = self.arrows().flat_map(|arrow| [arrow.from, arrow.to]);
        BTreeSet::from_iter(actors.chain(correspondents)).into_iter().collect()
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
            omissions.push("No more fit: choose other steps, or see all as HTML.".to_owned());
        }
        let shown = self.steps();
        if shown < numbers.len() {
            omissions.push(format!("Steps of upkeep left out: {}.", numbers.len() - shown));
        }
        omissions
    }
}

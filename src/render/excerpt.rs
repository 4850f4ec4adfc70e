//! The part of a timeline that a still picture shows.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use super::arrows::Arrow;
use super::bars::Activity;
use super::moments::Moment;
use super::timeline::{Split, Timeline};
use super::waits::Wait;
use crate::actor::{ProcessId, Stuck, Verdict, name_groups};

/// With more processes than this, one that has no part in the excerpt gets no lane.
pub(super) const FEW_PROCESSES: usize = 8;
/// This many hidden moments in a row are a lull.
pub(super) const LULL: usize = 20;
/// A fold takes about as much room as this many moments.
const FEWEST_TO_FOLD: usize = 3;

#[derive(Clone)]
pub(super) struct Excerpt<'a> {
    pub(super) timeline: &'a Timeline<'a>,
    /// The moments that it covers, hidden ones too.
    pub(super) span: Range<usize>,
    /// The stretches within it that are left out, in order.
    pub(super) folds: Vec<Range<usize>>,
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
        let span = start..end_of(*steps.end()).max(start);
        Self { timeline, span, folds: Vec::new(), has_control, is_cut: false }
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
        Self { span: shown[start]..shown[start + limit - 1] + 1, is_cut: true, ..self.clone() }
    }

    /// Keeps about `limit` moments around those of the timeline's outline, if it has one, and folds
    /// the routine between them.
    pub(super) fn fold_to(&self, limit: usize) -> Option<Self> {
        let shown: Vec<usize> = self.moments().map(|(index, _)| index).collect();
        let outline = self.timeline.outline();
        let ranks = Vec::from_iter(outline.iter().filter_map(|key| shown.binary_search(key).ok()));
        let around = |reach: usize| {
            let near = |&rank: &usize| rank.saturating_sub(reach / 2)..=rank + reach.div_ceil(2);
            BTreeSet::from_iter(ranks.iter().flat_map(near).filter(|&rank| rank < shown.len()))
        };
        let kept = (0..limit).map(around).take_while(|kept| kept.len() <= limit).last();
        let kept = Vec::from_iter(kept.filter(|_| self.timeline.loop_start.is_none())?);
        let gaps = kept.windows(2).filter(|pair| pair[1] - pair[0] > FEWEST_TO_FOLD);
        let folds = gaps.map(|pair| shown[pair[0]] + 1..shown[pair[1]]).collect();
        let span = shown[*kept.first()?]..shown[*kept.last()?] + 1;
        Some(Self { span, folds, is_cut: true, ..self.clone() })
    }

    pub(super) fn fold_of(&self, moment: usize) -> Option<&Range<usize>> {
        self.folds.iter().find(|fold| fold.contains(&moment))
    }

    /// Whether it has that moment, be it a control step.
    fn has(&self, moment: usize) -> bool {
        self.span.contains(&moment) && self.fold_of(moment).is_none()
    }

    pub(super) fn steps_in(&self, moments: &Range<usize>) -> usize {
        self.timeline.moments[moments.clone()].iter().filter_map(Moment::number).count()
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
        self.has(moment) && (self.has_control || !self.timeline.moments[moment].is_control)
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
        let lulls =
            pairs.filter(|((before, _), (after, _))| after - before > LULL && self.has(before + 1));
        let lulls = lulls.map(|((before, one), (after, other))| {
            (before + 1..after, Duration::from_nanos(other.time_ns - one.time_ns))
        });
        lulls.collect()
    }

    /// An arrow is shown if it starts or ends in the excerpt.
    pub(super) fn shows_arrow(&self, arrow: &Arrow) -> bool {
        let mut ends = arrow.fate.moment().into_iter().chain([arrow.sent]);
        (self.has_control || !arrow.is_control) && ends.any(|end| self.has(end))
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
        let folded: usize = self.folds.iter().map(|fold| self.steps_in(fold)).sum();
        let shown = self.steps() + folded;
        if shown < numbers.len() {
            omissions.push(format!("Control steps left out: {}.", numbers.len() - shown));
        }
        omissions.extend(self.earlier_faults());
        omissions
    }

    /// The cuts and partitions that are in force from before it begins.
    fn earlier_faults(&self) -> Vec<String> {
        let lasts = |it: &Range<usize>| it.start < self.span.start && self.span.start <= it.end;
        let since = |it: &Range<usize>| self.timeline.moments[it.start].steps_so_far;
        let cuts = self.timeline.cuts().into_iter().filter(|(_, moments)| lasts(moments));
        let cuts = cuts.map(|(cut, it)| format!("The link {cut} was cut in step {}.", since(&it)));
        let splits = self.timeline.splits().into_iter().filter(|split| lasts(&split.moments));
        let splits = splits.map(|Split { groups, moments }| {
            format!("The network split into {} in step {}.", name_groups(groups), since(&moments))
        });
        cuts.chain(splits).take(Stuck::SHOWN).collect()
    }
}

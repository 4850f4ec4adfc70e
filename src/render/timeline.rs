//! A trace as a diagram sees it: moments on lanes, and arrows between them.

use std::ops::Range;

use super::arrows::{self, Arrow};
use super::bars::{self, Activity, Bar};
use super::label::{abridge, printable};
use super::moments::{self, Moment};
use crate::actor::{ProcessId, Verdict};
use crate::commit::Ledger;
use crate::trace::{EventKind, Monitor, Trace};

const MAX_NAME_CHARS: usize = 60;

/// What distance along a lane means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axis {
    /// Order alone: a cause is to the left of its effect.
    Logical,
    /// The trace's own times. Its [source](crate::Source) says what they mean.
    Real,
}

pub(super) struct Timeline<'a> {
    pub(super) trace: &'a Trace,
    pub(super) moments: Vec<Moment<'a>>,
    pub(super) arrows: Vec<Arrow<'a>>,
    /// Each process's bars, in order.
    pub(super) bars: Vec<Vec<Bar>>,
    /// The moment at which a property first fails.
    pub(super) violation: Option<usize>,
}

/// A partition, from the moment of the split to that of the heal.
pub(super) struct Split<'a> {
    pub(super) groups: &'a [Vec<ProcessId>],
    pub(super) moments: Range<usize>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        let mut moments = moments::of(trace);
        let arrows = arrows::of(&mut moments);
        let bars = bars::of(&moments, trace.header());
        let mut timeline = Self { trace, moments, arrows, bars, violation: None };
        timeline.find_upkeep();
        timeline.violation = timeline.find_violation();
        timeline
    }

    /// Such as `central, 3 processes: ok`.
    pub(super) fn title(&self) -> String {
        let header = self.trace.header();
        let name = abridge(&printable(&header.algorithm), MAX_NAME_CHARS);
        let noun = if header.processes == 1 { "process" } else { "processes" };
        format!("{name}, {} {noun}: {}", header.processes, self.trace.verdict())
    }

    pub(super) fn arrow_into(&self, moment: usize) -> Option<&Arrow<'a>> {
        self.moments[moment].arrow.map(|arrow| &self.arrows[arrow])
    }

    pub(super) fn splits(&self) -> Vec<Split<'a>> {
        let mut splits: Vec<Split> = Vec::new();
        for (now, moment) in self.moments.iter().enumerate() {
            match moment.kind() {
                EventKind::Partition { groups } => {
                    splits.push(Split { groups, moments: now..usize::MAX });
                }
                // The same partition may have been made twice, and each ends by itself.
                EventKind::Heal { groups } => {
                    let mut open = splits.iter_mut().filter(|split| split.moments.contains(&now));
                    if let Some(split) = open.find(|split| split.groups == groups) {
                        split.moments.end = now;
                    }
                }
                _ => {}
            }
        }
        splits
    }

    /// An upkeep message stays in the picture, with its sender, if its arrival has an effect.
    fn find_upkeep(&mut self) {
        for now in 0..self.moments.len() {
            let events = self.moments[now].events;
            self.moments[now].is_upkeep = events.iter().all(|event| match event.kind {
                EventKind::Send { control, .. } => control,
                EventKind::Timer { .. } => self.trace.header().recover || events.len() > 1,
                EventKind::Receive { .. }
                | EventKind::Lose { .. }
                | EventKind::Duplicate { .. } => {
                    self.arrow_into(now).is_some_and(|arrow| arrow.is_upkeep)
                }
                _ => false,
            });
        }
        for arrow in &mut self.arrows {
            arrow.is_upkeep &= arrow.fate.moment().is_none_or(|end| self.moments[end].is_upkeep);
        }
        for arrow in self.arrows.iter().filter(|arrow| !arrow.is_upkeep) {
            self.moments[arrow.sent].is_upkeep = false;
        }
    }

    fn find_violation(&self) -> Option<usize> {
        let EventKind::End { verdict, broken_after, .. } = self.trace.events().last()?.kind else {
            return None;
        };
        match (verdict, broken_after) {
            (Verdict::Ok | Verdict::Inconclusive, _) => None,
            (Verdict::Overlap, _) => {
                let overlaps =
                    self.bars.iter().flatten().filter(|bar| bar.activity == Activity::Overlapping);
                overlaps.map(|bar| bar.moments.start).min()
            }
            (Verdict::Inconsistent, _) => {
                let mut ledger = Ledger::default();
                self.moments.iter().position(|moment| {
                    for event in moment.events {
                        ledger.observe(event.process, &mut event.kind.clone());
                    }
                    ledger.failure().is_some()
                })
            }
            (_, Some(steps)) => self.moments.iter().position(|moment| moment.steps_so_far >= steps),
            (_, None) => self.moments.iter().rposition(|moment| !moment.is_upkeep),
        }
    }
}

//! A trace as a diagram sees it: moments on lanes, and arrows between them.

use std::ops::Range;
use std::time::Duration;

use super::arrows::{self, Arrow};
use super::bars::{self, Activity, Bar};
use super::finding::Evidence;
use super::label::{abridge, printable};
use super::losses;
use super::moments::{self, Moment};
use super::replayed::Replayed;
use super::waits::Waits;
use crate::actor::{Cut, ProcessId};
use crate::trace::{EventKind, Source, Trace};

/// There is room for so much beside a lane.
const MAX_ROLE_CHARS: usize = 12;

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
    /// The moments at which a property fails, in order.
    pub(super) violations: Vec<usize>,
    /// The first moment of the loop that ends the trace.
    pub(super) loop_start: Option<usize>,
    pub(super) evidence: Evidence,
    /// Those that last for ever.
    pub(super) waits: Waits,
    pub(super) coordinator: Option<ProcessId>,
}

/// A partition, from the moment of the split to that of the heal.
pub(super) struct Split<'a> {
    pub(super) groups: &'a [Vec<ProcessId>],
    pub(super) moments: Range<usize>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(trace: &'a Trace, replayed: Option<&'a Replayed>) -> Self {
        let trace = replayed.map_or(trace, |replayed| &replayed.trace);
        let mut moments = moments::of(trace);
        let is_in_loop =
            |it: &Moment| trace.loop_after().is_some_and(|way_in| it.steps_so_far > way_in);
        let mut timeline = Self {
            trace,
            arrows: arrows::of(&mut moments, trace.header().recover),
            bars: bars::of(&moments, trace.header()),
            loop_start: moments.iter().position(is_in_loop),
            moments,
            violations: Vec::new(),
            evidence: Evidence::default(),
            waits: Waits::default(),
            coordinator: losses::coordinator(trace),
        };
        timeline.find_control();
        timeline.explain_suspicions(replayed.map_or(&[], |replayed| &replayed.suspicions));
        timeline.explain_copies();
        let overlaps = timeline.explain_entries();
        timeline.violations = timeline.find_violations(&overlaps);
        timeline.explain_end();
        timeline.keep_causes();

        timeline.evidence = match replayed {
            Some(replayed) => Evidence::of(&replayed.outcome),
            None => timeline.find_evidence(&overlaps),
        };
        timeline.evidence.overlaps = overlaps.len();
        timeline.waits = timeline.evidence.waits(trace);
        timeline
    }

    /// Such as `central, 3 processes: ok`.
    pub(super) fn title(&self) -> String {
        let header = self.trace.header();
        let name = abridge(&printable(&header.algorithm), MAX_NAME_CHARS);
        let noun = if header.processes == 1 { "process" } else { "processes" };
        // A shrunk trace has nominal times, in which nobody is slow.
        let slow = header.slow_ns.iter().filter(|_| header.source != Source::Shrinker);
        let slow = slow.map(|(id, &ns)| format!(", P{id} slow by {:?}", Duration::from_nanos(ns)));
        let slow = abridge(&slow.collect::<String>(), MAX_NAME_CHARS);
        let caveats = self.trace.coverage().caveats().join("; ");
        let caveats = if caveats.is_empty() { caveats } else { format!(" ({caveats})") };
        format!("{name}, {} {noun}{slow}: {}{caveats}", header.processes, self.trace.verdict())
    }

    /// The moment at which a property first fails.
    pub(super) fn violation(&self) -> Option<usize> {
        self.violations.first().copied()
    }

    /// What a process is doing just after `moment`.
    pub(super) fn activity(&self, process: ProcessId, moment: usize) -> Activity {
        bars::after(&self.bars[process], moment).map_or(Activity::Idle, |bar| bar.activity)
    }

    pub(super) fn role(&self, process: ProcessId) -> Option<String> {
        let named = self
            .trace
            .header()
            .roles
            .get(&process)
            .map(|role| abridge(&printable(role), MAX_ROLE_CHARS));
        named.or((self.coordinator == Some(process)).then(|| "coordinator".to_owned()))
    }

    /// The arrows, with each duplicate beside its original.
    pub(super) fn arrows_by_send(&self) -> Vec<&Arrow<'a>> {
        let mut arrows: Vec<&Arrow> = self.arrows.iter().collect();
        arrows.sort_by_key(|arrow| arrow.sent);
        arrows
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

    /// Each cut, from its moment to that of its mend.
    pub(super) fn cuts(&self) -> Vec<(Cut, Range<usize>)> {
        let mut cuts: Vec<(Cut, Range<usize>)> = Vec::new();
        for (now, moment) in self.moments.iter().enumerate() {
            match *moment.kind() {
                EventKind::Cut(cut) => cuts.push((cut, now..usize::MAX)),
                EventKind::Mend(cut) => {
                    let open = cuts.iter_mut().find(|it| it.0 == cut && it.1.contains(&now));
                    open.into_iter().for_each(|(_, moments)| moments.end = now);
                }
                _ => {}
            }
        }
        cuts
    }

    /// Every step of a loop matters, since it shows what goes round.
    fn find_control(&mut self) {
        for now in 0..self.loop_start.unwrap_or(self.moments.len()) {
            let events = self.moments[now].events;
            self.moments[now].is_control = events.iter().all(|event| match event.kind {
                EventKind::Send { control, .. } => control,
                EventKind::Repeat { .. } => true,
                EventKind::Timer { .. } => self.trace.header().recover || events.len() > 1,
                EventKind::Receive { .. }
                | EventKind::Lose { .. }
                | EventKind::Duplicate { .. } => {
                    self.arrow_into(now).is_some_and(|arrow| arrow.is_control)
                }
                _ => false,
            });
        }
    }

    /// A control message stays in the picture, with the chain that led to it, if its arrival does.
    fn keep_causes(&mut self) {
        for &violation in &self.violations {
            self.moments[violation].is_control = false;
        }
        for now in (0..self.moments.len()).rev() {
            if let Moment { is_control: false, arrow: Some(arrow), .. } = self.moments[now] {
                self.arrows[arrow].is_control = false;
                self.moments[self.arrows[arrow].sent].is_control = false;
            }
        }
    }
}

//! A trace as a diagram sees it: moments on lanes, and arrows between them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::bars::{self, Activity, Bar};
use super::label::{abridge, printable};
use crate::protocol::ProcessId;
use crate::trace::{Event, EventKind, Trace};
use crate::verdict::{Ledger, Verdict, name_groups};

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

/// A step with all that follows from it. A process's start and a refused access are moments too.
pub(super) struct Moment<'a> {
    pub(super) events: &'a [Event],
    /// How many steps there have been, this one included.
    pub(super) steps_so_far: usize,
    pub(super) time_ns: u64,
    pub(super) sentence: String,
    /// The arrow that ends here.
    pub(super) arrow: Option<usize>,
    /// Whether a reader can do without it.
    pub(super) is_upkeep: bool,
}

/// One copy of a message.
#[derive(Clone)]
pub(super) struct Arrow<'a> {
    pub(super) from: ProcessId,
    pub(super) to: ProcessId,
    /// The moment of the send.
    pub(super) sent: usize,
    pub(super) fate: Fate,
    pub(super) is_upkeep: bool,
    kind: &'a str,
    message: &'a str,
}

/// How an arrow ends, and at which moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Received(usize),
    Lost(usize),
    InFlight,
}

/// A partition, from the moment of the split to that of the heal.
pub(super) struct Split<'a> {
    pub(super) groups: &'a [Vec<ProcessId>],
    pub(super) moments: Range<usize>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        let mut moments = moments(trace);
        let arrows = arrows(&mut moments);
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
                EventKind::Heal { groups } => splits
                    .iter_mut()
                    .filter(|split| split.groups == groups && split.moments.contains(&now))
                    .for_each(|split| split.moments.end = now),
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
        match self.trace.verdict() {
            Verdict::Ok | Verdict::Inconclusive => None,
            Verdict::Stuck => self.moments.iter().rposition(|moment| !moment.is_upkeep),
            Verdict::Overlap => {
                let overlaps =
                    self.bars.iter().flatten().filter(|bar| bar.activity == Activity::Overlapping);
                overlaps.map(|bar| bar.moments.start).min()
            }
            Verdict::Inconsistent => {
                let mut ledger = Ledger::default();
                self.moments.iter().position(|moment| {
                    for event in moment.events {
                        if let EventKind::Decide { transaction, commit } = event.kind {
                            ledger.record(transaction, commit);
                        }
                    }
                    ledger.is_split
                })
            }
        }
    }
}

impl<'a> Moment<'a> {
    pub(super) fn kind(&self) -> &'a EventKind {
        &self.events[0].kind
    }

    /// Who acts, unless the network does.
    pub(super) fn process(&self) -> Option<ProcessId> {
        (!self.kind().is_of_network()).then_some(self.events[0].process)
    }

    /// Its number in the trace's story, if it is a step.
    pub(super) fn number(&self) -> Option<usize> {
        self.kind().is_step().then_some(self.steps_so_far)
    }

    /// A word or two for what neither an arrow nor a bar shows.
    pub(super) fn note(&self) -> Option<String> {
        self.events.iter().rev().find_map(|event| {
            Some(match &event.kind {
                EventKind::Abandon => "gives up".to_owned(),
                EventKind::Refused => "refused".to_owned(),
                EventKind::Timer { .. } => "timer".to_owned(),
                EventKind::Crash => "crash".to_owned(),
                EventKind::Restart => "restart".to_owned(),
                EventKind::Pause => "pause".to_owned(),
                EventKind::Resume => "resume".to_owned(),
                EventKind::Partition { groups } => format!("partition {}", name_groups(groups)),
                EventKind::Heal { .. } => "heal".to_owned(),
                EventKind::View { epoch, .. } => format!("view {epoch}"),
                EventKind::Vote { yes: true, .. } => "yes".to_owned(),
                EventKind::Vote { yes: false, .. } => "no".to_owned(),
                EventKind::Decide { commit: true, .. } => "commit".to_owned(),
                EventKind::Decide { commit: false, .. } => "abort".to_owned(),
                _ => return None,
            })
        })
    }
}

impl Arrow<'_> {
    pub(super) fn kind(&self) -> String {
        printable(self.kind)
    }

    pub(super) fn message(&self) -> String {
        printable(self.message)
    }
}

impl Fate {
    pub(super) fn moment(self) -> Option<usize> {
        match self {
            Self::Received(moment) | Self::Lost(moment) => Some(moment),
            Self::InFlight => None,
        }
    }
}

fn moments(trace: &Trace) -> Vec<Moment<'_>> {
    let belongs_to = |earlier: &Event, event: &Event| {
        event.kind.step().is_none()
            && event.process == earlier.process
            && !earlier.kind.is_of_network()
    };
    let (_end, events) = trace.events().split_last().expect("every trace has an end");
    let mut story = trace.story().into_iter();
    let (mut steps_so_far, mut time_ns) = (0, 0);
    let moments = events.chunk_by(belongs_to).map(|events| {
        let Event { process, kind, .. } = &events[0];
        steps_so_far += usize::from(kind.is_step());
        // A file may have times that fall; an axis may not.
        time_ns = events[0].time_ns.max(time_ns);
        let sentence = match kind {
            _ if kind.is_step() => printable(&story.next().expect("each step has a sentence")),
            EventKind::Refused => format!("process {process} is refused by the fence"),
            _ => format!("process {process} starts"),
        };
        Moment { events, steps_so_far, time_ns, sentence, arrow: None, is_upkeep: false }
    });
    moments.collect()
}

/// Makes an arrow for each copy of each message, and tells each moment which one concerns it.
fn arrows<'a>(moments: &mut [Moment<'a>]) -> Vec<Arrow<'a>> {
    let mut arrows: Vec<Arrow> = Vec::new();
    let mut copies: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (now, moment) in moments.iter_mut().enumerate() {
        for event in moment.events {
            let (id, fate) = match event.kind {
                EventKind::Send { to, id, ref kind, ref message, control: is_upkeep } => {
                    let (from, fate) = (event.process, Fate::InFlight);
                    copies.insert(id, vec![arrows.len()]);
                    arrows.push(Arrow { from, to, sent: now, fate, is_upkeep, kind, message });
                    continue;
                }
                EventKind::Receive { id, .. } => (id, Fate::Received(now)),
                EventKind::Lose { id, .. } => (id, Fate::Lost(now)),
                EventKind::Duplicate { id } => (id, Fate::InFlight),
                _ => continue,
            };
            let copies = copies.get_mut(&id).expect("a trace sends each message that it names");
            let on_its_way = copies.iter().find(|&&copy| arrows[copy].fate == Fate::InFlight);
            let copy = match on_its_way {
                Some(&copy) if fate != Fate::InFlight => copy,
                _ => {
                    copies.push(arrows.len());
                    arrows.push(arrows[copies[0]].clone());
                    arrows.len() - 1
                }
            };
            arrows[copy].fate = fate;
            moment.arrow = Some(copy);
        }
    }
    arrows
}

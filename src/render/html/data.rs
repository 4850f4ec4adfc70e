//! The timeline as JSON, which `history.js` reads. Rows are tuples and each text is stored once,
//! since there may be a million.

use indexmap::IndexSet;
use serde::Serialize;

use super::kinds::Kinds;
use crate::actor::{ProcessId, Stuck};
use crate::render::arrows::Fate;
use crate::render::replayed::Replayed;
use crate::render::timeline::Timeline;
use crate::render::waits::Wait;
use crate::render::{clocks, sides};

/// An index into [`Data::texts`].
type Text = usize;

/// Process, step number, nanoseconds, Lamport time, is control, set of kinds, sentence, reason,
/// note, state, whom it then waits for.
#[derive(Serialize)]
struct Moment(
    Option<ProcessId>,
    Option<usize>,
    u64,
    Option<u32>,
    bool,
    usize,
    Text,
    Option<Text>,
    Option<Text>,
    Option<Text>,
    Option<Text>,
);

/// Addressee, first moment, last moment, is lost, is control, label, a fuller label.
#[derive(Serialize)]
struct Arrow(ProcessId, usize, Option<usize>, bool, bool, Text, Option<Text>);

/// Role, first state, bars.
#[derive(Serialize)]
struct Lane(Option<String>, Option<Text>, Vec<Bar>);

/// First moment, activity, is paused. It lasts until the lane's next bar.
#[derive(Serialize)]
struct Bar(usize, &'static str, bool);

/// First moment, last moment, each process's side.
#[derive(Serialize)]
struct Split(usize, Option<usize>, Vec<usize>);

/// First moment, last moment, its two ends, its name.
#[derive(Serialize)]
struct Cut(usize, Option<usize>, [ProcessId; 2], String);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Data<'a> {
    steps: usize,
    verdict: String,
    violations: &'a [usize],
    faults: Vec<usize>,
    loop_start: Option<usize>,
    waits: &'a [Wait],
    all_waits: usize,
    kinds: Vec<&'a str>,
    kind_sets: Vec<&'a Vec<usize>>,
    moments: Vec<Moment>,
    /// In the order of their sends.
    arrows: Vec<Arrow>,
    lanes: Vec<Lane>,
    /// The processes from top to bottom.
    order: Vec<ProcessId>,
    splits: Vec<Split>,
    cuts: Vec<Cut>,
    texts: Vec<String>,
}

impl<'a> Data<'a> {
    pub(super) fn new(
        timeline: &'a Timeline,
        kinds: &'a Kinds,
        replayed: Option<&Replayed>,
    ) -> Self {
        let mut texts = IndexSet::new();
        let mut store = |text: String| texts.insert_full(text).0;
        let moments = timeline.moments.iter().zip(clocks::lamport(timeline)).zip(&kinds.of_moment);
        let moments = moments.map(|((moment, lamport), &kinds)| {
            let state = replayed.zip(moment.number()).map(|(it, step)| &it.after_step[step - 1]);
            Moment(
                moment.process(),
                moment.number(),
                moment.time_ns,
                lamport,
                moment.is_control,
                kinds,
                store(moment.sentence.clone()),
                moment.reason.clone().map(&mut store),
                moment.note().map(&mut store),
                state.map(|state| store(state.text.clone())),
                state.and_then(|state| list(&state.awaited)).map(&mut store),
            )
        });
        let moments = moments.collect();
        let arrows = timeline.arrows_by_send().into_iter().map(|arrow| {
            let (end, is_lost) = (arrow.fate.moment(), matches!(arrow.fate, Fate::Lost(_)));
            Arrow(
                arrow.to,
                arrow.sent,
                end,
                is_lost,
                arrow.is_control,
                store(arrow.kind() + &arrow.suffix()),
                arrow.numbered_kind().map(|kind| store(kind + &arrow.suffix())),
            )
        });
        let arrows = arrows.collect();
        let lanes = timeline.bars.iter().enumerate().map(|(process, lane)| {
            let bars =
                lane.iter().map(|bar| Bar(bar.moments.start, bar.activity.name(), bar.is_paused));
            let state = replayed.map(|replayed| store(replayed.initial[process].text.clone()));
            Lane(timeline.role(process), state, bars.collect())
        });
        let (splits, processes) = (timeline.splits(), timeline.trace.header().processes);
        let mut order: Vec<ProcessId> = (0..processes).collect();
        sides::group(&mut order, splits.first());
        let splits = splits.iter().map(|split| {
            let end = Some(split.moments.end).filter(|&end| end != usize::MAX);
            Split(split.moments.start, end, split.sides(processes))
        });
        let cuts = timeline.cuts().into_iter().map(|(cut, moments)| {
            let end = Some(moments.end).filter(|&end| end != usize::MAX);
            Cut(moments.start, end, [cut.from, cut.to], cut.to_string())
        });
        Self {
            steps: timeline.trace.steps(),
            verdict: timeline.trace.verdict().to_string().to_uppercase(),
            violations: &timeline.violations,
            faults: (0..timeline.moments.len())
                .filter(|&now| timeline.moments[now].is_fault())
                .collect(),
            loop_start: timeline.loop_start,
            waits: &timeline.waits.arrows,
            all_waits: timeline.waits.count,
            kinds: kinds.all.iter().map(|kind| kind.name()).collect(),
            kind_sets: kinds.sets.iter().collect(),
            moments,
            arrows,
            lanes: lanes.collect(),
            order,
            splits: splits.collect(),
            cuts: cuts.collect(),
            texts: texts.into_iter().collect(),
        }
    }

    /// JSON with no `<`, so that no label can end the script element around it.
    pub(super) fn to_inert_json(&self) -> String {
        serde_json::to_string(self).expect("it is plain data").replace('<', "\\u003c")
    }
}

/// Such as `P1, P2`, unless there are none.
fn list(processes: &[ProcessId]) -> Option<String> {
    let mut names: Vec<_> =
        processes.iter().take(Stuck::SHOWN).map(|id| format!("P{id}")).collect();
    names.extend(
        (processes.len() > names.len()).then(|| format!("{} more", processes.len() - Stuck::SHOWN)),
    );
    (!names.is_empty()).then(|| names.join(", "))
}

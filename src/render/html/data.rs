//! The timeline as JSON, which `history.js` reads. Rows are tuples and each text is stored once,
//! since there may be a million.

use indexmap::IndexSet;
use serde::Serialize;

use super::states::States;
use crate::actor::ProcessId;
use crate::render::arrows::Fate;
use crate::render::clocks;
use crate::render::timeline::Timeline;

/// An index into [`Data::texts`].
type Text = usize;

/// Process, step number, nanoseconds, Lamport time, is upkeep, sentence, note, state.
#[derive(Serialize)]
struct Moment(
    Option<ProcessId>,
    Option<usize>,
    u64,
    Option<u32>,
    bool,
    Text,
    Option<Text>,
    Option<Text>,
);

/// Addressee, first moment, last moment, is lost, is upkeep, label.
#[derive(Serialize)]
struct Arrow(ProcessId, usize, Option<usize>, bool, bool, Text);

/// First moment, activity, is paused. It lasts until the lane's next bar.
#[derive(Serialize)]
struct Bar(usize, &'static str, bool);

/// First moment, last moment.
#[derive(Serialize)]
struct Split(usize, Option<usize>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Data {
    steps: usize,
    verdict: String,
    violation: Option<usize>,
    initial_states: Option<Vec<Text>>,
    moments: Vec<Moment>,
    arrows: Vec<Arrow>,
    lanes: Vec<Vec<Bar>>,
    splits: Vec<Split>,
    texts: Vec<String>,
}

impl Data {
    pub(super) fn new(timeline: &Timeline, states: Option<&States>) -> Self {
        let mut texts = IndexSet::new();
        let mut store = |text: String| texts.insert_full(text).0;
        let initial_states =
            states.map(|states| states.initial.iter().cloned().map(&mut store).collect());
        let moments = timeline.moments.iter().zip(clocks::lamport(timeline));
        let moments = moments.map(|(moment, lamport)| {
            let state = states.zip(moment.number());
            Moment(
                moment.process(),
                moment.number(),
                moment.time_ns,
                lamport,
                moment.is_upkeep,
                store(moment.sentence.clone()),
                moment.note().map(&mut store),
                state.map(|(states, number)| store(states.after_step[number - 1].clone())),
            )
        });
        let moments = moments.collect();
        let arrows = timeline.arrows.iter().map(|arrow| {
            let (end, is_lost) = (arrow.fate.moment(), matches!(arrow.fate, Fate::Lost(_)));
            Arrow(arrow.to, arrow.sent, end, is_lost, arrow.is_upkeep, store(arrow.kind()))
        });
        let lanes = timeline.bars.iter().map(|lane| {
            lane.iter().map(|bar| Bar(bar.moments.start, bar.activity.name(), bar.is_paused))
        });
        let splits = timeline.splits().into_iter().map(|split| {
            Split(split.moments.start, Some(split.moments.end).filter(|&end| end != usize::MAX))
        });
        Self {
            steps: timeline.trace.steps(),
            verdict: timeline.trace.verdict().to_string(),
            violation: timeline.violation,
            initial_states,
            moments,
            arrows: arrows.collect(),
            lanes: lanes.map(Iterator::collect).collect(),
            splits: splits.collect(),
            texts: texts.into_iter().collect(),
        }
    }

    /// JSON with no `<`, so that no label can end the script element around it.
    pub(super) fn to_inert_json(&self) -> String {
        serde_json::to_string(self).expect("it is plain data").replace('<', "\\u003c")
    }
}

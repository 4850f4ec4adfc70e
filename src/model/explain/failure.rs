//! Puts the story and the symptom together.

use std::collections::BTreeMap;

use super::story::{Cast, Story};
use super::{cause, symptom};
use crate::model::failure::{Failure, Step};
use crate::model::runtime::Evidence;
use crate::model::search::Schedule;

pub(crate) fn tell(evidence: &Evidence, cast: Cast) -> Failure {
    let (story, first) =
        (Story::new(evidence, cast, symptom::words(evidence)), cast.first_thread());
    let (cause, blames) = cause::find(&story);
    let notes = Vec::from_iter(Some(story.names.legend.join("\n")).filter(|it| !it.is_empty()));
    let mut addresses = BTreeMap::new();
    let steps = story.lines.iter().enumerate().map(|(index, line)| {
        let step = story.step(index, &mut addresses);
        Step { thread: line.thread - first, blame: blames.get(&(index + 1)).copied(), ..step }
    });
    let events = &evidence.graph.events()[..evidence.told_events()];
    Failure {
        threads: story.threads.len() - first,
        steps: steps.collect(),
        symptom: symptom::describe(&story),
        cause,
        notes,
        schedule: evidence.cause.is_the_programs().then(|| Schedule::of(events).to_text()),
        kind: evidence.cause.kind(),
    }
}

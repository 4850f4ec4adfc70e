//! Puts the story and the symptom together.

use std::collections::BTreeMap;

use super::story::{Cast, Story};
use super::symptom;
use crate::model::runtime::Evidence;
use crate::model::search::Schedule;
use crate::render::threads::{Failure, Step};

pub(crate) fn tell(evidence: &Evidence, cast: Cast) -> Failure {
    let (story, first) =
        (Story::new(evidence, cast, symptom::words(evidence)), cast.first_thread());
    let (symptom, mut notes, culprits) = symptom::describe(&story);
    notes.extend(Some(story.names.legend.join("\n")).filter(|legend| !legend.is_empty()));
    let mut addresses = BTreeMap::new();
    let steps = story.lines.iter().enumerate().map(|(index, line)| {
        let step = story.step(index, &mut addresses);
        let is_culprit = culprits.contains(&(index + 1));
        Step { thread: line.thread - first, is_culprit, ..step }
    });
    let events = &evidence.graph.events()[..evidence.told_events()];
    Failure {
        threads: story.threads.len() - first,
        steps: steps.collect(),
        symptom,
        notes,
        schedule: evidence.cause.is_the_programs().then(|| Schedule::of(events).to_text()),
        kind: evidence.cause.kind(),
    }
}

//! A log for ShiViz: for each moment a line of text, then its process and vector clock.

use rustc_hash::FxHashMap;

use super::clocks;
use super::excerpt::Excerpt;
use super::timeline::Timeline;
use crate::error::{Result, require};

/// The time that ShiViz takes to parse a log grows with the square of its events. So many take it
/// some seconds.
const MAX_STEPS: usize = 10_000;
/// Each moment has a clock with an entry for each process.
const MAX_CLOCK_ENTRIES: usize = 20_000_000;

pub(super) fn render(excerpt: &Excerpt) -> Result<String> {
    let Excerpt { timeline, span, .. } = excerpt;
    let processes = timeline.trace.header().processes;
    let (steps, limit) = (excerpt.steps(), MAX_STEPS.min(MAX_CLOCK_ENTRIES / processes));
    require!(
        steps <= limit,
        "ShiViz can take {limit} steps of {processes} processes, not {steps}; \
         choose some, as with `--steps 1..{limit}`, or see all as HTML"
    );
    let mishaps = mishaps_by_send(timeline);
    // ShiViz reads a pattern and a delimiter from the first two lines. Blank ones mean its defaults.
    let mut log = String::from("\n\n");
    for (now, vector) in span.clone().zip(clocks::vectors(timeline, span.clone())) {
        let moment = &timeline.moments[now];
        let (Some(process), Some(vector)) = (moment.process(), vector) else { continue };
        // A line whose second word opens a brace would pass for a clock, so no label comes so early.
        let number = moment.number().map(|number| format!("{number}. ")).unwrap_or_default();
        let mishaps = mishaps.get(&now).map_or("", String::as_str);
        let known = vector.iter().enumerate().filter(|&(_, &count)| count > 0);
        let entries: Vec<_> = known.map(|(id, count)| format!("\"P{id}\":{count}")).collect();
        log += &format!("{number}{}{mishaps}\n", moment.caption());
        log += &format!("P{process} {{{}}}\n", entries.join(","));
    }
    Ok(log)
}

/// The network has no lane in ShiViz, so a loss or a duplication is told where the message is sent.
fn mishaps_by_send(timeline: &Timeline) -> FxHashMap<usize, String> {
    let mut mishaps: FxHashMap<usize, String> = FxHashMap::default();
    for (now, moment) in timeline.moments.iter().enumerate() {
        if let (None, Some(arrow)) = (moment.process(), timeline.arrow_into(now)) {
            *mishaps.entry(arrow.sent).or_default() += &format!("; {}", moment.sentence);
        }
    }
    mishaps
}

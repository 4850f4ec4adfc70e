//! A log for ShiViz: for each moment a line of text, then its process and vector clock.

use rustc_hash::FxHashMap;

use super::clocks;
use super::timeline::Timeline;
use crate::error::{Result, require};

/// Each moment has a clock with an entry for each process.
const MAX_CLOCK_ENTRIES: usize = 20_000_000;

pub(super) fn render(timeline: &Timeline) -> Result<String> {
    let (moments, processes) = (timeline.moments.len(), timeline.trace.header().processes);
    require!(
        moments * processes <= MAX_CLOCK_ENTRIES,
        "{moments} vector clocks of {processes} processes are over the limit of \
         {MAX_CLOCK_ENTRIES} entries; shrink the trace, record a shorter run, or see it as HTML"
    );
    let mishaps = mishaps_by_send(timeline);
    // ShiViz reads a pattern and a delimiter from the first two lines. Blank ones mean its defaults.
    let mut log = String::from("\n\n");
    for (now, vector) in clocks::vectors(timeline).iter().enumerate() {
        let moment = &timeline.moments[now];
        let (Some(process), Some(vector)) = (moment.process(), vector) else { continue };
        // A line whose second word opens a brace would pass for a clock, so no label comes so early.
        let number = moment.number().map(|number| format!("{number}. ")).unwrap_or_default();
        let mishaps = mishaps.get(&now).map_or("", String::as_str);
        let known = vector.iter().enumerate().filter(|&(_, &count)| count > 0);
        let entries: Vec<_> = known.map(|(id, count)| format!("\"P{id}\":{count}")).collect();
        log += &format!("{number}{}{mishaps}\n", moment.sentence);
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

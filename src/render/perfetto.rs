//! Trace Event JSON for Perfetto. Each process has a track of steps and a track of bars.

use serde_json::{Value, json};

use super::arrows::Fate;
use super::bars::Activity;
use super::excerpt::Excerpt;
use crate::actor::ProcessId;
use crate::error::{Result, require};

/// A flow binds to the slice around it, so steps of the same instant are moved this far apart.
const MIN_SPACING_NS: u64 = 10;
/// Steps take no time, but a slice needs some to be seen.
const MAX_STEP_NS: u64 = 1000;
/// Perfetto reads microseconds as a double, which after so many days is no longer exact to a
/// nanosecond. A flow would then bind to the wrong slice.
const MAX_DAYS: u64 = 100;
const DAY_NS: u64 = 86_400_000_000_000;
const PID: usize = 1;

#[derive(Clone, Copy)]
enum Track {
    Network,
    Steps(ProcessId),
    Bars(ProcessId),
}

struct Export<'a> {
    excerpt: &'a Excerpt<'a>,
    /// When each moment of the excerpt begins, and then when the last one ends.
    starts_ns: Vec<u64>,
    lines: Vec<String>,
}

pub(super) fn render(excerpt: &Excerpt) -> Result<String> {
    let mut export = Export { excerpt, starts_ns: spread_out(excerpt)?, lines: Vec::new() };
    export.name_tracks();
    export.add_steps();
    export.add_bars();
    export.add_flows();
    let lines = export.lines.join(",\n");
    Ok(format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{lines}\n]}}\n"))
}

/// The trace's own times if Perfetto can take them, and else the times since the first moment.
fn spread_out(excerpt: &Excerpt) -> Result<Vec<u64>> {
    let times: Vec<u64> = excerpt.moments().map(|(_, moment)| moment.time_ns).collect();
    let (first, last) = (*times.first().unwrap_or(&0), *times.last().unwrap_or(&0));
    require!(
        last - first <= MAX_DAYS * DAY_NS,
        "these steps take {} days, and Perfetto's times are exact for {MAX_DAYS}; \
         choose fewer with `--steps`, or see all as HTML",
        (last - first).div_ceil(DAY_NS)
    );
    let origin = if last > MAX_DAYS * DAY_NS { first } else { 0 };
    let mut earliest = 0;
    let mut starts = Vec::new();
    for time in times {
        let start = (time - origin).max(earliest);
        earliest = start + MIN_SPACING_NS;
        starts.push(start);
    }
    starts.push(earliest + MAX_STEP_NS);
    Ok(starts)
}

impl Export<'_> {
    /// A moment outside the excerpt is at its nearer end.
    fn start_ns(&self, moment: usize) -> u64 {
        let span = &self.excerpt.span;
        self.starts_ns[moment.clamp(span.start, span.end) - span.start]
    }

    fn name_tracks(&mut self) {
        let title = json!({ "name": self.excerpt.timeline.title() });
        self.add(Track::Network, json!({ "ph": "M", "name": "process_name", "args": title }));
        let lanes = (0..self.excerpt.timeline.bars.len())
            .flat_map(|id| [Track::Steps(id), Track::Bars(id)]);
        for track in lanes.chain([Track::Network]) {
            let name = json!({ "name": track.name() });
            let order = json!({ "sort_index": track.id() });
            self.add(track, json!({ "ph": "M", "name": "thread_name", "args": name }));
            self.add(track, json!({ "ph": "M", "name": "thread_sort_index", "args": order }));
        }
    }

    fn add_steps(&mut self) {
        for (now, moment) in self.excerpt.moments() {
            let start = self.start_ns(now);
            let end = self.start_ns(now + 1).min(start + MAX_STEP_NS);
            let mut slice = slice("step", &moment.caption(), start, end);
            slice["args"] = json!({ "step": moment.number(), "time_ns": moment.time_ns });
            self.add(moment.process().map_or(Track::Network, Track::Steps), slice);
        }
    }

    fn add_bars(&mut self) {
        for (process, lane) in self.excerpt.timeline.bars.iter().enumerate() {
            for bar in lane.iter().filter(|bar| bar.is_paused || bar.activity != Activity::Idle) {
                let paused = if bar.is_paused { ", paused" } else { "" };
                let name = format!("{}{paused}", bar.activity.name());
                let (start, end) =
                    (self.start_ns(bar.moments.start), self.start_ns(bar.moments.end));
                if start < end {
                    self.add(Track::Bars(process), slice("state", &name, start, end));
                }
            }
        }
    }

    /// One flow for each copy of a message. That of a lost one ends on the network's track.
    fn add_flows(&mut self) {
        for (id, arrow) in (1..).zip(&self.excerpt.timeline.arrows) {
            let (track, end) = match arrow.fate {
                Fate::Received(moment) => (Track::Steps(arrow.to), moment),
                Fate::Lost(moment) => (Track::Network, moment),
                Fate::InFlight => continue,
            };
            if !(self.excerpt.span.contains(&arrow.sent) && self.excerpt.span.contains(&end)) {
                continue;
            }
            let ends = [("s", Track::Steps(arrow.from), arrow.sent), ("f", track, end)];
            for (phase, track, moment) in ends {
                let inside = self.start_ns(moment) + MIN_SPACING_NS / 2;
                let flow = json!({
                    "ph": phase, "bp": "e", "cat": "message", "name": arrow.kind(), "id": id,
                    "ts": micros(inside),
                });
                self.add(track, flow);
            }
        }
    }

    fn add(&mut self, track: Track, mut event: Value) {
        (event["pid"], event["tid"]) = (PID.into(), track.id().into());
        self.lines.push(event.to_string());
    }
}

impl Track {
    fn id(self) -> usize {
        match self {
            Self::Network => PID,
            Self::Steps(process) => PID + 2 * process + 1,
            Self::Bars(process) => PID + 2 * process + 2,
        }
    }

    fn name(self) -> String {
        match self {
            Self::Network => "network".to_owned(),
            Self::Steps(process) => format!("P{process}"),
            Self::Bars(process) => format!("P{process} state"),
        }
    }
}

fn slice(category: &str, name: &str, start_ns: u64, end_ns: u64) -> Value {
    // It ends a little early, so that rounding cannot make it reach into the next.
    let length = (end_ns - start_ns).saturating_sub(2);
    json!({ "ph": "X", "cat": category, "name": name, "ts": micros(start_ns), "dur": micros(length) })
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1000.0
}

//! Trace Event JSON for Perfetto. Each process has a track of steps and a track of bars.

use serde_json::{Value, json};

use super::arrows::Fate;
use super::bars::Activity;
use super::timeline::Timeline;
use crate::actor::ProcessId;

/// A flow binds to the slice around it, so steps of the same instant are moved this far apart.
const MIN_SPACING_NS: u64 = 10;
/// Steps take no time, but a slice needs some to be seen.
const MAX_STEP_NS: u64 = 1000;
const PID: usize = 1;

#[derive(Clone, Copy)]
enum Track {
    Network,
    Steps(ProcessId),
    Bars(ProcessId),
}

struct Export<'a> {
    timeline: &'a Timeline<'a>,
    /// When each moment begins, and then when the trace ends.
    starts_ns: Vec<u64>,
    lines: Vec<String>,
}

pub(super) fn render(timeline: &Timeline) -> String {
    let mut export = Export { timeline, starts_ns: spread_out(timeline), lines: Vec::new() };
    export.name_tracks();
    export.add_steps();
    export.add_bars();
    export.add_flows();
    format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", export.lines.join(",\n"))
}

fn spread_out(timeline: &Timeline) -> Vec<u64> {
    let mut earliest = 0;
    let mut starts = Vec::new();
    for moment in &timeline.moments {
        let start = moment.time_ns.max(earliest);
        earliest = start.saturating_add(MIN_SPACING_NS);
        starts.push(start);
    }
    starts.push(earliest.saturating_add(MAX_STEP_NS));
    starts
}

impl Export<'_> {
    fn name_tracks(&mut self) {
        let title = json!({ "name": self.timeline.title() });
        self.add(Track::Network, json!({ "ph": "M", "name": "process_name", "args": title }));
        let lanes =
            (0..self.timeline.bars.len()).flat_map(|id| [Track::Steps(id), Track::Bars(id)]);
        for track in lanes.chain([Track::Network]) {
            let name = json!({ "name": track.name() });
            let order = json!({ "sort_index": track.id() });
            self.add(track, json!({ "ph": "M", "name": "thread_name", "args": name }));
            self.add(track, json!({ "ph": "M", "name": "thread_sort_index", "args": order }));
        }
    }

    fn add_steps(&mut self) {
        for (now, moment) in self.timeline.moments.iter().enumerate() {
            let start = self.starts_ns[now];
            let end = self.starts_ns[now + 1].min(start.saturating_add(MAX_STEP_NS));
            let mut slice = slice("step", &moment.sentence, start, end);
            slice["args"] = json!({ "step": moment.number() });
            self.add(moment.process().map_or(Track::Network, Track::Steps), slice);
        }
    }

    fn add_bars(&mut self) {
        for (process, lane) in self.timeline.bars.iter().enumerate() {
            for bar in lane.iter().filter(|bar| bar.is_paused || bar.activity != Activity::Idle) {
                let paused = if bar.is_paused { ", paused" } else { "" };
                let name = format!("{}{paused}", bar.activity.name());
                let start = self.starts_ns[bar.moments.start];
                let end = self.starts_ns[bar.moments.end.min(self.timeline.moments.len())];
                self.add(Track::Bars(process), slice("state", &name, start, end));
            }
        }
    }

    /// One flow for each copy of a message. That of a lost one ends on the network's track.
    fn add_flows(&mut self) {
        for (id, arrow) in (1..).zip(&self.timeline.arrows) {
            let (track, end) = match arrow.fate {
                Fate::Received(moment) => (Track::Steps(arrow.to), moment),
                Fate::Lost(moment) => (Track::Network, moment),
                Fate::InFlight => continue,
            };
            let ends = [("s", Track::Steps(arrow.from), arrow.sent), ("f", track, end)];
            for (phase, track, moment) in ends {
                let inside = self.starts_ns[moment].saturating_add(MIN_SPACING_NS / 2);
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

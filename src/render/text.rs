//! A lane for each process beside the numbered steps, in ASCII with no colour. Time runs down.

use super::arrows::Fate;
use super::bars::{self, Activity};
use super::excerpt::Excerpt;
use super::history::CallBars;
use super::timeline::Timeline;
use crate::actor::ProcessId;
use crate::trace::EventKind;

/// With more lanes than this a terminal has no room for the steps, which then stand alone.
const MAX_LANES: usize = 16;

const LEGEND: [(char, &str); 11] = [
    ('o', "step"),
    (':', "waiting"),
    ('#', "holding"),
    ('r', "reading"),
    ('!', "overlap"),
    ('%', "fenced"),
    ('z', "paused"),
    ('X', "crash"),
    ('x', "lost"),
    ('~', "partition or heal"),
    ('/', "cut or mend"),
];

struct Lanes<'a> {
    timeline: &'a Timeline<'a>,
    processes: Vec<ProcessId>,
    /// Columns from one lane to the next.
    pitch: usize,
}

pub(super) fn render(excerpt: &Excerpt) -> String {
    let processes = Some(excerpt.lanes()).filter(|lanes| lanes.len() <= MAX_LANES);
    let lanes = Lanes::new(excerpt.timeline, processes.unwrap_or_default());
    let last_step = excerpt.moments().last().map_or(0, |(_, moment)| moment.steps_so_far);
    let number_width = format!("{last_step}.").len();

    let mut lines = Vec::new();
    let mut used = [false; LEGEND.len()];
    let mut lulls = excerpt.lulls().into_iter().peekable();
    for (now, moment) in excerpt.moments() {
        if let Some((hidden, time)) = lulls.next_if(|(hidden, _)| hidden.end == now) {
            let (gap, count) = (lanes.gap(now - 1), hidden.len());
            lines.push(format!(
                "  {gap}{:number_width$} ({time:.1?} pass, with {count} control steps)",
                ""
            ));
        }
        let row = lanes.row(now);
        for (is_used, (symbol, _)) in used.iter_mut().zip(LEGEND) {
            *is_used |= row.contains(symbol);
        }
        let number = moment.number().map(|number| format!("{number}.")).unwrap_or_default();
        lines.push(format!("  {row}{number:>number_width$} {}", moment.caption()));
    }
    if lines.is_empty() {
        lines.push("  (no steps)".to_owned());
    } else if !lanes.processes.is_empty() {
        let legend = LEGEND.iter().zip(used).filter(|&(_, is_used)| is_used);
        let legend = legend.map(|((symbol, name), _)| format!("{symbol} {name}"));
        let roles = lanes
            .processes
            .iter()
            .filter_map(|&id| Some(format!("P{id} {}", excerpt.timeline.role(id)?)));
        let legend: Vec<_> = legend.chain(roles).collect();
        lines.insert(0, format!("  {}", lanes.heading()));
        lines.push(format!("\n  {}", legend.join("   ")));
    }
    lines.extend(excerpt.omissions().iter().map(|omission| format!("  {omission}")));
    lines.extend(CallBars::of(excerpt.timeline.trace).iter().flat_map(CallBars::to_text));
    let finding = excerpt.timeline.evidence.finding(excerpt.timeline.trace);
    if !finding.is_empty() {
        lines.push(format!("\n{}", finding.join("\n  ")));
    }
    lines.join("\n")
}

impl<'a> Lanes<'a> {
    fn new(timeline: &'a Timeline, processes: Vec<ProcessId>) -> Self {
        let widest_name = processes.last().map_or(0, |last| format!("P{last}").len());
        Self { timeline, processes, pitch: widest_name + 2 }
    }

    fn heading(&self) -> String {
        let names = self.processes.iter().map(|id| format!("P{id:<0$}", self.pitch - 1));
        names.collect::<String>().trim_end().to_owned()
    }

    /// A row in which nobody acts.
    fn gap(&self, now: usize) -> String {
        let symbols = self.processes.iter().map(|&process| self.symbol(process, now, false));
        symbols.map(|symbol| format!("{symbol:0$}", self.pitch)).collect()
    }

    fn row(&self, now: usize) -> String {
        let moment = &self.timeline.moments[now];
        let is_split =
            matches!(moment.kind(), EventKind::Partition { .. } | EventKind::Heal { .. });
        let mut cells = vec![' '; self.processes.len() * self.pitch];
        if is_split {
            cells.iter_mut().rev().skip(self.pitch - 1).for_each(|cell| *cell = '~');
        }
        if let EventKind::Cut(cut) | EventKind::Mend(cut) = moment.kind() {
            let between = cut.from.min(cut.to)..cut.from.max(cut.to);
            for (lane, process) in cells.chunks_mut(self.pitch).zip(&self.processes) {
                lane.fill(if between.contains(process) { '/' } else { ' ' });
            }
        }
        self.draw_arrow(now, &mut cells);
        for (lane, &process) in self.processes.iter().enumerate() {
            let symbol = self.symbol(process, now, moment.process() == Some(process));
            let cell = &mut cells[lane * self.pitch];
            // An arrow passes over an idle lane, and under any other.
            if *cell != '-' || !matches!(symbol, '|' | ' ') {
                *cell = symbol;
            }
        }
        cells.into_iter().collect()
    }

    /// A message is drawn in the row in which it arrives or is lost.
    fn draw_arrow(&self, now: usize, cells: &mut [char]) -> Option<()> {
        let arrow =
            self.timeline.arrow_into(now).filter(|arrow| arrow.fate.moment() == Some(now))?;
        let column = |process| Some(self.processes.binary_search(&process).ok()? * self.pitch);
        let (from, to) = (column(arrow.from)?, column(arrow.to)?);
        let shaft = cells.get_mut(from.min(to) + 1..from.max(to))?;
        shaft.fill('-');
        let (tip, head) = if from < to { (shaft.len() - 1, '>') } else { (0, '<') };
        shaft[tip] = if arrow.fate == Fate::Lost(now) { 'x' } else { head };
        Some(())
    }

    fn symbol(&self, process: ProcessId, now: usize, acts: bool) -> char {
        let bar = bars::after(&self.timeline.bars[process], now);
        match bar.map_or(Activity::Idle, |bar| bar.activity) {
            Activity::Down if acts => 'X',
            Activity::Down => ' ',
            Activity::Overlapping => '!',
            _ if bar.is_some_and(|bar| bar.is_paused) => 'z',
            Activity::Holding => '#',
            Activity::Reading => 'r',
            Activity::Fenced => '%',
            _ if acts => 'o',
            Activity::Waiting => ':',
            Activity::Idle => '|',
        }
    }
}

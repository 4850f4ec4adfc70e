//! The calls of a trace that has no order for them, in words and as bars.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::label::{abridge, printable};
use crate::actor::Caller;
use crate::trace::{EventKind, Trace};

/// So many calls get a bar: those that have no order, and the latest others.
const MOST_CALLS: usize = 12;
const MAX_LABEL_CHARS: usize = 24;
const TEXT_WIDTH: usize = 48;

pub(super) struct CallBar {
    caller: Caller,
    operation: String,
    answer: Option<String>,
    invoked: usize,
    returned: Option<usize>,
    pub(super) is_unordered: bool,
}

/// The calls that matter, in the order of their invocations.
pub(super) struct CallBars {
    pub(super) bars: Vec<CallBar>,
    /// The steps that they cover.
    pub(super) steps: Range<usize>,
    left_out: usize,
}

impl CallBar {
    /// Such as `P1 Read -> Value(0)`.
    pub(super) fn label(&self) -> String {
        let answer = self.answer.as_ref().map(|answer| format!(" -> {answer}"));
        format!("P{} {}{}", self.caller.process, self.operation, answer.unwrap_or_default())
    }

    pub(super) fn when(&self) -> String {
        match (self.invoked, self.returned) {
            (first, Some(last)) if first == last => format!("step {first}"),
            (first, Some(last)) => format!("steps {first} to {last}"),
            (first, None) => format!("open since step {first}"),
        }
    }

    pub(super) fn has_returned(&self) -> bool {
        self.returned.is_some()
    }
}

impl CallBars {
    /// `None` unless the trace names calls that have no order.
    pub(super) fn of(trace: &Trace) -> Option<Self> {
        let unordered = Some(trace.unordered()).filter(|calls| !calls.is_empty())?;
        let (mut bars, mut places, mut step) = (Vec::new(), FxHashMap::default(), 0);
        let mut awaited = unordered.len();
        for event in trace.events() {
            step += usize::from(event.kind.is_step());
            let caller = |number| Caller { process: event.process, number };
            let words = |message: &str| abridge(&printable(message), MAX_LABEL_CHARS);
            match event.kind {
                EventKind::Invoke { call, ref message, .. } => {
                    places.insert(caller(call), bars.len());
                    bars.push(CallBar {
                        caller: caller(call),
                        operation: words(message),
                        answer: None,
                        invoked: step,
                        returned: None,
                        is_unordered: unordered
                            .iter()
                            .take(MOST_CALLS)
                            .any(|it| *it == caller(call)),
                    });
                }
                EventKind::Return { call, ref message, .. } => {
                    let Some(place) = places.remove(&caller(call)) else { continue };
                    (bars[place].answer, bars[place].returned) = (Some(words(message)), Some(step));
                    awaited -= usize::from(unordered.contains(&caller(call))).min(awaited);
                }
                _ => {}
            }
            // What follows the failure has no part in it.
            if awaited == 0 {
                break;
            }
        }
        let (all, mut room) = (bars.len(), MOST_CALLS.saturating_sub(unordered.len()));
        bars.reverse();
        bars.retain(|bar| {
            bar.is_unordered || room.checked_sub(1).map(|left| room = left).is_some()
        });
        bars.reverse();
        let steps = bars.first()?.invoked..step + 1;
        Some(Self { left_out: all - bars.len(), bars, steps })
    }

    /// Which calls have no order, and what keeps them from one.
    pub(super) fn in_words(&self) -> String {
        let (mut words, mut latest): (_, Option<&CallBar>) = (String::new(), None);
        for bar in self.bars.iter().filter(|bar| bar.is_unordered) {
            words += match latest.and_then(|latest| latest.returned) {
                Some(returned) if returned < bar.invoked => ", and only then ",
                Some(_) => ", and meanwhile ",
                None => "",
            };
            words += &format!("{} ({})", bar.label(), bar.when());
            latest = Some(bar);
        }
        format!("no order of the calls explains {words}")
    }

    /// Where a bar begins and ends, as shares of the whole width. Each step has a part of its own.
    pub(super) fn extent(&self, bar: &CallBar) -> (f64, f64) {
        let share = |step: usize| (step - self.steps.start) as f64 / self.steps.len() as f64;
        (share(bar.invoked), share(bar.returned.map_or(self.steps.end, |last| last + 1)))
    }

    pub(super) fn heading(&self) -> String {
        let others =
            (self.left_out > 0).then(|| format!(", without {} earlier ones", self.left_out));
        format!(
            "The calls in steps {} to {}{}:",
            self.steps.start,
            self.steps.end - 1,
            others.unwrap_or_default()
        )
    }

    pub(super) fn to_text(&self) -> Vec<String> {
        let widest = self.bars.iter().map(|bar| bar.label().chars().count()).max().unwrap_or(0);
        let width = TEXT_WIDTH.min(2 * self.steps.len());
        let row = |bar: &CallBar| {
            let (start, end) = self.extent(bar);
            let [start, end] = [start, end].map(|share| (share * width as f64).round() as usize);
            let fill =
                if bar.is_unordered { "!" } else { "=" }.repeat((end - start).saturating_sub(2));
            let shape =
                format!("{:start$}[{fill}{}", "", if bar.has_returned() { ']' } else { '>' });
            format!("  {:widest$}  {shape:width$}  {}", bar.label(), bar.when())
        };
        [format!("\n  {}", self.heading())].into_iter().chain(self.bars.iter().map(row)).collect()
    }
}

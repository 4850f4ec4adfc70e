//! Adds to a step what its own events do not show: why it happens, or why it matters.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::arrows::{Fate, Origin};
use super::bars::Activity;
use super::finding::quote;
use super::moments::suspects;
use super::replayed::Suspicion;
use super::timeline::Timeline;
use crate::actor::{ProcessId, name_processes};
use crate::trace::EventKind;

impl Timeline<'_> {
    /// Says at each entry who else is inside. Returns the overlaps, each with one of those others.
    pub(super) fn explain_entries(&mut self) -> Vec<(usize, ProcessId)> {
        let (mut inside, mut overlaps) = (BTreeSet::new(), Vec::new());
        let mut readers = BTreeSet::new();
        for now in 0..self.moments.len() {
            for event in self.moments[now].events {
                match event.kind {
                    EventKind::Exit | EventKind::Crash => _ = inside.remove(&event.process),
                    EventKind::Enter { shared, reads, .. } => {
                        let (fenced, others): (Vec<_>, Vec<_>) = inside
                            .iter()
                            .partition(|&&other| self.activity(other, now) == Activity::Fenced);
                        if self.activity(event.process, now) == Activity::Overlapping {
                            let rival = others.iter().find(|it| !(reads && readers.contains(*it)));
                            overlaps.extend(rival.map(|&other| (now, other)));
                        }
                        let leave = if shared { ", as the algorithm allows" } else { "" };
                        let moment = &mut self.moments[now];
                        moment.explain(are(&others).map(|who| format!("{who} inside too{leave}")));
                        moment.explain(
                            are(&fenced).map(|who| format!("{who} still inside, but fenced off")),
                        );
                        inside.insert(event.process);
                        _ = if reads {
                            readers.insert(event.process)
                        } else {
                            readers.remove(&event.process)
                        };
                    }
                    _ => {}
                }
            }
        }
        overlaps
    }

    /// Tells duplicates and resends from new messages. A resend that is first to arrive matters.
    pub(super) fn explain_copies(&mut self) {
        let (mut arrivals, mut losses) = (FxHashMap::default(), FxHashMap::default());
        for now in 0..self.moments.len() {
            let Some(arrow) = self.arrow_into(now) else { continue };
            let (step, original, sent) =
                (self.moments[now].steps_so_far, arrow.original, arrow.sent);
            if arrow.fate == Fate::Lost(now) {
                losses.entry(original).or_insert(step);
            } else if arrow.fate == Fate::Received(now) {
                let first = *arrivals.entry(original).or_insert(step);
                if first < step {
                    let copy = match arrow.origin {
                        Origin::New => "the late original",
                        Origin::Duplicated => "a duplicate",
                        Origin::Resent => "a resend",
                    };
                    self.moments[now].explain(Some(format!("{copy} of what came in step {first}")));
                } else if arrow.origin == Origin::Resent {
                    let why = match losses.get(&original) {
                        Some(loss) => format!("was lost in step {loss}"),
                        None => "has not come".to_owned(),
                    };
                    let what = self.arrows[original].message();
                    self.moments[sent].explain(Some(format!("it resends {what}, which {why}")));
                    self.moments[sent].tag = Some("resend".to_owned());
                    self.moments[now].explain(Some(format!("a resend, as the original {why}")));
                    self.moments[now].is_control = false;
                }
            }
        }
    }

    pub(super) fn explain_suspicions(&mut self, suspicions: &[Suspicion]) {
        let mut suspicions = suspicions.iter().peekable();
        let mut heard_ns = FxHashMap::default();
        for moment in &mut self.moments {
            let Some(me) = moment.process().filter(|_| suspicions.peek().is_some()) else {
                continue;
            };
            if let EventKind::Receive { from, .. } = *moment.kind() {
                heard_ns.insert((me, from), moment.time_ns);
            }
            let Some(Suspicion { accused, cleared, .. }) =
                suspicions.next_if(|it| Some(it.step) == moment.number())
            else {
                continue;
            };
            (moment.is_control, moment.changes_suspicion) = (false, true);
            for &other in cleared {
                moment.explain(Some(format!("it trusts process {other} again")));
                moment.tag = Some(format!("trusts P{other}"));
            }
            let last_heard = accused.iter().map(|&other| *heard_ns.get(&(me, other)).unwrap_or(&0));
            if let Some(last_heard) = last_heard.max() {
                let silence = Duration::from_nanos(moment.time_ns - last_heard);
                let whom = name_processes(accused);
                moment.explain(Some(format!("it suspects {whom}, silent for {silence:.1?}")));
                moment.tag = Some(suspects(accused));
            }
        }
    }

    /// Marks the step that breaks a property, and those at which a loop begins and ends.
    pub(super) fn explain_end(&mut self) {
        if let Some(start) = self.loop_start {
            let first = self.moments[start].steps_so_far;
            self.moments[start].explain(Some("the loop begins".to_owned()));
            let last = self.moments.last_mut().expect("a loop has a step");
            last.explain(Some(format!("and round again from step {first}")));
        } else if let (Some(name), Some(moment)) = (self.trace.property(), self.violation()) {
            self.moments[moment].explain(Some(format!("`{}` fails here", quote(name))));
        }
    }
}

/// Such as `process 1 is`.
fn are(processes: &[ProcessId]) -> Option<String> {
    let verb = if processes.len() == 1 { "is" } else { "are" };
    (!processes.is_empty()).then(|| format!("{} {verb}", name_processes(processes)))
}

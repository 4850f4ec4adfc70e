//! Judges a trace by its events alone, with no state machine.

use crate::actor::{Overlap, ProcessSet, Stuck, Verdict, Waiter};
use crate::drivers::network::Barriers;
use crate::drivers::spec::{Options, Spec};
use crate::error::{Error, Result};
use crate::trace::{EventKind, Step, Trace};

pub(super) struct Reading {
    pub(super) verdict: Verdict,
    pub(super) overlap: Option<Overlap>,
    pub(super) stuck: Option<Stuck>,
}

impl Reading {
    /// Events can confirm or refute an overlap. Any other verdict is the trace's own.
    pub(super) fn of(spec: &Spec, trace: &Trace) -> Result<Self> {
        let mut monitor = spec.monitor(&Options::of(trace.header()));
        let (mut waiting, mut down) = (ProcessSet::new(), ProcessSet::new());
        let mut barriers = Barriers::default();
        for event in trace.events() {
            monitor.observe(event.process, &mut event.kind.clone());
            match event.kind {
                EventKind::Request | EventKind::Read => _ = waiting.insert(event.process),
                EventKind::Enter { .. } | EventKind::Abandon => _ = waiting.remove(event.process),
                EventKind::Crash => _ = (waiting.remove(event.process), down.insert(event.process)),
                EventKind::Restart => _ = down.remove(event.process),
                ref other => _ = Step::of(other).map(|step| barriers.apply(&step)),
            }
        }
        let (verdict, overlap) = (trace.verdict(), monitor.first_overlap());
        if overlap.is_some() != (verdict == Verdict::Overlap) && verdict != Verdict::Panicked {
            let problem = format!("its entries and exits do not come to `{verdict}`");
            return Err(Error::Trace { line: trace.line_of(trace.events().len() - 1), problem });
        }
        waiting.extend(trace.retrying().iter().filter(|&process| !down.contains(process)));
        let stuck = (verdict == Verdict::Stuck).then(|| Stuck {
            waiters: waiting.iter().map(|it| Waiter::new(it, &ProcessSet::new())).collect(),
            crashed: down.iter().collect(),
            partitions: barriers.partitions,
            cuts: barriers.cuts,
            lost: Vec::new(),
        });
        Ok(Self { verdict, overlap, stuck })
    }
}

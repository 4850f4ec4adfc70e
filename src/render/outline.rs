//! The few moments that tell the story of a fault: it comes, is noticed, is got over, and ends.

use super::moments::Moment;
use super::timeline::Timeline;
use crate::actor::Verdict;
use crate::trace::EventKind;

impl Timeline<'_> {
    /// In order. There are none without a crash, a pause, a partition or a cut.
    pub(super) fn outline(&self) -> Vec<usize> {
        use EventKind::{Enter, Heal, Mend, Refused, Restart, Resume, View};
        let next = |after: usize, test: &dyn Fn(&Moment) -> bool| {
            (after..self.moments.len()).find(|&now| test(&self.moments[now]))
        };
        let next_event = |after, test: fn(&EventKind) -> bool| {
            next(after, &|moment| moment.events.iter().any(|event| test(&event.kind)))
        };
        let is_repair = |kind: &EventKind| matches!(kind, Heal { .. } | Mend(_) | Restart | Resume);
        let mut faults = (0..=self.violation().unwrap_or(usize::MAX))
            .map_while(|now| Some((now, self.moments.get(now)?)))
            .filter(|(_, moment)| moment.is_outage() && !is_repair(moment.kind()));
        let has_failed = !matches!(self.trace.verdict(), Verdict::Ok | Verdict::Inconclusive);
        let Some((fault, _)) = (if has_failed { faults.last() } else { faults.next() }) else {
            return Vec::new();
        };
        let repair = next_event(fault, is_repair);
        let mut outline = Vec::from_iter(self.violation());
        outline.extend(next_event(fault, |kind| *kind == Refused));
        for change in [fault].into_iter().chain(repair) {
            let suspicion = next(change, &|moment| moment.changes_suspicion);
            let view = next_event(change, |kind| matches!(kind, View { .. }));
            let served = view.or(suspicion).unwrap_or(change);
            let entry = next_event(served, |kind| matches!(kind, Enter { .. }));
            let loss =
                next(change, &|it| !it.is_control && matches!(it.kind(), EventKind::Lose { .. }));
            let loss = loss.filter(|_| change == fault);
            outline.extend([Some(change), loss, suspicion, view, entry].into_iter().flatten());
        }
        outline.sort_unstable();
        outline.dedup();
        outline
    }
}

//! Where a trace fails, and what its events alone tell of that.

use super::bars::Activity;
use super::finding::Evidence;
use super::timeline::Timeline;
use crate::actor::{Overlap, ProcessId, Stuck, Verdict, Waiter};
use crate::commit::Ledger;
use crate::trace::{EventKind, Monitor};

impl Timeline<'_> {
    pub(super) fn find_violations(&self, overlaps: &[(usize, ProcessId)]) -> Vec<usize> {
        let Some(&EventKind::End { verdict, broken_after, .. }) =
            self.trace.events().last().map(|end| &end.kind)
        else {
            unreachable!("every trace has an end")
        };
        Vec::from_iter(match (verdict, broken_after) {
            (Verdict::Ok | Verdict::Inconclusive, _) => None,
            (Verdict::Overlap, _) => return overlaps.iter().map(|&(moment, _)| moment).collect(),
            (Verdict::Inconsistent, _) => {
                let mut ledger = Ledger::default();
                self.moments.iter().position(|moment| {
                    for event in moment.events {
                        ledger.observe(event.process, &mut event.kind.clone());
                    }
                    ledger.failure().is_some()
                })
            }
            (Verdict::Panicked, _) => self.moments.len().checked_sub(1),
            (_, Some(steps)) => self.moments.iter().position(|moment| moment.steps_so_far >= steps),
            (_, None) => self.moments.iter().rposition(|moment| !moment.is_control),
        })
    }

    /// As much as can be told without the algorithm, which alone knows for whom a process waits.
    pub(super) fn find_evidence(&self, overlaps: &[(usize, ProcessId)]) -> Evidence {
        let overlap = overlaps.first().and_then(|&(moment, inside)| {
            Some(Overlap { inside, entering: self.moments[moment].process()? })
        });
        let end = self.moments.len();
        // In a loop, only one that never stops waiting is at fault.
        let stays = |process, activity| {
            (self.loop_start.unwrap_or(end)..=end)
                .all(|now| self.activity(process, now) == activity)
        };
        let those =
            |activity| (0..self.bars.len()).filter(move |&process| stays(process, activity));
        let unhealed = self.splits().into_iter().filter(|split| split.moments.contains(&end));
        let has_waiters = matches!(
            self.trace.verdict(),
            Verdict::Stuck | Verdict::Livelock | Verdict::Starvation
        );
        let stuck = has_waiters.then(|| Stuck {
            waiters: those(Activity::Waiting)
                .map(|process| Waiter { process, waiting_for: Vec::new() })
                .collect(),
            crashed: those(Activity::Down).collect(),
            partitions: unhealed.map(|split| split.groups.to_vec()).collect(),
            cuts: self.cuts().into_iter().filter(|it| it.1.contains(&end)).map(|it| it.0).collect(),
            lost: Vec::new(),
        });
        Evidence { overlap, stuck, ..Evidence::default() }
    }
}

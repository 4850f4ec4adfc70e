//! Describes two-phase commit to the drivers.

use super::Ledger;
use super::impatient::Impatient;
use super::protocol::TwoPhaseCommit;
use crate::actor::{FaultKind, ProcessId, Symmetry};
use crate::drivers::boxed::Boxed;
use crate::drivers::network::When;
use crate::drivers::spec::{AnySymmetry, Definition, Family, Options, Spec};
use crate::trace::Monitor;

const COMMITS: Family = Family {
    fewest_processes: 2,
    milestone: Some(When::Voted),
    no_recovery: Some("recovery does not help two-phase commit, which has its own log"),
    uses_timeouts: true,
    early_timeouts: Some(1),
    records_all: false,
    revision: 0,
};

const SURVIVES: &[FaultKind] = &[FaultKind::Loss, FaultKind::Duplication, FaultKind::Restart];

pub(crate) const TWO_PHASE: &Spec =
    &Spec::new("two-phase-commit", &COMMITS, SURVIVES, &Commit { is_impatient: false });
pub(crate) const IMPATIENT: &Spec =
    &Spec::new("two-phase-commit-impatient", &COMMITS, SURVIVES, &Commit { is_impatient: true });

struct Commit {
    is_impatient: bool,
}

impl Definition for Commit {
    fn build(&self, me: ProcessId, options: &Options) -> Boxed {
        let process = TwoPhaseCommit::new(me, options.timeouts.suspect);
        if self.is_impatient { Boxed::new(Impatient(process)) } else { Boxed::new(process) }
    }

    fn monitor(&self, _options: &Options) -> Box<dyn Monitor> {
        Box::new(Ledger::default())
    }

    fn symmetry(&self, processes: usize) -> Option<AnySymmetry> {
        let participants = Symmetry::among(1..).in_states(|process, renaming| {
            if let TwoPhaseCommit::Coordinator(coordinator) = process {
                coordinator.rename(renaming);
            }
        });
        Some(if self.is_impatient {
            AnySymmetry::new(participants, processes, |it: &mut Impatient, all, to| {
                (all.state)(&mut it.0, to)
            })
        } else {
            AnySymmetry::new(participants, processes, |it: &mut TwoPhaseCommit, all, to| {
                (all.state)(it, to)
            })
        })
    }
}

//! Describes two-phase commit to the drivers.

use super::Ledger;
use super::impatient::Impatient;
use super::protocol::TwoPhaseCommit;
use crate::actor::{FaultKind, ProcessId};
use crate::drivers::boxed::Boxed;
use crate::drivers::network::When;
use crate::drivers::spec::{Definition, Family, Options, Spec};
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
}

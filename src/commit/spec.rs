//! Describes two-phase commit to the drivers.

use super::Ledger;
use super::impatient::Impatient;
use super::protocol::TwoPhaseCommit;
use crate::actor::FaultKind;
use crate::drivers::boxed::Boxed;
use crate::drivers::network::When;
use crate::drivers::spec::{Family, Spec};

const COMMITS: Family = Family {
    fewest_processes: 2,
    milestone: Some(When::Voted),
    no_recovery: Some("recovery does not help two-phase commit, which has its own log"),
    uses_timeouts: true,
    early_timeouts: Some(1),
    records_all: false,
};

pub(crate) const TWO_PHASE: Spec = Spec {
    name: "two-phase-commit",
    family: &COMMITS,
    supports: |_| true,
    survives: &[FaultKind::Loss, FaultKind::Duplication, FaultKind::Restart],
    build: |me, options| Boxed::new(TwoPhaseCommit::new(me, options.timeouts.suspect)),
    monitor: |_| Box::new(Ledger::default()),
    properties: Vec::new,
    inputs: |_, _| Vec::new(),
    rebase: |_, _| {},
};

pub(crate) const IMPATIENT: Spec = Spec {
    name: "two-phase-commit-impatient",
    build: |me, options| Boxed::new(Impatient(TwoPhaseCommit::new(me, options.timeouts.suspect))),
    ..TWO_PHASE
};

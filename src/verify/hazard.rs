//! The ways in which links and processes may be worse than by default.

use crate::actor::FaultKind;
use crate::drivers::bounds::Bounds;
use crate::drivers::spec::Spec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hazard {
    Reordering,
    Fault(FaultKind),
}

impl Hazard {
    /// The faults on the card. A restart is tried only where it is claimed, since it asks for an
    /// `after_crash`.
    pub(super) fn faults(spec: &Spec) -> Vec<Self> {
        let restart = spec.survives.contains(&FaultKind::Restart).then_some(FaultKind::Restart);
        let usual = [FaultKind::Loss, FaultKind::Duplication, FaultKind::Crash];
        usual.into_iter().chain(restart).map(Self::Fault).collect()
    }

    pub(super) fn is_claimed(self, spec: &Spec) -> bool {
        matches!(self, Self::Fault(fault) if spec.survives.contains(&fault))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Reordering => "reordering",
            Self::Fault(FaultKind::Loss) => "loss",
            Self::Fault(FaultKind::Duplication) => "duplication",
            Self::Fault(FaultKind::Crash) => "crash",
            Self::Fault(FaultKind::Restart) => "restart",
        }
    }

    /// So many `messages` are lost or duplicated. There is never more than one crash.
    pub(super) fn add_to(self, bounds: Bounds, messages: u8) -> Bounds {
        match self {
            Self::Reordering => bounds.reorder(true),
            Self::Fault(FaultKind::Loss) => bounds.losses(messages),
            Self::Fault(FaultKind::Duplication) => bounds.duplicates(messages),
            Self::Fault(FaultKind::Crash) => bounds.crashes(1),
            Self::Fault(FaultKind::Restart) => bounds.crashes(1).restarts(true),
        }
    }
}

/// What a series of checks sets out to prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Bounded,
    /// Any number of entries.
    Unbounded,
    Under(Hazard),
}

impl Stage {
    pub(super) fn hazard(self) -> Option<Hazard> {
        if let Self::Under(hazard) = self { Some(hazard) } else { None }
    }
}

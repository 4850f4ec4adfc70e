//! The ways in which links and processes may be worse than by default.

use crate::actor::FaultKind;
use crate::drivers::bounds::Bounds;
use crate::drivers::spec::Spec;

impl FaultKind {
    /// The faults on the card. A restart is tried only where it is claimed, since it asks for an
    /// `after_crash`.
    pub(super) fn faults(spec: &Spec) -> Vec<Self> {
        let restart = spec.survives.contains(&FaultKind::Restart).then_some(FaultKind::Restart);
        let usual = [FaultKind::Loss, FaultKind::Duplication, FaultKind::Crash];
        usual.into_iter().chain(restart).collect()
    }

    pub(super) fn is_claimed(self, spec: &Spec) -> bool {
        spec.survives.contains(&self)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Reordering => "reordering",
            Self::Loss => "loss",
            Self::Duplication => "duplication",
            Self::Crash => "crash",
            Self::Restart => "restart",
        }
    }

    /// So many `messages` are lost or duplicated. There is never more than one crash.
    pub(super) fn add_to(self, bounds: Bounds, messages: u8) -> Bounds {
        match self {
            Self::Reordering => bounds.reorder(true),
            Self::Loss => bounds.losses(messages),
            Self::Duplication => bounds.duplicates(messages),
            Self::Crash => bounds.crashes(1),
            Self::Restart => bounds.crashes(1).restarts(true),
        }
    }
}

/// What a series of checks sets out to prove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Bounded,
    /// Any number of entries.
    Unbounded,
    Under(FaultKind),
}

impl Stage {
    pub(super) fn fault_kind(self) -> Option<FaultKind> {
        if let Self::Under(fault_kind) = self { Some(fault_kind) } else { None }
    }
}

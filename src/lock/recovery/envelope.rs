//! What the members of a group say to each other.

use crate::actor::{Message, ProcessSet};

/// `counter * N + proposer`: ordered like the pair, and so unique. The first view has epoch 0.
pub(super) type Epoch = u64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Envelope<M> {
    Heartbeat { promised: Epoch, installed: Epoch, readiness: Readiness },
    Propose(Epoch),
    Promise(Epoch),
    Install(Epoch, ProcessSet),
    Ready(Epoch),
    InEpoch(Epoch, M),
}

/// Where the sender of a heartbeat stands in the view that it has installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Readiness {
    Outside,
    StillHolding,
    Ready,
}

impl<M: Message> Message for Envelope<M> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Heartbeat { .. } => "HEARTBEAT",
            Self::Propose(_) => "PROPOSE",
            Self::Promise(_) => "PROMISE",
            Self::Install(..) => "INSTALL",
            Self::Ready(_) => "READY",
            Self::InEpoch(_, packet) => packet.kind(),
        }
    }

    fn label(&self) -> String {
        match self {
            Self::Heartbeat { readiness: Readiness::Outside, .. } => {
                "a heartbeat of no view".into()
            }
            Self::Heartbeat { installed, .. } => format!("a heartbeat of view {installed}"),
            Self::Propose(epoch) => format!("a proposal of view {epoch}"),
            Self::Promise(epoch) => format!("a promise for view {epoch}"),
            Self::Install(epoch, members) => format!("view {epoch} with members {members:?}"),
            Self::Ready(epoch) => format!("a ready signal for view {epoch}"),
            Self::InEpoch(0, packet) => packet.label(),
            Self::InEpoch(epoch, packet) => format!("{} of view {epoch}", packet.label()),
        }
    }

    fn is_control(&self) -> bool {
        !matches!(self, Self::InEpoch(_, packet) if !packet.is_control())
    }
}

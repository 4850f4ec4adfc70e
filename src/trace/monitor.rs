//! A safety rule that stands outside the protocol.

use super::EventKind;
use crate::actor::{Overlap, ProcessId, Verdict};

/// The safety rule that all protocols of one kind have. It follows the events of a run.
pub(crate) trait Monitor: Send {
    /// It may add to the event what only the rule can tell.
    fn observe(&mut self, process: ProcessId, event: &mut EventKind);

    fn failure(&self) -> Option<Verdict>;

    fn first_overlap(&self) -> Option<Overlap> {
        None
    }

    fn duplicate(&self) -> Box<dyn Monitor>;
}

/// No rule.
impl Monitor for () {
    fn observe(&mut self, _process: ProcessId, _event: &mut EventKind) {}

    fn failure(&self) -> Option<Verdict> {
        None
    }

    fn duplicate(&self) -> Box<dyn Monitor> {
        Box::new(())
    }
}

impl Clone for Box<dyn Monitor> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

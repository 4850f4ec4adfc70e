//! Shows a state of the model to the rules: the protocol's monitor, and its properties.

use std::any::Any;

use rustc_hash::FxHashSet;

use super::model::Model;
use super::tables::State;
use crate::actor::{ProcessId, Snapshot, Standing, Verdict};
use crate::drivers::properties::PropertySet;
use crate::drivers::protocol::Observable;
use crate::error::Result;
use crate::trace::Monitor;

pub(super) struct View<'a> {
    pub(super) model: &'a Model<'a>,
    pub(super) state: &'a State,
}

impl Snapshot for View<'_> {
    fn processes(&self) -> usize {
        self.model.bounds.processes
    }

    fn state(&self, process: ProcessId) -> &dyn Any {
        self.model
            .locals
            .local(self.model.tables().locals(self.state)[process])
            .node
            .protocol
            .state()
    }

    fn standing(&self, process: ProcessId) -> Standing {
        self.model.tables().facts(self.model.tables().locals(self.state)[process]).standing
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        let messages = self.model.tables().messages(self.state).iter();
        let addressed = messages.map(|&message| self.model.locals.message(message));
        Box::new(addressed.map(|(from, to, message)| (*from, *to, message.as_any())))
    }
}

/// Finds the states that must never be.
pub(super) struct Safety {
    /// One that has heard nothing yet.
    monitor: Box<dyn Monitor>,
    /// The sets of notices in force that the monitor has passed. There are few.
    pub(super) passed: FxHashSet<u64>,
    /// The *sometimes* properties that some state has borne out.
    pub(super) witnessed: PropertySet,
    /// Whether some state has broken an *always*.
    pub(super) has_broken: bool,
}

impl Safety {
    pub(super) fn new(monitor: Box<dyn Monitor>) -> Self {
        Self { monitor, passed: FxHashSet::default(), witnessed: 0, has_broken: false }
    }

    #[inline]
    pub(super) fn judge(&mut self, model: &Model<'_>, state: &State) -> Result<Option<Verdict>> {
        let key = model.tables().notices_key(state);
        if !self.passed.contains(&key) {
            if let Some(failure) = self.ask_monitor(model, state) {
                return Ok(Some(failure));
            }
            self.passed.insert(key);
        }
        if model.properties.is_empty() {
            return Ok(None);
        }
        let assessment = model.properties.assess(&View { model, state }, 0)?;
        self.witnessed |= assessment.witnessed;
        model.locals.quota.charge(1);
        let is_broken = assessment.broken & !model.bounds.ignored != 0;
        self.has_broken |= is_broken;
        Ok((is_broken && model.counts(Verdict::Violated)).then_some(Verdict::Violated))
    }

    #[cold]
    fn ask_monitor(&self, model: &Model<'_>, state: &State) -> Option<Verdict> {
        let mut monitor = self.monitor.clone();
        for (process, &local) in model.tables().locals(state).iter().enumerate() {
            let notices = model.locals.local(local).node.protocol.notices_in_force();
            for mut event in notices.iter().filter_map(|notice| notice.event()) {
                monitor.observe(process, &mut event);
            }
        }
        monitor.failure()
    }
}

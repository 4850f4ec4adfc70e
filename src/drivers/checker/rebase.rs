//! Shifts a state's clocks and counters down with the algorithm's own hook, and tests that hook.

use super::edges::SleepSet;
use super::model::Model;
use super::tables::State;
use crate::drivers::choices::Need;
use crate::drivers::stepper::Shape;
use crate::error::{Error, Result, require};

impl Model {
    pub(super) fn rebase(&mut self, state: &State) -> Result<Vec<u32>> {
        let locals =
            self.tables().locals(state).iter().map(|&local| self.locals.local(local).clone());
        let messages =
            self.tables().messages(state).iter().map(|&one| self.locals.message(one).clone());
        let (mut locals, mut messages): (Vec<_>, Vec<_>) = (locals.collect(), messages.collect());
        self.locals.quota.charge(locals.len());
        let mails_itself = messages.iter().any(|(from, to, _)| from == to);
        self.spec.rebase_all(locals.iter_mut().map(|local| &mut local.node), &mut messages)?;
        require!(
            messages
                .iter()
                .all(|(from, to, _)| (mails_itself || from != to) && *from.max(to) < locals.len()),
            "`rebase` of {} gives a message another sender or receiver; leave those as they are",
            self.spec.name
        );
        let messages = messages.into_iter().map(|it| self.locals.intern_message(it, 0)).collect();
        Ok(self.assemble(locals, self.tables().shared(state), messages))
    }

    pub(super) fn shape(&self, state: &State) -> Shape {
        let nodes = self.tables().locals(state).iter().map(|&one| &self.locals.local(one).node);
        let messages = self.tables().messages(state).iter().map(|&one| self.locals.message(one));
        Shape { nodes: nodes.cloned().collect(), messages: messages.cloned().collect() }
    }

    /// Fails unless the shifted state can match every step of the state as it was.
    pub(super) fn rebase_and_test(&mut self, state: &State) -> Result<Vec<u32>> {
        let fingerprint = self.tables().fingerprint(state);
        if let Some(known) = self.rebased.known.get(&fingerprint) {
            return Ok(known.as_deref().unwrap_or(state).to_vec());
        }
        let shifted = self.rebase(state)?;
        let has_changed = self.tables().fingerprint(&shifted) != fingerprint;
        if has_changed {
            // Delivering a message that was dropped must lead nowhere new.
            let real = self.successors(state)?;
            let matches = match self.successors(&shifted) {
                Err(Error::Panicked { .. }) => Vec::new(),
                matches => [matches?, vec![self.tables().fingerprint(&shifted)]].concat(),
            };
            if !real.iter().all(|after| matches.contains(after)) {
                return Err(self.shape(state).wrong_rebase(&self.spec));
            }
            self.rebased.words += shifted.len();
        }
        self.rebased.known.insert(fingerprint, has_changed.then(|| shifted.clone().into()));
        Ok(if has_changed { shifted } else { state.to_vec() })
    }

    /// The fingerprints of the next states, shifted but not tested.
    fn successors(&mut self, state: &State) -> Result<Vec<u64>> {
        let (mut edges, mut all) = (Vec::new(), Vec::new());
        self.locals.ask(|tables| tables.list_edges(state, SleepSet::EMPTY, &mut edges))?;
        // Losing or copying a message that was dropped only wastes a budget.
        edges.retain(|edge| edge.message.is_none() || !matches!(edge.need, Need::Spends(_)));
        for edge in &edges {
            let after = self.unshifted_after(state, edge)?;
            let shifted = self.rebase(&after)?;
            all.push(self.tables().fingerprint(&shifted));
        }
        Ok(all)
    }
}

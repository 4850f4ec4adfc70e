//! What properties see under recovery.
//!
//! Each view runs the algorithm afresh, among its members and over links that lose nothing. So it is
//! a run of the bare algorithm, and is judged as one. A member that has yet to begin it counts as
//! started, and one that has left or crashed as standing still.

use std::any::Any;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::actor::{ProcessId, Snapshot, Standing};
use crate::drivers::boxed::Boxed;
use crate::drivers::node::Node;
use crate::drivers::properties::{Assessment, Properties, PropertySet};
use crate::drivers::protocol::{Member, Observable};
use crate::error::{Result, catch_message, quietly};

#[derive(Clone)]
pub(super) struct Views {
    /// Those in which some process may still take a step.
    by_epoch: BTreeMap<u64, View>,
    /// For each process, the epoch of the latest view that it has begun.
    epochs: Vec<u64>,
}

#[derive(Clone)]
struct View {
    /// By rank, each as it was last seen.
    members: Vec<(Box<dyn Member>, Standing)>,
    pending: PropertySet,
}

impl Views {
    pub(super) fn new(processes: usize) -> Self {
        Self { by_epoch: BTreeMap::new(), epochs: vec![0; processes] }
    }

    /// Takes a process after its step. `None` if that has changed nothing that a property can see.
    pub(super) fn follow(
        &mut self,
        process: ProcessId,
        node: &Node<Boxed>,
        properties: &Properties,
    ) -> Result<Option<Assessment>> {
        let Some((epoch, member)) = node.protocol.member() else { return Ok(None) };
        self.begin(process, epoch);
        let (view, is_new) = match self.by_epoch.entry(epoch) {
            Entry::Occupied(known) => (known.into_mut(), false),
            Entry::Vacant(new) => {
                // A member whose start panics will say so itself.
                let started = quietly(|| catch_message(|| node.protocol.started_members()));
                let Ok(started) = started else { return Ok(None) };
                let members = started.into_iter().map(|one| (one, Standing::Idle)).collect();
                (new.insert(View { members, pending: 0 }), true)
            }
        };
        let (last_seen, standing) = &mut view.members[member.rank()];
        if !is_new && *standing == node.standing() && member.equals(&**last_seen) {
            return Ok(None);
        }
        (*last_seen, *standing) = (member.duplicate(), node.standing());
        let found = properties.assess(view, view.pending)?;
        view.pending = found.pending;
        // What an older view still owed has ended with it.
        let pending = self.by_epoch.last_key_value().map_or(0, |(_, newest)| newest.pending);
        Ok(Some(Assessment { pending, ..found }))
    }

    fn begin(&mut self, process: ProcessId, epoch: u64) {
        if self.epochs[process] < epoch {
            self.epochs[process] = epoch;
            self.by_epoch.retain(|&epoch, view| {
                view.members[0].0.members().iter().any(|&member| self.epochs[member] <= epoch)
            });
        }
    }
}

impl Snapshot for View {
    fn processes(&self) -> usize {
        self.members.len()
    }

    fn state(&self, rank: ProcessId) -> &dyn Any {
        self.members[rank].0.algorithm()
    }

    fn standing(&self, rank: ProcessId) -> Standing {
        self.members[rank].1
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        Box::new(self.members.iter().enumerate().flat_map(move |(from, (sender, _))| {
            let is_due = move |&(to, number, _): &(ProcessId, u64, _)| {
                number >= self.members[to].0.received_from(from)
            };
            sender.unacknowledged().filter(is_due).map(move |(to, _, message)| (from, to, message))
        }))
    }
}

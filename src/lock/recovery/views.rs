//! What properties see in a run under recovery.
//!
//! Each view runs the algorithm afresh, among its members and over links that lose nothing. So it is
//! a run of the bare algorithm, and is judged as one. A member that has yet to begin it counts as
//! started, and one that has left or crashed as standing still.

use std::any::Any;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::mem;

use super::instance::Instance;
use super::reliable::{LinkCount, Reliable};
use super::routing::Routing;
use crate::actor::{Phase, ProcessId, Snapshot};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::StateMachine;
use crate::drivers::node::Node;
use crate::drivers::properties::{Assessment, Projection, Properties, PropertySet};
use crate::drivers::stepper::{Census, InFlight};
use crate::error::{Result, catch_message, quietly};

type Member = Instance<Reliable<Boxed>>;

#[derive(Clone)]
pub(super) struct Views {
    /// Those in which some process may still take a step.
    by_epoch: BTreeMap<u64, View>,
    /// For each process, the epoch of the latest view that it has begun.
    epochs: Vec<u64>,
}

#[derive(Clone)]
struct View {
    /// The members' ids, by rank.
    ids: Vec<ProcessId>,
    /// By rank.
    members: Vec<LastSeen>,
    in_flight: InFlight,
    census: Census,
    pending: PropertySet,
}

#[derive(Clone)]
struct LastSeen {
    algorithm: Boxed,
    phase: Phase,
    /// By the peer's rank.
    links: Vec<LinkCount>,
    has_begun: bool,
}

impl Views {
    pub(super) fn new(processes: usize) -> Self {
        Self { by_epoch: BTreeMap::new(), epochs: vec![0; processes] }
    }

    fn begin(&mut self, process: ProcessId, epoch: u64) {
        if self.epochs[process] < epoch {
            self.epochs[process] = epoch;
            self.by_epoch
                .retain(|&epoch, view| view.ids.iter().any(|&member| self.epochs[member] <= epoch));
        }
    }
}

impl Projection for Views {
    fn duplicate(&self) -> Box<dyn Projection> {
        Box::new(self.clone())
    }

    fn follow(
        &mut self,
        process: ProcessId,
        node: &Node<Boxed>,
        properties: &Properties,
    ) -> Result<Option<Assessment>> {
        let Routing { above, .. } = node.machine.state().downcast_ref().expect("it recovers");
        let membership = &above.membership;
        let Some((epoch, member)) = membership.instance() else { return Ok(None) };
        self.begin(process, epoch);
        let view = match self.by_epoch.entry(epoch) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                // A member whose start panics will say so itself.
                let started = quietly(|| catch_message(|| membership.started_members()));
                let Ok(started) = started else { return Ok(None) };
                new.insert(View::new(&started, properties))
            }
        };
        if !view.update(member, node.phase()) {
            return Ok(None);
        }
        let mut census = mem::take(&mut view.census);
        let held = census.follow(member.rank, properties, view, &view.in_flight);
        view.census = census;
        let found = properties.assess(held, view, view.pending)?;
        view.pending = found.pending;
        // What an older view still owed has ended with it.
        let pending = self.by_epoch.last_key_value().map_or(0, |(_, newest)| newest.pending);
        Ok(Some(Assessment { pending, ..found }))
    }
}

impl View {
    fn new(started: &[Member], properties: &Properties) -> Self {
        let seen = |member: &Member| LastSeen {
            algorithm: member.algorithm.inner().clone(),
            phase: Phase::Idle,
            links: vec![LinkCount::default(); started.len()],
            has_begun: false,
        };
        let mut view = Self {
            ids: started[0].members.clone(),
            members: started.iter().map(seen).collect(),
            in_flight: InFlight::counting_for(properties),
            census: Census::default(),
            pending: 0,
        };
        started.iter().for_each(|member| _ = view.update_links(member));
        view.census = Census::new(properties, &view);
        view
    }

    /// Returns whether anything is new.
    fn update(&mut self, member: &Member, phase: Phase) -> bool {
        let (rank, size) = (member.rank, self.ids.len());
        let seen = &mut self.members[rank];
        let is_first = !mem::replace(&mut seen.has_begun, true);
        if is_first {
            // What it has really sent takes the place of what it was expected to.
            for (peer, link) in seen.links.iter_mut().enumerate() {
                for number in 0..mem::take(&mut link.sent) {
                    self.in_flight.take(message_id(size, rank, peer, number));
                }
            }
        }
        let has_changed = seen.phase != phase || *member.algorithm.inner() != seen.algorithm;
        if has_changed {
            (seen.algorithm, seen.phase) = (member.algorithm.inner().clone(), phase);
        }
        self.update_links(member) || has_changed || is_first
    }

    /// Returns whether the member has sent or received a message.
    fn update_links(&mut self, member: &Member) -> bool {
        let (rank, size, mut has_changed) = (member.rank, self.ids.len(), false);
        for (peer, now) in member.algorithm.counts() {
            let before = mem::replace(&mut self.members[rank].links[peer], now);
            // A message to oneself belongs to the step that sends it.
            if before == now || peer == rank {
                continue;
            }
            has_changed = true;
            for number in before.sent..now.sent {
                let id = message_id(size, rank, peer, number);
                let message = member.algorithm.unacknowledged(peer, number).clone();
                self.in_flight.add(id, (rank, peer, message), 0);
            }
            for number in before.received..now.received {
                self.in_flight.take(message_id(size, peer, rank, number));
            }
        }
        has_changed
    }
}

fn message_id(size: usize, from: ProcessId, to: ProcessId, number: u64) -> u64 {
    number * (size * size) as u64 + (from * size + to) as u64
}

impl Snapshot for View {
    fn processes(&self) -> usize {
        self.members.len()
    }

    fn state(&self, rank: ProcessId) -> &dyn Any {
        self.members[rank].algorithm.state()
    }

    fn phase(&self, rank: ProcessId) -> Phase {
        self.members[rank].phase
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        Box::new(self.in_flight.contents())
    }
}

//! The system under check: the tables, and all that takes users' own values to work out.

use std::any::Any;

use rustc_hash::FxHashMap;

use super::edges::{Edge, Scratch, SleepSet};
use super::locals::{Local, Locals};
use super::obsolete::Obsolete;
use super::seen::Seen;
use super::tables::{MessageId, Shared, State, Tables};
use crate::actor::history::History;
use crate::actor::{Phase, ProcessId, Snapshot, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::Time;
use crate::drivers::node::Node;
use crate::drivers::properties::{Properties, PropertySet};
use crate::drivers::quota::Quota;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Position;
use crate::error::{Error, Result};

/// What a model takes for granted. The search begins again if it proves wrong.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Premises {
    /// In a timed model, so much time passes in one step.
    pub(super) unit: Time,
    /// Whether the processes ignore the messages that they call [obsolete](super::obsolete).
    pub(super) drops_messages: bool,
}

impl Premises {
    pub(super) fn of(start: &Position) -> Self {
        Self { unit: start.execution.unit, drops_messages: start.execution.header.oracle }
    }
}

pub(super) struct Model {
    pub(super) spec: Spec,
    pub(super) bounds: Bounds,
    pub(super) properties: Properties,
    pub(super) locals: Locals,
    /// With its real ids.
    pub(super) first: Vec<u32>,
    /// Whether it shifts clocks down.
    pub(super) rebases: bool,
    /// Those that are in force, and those that have cut some way short.
    pub(super) constraints: PropertySet,
    pub(super) exceeded: PropertySet,
    /// Whether the depth has.
    pub(super) is_too_deep: bool,
    /// The states within the depth, for the search for loops.
    pub(super) horizon: Option<Seen>,
    pub(super) rebased: Rebased,
    pub(super) has_leads_to: bool,
    pub(super) has_dropped_wrongly: bool,
    /// Whether the search for loops has passed over a timer, for being early.
    pub(super) has_left_out_timers: bool,
    /// The gravest failure so far. Only a graver one counts.
    pub(super) found: Option<Verdict>,
    scratch: Scratch,
}

impl Model {
    pub(super) fn new(
        start: &Position,
        bounds: &Bounds,
        quota: &Quota,
        Premises { unit, drops_messages }: Premises,
    ) -> Result<Self> {
        let execution = &start.execution;
        let properties = execution.judge.properties.clone();
        let has_leads_to = properties.leads_to() & !bounds.ignored != 0 && !bounds.safety;
        let has_faults =
            start.budgets.couple_processes() || execution.nodes.iter().any(Node::is_down);
        let Bounds { processes, reorder, message_set, starvation, symmetry, ignored, .. } = *bounds;
        let has_oracle = execution.header.oracle;
        let rebases = execution.spec.rebases(starvation) && !has_oracle;
        let constraints = properties.constraints() & !ignored;
        let unit = execution.header.timed.then_some(unit);
        let has_history =
            properties.of_history() & !ignored != 0 && execution.judge.history.is_some();
        // Of two orders of the same steps, only one may stay within a constraint.
        let steps_commute =
            !(has_faults || has_leads_to || starvation || rebases || symmetry || has_oracle)
                && constraints == 0
                && unit.is_none();
        let tables = Tables {
            processes,
            reorder,
            message_set,
            has_history,
            has_oracle,
            perfect_links: execution.header.perfect_links,
            has_barriers: start.budgets.has_barriers(),
            obsolete: Obsolete::new(drops_messages, has_oracle && !bounds.restarts),
            unit,
            steps_commute,
            ..Tables::default()
        };
        let mut model = Self {
            spec: execution.spec.clone(),
            bounds: bounds.clone(),
            properties,
            scratch: tables.scratch(),
            locals: Locals::new(tables, start, bounds, quota),
            first: Vec::new(),
            rebases,
            constraints,
            exceeded: 0,
            is_too_deep: false,
            horizon: None,
            rebased: Rebased::default(),
            has_leads_to,
            has_dropped_wrongly: false,
            has_left_out_timers: false,
            found: None,
        };
        for (&(process, timer), &(_, length)) in &execution.timers_set {
            model.locals.timer_lengths.note_set(process, &[(timer, Some(length))]);
        }
        let first = model.unshifted_state_of(start)?;
        model.first = match rebases.then(|| model.rebase_and_test(&first)) {
            // The search will come to the panic, and give its steps.
            Some(Err(Error::Panicked { .. })) | None => first,
            Some(shifted) => shifted?,
        };
        if symmetry {
            model.locals.use_symmetry(&model.spec)?;
        }
        Ok(model)
    }

    /// The state that stands for this one.
    pub(super) fn canonical(&mut self, mut state: Vec<u32>) -> Result<Vec<u32>> {
        self.locals.close_orbits()?;
        self.tables().canonicalize(&mut state);
        Ok(state)
    }

    /// Whether the state lies beyond a constraint or the depth, so that no way goes on from it.
    pub(super) fn is_cut(&mut self, state: &State) -> Result<bool> {
        if self
            .horizon
            .as_ref()
            .is_some_and(|within| !within.contains(self.tables().fingerprint(state)))
        {
            return Ok(true);
        } else if self.constraints == 0 {
            return Ok(false);
        }
        let exceeded = self.properties.exceeded(self.constraints, &(&*self, state))?;
        self.exceeded |= exceeded;
        Ok(exceeded != 0)
    }

    pub(super) fn tables(&self) -> &Tables {
        &self.locals.tables
    }

    pub(super) fn counts(&self, failure: Verdict) -> bool {
        failure.gravity() > self.found.and_then(Verdict::gravity)
    }

    /// Whether the bound on early timeouts may have kept a timer from firing.
    pub(super) fn has_barred_timers(&self) -> bool {
        self.tables().shared(&self.first).budgets.limit_timeouts() && self.locals.has_timers()
    }

    /// Whether the tables alone say where an edge leads, with no property or `rebase` to ask.
    pub(super) fn is_tabular(&self) -> bool {
        !self.has_leads_to && !self.rebases
    }

    pub(super) fn bytes(&self) -> usize {
        self.locals.bytes + self.rebased.bytes() + self.horizon.as_ref().map_or(0, |it| it.bytes)
    }

    /// The state in which a stepper is.
    pub(super) fn state_of(&mut self, position: &Position) -> Result<Vec<u32>> {
        let state = self.unshifted_state_of(position)?;
        if self.rebases { self.rebase(&state) } else { self.canonical(state) }
    }

    fn unshifted_state_of(&mut self, position: &Position) -> Result<Vec<u32>> {
        let Position { execution, budgets, allowances } = position;
        let processes = execution.nodes.iter().cloned().zip(allowances.iter().cloned()).enumerate();
        let locals =
            processes.map(|(process, (node, allowance))| Local { process, node, allowance });

        let pending = if self.has_leads_to { execution.judge.pending() } else { 0 };
        let history = execution.judge.history.clone().filter(|_| self.tables().has_history);
        let history = self.locals.intern_history(history.unwrap_or_else(History::new))?;
        let messages = execution.in_flight.copies().map(|it| {
            self.locals
                .intern_message((it.from, it.to, it.message.clone()), execution.time_left(it))
        });
        let messages = messages.collect();
        let barriers = self.locals.intern_barriers(execution.barriers.clone());
        let shared = Shared { budgets: *budgets, pending, history, barriers };
        Ok(self.assemble(locals.collect(), shared, messages))
    }

    pub(super) fn assemble(
        &mut self,
        locals: Vec<Local>,
        shared: Shared,
        mut messages: Vec<MessageId>,
    ) -> Vec<u32> {
        messages.sort_by_key(|&message| self.tables().link(message));
        let mut state: Vec<u32> =
            locals.into_iter().map(|local| self.locals.intern(local)).collect();
        state.push(self.locals.tables.shared.insert_full(shared).0 as u32);
        state.extend(messages);
        if self.tables().has_oracle {
            self.tables().drop_obsolete(&mut state, 0);
        }
        state
    }

    /// All the steps that `state` allows.
    pub(super) fn edges(&mut self, state: &State) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        self.expand(state, self.tables().fingerprint(state), SleepSet::EMPTY, &mut edges)?;
        Ok(edges)
    }

    /// Replaces `edges` with the steps that `state` allows. Returns whether some is bound to come.
    pub(super) fn expand(
        &mut self,
        state: &State,
        fingerprint: u64,
        asleep: SleepSet,
        edges: &mut Vec<Edge>,
    ) -> Result<bool> {
        let must_go_on = self.locals.ask(|tables| tables.list_edges(state, asleep, edges))?;
        if self.is_tabular() {
            self.locals.tables.aim(state, fingerprint, edges, &mut self.scratch);
        } else {
            for edge in edges {
                let after = self.state_after(state, edge)?;
                edge.after = self.tables().fingerprint(&after);
            }
        }
        Ok(must_go_on)
    }

    pub(super) fn state_after(&mut self, state: &State, edge: &Edge) -> Result<Vec<u32>> {
        let after = self.unshifted_after(state, edge)?;
        if self.rebases { self.rebase_and_test(&after) } else { self.canonical(after) }
    }

    /// Like [`state_after`](Self::state_after), but it never shifts clocks.
    pub(super) fn unshifted_after(&mut self, state: &State, edge: &Edge) -> Result<Vec<u32>> {
        let mut after = Vec::with_capacity(state.len() + self.bounds.processes);
        self.tables().follow(state, edge, &mut after);
        self.locals.quota.charge(1);
        if self.has_leads_to {
            let shared = self.tables().shared(&after);
            let assessment = self.properties.assess(0, &(&*self, &after[..]), shared.pending)?;
            let shared = Shared { pending: assessment.pending & !self.bounds.ignored, ..shared };
            after[self.bounds.processes] = self.locals.tables.shared.insert_full(shared).0 as u32;
        }
        Ok(after)
    }
}

/// What became of each state that was shifted and tested, by its fingerprint.
#[derive(Default)]
pub(super) struct Rebased {
    /// `None` if it stayed as it was.
    pub(super) known: FxHashMap<u64, Option<Box<State>>>,
    pub(super) words: usize,
}

impl Rebased {
    pub(super) fn has_shifted(&self) -> bool {
        self.words > 0
    }

    pub(super) fn bytes(&self) -> usize {
        self.known.capacity() * 2 * size_of::<(u64, Box<State>)>() + self.words * size_of::<u32>()
    }
}

/// A state as a property sees it.
impl Snapshot for (&Model, &State) {
    fn processes(&self) -> usize {
        self.0.bounds.processes
    }

    fn state(&self, process: ProcessId) -> &dyn Any {
        self.0.locals.local(self.0.tables().locals(self.1)[process]).node.machine.state()
    }

    fn phase(&self, process: ProcessId) -> Phase {
        self.0.tables().facts(self.0.tables().locals(self.1)[process]).phase
    }

    fn messages(&self) -> Box<dyn Iterator<Item = (ProcessId, ProcessId, &dyn Any)> + '_> {
        let messages =
            self.0.tables().messages(self.1).iter().map(|&one| self.0.locals.message(one));
        Box::new(messages.map(|(from, to, message)| (*from, *to, message.as_any())))
    }
}

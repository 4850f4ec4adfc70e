//! Runs the processes in virtual time. One seed gives one run.

use std::collections::BTreeMap;
use std::mem;

use crate::error::{Result, catch_panic};
use crate::network::{Fault, LinkPolicy, Time};
use crate::process::{Driver, Envelope, Plan, Process, Status};
use crate::protocol::{Boxed, BoxedMessage, ProcessId};
use crate::report::Ending;
use crate::trace::Source;

/// Messages and timers take at least this long, or a circling token would make time stand still.
const SHORTEST_DELAY: Time = 1000;
/// How often the run is looked at within its patience.
const LOOKS_PER_PATIENCE: Time = 64;
const STEPS_PER_PROGRESS: u64 = 1 << 16;

/// The [`Driver`] of virtual time: it collects what one step hands to other processes.
#[derive(Default)]
struct Wire {
    now: Time,
    messages: Vec<(ProcessId, Envelope<BoxedMessage>)>,
    faults: Vec<(ProcessId, Fault)>,
}

impl Driver<BoxedMessage> for Wire {
    const SHORTEST_TIMER: Time = SHORTEST_DELAY;
    fn now(&mut self) -> Time {
        self.now
    }

    fn send(&mut self, to: ProcessId, envelope: Envelope<BoxedMessage>) {
        self.messages.push((to, envelope));
    }

    fn spread(&mut self, from: ProcessId, fault: &Fault) {
        self.faults.push((from, fault.clone()));
    }
}

/// A time, and a ticket that serves processes due at the same time in turn.
type Appointment = (Time, u64);

struct Simulator {
    processes: Vec<Process<Boxed>>,
    wire: Wire,
    calendar: BTreeMap<Appointment, ProcessId>,
    appointments: Vec<Option<Appointment>>,
    tickets: u64,
}

pub(crate) fn run(plan: Plan<'_>) -> Result<Ending> {
    let (mut watch, progress) = (plan.watch(), plan.setup.progress.clone());
    let policy = plan.setup.link_policy();
    let (shortest, longest) =
        (policy.shortest.max(SHORTEST_DELAY), policy.longest.max(SHORTEST_DELAY));
    let mut simulator =
        Simulator::start(plan.boxed_processes(LinkPolicy { shortest, longest, ..policy })?)?;
    let total =
        |simulator: &Simulator| -> Status { simulator.processes.iter().map(Process::status).sum() };

    let (mut finished, mut latest_look, mut steps) = (0, 0, 0_u64);
    let has_stalled = loop {
        // A process that has finished stays so.
        let unfinished =
            simulator.processes[finished..].iter().position(|one| one.status().is_unfinished);
        let Some(offset) = unfinished else { break false };
        finished += offset;
        let Some(((time, _), process)) = simulator.calendar.pop_first() else { break true };
        if time - latest_look >= watch.patience / LOOKS_PER_PATIENCE {
            if watch.is_stuck(total(&simulator), time - latest_look) {
                break true;
            }
            latest_look = time;
        }
        simulator.act(process, time)?;
        steps += 1;
        if steps.is_multiple_of(STEPS_PER_PROGRESS) {
            progress.report(total(&simulator).completed);
        }
    };
    let remains =
        |(id, process): (ProcessId, Process<Boxed>)| catch_panic(id, || process.into_remains());
    let processes =
        simulator.processes.into_iter().enumerate().map(remains).collect::<Result<_>>()?;
    Ok(Ending { source: Source::Simulator, processes, has_stalled })
}

impl Simulator {
    fn start(processes: Vec<Process<Boxed>>) -> Result<Self> {
        let appointments = vec![None; processes.len()];
        let mut this = Self {
            processes,
            wire: Wire::default(),
            calendar: BTreeMap::new(),
            appointments,
            tickets: 0,
        };
        for id in 0..this.processes.len() {
            catch_panic(id, || this.processes[id].start(&mut this.wire))?;
            this.book(id);
        }
        this.hand_over();
        Ok(this)
    }

    fn act(&mut self, id: ProcessId, time: Time) -> Result<()> {
        self.wire.now = time;
        self.appointments[id] = None;
        catch_panic(id, || self.processes[id].act(&mut self.wire))?;
        self.hand_over();
        self.book(id);
        Ok(())
    }

    fn hand_over(&mut self) {
        for (to, envelope) in mem::take(&mut self.wire.messages) {
            self.processes[to].accept(envelope, &mut self.wire);
            self.book(to);
        }
        for (from, fault) in mem::take(&mut self.wire.faults) {
            for id in (0..self.processes.len()).filter(|&id| id != from) {
                self.processes[id].inject(&fault, &mut self.wire);
                self.book(id);
            }
        }
    }

    /// Moves the process's appointment forward, if it now has something to do sooner.
    fn book(&mut self, id: ProcessId) {
        let Some(due) = self.processes[id].next_due().map(|due| due.max(self.wire.now)) else {
            return;
        };
        if self.appointments[id].is_none_or(|(booked, _)| due < booked) {
            self.tickets += 1;
            if let Some(later) = self.appointments[id].replace((due, self.tickets)) {
                self.calendar.remove(&later);
            }
            self.calendar.insert((due, self.tickets), id);
        }
    }
}

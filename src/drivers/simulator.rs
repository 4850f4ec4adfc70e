//! Runs the processes in virtual time. One seed gives one run.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::actor::{BoxedMessage, ProcessId};
use crate::drivers::boxed::Boxed;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::{Fault, LinkPolicy, Time, check_run_length};
use crate::drivers::process::{Driver, Envelope, Plan, Process, StallDetector, Status};
use crate::drivers::report::{Ending, Stop};
use crate::drivers::setup::Progress;
use crate::drivers::supervisor::Supervisor;
use crate::error::{Result, catch_message};
use crate::trace::Source;

/// Messages and timers take at least this long, or a circling token would make time stand still.
const SHORTEST_DELAY: Time = 1000;
/// How often the run is looked at within its patience.
const LOOKS_PER_PATIENCE: Time = 64;
const STEPS_PER_PROGRESS: u64 = 1 << 16;

/// The [`Driver`] of virtual time: it collects what one step hands to other processes.
#[derive(Default)]
struct VirtualTime {
    now: Time,
    messages: Vec<(ProcessId, Envelope<BoxedMessage>)>,
    faults: Vec<(ProcessId, Fault)>,
}

impl Driver<BoxedMessage> for VirtualTime {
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
    driver: VirtualTime,
    calendar: BTreeMap<Appointment, ProcessId>,
    appointments: Vec<Option<Appointment>>,
    tickets: u64,
    has_panic: bool,
}

/// The steps are taken on another thread, which is left behind if a handler never returns.
pub(crate) fn run(plan: Plan<'_>) -> Result<Ending> {
    let (detector, progress) = (plan.stall_detector(), plan.setup.progress.clone());
    let interrupt = plan.setup.interrupt.clone();
    let policy = plan.setup.link_policy();
    let (shortest, longest) =
        (policy.shortest.max(SHORTEST_DELAY), policy.longest.max(SHORTEST_DELAY));
    let policy = LinkPolicy { shortest, longest, ..policy };
    let (mut supervisor, processes) = Supervisor::start(plan, Source::Simulator, &policy)?;
    let caller = Arc::new(());
    let waits = Arc::downgrade(&caller);
    let (stop, processes) = supervisor.watch.run(move || {
        let mut simulator = Simulator::start(processes);
        let stop = simulator.run(detector, &progress, &interrupt, &waits);
        (stop, simulator.processes.into_iter().map(Process::into_end).collect())
    })?;
    Ok(Ending { source: Source::Simulator, processes, stop: stop?, finding: supervisor.finish() })
}

impl Simulator {
    fn start(processes: Vec<Process<Boxed>>) -> Self {
        let appointments = vec![None; processes.len()];
        let mut this = Self {
            processes,
            driver: VirtualTime::default(),
            calendar: BTreeMap::new(),
            appointments,
            tickets: 0,
            has_panic: false,
        };
        for id in 0..this.processes.len() {
            this.with(id, Process::start);
            this.book(id);
        }
        this.hand_over();
        this
    }

    /// It ends soon after its `caller` has stopped waiting, should a hung handler return after all.
    fn run(
        &mut self,
        mut detector: StallDetector,
        progress: &Progress,
        interrupt: &Interrupt,
        caller: &Weak<()>,
    ) -> Result<Stop> {
        let (mut finished, mut latest_look, mut steps) = (0, 0, 0_u64);
        while !self.has_panic {
            // A process that has finished stays so.
            let unfinished =
                self.processes[finished..].iter().position(|one| one.status().is_unfinished);
            let Some(offset) = unfinished else { break };
            finished += offset;
            if interrupt.is_set() {
                return Ok(Stop::Interrupted);
            }
            let Some(((time, _), process)) = self.calendar.pop_first() else {
                return Ok(Stop::Quiet);
            };
            if time - latest_look >= detector.patience / LOOKS_PER_PATIENCE {
                if detector.is_stuck(self.total(), time - latest_look) {
                    return Ok(Stop::Stalled);
                }
                check_run_length(Duration::from_nanos(time))?;
                latest_look = time;
            }
            self.act(process, time);
            steps += 1;
            if steps.is_multiple_of(STEPS_PER_PROGRESS) {
                if caller.strong_count() == 0 {
                    return Ok(Stop::Interrupted);
                }
                progress.report(self.total().completed);
            }
        }
        Ok(Stop::Finished)
    }

    fn total(&self) -> Status {
        self.processes.iter().map(Process::status).sum()
    }

    fn act(&mut self, id: ProcessId, time: Time) {
        self.driver.now = time;
        self.appointments[id] = None;
        self.with(id, |process, driver| _ = process.act(driver));
        self.hand_over();
        self.book(id);
    }

    /// A panic ends the run.
    fn with(&mut self, id: ProcessId, work: impl FnOnce(&mut Process<Boxed>, &mut VirtualTime)) {
        let process = &mut self.processes[id];
        if !self.has_panic
            && let Err(panic) = catch_message(|| work(process, &mut self.driver))
        {
            process.fail(panic);
            self.has_panic = true;
        }
    }

    fn hand_over(&mut self) {
        let mut messages = mem::take(&mut self.driver.messages);
        for (to, envelope) in messages.drain(..) {
            self.processes[to].accept(envelope, &mut self.driver);
            self.book(to);
        }
        // Every message has a delay, so none was answered, and the buffer can serve again.
        self.driver.messages = messages;
        for (from, fault) in mem::take(&mut self.driver.faults) {
            for id in (0..self.processes.len()).filter(|&id| id != from) {
                self.with(id, |process, driver| process.inject(&fault, driver));
                self.book(id);
            }
        }
    }

    /// Moves the process's appointment forward, if it now has something to do sooner.
    fn book(&mut self, id: ProcessId) {
        let Some(due) = self.processes[id].next_due().map(|due| due.max(self.driver.now)) else {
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

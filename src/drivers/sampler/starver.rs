//! A run that tries to pass one waiter over and over, under a schedule that is fair.
//!
//! It goes in rounds. The waiter's rivals ask, the messages arrive, the timers fire, and only then
//! do those who were served finish. So there is always contention, and yet nothing that is due is put off
//! beyond its round. Messages arrive in one order of the links, which is drawn for each wait.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::speeds::Speeds;
use super::walk::{IDLE_STEPS_PER_PAIR, Walk};
use super::{Stop, Waits};
use crate::actor::{Phase, ProcessId, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::Move;
use crate::drivers::quota::Quota;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::PASSES_TO_SHOW;
use crate::trace::{Role, Step, Trace};

/// For each rival. A wait that is passed so often has no bound that a 16-bit counter could keep,
/// even for each place in a queue.
pub(crate) const PASSES_THAT_STARVE: usize = 70_000;
pub(crate) const WAITS_PER_RUN: u64 = 4;
/// A run that has not come to so many passes by then shows nothing.
const MOST_STEPS: usize = 10_000_000;
/// The random steps before each wait, for each process.
const MOST_STEPS_BEFORE: usize = 8;

struct Starver<'w, 'a> {
    walk: &'w mut Walk<'a>,
    waiter: ProcessId,
    rivals: Vec<ProcessId>,
    /// Whether a rival asks again before anyone has heard that it has finished.
    is_eager: bool,
    /// By sender and receiver. The link of the lowest goes first.
    ranks: Vec<usize>,
    /// How many messages may overtake one. It is small once they are known never to stop.
    overtakes: usize,
    /// The number of the step at which each other process was served.
    passes: Vec<usize>,
    is_served: bool,
}

/// What became of the waits that a run has tried to starve.
#[derive(Clone, Copy)]
pub(crate) struct Passed {
    pub(crate) waits: Waits,
    /// How often others have entered during one of them, at most.
    pub(crate) most: usize,
}

impl Passed {
    pub(super) const NEVER: Self = Self { waits: Waits::Served, most: 0 };
}

pub(crate) fn try_to_starve(
    spec: &Spec,
    bounds: &Bounds,
    rng: &mut Pcg64Mcg,
    quota: &Quota,
) -> Result<Passed, Stop> {
    let bounds = bounds.clone().starvation(true);
    let (mut walk, mut passed) = (Walk::start(spec, &bounds, quota)?, Passed::NEVER);
    for _ in 0..WAITS_PER_RUN {
        starve_one(&mut walk, rng, &mut passed)?;
        if passed.waits != Waits::Served {
            break;
        }
    }
    Ok(passed)
}

/// Takes a few random steps, and then passes one waiter for as long as it can.
pub(super) fn starve_one(
    walk: &mut Walk<'_>,
    rng: &mut Pcg64Mcg,
    passed: &mut Passed,
) -> Result<(), Stop> {
    let processes = walk.position.execution.nodes.len();
    let speeds = Speeds::draw(processes, rng);
    for _ in 0..rng.random_range(0..MOST_STEPS_BEFORE * processes) {
        walk.take_random(&speeds, rng)?;
    }
    let mut starver = Starver::draw(walk, rng);
    *passed = Passed { waits: starver.pass_over()?, most: passed.most.max(starver.passes.len()) };
    walk.may_overrun = false;
    Ok(())
}

impl<'w, 'a> Starver<'w, 'a> {
    fn draw(walk: &'w mut Walk<'a>, rng: &mut Pcg64Mcg) -> Self {
        let processes = walk.position.execution.nodes.len();
        let mut rivals = walk.bounds.active.clone().unwrap_or_else(|| Vec::from_iter(0..processes));
        rivals.shuffle(rng);
        let waiter = rivals.swap_remove(0);
        rivals.truncate(if rng.random() { processes } else { rng.random_range(1..=processes) });
        let mut ranks = Vec::from_iter(0..processes.pow(2));
        ranks.shuffle(rng);
        if rng.random() {
            let is_waiters = |link: usize| link / processes == waiter || link % processes == waiter;
            (0..ranks.len())
                .filter(|&link| is_waiters(link))
                .for_each(|link| ranks[link] += processes.pow(2));
        }
        let (is_eager, overtakes) = (rng.random(), IDLE_STEPS_PER_PAIR * processes.pow(2));
        Self {
            walk,
            waiter,
            rivals,
            is_eager,
            ranks,
            overtakes,
            passes: Vec::new(),
            is_served: false,
        }
    }

    fn pass_over(&mut self) -> Result<Waits, Stop> {
        let mut steps_to_show = None;
        while !self.is_served {
            let steps = self.walk.steps();
            if self.passes.len() >= PASSES_THAT_STARVE * self.rivals.len()
                && let Some(steps) = steps_to_show
            {
                let execution = self.walk.retaken(steps)?.execution;
                return Err(Stop::Failed(execution.into_trace(Verdict::Starvation, None).into()));
            } else if steps > MOST_STEPS {
                return Ok(Waits::Unserved);
            } else if self.walk.is_idle() {
                let waits = self.walk.look_ahead()?;
                return Ok(if waits == Waits::Served { Waits::Unknown } else { waits });
            }
            // Whether a long wait ends must not depend on the speed of the machine.
            self.walk.may_overrun = self.passes.len() >= PASSES_TO_SHOW;
            if steps_to_show.is_none() && self.is_worth_showing() {
                // One that has been forgotten is passed too, but it is stuck, which is graver.
                self.walk.look_ahead()?;
                steps_to_show = Some(steps);
            }
            self.play_round()?;
        }
        Ok(Waits::Served)
    }

    /// Whether a replay would confirm the steps so far, which looks at their second half.
    fn is_worth_showing(&self) -> bool {
        let earlier = self.passes.partition_point(|&step| step <= self.walk.steps() / 2);
        let fits = self.walk.position.execution.written < Trace::MAX_EVENTS;
        fits && earlier > 0 && self.passes.len() - earlier >= PASSES_TO_SHOW
    }

    fn play_round(&mut self) -> Result<(), Stop> {
        self.walk.position.execution.events.clear();
        for rival in self.rivals.clone() {
            self.invoke(rival, Role::Opening)?;
        }
        self.invoke(self.waiter, Role::Opening)?;
        self.deliver_all()?;
        for timeout in self.enabled(Step::is_timeout) {
            self.take_if(|one| one.is_like(&timeout))?;
            self.deliver_all()?;
        }
        for Move { process, .. } in self.enabled(|step| step.has_role(Role::Closing)) {
            self.invoke(process, Role::Closing)?;
            if self.is_eager && self.rivals.contains(&process) {
                self.invoke(process, Role::Opening)?;
            }
        }
        self.deliver_all()
    }

    /// Until none is left or, where they never stop, none that was there at first.
    fn deliver_all(&mut self) -> Result<(), Stop> {
        let processes = self.walk.position.execution.nodes.len();
        for _ in 0..self.overtakes {
            let rank = |(place, one): (usize, &Move)| {
                one.step
                    .is_of_message()
                    .then(|| (self.ranks[one.from * processes + one.process], place))
            };
            match self.walk.moves.iter().enumerate().filter_map(rank).min() {
                Some((_, place)) => self.take(place)?,
                None => return Ok(()),
            }
        }
        self.overtakes = 2 * processes;
        let overdue =
            Vec::from_iter(self.walk.position.execution.in_flight.all().map(|(id, _)| id));
        for overdue in overdue {
            self.take_if(|one| matches!(one.step, Step::Message(id, _) if id == overdue))?;
        }
        Ok(())
    }

    fn enabled(&self, is_wanted: impl Fn(&Step) -> bool) -> Vec<Move> {
        self.walk.moves.iter().filter(|one| is_wanted(&one.step)).cloned().collect()
    }

    /// Of several operations in that role, each process keeps to one, by the rank of its link to itself.
    fn invoke(&mut self, process: ProcessId, role: Role) -> Result<(), Stop> {
        let moves = &self.walk.moves;
        let is_it = |&at: &usize| moves[at].process == process && moves[at].step.has_role(role);
        let places = Vec::from_iter((0..moves.len()).filter(is_it));
        let rank = self.ranks[process * (self.walk.position.execution.nodes.len() + 1)];
        rank.checked_rem(places.len()).map_or(Ok(()), |choice| self.take(places[choice]))
    }

    /// Takes that move, if it is enabled.
    fn take_if(&mut self, is_it: impl Fn(&Move) -> bool) -> Result<(), Stop> {
        self.walk.moves.iter().position(is_it).map_or(Ok(()), |place| self.take(place))
    }

    fn take(&mut self, place: usize) -> Result<(), Stop> {
        let process = self.walk.moves[place].process;
        let phase = |walk: &Walk<'_>, id: ProcessId| walk.position.execution.nodes[id].phase();
        let was_served = phase(self.walk, process) == Phase::Served;
        self.walk.take(place)?;
        if !was_served && phase(self.walk, process) == Phase::Served {
            self.is_served |= process == self.waiter;
            if phase(self.walk, self.waiter) == Phase::Waiting {
                self.passes.push(self.walk.steps());
            }
        }
        Ok(())
    }
}

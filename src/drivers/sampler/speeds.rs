//! How likely each step is to come next.
//!
//! Choosing evenly among the enabled steps would hardly ever let one message lag far behind the
//! rest, and that is what races need. So a run first draws a speed for every link and process.

use rand::RngExt;
use rand_pcg::Pcg64Mcg;

use crate::drivers::choices::{Move, Need};
use crate::trace::Step;

/// The slowest link is at most about 2 to this power times as slow as the quickest.
const WIDEST_SPREAD: f64 = 10.0;

pub(super) struct Speeds {
    processes: usize,
    /// By sender and receiver. A process's own steps are on the diagonal.
    links: Vec<f64>,
    new_work: f64,
    timers: f64,
    faults: f64,
    /// With more messages than this on their way, only they move.
    pub(super) backlog: Option<usize>,
}

impl Speeds {
    pub(super) fn draw(processes: usize, rng: &mut Pcg64Mcg) -> Self {
        let spread = rng.random_range(0.0..WIDEST_SPREAD);
        let mut speed = |spread: f64| (-spread * rng.random::<f64>()).exp2();
        let links = (0..processes * processes).map(|_| speed(spread)).collect();
        Self {
            processes,
            links,
            new_work: 4.0 * speed(WIDEST_SPREAD),
            timers: speed(WIDEST_SPREAD),
            faults: speed(WIDEST_SPREAD / 2.0),
            backlog: None,
        }
    }

    /// All processes keep busy, and none falls behind.
    pub(super) fn even(processes: usize) -> Self {
        let (links, backlog) = (vec![1.0; processes.pow(2)], Some(4 * processes.pow(2)));
        Self { processes, links, new_work: 1.0, timers: 1.0, faults: 1.0, backlog }
    }

    pub(super) fn without_new_work(self) -> Self {
        Self { new_work: 0.0, ..self }
    }

    pub(super) fn of(&self, one: &Move, enabled: usize) -> f64 {
        let link = |from: usize| self.links[from * self.processes + one.process];
        match (&one.step, one.need) {
            (_, Need::Spends(_)) => link(one.process) * self.faults / enabled as f64,
            (Step::Message(..), _) => link(one.from),
            // Or a process that sends again on a timer would flood its slowest link.
            (Step::Timeout(_) | Step::Elapse(_), _) => {
                link(one.process) * self.timers / enabled as f64
            }
            (step, _) if step.is_action() => link(one.process) * self.new_work / enabled as f64,
            (_, Need::Optional) => link(one.process) * self.new_work,
            (_, Need::Inevitable) => link(one.process),
        }
    }
}

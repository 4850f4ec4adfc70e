//! A whole schedule of faults from one seed.

use std::time::Duration;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::{Fault, Stream, When};
use crate::actor::ProcessId;

type Faults = Vec<(When, Fault)>;

/// Faults begin within about `horizon`, or at `trigger`, and all end. Their lengths lie around the
/// failure detector's `timeout`, so that it outputs some and misses others.
pub(crate) struct Chaos {
    pub(crate) seed: u64,
    pub(crate) processes: usize,
    pub(crate) horizon: Duration,
    pub(crate) timeout: Duration,
    pub(crate) trigger: Option<When>,
}

impl Chaos {
    /// The wide faults have random numbers of their own, so a seed keeps its other faults.
    pub(crate) fn draw(&self, is_wide: bool) -> Faults {
        let mut faults = self.outages(&mut Stream::Chaos.rng(self.seed));
        if is_wide {
            let mut rng = Stream::WideChaos.rng(self.seed);
            for _ in 0..rng.random_range(1..=3) {
                faults.extend(self.cuts(&mut rng));
            }
            if rng.random() {
                faults.extend(self.flapping(&mut rng));
            }
        }
        faults.iter_mut().for_each(|(_, fault)| fault.is_drawn = true);
        faults
    }

    /// Spells of loss and duplication, and two to five crashes, pauses and partitions.
    fn outages(&self, rng: &mut Pcg64Mcg) -> Faults {
        let (start, spell) = (When::At(Duration::ZERO), self.horizon + self.timeout * 4);
        let mut faults = vec![
            (start, Fault::loss(rng.random_range(0.0..0.2)).lasting(spell)),
            (start, Fault::duplication(rng.random_range(0.0..0.2)).lasting(spell)),
        ];
        let mut outages = Duration::ZERO;
        for _ in 0..rng.random_range(2..=5) {
            // The run stands still during an outage, so later faults may come that much later.
            let when = self.when(self.horizon + outages, rng);
            let length = self.timeout.mul_f64(rng.random_range(0.1..3.0));
            outages += length / 2;
            let victims = self.shuffled(rng);
            let fault = match rng.random_range(0..3) {
                0 if self.processes > 1 => {
                    let (one, other) = victims.split_at(rng.random_range(1..self.processes));
                    Fault::partition([one.to_vec(), other.to_vec()])
                }
                1 => Fault::pause(victims[0], length),
                _ => Fault::crash(victims[0]),
            };
            faults.push((when, fault.lasting(length)));
        }
        faults
    }

    /// Cuts some of one process's links: both ways, or only outwards, or only inwards. They may
    /// last long enough for recovery to find a way round.
    fn cuts(&self, rng: &mut Pcg64Mcg) -> Faults {
        let when = self.when(self.horizon + self.timeout, rng);
        let length = self.timeout.mul_f64(rng.random_range(0.5..8.0));
        let (victims, ways) = (self.shuffled(rng), rng.random_range(0..3));
        let cut = |&peer: &ProcessId| match ways {
            0 => Fault::cut(victims[0], peer),
            1 => Fault::cut_one_way(victims[0], peer),
            _ => Fault::cut_one_way(peer, victims[0]),
        };
        let peers = victims[1..].iter().take(rng.random_range(1..=self.processes.min(8)));
        peers.map(|peer| (when, cut(peer).lasting(length))).collect()
    }

    /// One process or link fails three to six times in a row.
    fn flapping(&self, rng: &mut Pcg64Mcg) -> Faults {
        let start = self.horizon.mul_f64(rng.random());
        let down = self.timeout.mul_f64(rng.random_range(0.1..2.0));
        let period = down + self.timeout.mul_f64(rng.random_range(0.05..1.0));
        let victims = self.shuffled(rng);
        let fault = match rng.random_range(0..3) {
            0 if self.processes > 1 => Fault::cut(victims[0], victims[1]),
            1 => Fault::pause(victims[0], down),
            _ => Fault::crash(victims[0]),
        };
        let failure = |round| (When::At(start + period * round), fault.clone().lasting(down));
        (0..rng.random_range(3..=6)).map(failure).collect()
    }

    fn when(&self, latest: Duration, rng: &mut Pcg64Mcg) -> When {
        let moment = latest.mul_f64(rng.random());
        rng.random_ratio(1, 3).then_some(self.trigger).flatten().unwrap_or(When::At(moment))
    }

    fn shuffled(&self, rng: &mut Pcg64Mcg) -> Vec<ProcessId> {
        let mut processes: Vec<ProcessId> = (0..self.processes).collect();
        processes.shuffle(rng);
        processes
    }
}

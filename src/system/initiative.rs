//! What a running actor does by itself: its choices and its actions, drawn from the seed.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::process::{MAY_ACT, MUST_CHOOSE};
use crate::actor::ProcessId;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Stream, Time, nanos};
use crate::drivers::setup::Setup;
use crate::trace::{Operation, Role};

/// So that virtual time passes, even for an actor that chooses again and again.
const SHORTEST_DELAY: Time = 1000;
/// An action waits for up to so many of the longest delays, and so falls anywhere among a few messages.
const DELAYS_PER_ACTION: Time = 4;
const LONGEST_WITHOUT_DELAYS: Time = 1_000_000;

pub(super) struct Initiative {
    rng: Pcg64Mcg,
    longest: Time,
    choose_at: Option<Time>,
    act_at: Option<Time>,
}

impl Initiative {
    pub(super) fn new(me: ProcessId, setup: &Setup) -> Self {
        let longest = nanos(setup.delay.end).saturating_mul(DELAYS_PER_ACTION);
        Self {
            rng: Stream::Actor(me).rng(setup.seed),
            longest: if longest > SHORTEST_DELAY { longest } else { LONGEST_WITHOUT_DELAYS },
            choose_at: None,
            act_at: None,
        }
    }

    #[inline]
    pub(super) fn due(&self) -> Option<Time> {
        self.choose_at.into_iter().chain(self.act_at).min()
    }

    pub(super) fn hear(&mut self, signal: &str, now: Time) {
        if signal == MUST_CHOOSE {
            self.choose_at.get_or_insert(now.saturating_add(SHORTEST_DELAY));
        } else if signal == MAY_ACT && self.act_at.is_none() {
            let delay = self.rng.random_range(SHORTEST_DELAY..=self.longest);
            self.act_at = Some(now.saturating_add(delay));
        }
    }

    /// `None` if it is too early, or no guard holds any more.
    pub(super) fn turn(&mut self, process: &dyn StateMachine, now: Time) -> Option<Operation> {
        let due = self.due().filter(|&due| due <= now)?;
        let roles: &[Role] = match self.choose_at.take_if(|at| *at == due) {
            Some(_) => &[Role::Reply],
            None => self.act_at.take().map(|_| &[Role::Action, Role::Closing])?,
        };
        let mut offered = process.operations();
        offered.retain(|operation| roles.contains(&operation.role()));
        offered.choose(&mut self.rng).copied()
    }
}

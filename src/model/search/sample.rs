//! One random execution.
//!
//! Some bugs need many switches, and some need one thread to stand still for long. So each
//! execution draws its own habits: how often it switches, and how often it reads a stale value.
//! As in PCT (Burckhardt and others, ASPLOS 2010), the thread of the highest priority runs.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::job::Run;
use crate::model::graph::{Choice, Fit, Op, Role, ThreadId};
use crate::model::runtime::{Execution, Progress};

/// The odds that a thread's priority changes after a step.
const SWITCH_ODDS: [f64; 6] = [1.0, 0.5, 0.2, 0.05, 0.01, 0.002];
/// The odds that a step passes over its next best choice.
const STALE_ODDS: [f64; 4] = [0.0, 0.05, 0.25, 0.6];
/// In one execution of so many, loops are followed until they give up.
const THOROUGH_ODDS: u32 = 8;

pub(super) fn run(execution: &mut Execution<'_>, seed: u64, number: u64) -> Progress<Run> {
    let mut random = Pcg64Mcg::seed_from_u64(seed.rotate_left(32) ^ number);
    let switch_odds = *SWITCH_ODDS.choose(&mut random).expect("there are some");
    let stale_odds = *STALE_ODDS.choose(&mut random).expect("there are some");
    let (demotes, is_thorough) = (random.random(), random.random_ratio(1, THOROUGH_ODDS));
    let mut priorities: Vec<i64> = Vec::new();
    let mut lowest = 0;
    loop {
        priorities.resize_with(execution.threads().end, || random.random::<u32>().into());
        let mut best: Option<ThreadId> = None;
        for thread in execution.threads() {
            if best.is_none_or(|it| priorities[thread] > priorities[it])
                && execution.can_go_on(thread)
            {
                best = Some(thread);
            }
        }
        let Some(thread) = best else { return execution.finish().map(|()| Run::Complete) };

        let yields = execution.request(thread).is_some_and(|it| matches!(it.op, Op::Yield));
        if execution.round(thread).is_some() && random.random_bool(1.0 - switch_odds / 2.0) {
            execution.follow_loop(thread, is_thorough)?;
        } else {
            let choice = choose(execution, thread, stale_odds, &mut random);
            execution.step(thread, choice, Role::InTurn)?;
        }
        // A loop that counts its rounds is no wait, and must not keep the others out for ever.
        let gives_way = yields && random.random();
        if gives_way || random.random_bool(switch_odds) {
            lowest -= 1;
            priorities[thread] =
                if demotes || gives_way { lowest } else { random.random::<u32>().into() };
        }
    }
}

fn choose(
    execution: &Execution<'_>,
    thread: ThreadId,
    stale_odds: f64,
    random: &mut Pcg64Mcg,
) -> Choice {
    let request = execution.request(thread).expect("the thread can go on");
    let mut choice = execution.default_choice(thread);
    match request.op {
        Op::Decide(_) => {}
        _ if !request.is_explored || execution.catches_up(thread) => {}
        Op::Choose(among) => choice.index = random.random_range(0..among),
        _ if random.random_bool(stale_odds) => {
            let allowed =
                execution.graph().choices(thread, request).filter(|it| it.1 == Fit::Allowed);
            for (older, _) in allowed.skip(1) {
                choice = older;
                if !random.random_bool(stale_odds.max(0.5)) {
                    break;
                }
            }
        }
        _ => {}
    }
    choice
}

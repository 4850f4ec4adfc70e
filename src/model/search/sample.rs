//! One random execution.
//!
//! Some bugs need many switches, and some need one thread to stand still for long. So each
//! execution draws its own habits: how often it switches, and how often it reads a stale value.
//! As in PCT (Burckhardt and others, ASPLOS 2010), the thread of the highest priority runs.

use std::sync::atomic::Ordering::SeqCst;

use rand::distr::Bernoulli;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use smallvec::SmallVec;

use super::job::Run;
use crate::model::graph::{Choice, Fit, Op, Request, Role, ThreadId};
use crate::model::runtime::{Execution, Progress};

/// The odds that a thread's priority changes after a step.
const SWITCH_ODDS: [f64; 6] = [1.0, 0.5, 0.2, 0.05, 0.01, 0.002];
/// The odds that a step passes over its next best choice.
const STALE_ODDS: [f64; 4] = [0.0, 0.05, 0.25, 0.6];
/// In one execution of so many, loops are followed until they give up.
const THOROUGH_ODDS: u32 = 8;
/// At one step of so many it looks for a loop. That costs more than a few needless rounds do.
const LOOP_ODDS: u32 = 8;

pub(super) fn run(execution: &mut Execution<'_>, seed: u64, number: u64) -> Progress<Run> {
    let mut random = Pcg64Mcg::seed_from_u64(seed.rotate_left(32) ^ number);
    let switch_odds = *SWITCH_ODDS.choose(&mut random).expect("there are some");
    let switches = Bernoulli::new(switch_odds).expect("the odds are at most 1");
    let stale_odds = *STALE_ODDS.choose(&mut random).expect("there are some");
    let prolongs = execution.rules.prolongs_waits && random.random_ratio(3, 4);
    let (demotes, is_thorough) =
        (random.random(), prolongs || random.random_ratio(1, THOROUGH_ODDS));
    let mut priorities: SmallVec<[i64; 8]> = SmallVec::new();
    let (mut lowest, mut is_sequential) = (0, true);
    let mut stays: Option<ThreadId> = None;
    loop {
        let best = stays.filter(|&thread| execution.is_ready(thread)).or_else(|| {
            priorities.resize_with(execution.threads().end, || random.random::<u32>().into());
            highest(execution, &priorities)
        });
        let Some(thread) = best else { return execution.finish().map(|()| Run::Complete) };

        let request = execution.request(thread).expect("the thread can go on");
        let yields = matches!(request.op, Op::Yield);
        is_sequential &= !is_weak(request);
        // While all is `SeqCst`, a stale read shows nothing that a switch does not.
        let is_plain = is_sequential && request.words.is_none() && !request.fails_weakly();
        // The user's own atomics unblock nobody.
        stays = request.words.is_none().then_some(thread);
        if (prolongs || random.next_u32().is_multiple_of(LOOP_ODDS))
            && execution.round(thread).is_some()
        {
            execution.follow_loop(thread, is_thorough)?;
        } else {
            let choice = match is_plain {
                true => Choice::default(),
                false => choose(execution, thread, stale_odds, &mut random),
            };
            execution.step(thread, choice, Role::InTurn)?;
        }
        // A loop that counts its rounds is no wait, and must not keep the others out for ever.
        let gives_way = yields && random.random();
        if gives_way || random.sample(switches) {
            (stays, lowest) = (None, lowest - 1);
            priorities[thread] =
                if demotes || gives_way { lowest } else { random.random::<u32>().into() };
        }
    }
}

fn highest(execution: &Execution<'_>, priorities: &[i64]) -> Option<ThreadId> {
    execution.threads().fold(None, |best, thread| {
        let is_higher = best.is_none_or(|it: ThreadId| priorities[thread] > priorities[it]);
        if is_higher && execution.can_go_on(thread) { Some(thread) } else { best }
    })
}

fn is_weak(request: &Request) -> bool {
    let may_fail = matches!(request.op, Op::Update(_));
    request.words.is_none()
        && (request.order != SeqCst || may_fail && request.failure_order != SeqCst)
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

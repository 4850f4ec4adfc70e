//! What the two racing threads know of each other: which trial each has reached, and which
//! lock it is blocked on. That is enough to start them together and to prove a hang.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Instant;
use std::{hint, thread};

use crossbeam_utils::CachePadded;

/// Spinning keeps the start tight; yielding lets a partner on the same core catch up.
const SPINS_BEFORE_YIELD: u32 = 2_000;

/// A lock's address, which is never zero.
pub type LockId = usize;
const NO_LOCK: LockId = 0;

#[derive(Default)]
struct Status {
    trial: AtomicUsize,
    blocked_on: AtomicUsize,
}

pub struct Seat {
    mine: Arc<CachePadded<Status>>,
    partner: Arc<CachePadded<Status>>,
    deadline: Instant,
    first_skipped_trial: Arc<AtomicUsize>,
}

thread_local! {
    // Ambient, so that a race can call `lock()` with no argument, as it would anywhere.
    static SEAT: OnceCell<Seat> = const { OnceCell::new() };
}

pub fn seats(deadline: Instant) -> [Seat; 2] {
    let (a, b) = (Arc::default(), Arc::default());
    let first_skipped_trial = Arc::new(AtomicUsize::new(usize::MAX));
    [(&a, &b), (&b, &a)].map(|(mine, partner)| Seat {
        mine: Arc::clone(mine),
        partner: Arc::clone(partner),
        deadline,
        first_skipped_trial: Arc::clone(&first_skipped_trial),
    })
}

impl Seat {
    pub fn occupy(self) -> Seated {
        assert!(SEAT.with(|seat| seat.set(self).is_ok()), "one seat a thread");
        Seated
    }
}

/// On drop, even by a panic, tells the partner that this thread has left.
pub struct Seated;

impl Drop for Seated {
    fn drop(&mut self) {
        with_seat(|seat| seat.mine.trial.store(usize::MAX, SeqCst));
    }
}

/// Waits for the partner. Once time is up, returns false to both at the same trial.
pub fn start_trial() -> bool {
    with_seat(|seat| {
        let trial = seat.mine.trial.load(SeqCst) + 1;
        // Set before arriving, so the partner cannot start this trial without seeing it.
        if Instant::now() >= seat.deadline {
            seat.first_skipped_trial.fetch_min(trial, SeqCst);
        }
        seat.mine.trial.store(trial, SeqCst);
        let mut spins = 0;
        while seat.partner.trial.load(SeqCst) < trial {
            if spins < SPINS_BEFORE_YIELD {
                spins += 1;
                hint::spin_loop();
            } else {
                thread::yield_now();
            }
        }
        trial < seat.first_skipped_trial.load(SeqCst)
    })
}

pub fn partner_has_finished() -> bool {
    with_seat(|seat| seat.partner.trial.load(SeqCst) > seat.mine.trial.load(SeqCst))
}

pub fn partner_blocked_on() -> Option<LockId> {
    Some(with_seat(|seat| seat.partner.blocked_on.load(SeqCst))).filter(|&id| id != NO_LOCK)
}

pub fn set_blocked_on(lock: Option<LockId>) {
    with_seat(|seat| seat.mine.blocked_on.store(lock.unwrap_or(NO_LOCK), SeqCst));
}

fn with_seat<T>(read: impl FnOnce(&Seat) -> T) -> T {
    SEAT.with(|seat| read(seat.get().expect("only the racing threads wait")))
}

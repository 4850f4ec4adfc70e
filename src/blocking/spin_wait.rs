//! A short wait without sleeping, since waking a thread costs more than most steps do.
//!
//! Spinning pays if the peer has a core of its own, and yielding if it waits for this one. Neither
//! pays in an idle cluster, and beside a busy program each yield gives a whole time slice away.
//! So every thread keeps to what has lately paid.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{hint, thread};

/// A microsecond or two, about the price of one yield to another thread.
const SPINS: usize = 64;
const LONGEST_YIELDING: Duration = Duration::from_micros(100);
/// A yield that takes longer has gone to a thread that keeps the core for its whole time slice.
const SLOW_YIELD: Duration = Duration::from_micros(700);
/// What each of our own yielding threads may add to that.
const TURN: Duration = Duration::from_micros(25);

/// The threads that are yielding just now.
static CROWD: AtomicU32 = AtomicU32::new(0);
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

thread_local! {
    static HABITS: RefCell<Habits> = RefCell::default();
}

#[derive(Default)]
struct Habits {
    spinning: BackOff,
    yielding: BackOff,
    ban: Option<Ban>,
}

/// Waits briefly. Returns whether the wait is over: `is_ready` came true, or `deadline` came.
pub(crate) fn spin_wait(deadline: Option<Instant>, is_ready: impl Fn() -> bool) -> bool {
    let by_habit = |habits: &RefCell<Habits>| {
        let Habits { spinning, yielding, ban } = &mut *habits.borrow_mut();
        let has_core_to_spare = (CROWD.load(Relaxed) as usize) < *CORES;
        (has_core_to_spare && spinning.attempt(|| spin(&is_ready)))
            || (ban.is_none_or(Ban::is_over)
                && yielding.attempt(|| give_way(ban, deadline, &is_ready)))
    };
    // A thread that is ending may have no habits left.
    is_ready() || HABITS.try_with(by_habit) == Ok(true)
}

fn spin(is_ready: impl Fn() -> bool) -> bool {
    (0..SPINS).any(|_| {
        hint::spin_loop();
        is_ready()
    })
}

fn give_way(ban: &mut Option<Ban>, deadline: Option<Instant>, is_ready: impl Fn() -> bool) -> bool {
    let crowd = CROWD.fetch_add(1, Relaxed);
    let start = Instant::now();
    let mut before = start;
    let is_over = loop {
        thread::yield_now();
        let now = Instant::now();
        let is_over = is_ready() || deadline.is_some_and(|deadline| now >= deadline);
        let took = now - before;
        // The first test spares most yields a look at the shared counter.
        if took > SLOW_YIELD && took > SLOW_YIELD + TURN * crowd.max(CROWD.load(Relaxed)) {
            *ban = Some(Ban::after(*ban, took, now));
            break is_over;
        }
        // By `before`, so that in a crowd, where one yield is long, there is still a second.
        if is_over || before - start > LONGEST_YIELDING {
            break is_over;
        }
        before = now;
    };
    CROWD.fetch_sub(1, Relaxed);
    is_over
}

/// Skips more attempts after each failure, and fewer after each success.
#[derive(Default)]
struct BackOff {
    to_skip: u8,
    after_next_failure: u8,
}

impl BackOff {
    fn attempt(&mut self, attempt: impl FnOnce() -> bool) -> bool {
        if self.to_skip > 0 {
            self.to_skip -= 1;
            return false;
        }
        let has_paid = attempt();
        if has_paid {
            self.after_next_failure /= 2;
        } else {
            self.to_skip = self.after_next_failure;
            self.after_next_failure = self.to_skip.saturating_mul(2).saturating_add(1);
        }
        has_paid
    }
}

/// A time without yields.
#[derive(Clone, Copy)]
struct Ban {
    length: Duration,
    until: Instant,
}

impl Ban {
    const LONGEST: Duration = Duration::from_millis(500);
    /// "Soon", in lengths of the slow yield.
    const SOON: u32 = 4;
    /// Steep, since each ban that was too short gives a time slice away.
    const GROWTH: u32 = 32;

    /// One slow yield may be a hiccup. Another, soon after the ban for it, shows a busy machine.
    fn after(previous: Option<Self>, slow_yield: Duration, now: Instant) -> Self {
        let length = match previous {
            Some(previous) if now < previous.until + Self::SOON * slow_yield => {
                Self::GROWTH * previous.length
            }
            _ => slow_yield / 2,
        };
        let length = length.min(Self::LONGEST);
        Self { length, until: now + length }
    }

    fn is_over(self) -> bool {
        Instant::now() >= self.until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_keeps_failing_is_seldom_tried_until_it_pays_again() {
        let mut back_off = BackOff::default();
        let mut tries_in_10_000 = |pays| {
            let mut tries = 0;
            for _ in 0..10_000 {
                back_off.attempt(|| {
                    tries += 1;
                    pays
                });
            }
            tries
        };
        assert!(tries_in_10_000(false) < 50);
        assert!(tries_in_10_000(true) > 9_700);
    }

    #[test]
    fn a_ban_grows_only_while_slow_yields_keep_coming() {
        let slow = Duration::from_millis(4);
        let first = Ban::after(None, slow, Instant::now());
        let soon = Ban::after(Some(first), slow, first.until + slow);
        let much_later = Ban::after(Some(soon), slow, soon.until + 100 * slow);
        assert!(first.length < slow && soon.length > 10 * slow);
        assert_eq!(much_later.length, first.length);
    }
}

//! Keeps a crowd of waiting processes off the cores.
//!
//! Under load, a waiting process may get mail with every entry of every other, and have nothing to
//! say until its own turn. Switching to each of them for each letter would take nearly all the
//! time. So only a few such listeners are awake, each in a seat. The rest doze in line while their
//! mail piles up, and read it in one go when they get a seat.
//!
//! To the algorithm a doze is just a slow link. Nobody is kept waiting for long by a dozer, since
//! a listener gives up its seat as soon as it acts or runs out of mail.

use std::mem;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Enough that the next few holders are awake by their turn, even if ties change their order.
const SEATS: usize = 8;
/// Fewer letters in one silence cost less than the doze that would save switching for them.
const MUCH_MAIL: usize = 32;
/// It ends a doze if the seats go to listeners that an unfair algorithm starves.
const LONGEST_DOZE: Duration = Duration::from_millis(500);

pub(super) struct Throttle {
    free_seats: Mutex<usize>,
    /// First in, first out, and never woken by chance.
    line: Condvar,
}

/// One process's use of the throttle. Dropping it frees the seat.
pub(super) struct Listener<'a> {
    throttle: &'a Throttle,
    /// Read in the present silence, if there is one.
    letters: Option<usize>,
    /// The previous silence was full of mail.
    expects_much_mail: bool,
    is_seated: bool,
}

impl Throttle {
    pub(super) fn new() -> Self {
        Self { free_seats: Mutex::new(SEATS), line: Condvar::new() }
    }

    pub(super) fn listener(&self) -> Listener<'_> {
        Listener { throttle: self, letters: None, expects_much_mail: false, is_seated: false }
    }
}

impl Listener<'_> {
    pub(super) fn count_letter(&mut self) {
        self.letters = self.letters.map(|letters| letters + 1);
    }

    /// The process has sent something, or no longer just waits for the lock.
    pub(super) fn end_silence(&mut self) {
        if let Some(letters) = self.letters.take() {
            self.expects_much_mail = letters >= MUCH_MAIL;
        }
        self.give_up_seat();
    }

    /// The process has nothing to do but listen. At the start of a silence this may doze.
    pub(super) fn fall_silent(&mut self) {
        if self.letters.is_none() {
            self.letters = Some(0);
            if self.expects_much_mail {
                self.take_seat();
            }
        }
    }

    fn take_seat(&mut self) {
        let mut free_seats = self.throttle.free_seats.lock();
        self.is_seated = if *free_seats > 0 {
            *free_seats -= 1;
            true
        } else {
            !self.throttle.line.wait_for(&mut free_seats, LONGEST_DOZE).timed_out()
        };
    }

    pub(super) fn give_up_seat(&mut self) {
        if mem::take(&mut self.is_seated) {
            let mut free_seats = self.throttle.free_seats.lock();
            // The seat goes straight to the first in line, so that no newcomer can take it.
            *free_seats += usize::from(!self.throttle.line.notify_one());
        }
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        self.give_up_seat();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    fn after_letters(throttle: &Throttle, letters: usize) -> Listener<'_> {
        let mut listener = throttle.listener();
        listener.fall_silent();
        (0..letters).for_each(|_| listener.count_letter());
        listener.end_silence();
        listener.fall_silent();
        listener
    }

    #[test]
    fn only_a_process_with_much_mail_takes_a_seat() {
        let throttle = Throttle::new();
        assert!(!after_letters(&throttle, MUCH_MAIL - 1).is_seated);
        assert!(after_letters(&throttle, MUCH_MAIL).is_seated);
    }

    #[test]
    fn a_doze_ends_even_if_no_seat_comes_free() {
        let throttle = Throttle::new();
        let _seated: Vec<_> = (0..SEATS).map(|_| after_letters(&throttle, MUCH_MAIL)).collect();
        assert!(!after_letters(&throttle, MUCH_MAIL).is_seated);
    }

    #[test]
    fn a_crowd_neither_loses_seats_nor_makes_new_ones() {
        let throttle = Throttle::new();
        let visit = || {
            let _listener = after_letters(&throttle, MUCH_MAIL);
            thread::yield_now();
        };
        thread::scope(|scope| {
            for _ in 0..3 * SEATS {
                scope.spawn(|| (0..20).for_each(|_| visit()));
            }
        });
        assert_eq!(*throttle.free_seats.lock(), SEATS);
    }
}

//! Who may leave a condition variable. A wake-up goes to whichever earlier sleeper looks first,
//! since a real one promises no order.

#[derive(Default)]
pub(super) struct Sleepers {
    next_ticket: usize,
    asleep: usize,
    /// Each wake-up that is not yet taken, oldest first, as the first ticket that came too late.
    wake_ups: Vec<usize>,
}

impl Sleepers {
    /// Returns the new sleeper's ticket.
    pub(super) fn join(&mut self) -> usize {
        self.asleep += 1;
        self.next_ticket += 1;
        self.next_ticket - 1
    }

    pub(super) fn wake(&mut self, at_most: usize) {
        let woken = at_most.min(self.asleep);
        self.asleep -= woken;
        self.wake_ups.resize(self.wake_ups.len() + woken, self.next_ticket);
    }

    /// Takes a wake-up, if there is one for this sleeper.
    pub(super) fn leave(&mut self, ticket: usize) -> bool {
        let wake_up = self.wake_ups.iter().position(|too_late| ticket < *too_late);
        wake_up.map(|index| self.wake_ups.remove(index)).is_some()
    }
}

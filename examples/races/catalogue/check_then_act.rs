//! Two threads book the last seat. Every access is under the lock, but what a thread has
//! checked is only true for as long as it keeps that lock.

use super::sync::Mutex;
use crate::race::{Form, Race};

pub struct CheckThenAct {
    form: Form,
    seats: Mutex<i32>,
}

impl CheckThenAct {
    fn book(&self) {
        match self.form {
            Form::Broken => {
                // The guard is a temporary, so this statement unlocks as it ends.
                let available = *self.seats.lock() > 0;
                if available {
                    *self.seats.lock() -= 1;
                }
            }
            Form::Mended => {
                let mut seats = self.seats.lock();
                if *seats > 0 {
                    *seats -= 1;
                }
            }
        }
    }
}

impl Race for CheckThenAct {
    const TITLE: &str = "Check-then-act";
    const REPAIR: &str = "keep the lock from the check to the act";

    fn new(form: Form) -> Self {
        Self { form, seats: Mutex::new("seats", 1) }
    }

    fn thread_a(&self) {
        self.book();
    }

    fn thread_b(&self) {
        self.book();
    }

    fn check(&self) -> Result<(), String> {
        match *self.seats.lock() {
            0 => Ok(()),
            left => Err(format!("two bookings of one seat left {left} seats")),
        }
    }
}

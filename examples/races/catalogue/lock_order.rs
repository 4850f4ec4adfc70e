//! Two transfers run in opposite directions. If each locks its source first, each can end
//! up holding the account that the other needs.

use super::sync::Mutex;
use crate::race::{Form, Race};

const CHECKING: usize = 0;
const SAVINGS: usize = 1;

pub struct LockOrder {
    form: Form,
    accounts: [Mutex<i32>; 2],
}

impl LockOrder {
    fn transfer(&self, from: usize, to: usize, amount: i32) {
        let source_first = match self.form {
            Form::Broken => true,
            Form::Mended => from < to,
        };
        let (mut source, mut target);
        if source_first {
            source = self.accounts[from].lock();
            target = self.accounts[to].lock();
        } else {
            target = self.accounts[to].lock();
            source = self.accounts[from].lock();
        }
        *source -= amount;
        *target += amount;
    }
}

impl Race for LockOrder {
    const TITLE: &str = "Lock-order deadlock";
    const REPAIR: &str = "lock the lower-numbered account first";

    fn new(form: Form) -> Self {
        Self { form, accounts: [Mutex::new("checking", 100), Mutex::new("savings", 100)] }
    }

    fn thread_a(&self) {
        self.transfer(CHECKING, SAVINGS, 10);
    }

    fn thread_b(&self) {
        self.transfer(SAVINGS, CHECKING, 20);
    }
}

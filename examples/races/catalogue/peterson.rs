//! Peterson's lock guards a counter. Its proof assumes that a thread's stores are visible
//! before its later loads run, and release and acquire do not promise that: each thread can
//! raise its own flag and still find the other's lowered.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::sync::{AtomicBool, AtomicUsize, fence, yield_now};
use crate::race::{Form, Race};

const A: usize = 0;
const B: usize = 1;

pub struct Peterson {
    form: Form,
    wants: [AtomicBool; 2],
    turn: AtomicUsize,
    counter: AtomicUsize,
}

impl Peterson {
    fn lock(&self, me: usize) {
        let other = 1 - me;
        self.wants[me].store(true, Release);
        // Whoever gives the turn away last must see the other's flag.
        self.fence_if_mended();
        self.turn.store(other, Release);
        // The loads below must not overtake the stores above.
        self.fence_if_mended();
        while self.wants[other].load(Acquire) && self.turn.load(Acquire) == other {
            yield_now();
        }
    }

    fn unlock(&self, me: usize) {
        self.wants[me].store(false, Release);
    }

    // Fences, because loom treats SeqCst loads and stores as mere acquire and release.
    fn fence_if_mended(&self) {
        match self.form {
            Form::Broken => {}
            Form::Mended => fence(SeqCst),
        }
    }

    fn increment(&self, me: usize) {
        self.lock(me);
        // Two steps on purpose, so that only the lock protects the update.
        let seen = self.counter.load(Relaxed);
        self.counter.store(seen + 1, Relaxed);
        self.unlock(me);
    }
}

impl Race for Peterson {
    const TITLE: &str = "Peterson's lock with only acquire and release";
    const REPAIR: &str = "a SeqCst fence after each store on the way in";

    fn new(form: Form) -> Self {
        Self {
            form,
            wants: [AtomicBool::new("wants[A]", false), AtomicBool::new("wants[B]", false)],
            turn: AtomicUsize::new("turn", A),
            counter: AtomicUsize::new("counter", 0),
        }
    }

    fn thread_a(&self) {
        self.increment(A);
    }

    fn thread_b(&self) {
        self.increment(B);
    }

    fn check(&self) -> Result<(), String> {
        match self.counter.load(Relaxed) {
            2 => Ok(()),
            total => Err(format!("two locked increments left the counter at {total}")),
        }
    }
}

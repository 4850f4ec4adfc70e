//! A lock-free stack holds the nodes 1, 2 and 3. A is about to pop 1, and has read that 2 comes
//! next. B pops both and pushes 1 back. A's exchange still finds 1 on top, and puts 2 there.

use std::sync::atomic::Ordering::SeqCst;

use super::{Example, Form};
use crate::Result;
use crate::races::{AtomicUsize, Cell, Race};

pub(super) fn example() -> Example {
    Example::new(
        "aba",
        "take the same top of a stack for the same stack",
        "count the changes in the word that is compared",
        race,
    )
}

/// The last digit of `top` is the node. The digits before it count the changes.
const VERSION: usize = 10;

struct Stack {
    form: Form,
    top: AtomicUsize,
    /// For each node from 1 on, the one below it, or 0.
    next: [AtomicUsize; 3],
}

impl Stack {
    fn new(form: Form) -> Self {
        let next = [("next[1]", 2), ("next[2]", 3), ("next[3]", 0)];
        let next = next.map(|(name, below)| AtomicUsize::new(name, below));
        Self { form, top: AtomicUsize::new("top", 1), next }
    }

    fn pop(&self) -> usize {
        loop {
            let top = self.top.load(SeqCst);
            let node = top % VERSION;
            if self.replace_top(top, self.next[node - 1].load(SeqCst)) {
                return node;
            }
        }
    }

    fn push(&self, node: usize) {
        loop {
            let top = self.top.load(SeqCst);
            self.next[node - 1].store(top % VERSION, SeqCst);
            if self.replace_top(top, node) {
                return;
            }
        }
    }

    fn replace_top(&self, seen: usize, node: usize) -> bool {
        let new = match self.form {
            Form::Broken => node,
            Form::Mended => (seen / VERSION + 1) * VERSION + node,
        };
        self.top.compare_exchange(seen, new, SeqCst, SeqCst).is_ok()
    }
}

fn race(form: Form) -> Result<Race> {
    Race::builder(move || (Stack::new(form), Cell::new("kept", 0)))
        .thread(|(stack, _)| _ = stack.pop())
        .thread(|(stack, kept)| {
            let first = stack.pop();
            kept.set(stack.pop());
            stack.push(first);
        })
        .check(|(stack, kept)| {
            let top = stack.top.load(SeqCst) % VERSION;
            assert!(top != kept.get(), "node {top} is on the stack, yet B has popped and kept it");
        })
        .build()
}

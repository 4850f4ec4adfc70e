//! The calls that the public types are made of. Only a thread of a model may make them.

use std::panic;
use std::sync::atomic::Ordering::{self, Acquire, Release};

use super::call::{Access, Answer, Call, Cause, Remark, Span};
use super::context;
use super::coroutine::{is_running, suspend};
use super::panics::Cancelled;
use crate::model::graph::{Op, Otherwise, Request, Section, Site, Update, Word, Words};

fn call(call: Call) -> Answer {
    let answer = suspend(call);
    if answer.unwinds {
        context::with(|context| context.me().is_unwinding = true);
        panic::resume_unwind(Box::new(Cancelled));
    }
    answer
}

impl Word {
    pub(crate) fn load(self, order: Ordering) -> Request {
        Request { word: self, order, ..Request::new(Op::Load) }
    }

    pub(crate) fn store(self, value: u64, order: Ordering) -> Request {
        Request { word: self, order, ..Request::new(Op::Store(value)) }
    }

    /// It is a relaxed load where `apply` returns `None`.
    pub(crate) fn update(
        self,
        order: Ordering,
        operands: [u64; 2],
        apply: fn(u64, [u64; 2]) -> Option<u64>,
    ) -> Request {
        let update = Update { apply, operands, otherwise: Otherwise::Fails };
        Request { word: self, order, ..Request::new(Op::Update(update)) }
    }

    /// Writes a word that is written only once.
    pub(crate) fn publish(self, value: u64) -> Request {
        self.store(value, Release)
    }

    /// Waits for that write.
    pub(crate) fn published(self) -> Request {
        Request { word: self, order: Acquire, ..Request::new(Op::Await) }
    }

    /// Whether a sleep on this word ends for no reason this time.
    pub(crate) fn wakes_spuriously(self, site: Site, words: &'static Words) -> bool {
        Request { word: self, ..Request::new(Op::MayWake) }.at(site).told(words).run().value == 1
    }

    pub(crate) fn part(self, number: u64) -> Self {
        context::with(|context| context.part(self, number))
    }

    /// For a thread that no other can race with.
    pub(crate) fn newest_value(self) -> u64 {
        call(Call::Peek(self)).value
    }

    pub(crate) fn access(self, writes: bool, span: Span, site: Site) {
        call(Call::Access(Access { word: self, writes, span, site }));
    }
}

impl Request {
    pub(crate) fn at(self, site: Site) -> Self {
        Self { site: Some(site), ..self }
    }

    pub(crate) fn told(self, words: &'static Words) -> Self {
        Self { words: Some(words), ..self }
    }

    pub(crate) fn otherwise(mut self, otherwise: Otherwise) -> Self {
        if let Op::Update(update) = &mut self.op {
            update.otherwise = otherwise;
        }
        self
    }

    pub(crate) fn section(self, section: Section) -> Self {
        Self { section: Some(section), ..self }
    }

    /// Returns once the search has given this thread its turn.
    pub(crate) fn run(self) -> Answer {
        call(Call::Op(self))
    }
}

/// Any number below `among`.
pub(crate) fn choose(among: usize) -> usize {
    if among == 1 { 0 } else { Request::new(Op::Choose(among as u32)).run().value as usize }
}

/// Fails the model, which cannot be checked. This returns only in a thread that is unwinding.
pub(crate) fn refuse(cause_and_remedy: String) {
    call(Call::Fail(Box::new(Cause::Misuse(cause_and_remedy))));
}

/// Adds to the story, if this is a thread of a model.
pub(crate) fn remark(remark: impl FnOnce() -> Remark) {
    if is_running() {
        call(Call::Remark(remark()));
    }
}

pub(crate) fn set_exploring(is_exploring: bool) {
    if is_running() {
        call(Call::Explore(is_exploring));
    }
}

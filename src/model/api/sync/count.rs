//! A reference count in a model.
//!
//! Mostly the order of its changes does not matter: one owner outlives the others, and nobody looks.
//! So at first they are no events. A change is checked like a plain read, and a look or the last
//! drop like a plain write. If two of those race, the search starts again with the count as a word.

use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

use crate::model::graph::{Op, Request, Site, Word};
use crate::model::runtime::context::{self, Allocation};
use crate::model::runtime::{Kind, Span, is_running};

/// Below this bit the word counts strong references, and from it on weak ones.
pub(super) const WEAK: u64 = 1 << 32;
pub(super) const STRONG: u64 = 1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Count {
    execution: u64,
    word: Word,
    is_contended: bool,
    site: Site,
}

impl Count {
    /// Of one strong reference. `None` outside a model.
    pub(super) fn new(kind: &'static Kind, site: Site) -> Option<Self> {
        is_running().then(|| {
            let is_contended = context::with(|context| context.contended_counts.contains(&site));
            let is_contended = Request::new(Op::Decide(is_contended)).at(site).run().value == 1;
            context::with(|it| Self {
                execution: it.id,
                word: it.add_word(kind, site, STRONG),
                is_contended,
                site,
            })
        })
    }

    /// The count that was [registered](Self::register) under this address.
    pub(super) fn at(address: usize) -> Option<Self> {
        is_running().then(|| {
            context::with(|context| {
                let Allocation { word, is_contended } = *context.allocations.get(&address)?;
                Some(Self {
                    execution: context.id,
                    word,
                    is_contended,
                    site: context.objects[word.id].site,
                })
            })
        })?
    }

    /// It is a leak unless it is [forgotten](Self::forget).
    pub(super) fn register(self, address: usize) {
        let Self { word, is_contended, .. } = self;
        context::with(|context| {
            context.allocations.insert(address, Allocation { word, is_contended })
        });
    }

    pub(super) fn forget(self, address: usize) {
        context::with(|context| context.allocations.remove(&address));
    }

    /// `None` unless its execution is the one that runs here.
    pub(super) fn current(count: Option<Self>) -> Option<Self> {
        count.filter(|count| is_running() && context::with(|context| context.id) == count.execution)
    }

    pub(super) fn add(self, amount: u64) {
        self.update(Relaxed, amount, false, |old, [amount, _]| Some(old + amount));
    }

    /// `is_last` is asked once this thread has its turn. Then it has seen all that the others did.
    pub(super) fn subtract(self, amount: u64, is_last: impl Fn() -> bool) -> bool {
        self.update(Release, amount, is_last(), |old, [amount, _]| Some(old.wrapping_sub(amount)));
        let is_last = is_last();
        if is_last && self.is_contended {
            self.word.load(Acquire).at(self.site).run();
        }
        is_last
    }

    /// A change that depends on the count. Returns false if `apply` has refused it.
    pub(super) fn try_change(
        self,
        order: Ordering,
        apply: fn(u64, [u64; 2]) -> Option<u64>,
    ) -> bool {
        self.update(order, 0, true, apply)
    }

    /// The count as this thread sees it, or `None` if it is sure to see the real one.
    pub(super) fn look(self, order: Ordering) -> Option<u64> {
        if self.is_contended {
            return Some(self.word.load(order).at(self.site).run().value);
        }
        self.word.access(true, Span::OfCount, self.site);
        None
    }

    fn update(
        self,
        order: Ordering,
        amount: u64,
        looks: bool,
        apply: fn(u64, [u64; 2]) -> Option<u64>,
    ) -> bool {
        if self.is_contended {
            return self.word.update(order, [amount, 0], apply).at(self.site).run().has_written;
        }
        self.word.access(looks, Span::OfCount, self.site);
        true
    }
}

//! What the threads of one execution share with it: its objects and its threads.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::MutexGuard;
use rustc_hash::FxHashMap;

use super::call::Panic;
use crate::model::graph::{Site, ThreadId, Word};

thread_local!(static CONTEXT: RefCell<Context> = RefCell::default());

#[derive(Default)]
pub(crate) struct Context {
    /// No other execution or trial in this program has it.
    pub(crate) id: u64,
    pub(crate) current: ThreadId,
    pub(crate) threads: Vec<ThreadInfo>,
    /// By the id of their word.
    pub(crate) objects: Vec<ObjectInfo>,
    /// The further words of an object, by its word's id and their number.
    parts: FxHashMap<(usize, u64), Word>,
    /// What must be freed before the end, by its address.
    pub(crate) allocations: FxHashMap<usize, Allocation>,
    /// The values of statics that are made on first use, by the static's address.
    pub(super) statics: BTreeMap<usize, Erased>,
    /// Statics belong to one execution at a time.
    pub(super) statics_lock: Option<MutexGuard<'static, ()>>,
    /// Where reference counts are made whose changes must be tried in every order.
    pub(crate) contended_counts: Vec<Site>,
    pub(crate) has_returned: bool,
}

pub(crate) struct ThreadInfo {
    pub(crate) name: Option<String>,
    /// Is written when it ends.
    pub(crate) exit: Word,
    /// Until it starts.
    pub(super) body: Option<Box<dyn FnOnce()>>,
    pub(super) stack_size: usize,
    /// By their key's address. `None` once destroyed.
    pub(crate) locals: Vec<(usize, Option<Rc<dyn Any>>)>,
    /// std has one flag for all coroutines.
    pub(super) is_unwinding: bool,
    /// Its latest.
    pub(super) panic: Option<Panic>,
}

#[derive(Clone, Debug)]
pub(crate) struct ObjectInfo {
    pub(crate) kind: &'static Kind,
    /// Where it was made.
    pub(crate) site: Site,
    pub(crate) name: Option<String>,
    pub(crate) owner: Owner,
}

/// Whose name a word goes by.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Owner {
    Itself,
    Object(usize),
    Thread(ThreadId),
}

#[derive(Debug)]
pub(crate) struct Kind {
    pub(crate) noun: &'static str,
    pub(crate) values: Values,
}

/// What an object's word holds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Values {
    Shown(fn(u64) -> String),
    Addresses,
    /// The state of a lock, a channel or the like.
    Internal,
    /// Nothing that the user's threads share on purpose, such as a reference count.
    Bookkeeping,
}

/// A boxed value of any type. It leaks unless it is freed.
pub(super) struct Erased {
    pub(super) address: usize,
    pub(super) free: fn(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Allocation {
    pub(crate) word: Word,
    pub(crate) is_contended: bool,
}

/// `work` must not run the user's code, or call the execution.
pub(crate) fn with<R>(work: impl FnOnce(&mut Context) -> R) -> R {
    CONTEXT.with_borrow_mut(work)
}

/// Like [`with`], for a panic hook, which may have interrupted one.
pub(super) fn try_with(work: impl FnOnce(&mut Context)) {
    _ = CONTEXT.try_with(|context| context.try_borrow_mut().map(|mut it| work(&mut it)).is_ok());
}

pub(crate) fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Kind {
    pub(crate) const fn new(noun: &'static str) -> Self {
        Self { noun, values: Values::Internal }
    }

    pub(crate) const fn bookkeeping(noun: &'static str) -> Self {
        Self { noun, values: Values::Bookkeeping }
    }
}

impl Context {
    /// Values that are left belong to threads that could not be unwound, and are not dropped.
    pub(super) fn clear(&mut self) {
        for thread in self.threads.drain(..) {
            if thread.body.is_some() || thread.locals.iter().any(|(_, value)| value.is_some()) {
                std::mem::forget(thread);
            }
        }
        self.statics.clear();
        self.objects.clear();
        self.parts.clear();
        self.allocations.clear();
        (self.statics_lock, self.has_returned) = (None, false);
    }

    pub(crate) fn add_word(&mut self, kind: &'static Kind, site: Site, initial: u64) -> Word {
        self.objects.push(ObjectInfo { kind, site, name: None, owner: Owner::Itself });
        Word { id: self.objects.len() - 1, initial }
    }

    /// One more word of the same object, which starts at 0.
    pub(crate) fn part(&mut self, whole: Word, number: u64) -> Word {
        *self.parts.entry((whole.id, number)).or_insert_with(|| {
            let ObjectInfo { kind, site, owner, .. } = self.objects[whole.id];
            let owner =
                if matches!(owner, Owner::Itself) { Owner::Object(whole.id) } else { owner };
            self.objects.push(ObjectInfo { kind, site, name: None, owner });
            Word { id: self.objects.len() - 1, initial: 0 }
        })
    }

    pub(crate) fn add_thread(
        &mut self,
        name: Option<String>,
        stack_size: usize,
        site: Site,
        body: Box<dyn FnOnce()>,
    ) {
        let exit = self.add_word(&const { Kind::bookkeeping("thread") }, site, 0);
        self.objects[exit.id].owner = Owner::Thread(self.threads.len());
        let (body, locals) = (Some(body), Vec::new());
        let thread =
            ThreadInfo { name, exit, body, stack_size, locals, is_unwinding: false, panic: None };
        self.threads.push(thread);
    }

    pub(crate) fn me(&mut self) -> &mut ThreadInfo {
        &mut self.threads[self.current]
    }

    /// Whether the current thread is unwinding, and not another that it has interrupted.
    pub(super) fn is_panicking(&self) -> bool {
        std::thread::panicking()
            && (self.threads[self.current].is_unwinding
                || !self.threads.iter().any(|thread| thread.is_unwinding))
    }
}

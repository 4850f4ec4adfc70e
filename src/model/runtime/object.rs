//! Ties an atomic, a lock or a cell to the execution that uses it.
//!
//! A `const fn new` cannot ask where it runs, so an object joins an execution on its first use.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::context::{self, Kind};
use super::coroutine::is_running;
use super::operations::refuse;
use super::{statics, trial};
use crate::model::graph::{Site, Word};

const UNUSED: u64 = 0;
/// It has been used outside a model.
const REAL: u64 = 1;
/// In a model, the tag is the execution's id and then so many bits of the word's.
const WORD_BITS: u32 = 22;

pub(crate) struct Object {
    tag: AtomicU64,
    site: Site,
}

impl Object {
    #[track_caller]
    pub(crate) const fn new() -> Self {
        Self { tag: AtomicU64::new(UNUSED), site: Location::caller() }
    }

    /// Its word, which starts at 0, or `None` outside a model.
    #[inline]
    pub(crate) fn word(&self, kind: &'static Kind) -> Option<Word> {
        self.word_or_reset(kind, &|| true)
    }

    /// Like [`word`](Self::word). If this is a static, `reset` is called on each execution's first
    /// use, and says whether it could give the static its first value again.
    #[inline]
    pub(crate) fn word_or_reset(
        &self,
        kind: &'static Kind,
        reset: &dyn Fn() -> bool,
    ) -> Option<Word> {
        if is_running() {
            return Some(self.word_in_model(kind, reset));
        }
        if self.tag.load(Relaxed) != REAL || trial::is_running() {
            self.use_outside_model(kind, reset);
        }
        None
    }

    /// Makes it a new object, which takes an owner's word that nothing else refers to it.
    pub(crate) fn renew(&mut self) {
        *self.tag.get_mut() = UNUSED;
    }

    pub(crate) fn is_static(&self) -> bool {
        statics::contains(self)
    }

    fn word_in_model(&self, kind: &'static Kind, reset: &dyn Fn() -> bool) -> Word {
        let (tag, execution) = (self.tag.load(Relaxed), context::with(|it| it.id << WORD_BITS));
        if tag >> WORD_BITS << WORD_BITS == execution {
            return Word { id: (tag - execution) as usize, initial: 0 };
        }
        let Self { site, .. } = self;
        let (noun, is_static) = (kind.noun, self.is_static());
        if is_static {
            statics::claim();
        }
        let word = context::with(|context| context.add_word(kind, site, 0));
        self.tag.store(execution | word.id as u64, Relaxed);
        if word.id >> WORD_BITS != 0 {
            refuse(format!("one execution uses more than {} objects; use fewer", 1 << WORD_BITS));
        } else if is_static && !reset() {
            refuse(format!(
                "the static {noun} from {site} keeps its value from an earlier execution; declare \
                 it with `lazy_static!`, which makes a new one for each"
            ));
        } else if !is_static && tag == REAL {
            refuse(format!(
                "the {noun} from {site} is also used outside the model; create it inside the \
                 closure, and spawn threads with dimex's `thread`, not std's"
            ));
        } else if !is_static && tag != UNUSED {
            refuse(format!(
                "the {noun} from {site} has outlived an earlier execution; create it inside the \
                 closure, and keep it in nothing that lives longer"
            ));
        }
        word
    }

    #[cold]
    fn use_outside_model(&self, kind: &'static Kind, reset: &dyn Fn() -> bool) {
        trial::jitter();
        if self.is_static() {
            return match trial::id() {
                Some(trial) => statics::reset_once(&self.tag, trial << WORD_BITS, reset),
                None => _ = self.tag.compare_exchange(UNUSED, REAL, Relaxed, Relaxed),
            };
        }
        if self.tag.load(Relaxed) == REAL {
            return;
        }
        // If its execution still runs, that fails too when it next uses this.
        let was_in_model = self.tag.swap(REAL, Relaxed) > REAL;
        assert!(
            !was_in_model || std::thread::panicking(),
            "the {} from {} belongs to a model, and is used outside it; keep it inside the closure, \
             and spawn threads with dimex's `thread`, not std's",
            kind.noun,
            self.site,
        );
    }
}

//! What is made once. If it is a static, each execution of a model makes its own.

use std::fmt;
use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::lock::exclusive;
use crate::model::graph::{Otherwise, Site, Word, Words};
use crate::model::runtime::{Kind, Object, statics};

/// How an attempt to make the value ends.
const MADE: u64 = 1;
const PANICKED: u64 = 2;

const WAITS: Words = Words { waiting: "waits for {} to be initialised", ..Words::NONE };

/// Like std's.
pub struct OnceLock<T> {
    /// Has two words for each attempt: one to claim it, and one for its end.
    object: Object,
    real: std::sync::OnceLock<T>,
}

/// Like std's.
pub struct Once {
    /// Whether the closure has returned.
    has_returned: OnceLock<bool>,
}

/// Like std's, but `make` may be called once in each execution.
pub struct LazyLock<T, F = fn() -> T> {
    value: OnceLock<T>,
    make: F,
}

/// Tells the others how an attempt has ended.
struct Attempt {
    end: Word,
    outcome: u64,
    site: Site,
}

impl<T> OnceLock<T> {
    /// With no value.
    #[track_caller]
    pub const fn new() -> Self {
        Self { object: Object::new(), real: std::sync::OnceLock::new() }
    }

    /// The value, if there is one yet.
    #[track_caller]
    pub fn get(&self) -> Option<&T> {
        let site = Location::caller();
        let is_made = self.word().is_none_or(|word| {
            let mut ends = attempts(word).map(|(_, end)| end.load(Acquire).at(site).run().value);
            ends.find(|&outcome| outcome != PANICKED) == Some(MADE)
        });
        self.cell().get().filter(|_| is_made)
    }

    /// Waits for the value.
    #[track_caller]
    pub fn wait(&self) -> &T {
        let site = Location::caller();
        if let Some(word) = self.word() {
            attempts(word)
                .find(|(_, end)| end.published().at(site).told(&WAITS).run().value == MADE);
        }
        self.cell().wait()
    }

    /// The value, which `make` gives if no other thread is first.
    #[track_caller]
    pub fn get_or_init<F: FnOnce() -> T>(&self, make: F) -> &T {
        let site = Location::caller();
        let mut attempt = None;
        for (claim, end) in self.word().into_iter().flat_map(attempts) {
            let words = &const { Words::done("initialises {}") };
            if exclusive(claim, Relaxed, Otherwise::Fails).at(site).told(words).run().has_written {
                attempt = Some(Attempt { end, outcome: PANICKED, site });
                break;
            }
            if end.published().at(site).told(&WAITS).run().value == MADE {
                break;
            }
        }
        let value = self.cell().get_or_init(make);
        attempt.iter_mut().for_each(|it| it.outcome = MADE);
        value
    }

    /// Gives it its value.
    ///
    /// # Errors
    ///
    /// `value`, if it has one already.
    #[track_caller]
    pub fn set(&self, value: T) -> Result<(), T> {
        let mut value = Some(value);
        self.get_or_init(|| value.take().expect("this is called once"));
        value.map_or(Ok(()), Err)
    }

    /// The value, for its only owner.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.real.get_mut()
    }

    /// Takes the value out.
    pub fn take(&mut self) -> Option<T> {
        self.object.renew();
        self.real.take()
    }

    /// The value.
    pub fn into_inner(self) -> Option<T> {
        self.real.into_inner()
    }

    fn word(&self) -> Option<Word> {
        self.object.word(&const { Kind::new("once") })
    }

    fn cell(&self) -> &std::sync::OnceLock<T> {
        statics::stand_in(&self.real)
    }
}

fn attempts(word: Word) -> impl Iterator<Item = (Word, Word)> {
    (0..).map(move |attempt| (word.part(2 * attempt), word.part(2 * attempt + 1)))
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.end.publish(self.outcome).at(self.site).run();
    }
}

impl Once {
    /// Not yet called.
    #[track_caller]
    pub const fn new() -> Self {
        Self { has_returned: OnceLock::new() }
    }

    /// Calls `work` if no other thread is first, and else waits for that one.
    ///
    /// # Panics
    ///
    /// If the first one's closure has.
    #[track_caller]
    pub fn call_once<F: FnOnce()>(&self, work: F) {
        let mut outcome = Ok(());
        let has_returned = *self.has_returned.get_or_init(|| {
            outcome = panic::catch_unwind(AssertUnwindSafe(work));
            outcome.is_ok()
        });
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        assert!(has_returned, "Once instance has previously been poisoned");
    }

    /// Whether a call has returned.
    #[track_caller]
    pub fn is_completed(&self) -> bool {
        self.has_returned.get() == Some(&true)
    }
}

impl<T, F: Fn() -> T> LazyLock<T, F> {
    /// `make` gives the value on its first use.
    #[track_caller]
    pub const fn new(make: F) -> Self {
        Self { value: OnceLock::new(), make }
    }

    /// The value.
    #[track_caller]
    pub fn force(this: &Self) -> &T {
        this.value.get_or_init(&this.make)
    }
}

impl<T, F: Fn() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        Self::force(self)
    }
}

super::has_a_default!(OnceLock<T>);
super::has_a_default!(Once);

impl<T: fmt::Debug> fmt::Debug for OnceLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cell().fmt(f)
    }
}

impl fmt::Debug for Once {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Once").finish_non_exhaustive()
    }
}

impl<T: fmt::Debug, F> fmt::Debug for LazyLock<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LazyLock").field(&self.value).finish()
    }
}

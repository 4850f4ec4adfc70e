//! loom's `Notify`.

use std::fmt;
use std::panic::Location;

use super::{has_a_default, token};
use crate::model::graph::{Site, Words};
use crate::model::runtime::{Kind, Object};

const NOTIFY: Kind = Kind::new("notification");

/// Like `park` and `unpark`, as an object. It never wakes without a notification.
pub struct Notify {
    object: Object,
    is_notified: parking_lot::Mutex<bool>,
    has_changed: parking_lot::Condvar,
}

impl Notify {
    /// Not yet notified.
    #[track_caller]
    pub const fn new() -> Self {
        let (is_notified, has_changed) =
            (parking_lot::Mutex::new(false), parking_lot::Condvar::new());
        Self { object: Object::new(), is_notified, has_changed }
    }

    /// Ends a [`wait`](Self::wait), or else the next one.
    #[track_caller]
    pub fn notify(&self) {
        if let Some(word) = self.object.word(&NOTIFY) {
            token::give(word)
                .at(Location::caller())
                .told(&const { Words::done("signals {}") })
                .run();
        } else {
            *self.is_notified.lock() = true;
            self.has_changed.notify_one();
        }
    }

    /// Waits for a notification, and uses it up.
    #[track_caller]
    pub fn wait(&self) {
        if let Some(word) = self.object.word(&NOTIFY) {
            let words =
                &const { Words { done: "is woken by {}", failed: "", waiting: "waits for {}" } };
            token::take(word, true).at(Location::caller()).told(words).run();
        } else {
            let mut is_notified = self.is_notified.lock();
            self.has_changed.wait_while(&mut is_notified, |is_notified| !*is_notified);
            *is_notified = false;
        }
    }

    pub(crate) fn wakes_spuriously(&self, site: Site) -> bool {
        let words = &const { Words::done("polls again for no reason") };
        self.object.word(&NOTIFY).is_some_and(|word| word.wakes_spuriously(site, words))
    }
}

has_a_default!(Notify);

impl fmt::Debug for Notify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Notify").finish_non_exhaustive()
    }
}

//! The real primitives: std's atomics and parking_lot's locks. Only loom uses the names.
//!
//! A wait that can never end unwinds its thread with [`Stuck`]. A timeout alone never
//! decides that, since on a busy machine a slow partner looks just like a stuck one.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{self, Ordering::SeqCst};
use std::time::Duration;
use std::{panic, ptr};

pub use std::sync::atomic::fence;
pub use std::thread::yield_now;

use crossbeam_utils::CachePadded;

use super::pair::{self, LockId};

/// How long a blocked thread sleeps between looks at its partner.
const PATIENCE: Duration = Duration::from_micros(100);

pub struct Stuck;

/// Unwinding releases this thread's locks, which frees the partner too. It prints nothing.
fn give_up() -> ! {
    panic::resume_unwind(Box::new(Stuck))
}

/// An atomic on a cache line of its own, so that its timing does not depend on which
/// variables, or which other trials, happen to lie next to it.
pub struct Padded<A>(CachePadded<A>);

pub type AtomicBool = Padded<atomic::AtomicBool>;
pub type AtomicUsize = Padded<atomic::AtomicUsize>;

impl<A> Padded<A> {
    pub fn new<V>(_name: &str, value: V) -> Self
    where
        A: From<V>,
    {
        Self(CachePadded::new(A::from(value)))
    }
}

impl<A> Deref for Padded<A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.0
    }
}

thread_local! {
    static HELD: RefCell<Vec<LockId>> = const { RefCell::new(Vec::new()) };
}

pub struct Mutex<T>(CachePadded<parking_lot::Mutex<T>>);

impl<T> Mutex<T> {
    pub fn new(_name: &str, value: T) -> Self {
        Self(CachePadded::new(parking_lot::Mutex::new(value)))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        let inner = self.0.try_lock().unwrap_or_else(|| self.lock_contended());
        let id = self.id();
        HELD.with_borrow_mut(|held| held.push(id));
        MutexGuard { id, inner }
    }

    fn lock_contended(&self) -> parking_lot::MutexGuard<'_, T> {
        pair::set_blocked_on(Some(self.id()));
        let acquired = loop {
            // Look first, try second. A partner that needs one of our locks cannot move,
            // so if the attempt after that fails, every later one would too.
            let partner_needs_ours = pair::partner_blocked_on()
                .is_some_and(|wanted| HELD.with_borrow(|held| held.contains(&wanted)));
            let attempt = self.0.try_lock_for(PATIENCE);
            if attempt.is_some() || partner_needs_ours {
                break attempt;
            }
        };
        pair::set_blocked_on(None);
        acquired.unwrap_or_else(|| give_up())
    }

    fn id(&self) -> LockId {
        ptr::from_ref(self).addr()
    }
}

pub struct MutexGuard<'a, T> {
    id: LockId,
    inner: parking_lot::MutexGuard<'a, T>,
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        HELD.with_borrow_mut(|held| held.retain(|&id| id != self.id));
    }
}

pub struct Condvar {
    inner: parking_lot::Condvar,
    /// Counted, so that one sent while the sleeper is looking at its partner is not lost.
    notifications: atomic::AtomicUsize,
}

impl Condvar {
    pub fn new(_name: &str) -> Self {
        Self { inner: parking_lot::Condvar::new(), notifications: atomic::AtomicUsize::new(0) }
    }

    pub fn wait<'a, T>(&self, mut guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        let before = self.notifications.load(SeqCst);
        loop {
            // Look first, count second: a partner that has finished sends no more.
            let alone = pair::partner_has_finished();
            if self.notifications.load(SeqCst) != before {
                return guard;
            }
            if alone {
                give_up();
            }
            self.inner.wait_for(&mut guard.inner, PATIENCE);
        }
    }

    pub fn notify_one(&self) {
        self.notifications.fetch_add(1, SeqCst);
        self.inner.notify_one();
    }
}

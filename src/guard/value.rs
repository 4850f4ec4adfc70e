//! Where the guarded value is kept.
//!
//! An `RwLock` would ask that every value be `Sync`, read or not. So it lives in a mutex, and moves
//! into an `Arc` for as long as readers have it.

use std::any::Any;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// The resource decides whose turn it is, so nobody waits here for an access.
pub(crate) struct Value<T> {
    /// Empty while readers have the value, and after the shutdown.
    pub(crate) own: Mutex<Option<T>>,
    shared: Mutex<Weak<dyn Any + Send + Sync>>,
}

impl<T> Value<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { own: Some(value).into(), shared: Mutex::new(Weak::<()>::new()) }
    }

    /// The first reader takes the value out.
    pub(crate) fn share(&self) -> Arc<T>
    where
        T: Send + Sync + 'static,
    {
        let mut shared = self.shared.lock();
        let value = shared.upgrade().unwrap_or_else(|| {
            Arc::new(self.own.lock().take().expect("the value is there, and no writer has it"))
        });
        *shared = Arc::downgrade(&value);
        value.downcast().expect("it has kept its type")
    }

    /// The last one puts it back.
    pub(crate) fn unshare(&self, value: Arc<T>) {
        let _no_new_reader = self.shared.lock();
        if let Some(value) = Arc::into_inner(value) {
            *self.own.lock() = Some(value);
        }
    }
}

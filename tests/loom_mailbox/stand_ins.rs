//! All that the mailbox imports, under the same names.

use real_std::collections::VecDeque;
pub use real_std::time;
use sync::Arc;
use sync::atomic::AtomicUsize;
use sync::atomic::Ordering::{Acquire, Release};

pub mod thread {
    pub use loom::thread::{Thread, current, park};

    pub fn park_timeout(_: crate::time::Duration) {
        unreachable!("no model has a deadline");
    }
}

pub mod sync {
    pub use real_std::sync::Arc;

    use atomic::Ordering::Relaxed;

    /// It may look empty to a thread that nothing orders after the one that filled it, as std's may.
    pub struct OnceLock<T> {
        value: real_std::sync::OnceLock<T>,
        is_set: loom::sync::atomic::AtomicBool,
    }

    impl<T> Default for OnceLock<T> {
        fn default() -> Self {
            Self { value: Default::default(), is_set: false.into() }
        }
    }

    impl<T> OnceLock<T> {
        pub fn get(&self) -> Option<&T> {
            self.is_set.load(Relaxed).then(|| self.value.get())?
        }

        /// Only the mailbox's owner calls it.
        pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
            self.value.get_or_init(|| {
                self.is_set.store(true, Relaxed);
                make()
            })
        }
    }

    pub mod atomic {
        pub use loom::sync::atomic::{AtomicUsize, Ordering, fence};

        #[derive(Default)]
        pub struct AtomicBool(loom::sync::atomic::AtomicBool);

        impl AtomicBool {
            pub fn load(&self, order: Ordering) -> bool {
                self.0.load(order)
            }

            /// loom can let a store come between the two halves of another thread's swap, which the
            /// memory model forbids. It keeps two swaps apart.
            pub fn store(&self, value: bool, order: Ordering) {
                self.0.swap(value, order);
            }

            pub fn swap(&self, value: bool, order: Ordering) -> bool {
                self.0.swap(value, order)
            }
        }
    }
}

/// Both ends of a channel that orders no more than it must, so that only the fences can help.
pub struct Channel<T> {
    /// loom does not see it. A letter has arrived once `length` shows it.
    letters: parking_lot::Mutex<VecDeque<T>>,
    length: AtomicUsize,
}

pub type Sender<T> = Arc<Channel<T>>;
pub type Receiver<T> = Arc<Channel<T>>;

pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    let channel = Arc::new(Channel { letters: VecDeque::new().into(), length: 0.into() });
    (Arc::clone(&channel), channel)
}

impl<T> Channel<T> {
    pub fn send(&self, letter: T) -> Result<(), ()> {
        self.letters.lock().push_back(letter);
        self.length.fetch_add(1, Release);
        Ok(())
    }

    pub fn try_recv(&self) -> Result<T, ()> {
        if self.is_empty() {
            return Err(());
        }
        self.length.fetch_sub(1, Acquire);
        self.letters.lock().pop_front().ok_or(())
    }

    pub fn is_empty(&self) -> bool {
        self.length.load(Acquire) == 0
    }
}

//! Like `std::sync::mpsc`.

mod channel;

use std::fmt;
use std::panic::Location;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
#[doc(no_inline)]
pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::sync::{Arc, mpsc as real};
use std::time::Duration;

use self::channel::Channel;
use super::count::{Count, STRONG};
use crate::model::graph::Site;
use crate::model::runtime::{Kind, is_running};

/// The sending end of a [`channel`].
pub struct Sender<T>(End<real::Sender<T>, Sending<T>>);

/// The sending end of a [`sync_channel`].
pub struct SyncSender<T>(End<real::SyncSender<T>, Sending<T>>);

/// The receiving end of a channel.
pub struct Receiver<T>(End<real::Receiver<T>, Receiving<T>>);

/// The messages of a [`Receiver`], until all senders are gone.
#[derive(Debug)]
pub struct Iter<'a, T>(&'a Receiver<T>);

/// The messages that a [`Receiver`] has now.
#[derive(Debug)]
pub struct TryIter<'a, T>(&'a Receiver<T>);

/// Like [`Iter`], and owns the receiver.
#[derive(Debug)]
pub struct IntoIter<T>(Receiver<T>);

#[derive(Clone)]
enum End<R, M> {
    Real(R),
    Model(M),
}

struct Sending<T> {
    channel: Arc<Channel<T>>,
    count: Count,
    senders: Arc<AtomicUsize>,
    site: Site,
}

struct Receiving<T> {
    channel: Arc<Channel<T>>,
    site: Site,
}

/// A channel that holds any number of messages.
#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = ends(None, real::channel);
    (Sender(sender), receiver)
}

/// A channel that holds `bound` messages. With 0, a sender waits for the receiver.
#[track_caller]
pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let (sender, receiver) = ends(Some(bound), || real::sync_channel(bound));
    (SyncSender(sender), receiver)
}

#[track_caller]
fn ends<S, T>(
    capacity: Option<usize>,
    real: impl FnOnce() -> (S, real::Receiver<T>),
) -> (End<S, Sending<T>>, Receiver<T>) {
    let site = Location::caller();
    let Some(count) = Count::new(&const { Kind::bookkeeping("senders") }, site) else {
        let (sender, receiver) = real();
        return (End::Real(sender), Receiver(End::Real(receiver)));
    };
    let channel = Arc::new(Channel::new(capacity));
    let sending =
        Sending { channel: Arc::clone(&channel), count, senders: Arc::new(1.into()), site };
    (End::Model(sending), Receiver(End::Model(Receiving { channel, site })))
}

impl<T> Sender<T> {
    /// Sends `message`.
    ///
    /// # Errors
    ///
    /// If the receiver is gone.
    #[track_caller]
    pub fn send(&self, message: T) -> Result<(), SendError<T>> {
        match &self.0 {
            End::Real(sender) => sender.send(message),
            End::Model(sending) => sending.send(message),
        }
    }
}

impl<T> SyncSender<T> {
    /// Waits for room, and sends `message`.
    ///
    /// # Errors
    ///
    /// If the receiver is gone.
    #[track_caller]
    pub fn send(&self, message: T) -> Result<(), SendError<T>> {
        match &self.0 {
            End::Real(sender) => sender.send(message),
            End::Model(sending) => sending.send(message),
        }
    }

    /// Sends `message` if there is room.
    ///
    /// # Errors
    ///
    /// If there is none, or the receiver is gone.
    #[track_caller]
    pub fn try_send(&self, message: T) -> Result<(), TrySendError<T>> {
        match &self.0 {
            End::Real(sender) => sender.try_send(message),
            End::Model(sending) => sending.channel.send(message, false, Location::caller()),
        }
    }
}

impl<T> Sending<T> {
    #[track_caller]
    fn send(&self, message: T) -> Result<(), SendError<T>> {
        let sent = self.channel.send(message, true, Location::caller());
        sent.map_err(|(TrySendError::Full(it) | TrySendError::Disconnected(it))| SendError(it))
    }
}

impl<T> Receiver<T> {
    /// Waits for a message.
    ///
    /// # Errors
    ///
    /// If there is none, and all senders are gone.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        match &self.0 {
            End::Real(receiver) => receiver.recv(),
            End::Model(receiving) => receiving.channel.receive(Location::caller()).ok_or(RecvError),
        }
    }

    /// Takes a message that is there.
    ///
    /// # Errors
    ///
    /// If none is.
    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        match &self.0 {
            End::Real(receiver) => receiver.try_recv(),
            End::Model(receiving) => receiving.channel.try_receive(Location::caller()),
        }
    }

    /// Like [`recv`](Self::recv), but for no longer than `timeout`.
    ///
    /// # Errors
    ///
    /// If no message has come by then, or none can.
    #[track_caller]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        match &self.0 {
            End::Real(receiver) => receiver.recv_timeout(timeout),
            End::Model(receiving) => {
                receiving.channel.receive_in_time(Location::caller()).map_err(|error| match error {
                    TryRecvError::Empty => RecvTimeoutError::Timeout,
                    TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
                })
            }
        }
    }

    /// Waits for each message.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self)
    }

    /// Takes the messages that are there.
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self)
    }
}

impl<T> Iterator for Iter<'_, T> {
    type Item = T;

    #[track_caller]
    fn next(&mut self) -> Option<T> {
        self.0.recv().ok()
    }
}

impl<T> Iterator for TryIter<'_, T> {
    type Item = T;

    #[track_caller]
    fn next(&mut self) -> Option<T> {
        self.0.try_recv().ok()
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    #[track_caller]
    fn next(&mut self) -> Option<T> {
        self.0.recv().ok()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Clone for SyncSender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Clone for Sending<T> {
    fn clone(&self) -> Self {
        Count::current(Some(self.count)).inspect(|count| count.add(STRONG));
        self.senders.fetch_add(1, Relaxed);
        Self { channel: Arc::clone(&self.channel), senders: Arc::clone(&self.senders), ..*self }
    }
}

impl<T> Drop for Sending<T> {
    fn drop(&mut self) {
        let count = Count::current(Some(self.count));
        let is_last =
            count.is_some_and(|it| it.subtract(STRONG, || self.senders.load(Relaxed) == 1));
        self.senders.fetch_sub(1, Relaxed);
        if is_last {
            self.channel.disconnect_senders(self.site);
        }
    }
}

impl<T> Drop for Receiving<T> {
    fn drop(&mut self) {
        if is_running() {
            self.channel.disconnect_receiver(self.site);
        }
    }
}

macro_rules! prints_its_name {
    ($($end:ident),*) => {$(
        impl<T> fmt::Debug for $end<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($end)).finish_non_exhaustive()
            }
        }
    )*};
}

prints_its_name!(Sender, SyncSender, Receiver);

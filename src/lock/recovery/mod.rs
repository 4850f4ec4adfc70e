//! Protocols that wrap an algorithm so that it survives loss, crashes and partitions. Pure.
//!
//! [`Recovering`] agrees on views, with the help of a failure [`detector`]. In each view it runs a
//! fresh instance of the algorithm over fresh [`reliable`] links.

mod detector;
mod instance;
mod membership;
mod reliable;

pub(crate) use membership::Recovering;

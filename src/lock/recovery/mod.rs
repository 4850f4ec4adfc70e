//! Protocols that wrap an algorithm so that it survives loss, crashes and partitions. Pure.
//!
//! [`Recovering`](membership::Recovering) agrees on views, with the help of a failure [`detector`]. In each view it runs a
//! fresh instance of the algorithm over fresh [`reliable`] links. Beneath it, [`Routing`]
//! sends messages round a link that is cut, by the [`link_state`] that heartbeats spread.
//!
//! Stored traces must replay for ever, and a trace says when each timer fires. So a rule that is
//! added here takes effect only through a timer of its own, which older traces never fire.

mod detector;
mod instance;
mod link_state;
mod membership;
mod reliable;
mod routing;
mod views;

pub(crate) use routing::Routing;
pub(crate) use views::Views;

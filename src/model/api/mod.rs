//! The types that users see. In a model each is a few operations on words, and outside one it is
//! std's own.

pub mod alloc;
pub mod cell;
pub mod future;
pub mod hint;
pub mod lazy_static;
pub mod sync;
pub mod thread;

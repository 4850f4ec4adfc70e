//! The built-in lock algorithms, one file each.
//!
//! N is the number of processes, and T is one message delay. Where requests have timestamps, the
//! smaller one has priority.

mod arbiter;
mod ballot;
mod central;
pub(crate) mod flawed;
mod lamport;
mod maekawa;
mod majority;
mod naimi_trehel;
mod permission;
mod quorum;
mod raymond;
mod readers_writers;
mod ricart_agrawala;
mod roucairol_carvalho;
mod suzuki_kasami;
mod token;
mod token_ring;

pub use central::Central;
pub use flawed::NoLock;
pub use lamport::Lamport;
pub use maekawa::Maekawa;
pub use majority::Majority;
pub use naimi_trehel::NaimiTrehel;
pub use permission::Permission;
pub(crate) use quorum::quorum;
pub use raymond::Raymond;
pub use readers_writers::ReadersWriters;
pub use ricart_agrawala::RicartAgrawala;
pub use roucairol_carvalho::RoucairolCarvalho;
pub use suzuki_kasami::SuzukiKasami;
pub use token_ring::TokenRing;

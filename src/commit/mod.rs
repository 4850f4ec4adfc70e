//! Two-phase commit among your own participants, on real threads or in the simulator.
//!
//! Process 0 coordinates transactions 0, 1, 2 and so on, and begins each once it has decided the
//! one before. Participant `i` is process `i + 1`.
//!
//! ```
//! use dimex::Setup;
//! use dimex::commit::{self, Participant};
//!
//! #[derive(Default)]
//! struct EvenOnly(Vec<u64>);
//!
//! impl Participant for EvenOnly {
//!     fn prepare(&mut self, transaction: u64) -> bool {
//!         transaction % 2 == 0
//!     }
//!     fn commit(&mut self, transaction: u64) {
//!         self.0.push(transaction);
//!     }
//!     fn abort(&mut self, _transaction: u64) {}
//! }
//!
//! let participants = vec![EvenOnly::default(), EvenOnly::default()];
//! let outcome = commit::simulate(&Setup::new(), 5, participants)?;
//! assert_eq!((outcome.committed, outcome.aborted), (3, 2));
//! assert_eq!(outcome.participants[1].0, [0, 2, 4]);
//! # Ok::<(), dimex::Error>(())
//! ```

mod coordinator;
mod impatient;
mod job;
mod ledger;
mod message;
mod participant;
mod parties;
mod protocol;
mod spec;

pub use job::{Outcome, run, simulate};
pub(crate) use ledger::Ledger;
pub use parties::Participant;
pub(crate) use spec::{IMPATIENT, TWO_PHASE};

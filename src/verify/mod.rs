//! One call that tells whether an algorithm is right, and how far that was checked.

mod card;
mod causal_order;
mod command;
mod effort;
mod examiner;
mod fault_kind;
mod findings;
mod proofs;
mod runs;
mod text;

pub use card::{Extent, Finding, ReportCard, Sampling};
pub use causal_order::CausalOrder;
pub use effort::Effort;

use crate::catalogue::AnyAlgorithm;
use crate::error::Result;

impl AnyAlgorithm {
    /// Checks ever larger systems exhaustively while they fit the effort, and then makes random
    /// runs of larger ones, long runs of small ones, and runs that try to starve a process.
    ///
    /// Links are FIFO. It tells whether they may reorder and which faults it survives, and fails it
    /// only for those that it [claims](crate::Algorithm::SURVIVES).
    ///
    /// A panic, an impure handler and one that hangs are verdicts here, and no errors.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use dimex::{AnyAlgorithm, Effort, algorithms::Central as Mine};
    /// let effort = Effort::new().time(Duration::from_secs(2));
    /// let card = AnyAlgorithm::of::<Mine>().verify(&effort)?;
    /// assert!(card.failure().is_none(), "{card}");
    /// # Ok::<(), dimex::Error>(())
    /// ```
    pub fn verify(&self, effort: &Effort) -> Result<ReportCard> {
        effort.validate()?;
        examiner::examine(*self, effort)
    }
}

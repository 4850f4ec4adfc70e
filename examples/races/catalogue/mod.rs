//! The six races. This module is compiled twice, inside `on_threads` and inside `on_loom`,
//! so `sync` means real primitives the first time and loom's the second.

use super::sync;

mod check_then_act;
mod lock_order;
mod lost_update;
mod lost_wakeup;
mod peterson;
mod publication;

pub use check_then_act::CheckThenAct;
pub use lock_order::LockOrder;
pub use lost_update::LostUpdate;
pub use lost_wakeup::LostWakeup;
pub use peterson::Peterson;
pub use publication::Publication;

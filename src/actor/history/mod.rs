//! What clients invoked and what was returned, and whether one object that takes a call at a time could have
//! done the same.
//!
//! To judge your actors so, list [`Property::linearizable`](crate::Property::linearizable) among their
//! properties. A [`History`] from elsewhere can be judged too:
//!
//! ```
//! use dimex::Caller;
//! use dimex::history::RegisterMessage::{Read, Value, Write, Written};
//! use dimex::history::{History, Register, RegisterMessage};
//!
//! let [writer, reader] = [0, 1].map(|process| Caller { process, number: 0 });
//! let mut history = History::<RegisterMessage<u8>>::new();
//! history.invoke(writer, Write(1));
//! history.answer(writer, Written);
//! history.invoke(reader, Read);
//! history.answer(reader, Value(0));
//! assert_eq!(history.is_linearizable(Register(0)), Some(false));
//! assert_eq!(history.is_sequentially_consistent(Register(0)), Some(true));
//! ```

mod calls;
mod judge;
mod linearizable;
mod register;
mod sequential;
mod specification;

pub(crate) use calls::Entry;
pub use calls::{Call, History};
pub(crate) use judge::{HistoryJudge, HistoryRule, Progress};
pub use register::{Register, RegisterMessage};
pub use specification::Specification;

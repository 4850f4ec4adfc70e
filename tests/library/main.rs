//! The library, through its public API alone.

mod algorithms;
mod checker;
mod commit;
mod faults;
mod guard;
mod properties;
mod recovery;
mod support;
mod trace_files;
mod traces;

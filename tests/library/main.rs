//! The library, through its public API alone.

mod actors;
mod algorithms;
mod callers;
mod checker;
mod commit;
mod cuts;
mod faults;
mod guard;
mod hangs;
mod homework;
mod limits;
mod liveness;
mod misbehaviour;
mod own_properties;
mod properties;
mod recovery;
mod replay;
mod report;
mod shared_threads;
mod shutdown;
mod stepper;
mod support;
mod trace_files;
mod traces;
mod verify;
mod whole_runs;

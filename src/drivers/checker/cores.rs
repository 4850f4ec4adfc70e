//! The threads that share a check's work.

use std::io;
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// Runs `work` where its parallel iterators are sure to find a thread.
///
/// That is not so in rayon's global pool, whose threads may all be waiting for checks to end.
pub(super) fn on_all_cores<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    static POOL: OnceLock<ThreadPool> = OnceLock::new();
    let pool = match POOL.get() {
        Some(pool) => pool,
        None => {
            let pool =
                ThreadPoolBuilder::new().thread_name(|id| format!("dimex-core-{id}")).build();
            let pool = pool.map_err(|error| Error::ThreadRefused(io::Error::other(error)))?;
            POOL.get_or_init(|| pool)
        }
    };
    Ok(pool.install(work))
}

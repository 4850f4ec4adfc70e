//! A progress bar on stderr, for work that turns out to be long, and only at a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const QUIET_AT_FIRST: Duration = Duration::from_secs(1);

/// Returns a callback for the count so far. The bar disappears when the callback is dropped.
pub(super) fn bar(total: Option<u64>, unit: &'static str) -> impl Fn(u64) + Send + Sync + 'static {
    let (bar, template) = match total {
        Some(total) => {
            (ProgressBar::new(total), "{wide_bar} {human_pos}/{human_len} {prefix}, {eta} left")
        }
        None => (ProgressBar::no_length(), "{spinner} {human_pos} {prefix} after {elapsed}"),
    };
    let style = ProgressStyle::with_template(&template.replace("{prefix}", unit))
        .expect("the templates are valid");
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    move |count| {
        // Log lines would tear the bar.
        if bar.elapsed() > QUIET_AT_FIRST && !log::log_enabled!(log::Level::Info) {
            bar.set_position(count);
        }
    }
}

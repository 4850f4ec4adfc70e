//! The algorithms that the command line knows: the caller's own, and the built-in ones.

use std::sync::OnceLock;

use crate::{AnyAlgorithm, Result};

/// It is global because clap's parsers of values take no context. A program has one command line.
static OWN: OnceLock<Vec<AnyAlgorithm>> = OnceLock::new();

pub(super) fn register(own: &[AnyAlgorithm]) {
    OWN.get_or_init(|| own.to_vec());
}

pub(super) fn own() -> &'static [AnyAlgorithm] {
    OWN.get().map_or(&[], Vec::as_slice)
}

/// One of the caller's own hides a built-in one of the same name.
pub(super) fn find(name: &str) -> Result<AnyAlgorithm> {
    AnyAlgorithm::named_among(own(), name)
}

/// Its entry in the catalogue, unless it is the caller's own.
pub(super) fn listing(algorithm: AnyAlgorithm) -> Option<&'static crate::Listing> {
    let is_it = |other: &AnyAlgorithm| other.name() == algorithm.name();
    let built_in = crate::catalogue().iter().find(|listing| is_it(&listing.algorithm));
    built_in.filter(|_| !own().iter().any(is_it))
}

/// How to call this program again, for a command that is shown to the user.
pub(super) fn program() -> String {
    if own().is_empty() {
        "dimex".to_owned()
    } else if std::env::var_os("CARGO").is_some() {
        "cargo run --".to_owned()
    } else {
        std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned()
    }
}

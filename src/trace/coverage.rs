//! How much of a run stands behind a trace's verdict.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::actor::Verdict;

/// The ways in which a trace shows less than a whole run. By default there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Coverage {
    /// The run went on: the recording was full, or ends at the violation of actors that never got quiet.
    #[serde(skip_serializing_if = "Not::not")]
    pub cut_short: bool,
    /// What the run came to, if the trace was cut short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_verdict: Option<Verdict>,
    /// The run was [interrupted](crate::Setup::interrupt_on).
    #[serde(skip_serializing_if = "Not::not")]
    pub interrupted: bool,
    /// The run ended with work undone, although nothing had failed.
    #[serde(skip_serializing_if = "Not::not")]
    pub unfinished: bool,
}

impl Coverage {
    /// Whether the trace shows all of a run that came to its own end.
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    /// Each way in words for people.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let later = self.run_verdict.map(|verdict| format!(", and the run came to `{verdict}`"));
        let all = [
            (self.cut_short, format!("the trace was cut short{}", later.unwrap_or_default())),
            (self.interrupted, "the run was interrupted".to_owned()),
            (self.unfinished, "the run ended with work undone".to_owned()),
        ];
        all.into_iter().filter_map(|(holds, caveat)| holds.then_some(caveat)).collect()
    }
}

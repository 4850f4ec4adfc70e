//! A check that shifts clocks down never sees one wrap, so a long run has the last word.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::drivers::bounds::Bounds;
use crate::drivers::checker::Check;
use crate::drivers::quota::Quota;
use crate::drivers::sampler::{Stop, long_run};
use crate::drivers::spec::Spec;
use crate::error::Result;

/// `check` has passed, and rests on `rebase`.
pub(super) fn hold_against(
    mut check: Check,
    spec: &'static Spec,
    bounds: &Bounds,
    quota: &Quota,
) -> Result<Check> {
    let (bounds, own_quota) = (bounds.clone(), quota.clone());
    let outcome = quota.watch(move || {
        long_run(spec, &bounds, true, &mut Pcg64Mcg::seed_from_u64(0), &own_quota)
    })?;
    match (outcome.end, outcome.wrong_rebase) {
        (Err(Stop::Failed(trace)), _) => check.fail_with(spec, *trace),
        (Err(Stop::Error(error)), _) | (_, Some(error)) => Err(error),
        (Ok(_) | Err(Stop::Limit), None) => {
            check.caveats.push(format!(
                "any number of entries rests on `rebase`, which held in a run of up to {} each",
                outcome.run.entries
            ));
            Ok(check)
        }
    }
}

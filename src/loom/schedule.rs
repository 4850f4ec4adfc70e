//! The choices of one execution as a short text, so that it can be run again by itself.
//!
//! loom can start from a checkpoint, which lists the choices that set an execution apart from the
//! first. In the text, a digit is the thread that runs next, `a` to `g` is the store that a load
//! sees, and `y` or `n` says whether a wait ends spuriously.

use std::fs;

use serde_json::{Value, json};

use super::search::{Limits, Search};
use crate::error::{Result, require};

/// Searches again as far as `execution`, since a checkpoint before each would slow every search.
pub(super) fn of(
    execution: usize,
    limits: Limits,
    model: impl Fn() + Send + Sync + 'static,
) -> Option<String> {
    let directory = tempfile::tempdir().ok()?;
    let file = directory.path().join("checkpoint");
    let mut builder = limits.builder();
    (builder.checkpoint_interval, builder.max_permutations) = (execution, Some(execution));
    builder.checkpoint_file = Some(file.clone());
    Limits { time: None, ..limits }.search_with(&builder, model);
    let checkpoint: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
    checkpoint["branches"]["entries"].as_array()?.iter().map(letter).collect()
}

/// Runs that one execution.
pub(super) fn run(
    schedule: &str,
    limits: Limits,
    model: impl Fn() + Send + Sync + 'static,
) -> Result<Search> {
    let entries: Option<Vec<_>> = schedule.trim().chars().map(entry).collect();
    require!(
        entries.as_ref().is_some_and(|entries| entries.len() <= limits.branches),
        "that is no schedule; copy the one that the failure of this model gives"
    );
    let checkpoint = json!({
        "preemption_bound": null, "pos": 0, "branches": { "entries": entries },
        "exploring": true, "skipping": false, "exploring_on_start": true,
    });
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, checkpoint.to_string())?;
    let mut builder = limits.builder();
    builder.checkpoint_file = Some(file.path().to_owned());
    Ok(Limits { executions: Some(1), time: None, ..limits }.search_with(&builder, model))
}

fn letter(entry: &Value) -> Option<char> {
    if let Some(threads) = entry["Schedule"]["threads"].as_array() {
        char::from_digit(threads.iter().position(|thread| thread == "Active")? as u32, 10)
    } else if let Some(place) = entry["Load"]["pos"].as_u64() {
        ('a'..='g').nth(entry["Load"]["values"][place as usize].as_u64()? as usize)
    } else {
        Some(if entry["Spurious"]["spur"].as_bool()? { 'y' } else { 'n' })
    }
}

fn entry(letter: char) -> Option<Value> {
    Some(match letter {
        '0'..='4' => {
            let threads = ('0'..='4').map(|id| if id == letter { "Active" } else { "Disabled" });
            json!({ "Schedule": {
                "preemptions": 0, "initial_active": null, "threads": Vec::from_iter(threads),
                "prev": null, "exploring": false,
            }})
        }
        'a'..='g' => {
            let values = [letter as u8 - b'a'; 7];
            json!({ "Load": { "values": values, "pos": 0, "len": 1, "exploring": false } })
        }
        'y' | 'n' => json!({ "Spurious": { "spur": letter == 'y', "exploring": false } }),
        _ => return None,
    })
}

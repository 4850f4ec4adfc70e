//! The syntax of flags' values. The library checks their ranges.

use std::ops::Range;
use std::time::Duration;

use crate::error::{catch_message, quietly};
use crate::{AnyAlgorithm, Fault, ProcessId, When};

type Parsed<T> = Result<T, String>;

pub(super) fn algorithm(name: &str) -> Parsed<AnyAlgorithm> {
    super::known::find(name).map_err(|error| format!("{error}; `list` shows all"))
}

pub(super) fn duration(text: &str) -> Parsed<Duration> {
    // humantime panics where the parts add up to exactly 2^64 seconds.
    let parsed = quietly(|| catch_message(|| humantime::parse_duration(text.trim())));
    parsed.unwrap_or(Err(humantime::DurationError::NumberOverflow)).map_err(|error| {
        format!("`{text}` is not a duration ({error}); write one such as 0, 100us, 2ms or 1s")
    })
}

/// `D` or `A..B`.
pub(super) fn delay(text: &str) -> Parsed<Range<Duration>> {
    let (shortest, longest) = text.split_once("..").unwrap_or((text, text));
    Ok(duration(shortest)?..duration(longest)?)
}

pub(super) fn probability(text: &str) -> Parsed<f64> {
    let probability = text.parse().ok().filter(|probability| (0.0..=1.0).contains(probability));
    probability.ok_or_else(|| "a probability is a number from 0 to 1, such as 0.2".to_owned())
}

pub(super) fn process(text: &str) -> Parsed<ProcessId> {
    text.trim().parse().map_err(|_| format!("`{text}` is not a process id; the ids are 0 to N-1"))
}

/// `ID@WHEN`, or `ID@WHEN+D` with a restart after D.
pub(super) fn crash(text: &str) -> Parsed<(When, Fault)> {
    timed(text, "1@20ms", |who, _| Ok(Fault::crash(process(who)?)))
}

pub(super) fn restart(text: &str) -> Parsed<(When, Fault)> {
    timed(text, "1@50ms", |who, _| Ok(Fault::restart(process(who)?)))
}

pub(super) fn pause(text: &str) -> Parsed<(When, Fault)> {
    timed(text, "1@holding+500ms", |who, length| {
        Ok(Fault::pause(
            process(who)?,
            length.ok_or("a pause needs a length, as in 1@holding+500ms")?,
        ))
    })
}

pub(super) fn partition(text: &str) -> Parsed<(When, Fault)> {
    timed(text, "0,1/2,3,4@20ms+500ms", |groups, _| {
        let group = |ids: &str| ids.split(',').map(process).collect::<Parsed<Vec<_>>>();
        Ok(Fault::partition(groups.split('/').map(group).collect::<Parsed<Vec<_>>>()?))
    })
}

/// `A-B@WHEN` for both ways or `AtoB@WHEN` for one, with `+D` if it is mended.
pub(super) fn cut(text: &str) -> Parsed<(When, Fault)> {
    timed(text, "0-1@20ms+500ms", |link, _| {
        match (link.split_once('-'), link.to_lowercase().split_once("to")) {
            (Some((one, other)), _) => Ok(Fault::cut(process(one)?, process(other)?)),
            (_, Some((from, to))) => Ok(Fault::cut_one_way(process(from)?, process(to)?)),
            _ => Err("name a link as 0-1 for both ways, or 0to1 for one way".to_owned()),
        }
    })
}

/// `ID=D`.
pub(super) fn slow(text: &str) -> Parsed<(ProcessId, Duration)> {
    let (who, extra) = text.split_once('=').ok_or("say by how much with `=`, as in 1=5ms")?;
    Ok((process(who)?, duration(extra)?))
}

/// `WHAT@WHEN` or `WHAT@WHEN+D`.
fn timed(
    text: &str,
    example: &str,
    fault: impl Fn(&str, Option<Duration>) -> Parsed<Fault>,
) -> Parsed<(When, Fault)> {
    let (what, timing) =
        text.split_once('@').ok_or_else(|| format!("say when with `@`, as in {example}"))?;
    let (when, length) = match timing.split_once('+') {
        Some((when, length)) => (when, Some(duration(length)?)),
        None => (timing, None),
    };
    let when = match when.to_lowercase().as_str() {
        "holding" => When::Holding,
        "voted" => When::Voted,
        _ => When::At(
            duration(when).map_err(|problem| format!("{problem}, or `holding` or `voted`"))?,
        ),
    };
    Ok((when, length.into_iter().fold(fault(what, length)?, Fault::lasting)))
}

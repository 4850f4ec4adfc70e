//! One page that holds the viewer and the trace, and loads nothing.

mod data;
mod states;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::data::Data;
use super::timeline::{Axis, Timeline};
use crate::catalogue::AnyAlgorithm;
use crate::error::Result;

const STYLE: &str = include_str!("viewer.css");
/// Each uses only the ones before it.
const SCRIPTS: [&str; 6] = [
    include_str!("history.js"),
    include_str!("camera.js"),
    include_str!("labeller.js"),
    include_str!("painter.js"),
    include_str!("panel.js"),
    include_str!("viewer.js"),
];
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
const LEGEND: [&str; 8] =
    ["waiting", "holding", "overlap", "fenced", "paused", "down", "partition", "causal past"];

pub(super) fn render(
    timeline: &Timeline,
    axis: Axis,
    upkeep: bool,
    algorithm: Option<AnyAlgorithm>,
) -> Result<String> {
    let states =
        algorithm.map(|algorithm| states::replay(algorithm, timeline.trace)).transpose()?;
    let data = Data::new(timeline, states.as_ref());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (timeline.title()) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { h1 { (timeline.title()) } (controls(timeline, axis, upkeep)) }
                noscript { "This page needs JavaScript. The text and SVG formats do not." }
                main { canvas #diagram role="img" aria-label="Space-time diagram" {} }
                (legend())
                (panel(states.is_some()))
                script #trace type="application/json" { (PreEscaped(data.to_inert_json())) }
                @for script in SCRIPTS { script { (PreEscaped(script)) } }
            }
        }
    };
    Ok(page.into_string() + "\n")
}

fn controls(timeline: &Timeline, axis: Axis, upkeep: bool) -> Markup {
    let has_upkeep = timeline.arrows.iter().any(|arrow| arrow.is_upkeep)
        || timeline.moments.iter().any(|moment| moment.is_upkeep);
    html! {
        nav {
            button #first { "First " kbd { "Home" } }
            button #previous { "Back " kbd { "←" } }
            button #next { "Step " kbd { "→" } }
            button #last { "Last " kbd { "End" } }
            button #violation disabled[timeline.violation.is_none()] { "Violation " kbd { "V" } }
            button #zoom-in { "Zoom in " kbd { "+" } }
            button #zoom-out { "Zoom out " kbd { "-" } }
            button #fit { "Fit " kbd { "F" } }
            label {
                input #real-time type="checkbox" checked[axis == Axis::Real];
                "Real time " kbd { "T" }
            }
            label hidden[!has_upkeep] {
                input #upkeep type="checkbox" checked[upkeep];
                "Upkeep " kbd { "U" }
            }
            label { "Go to step " input #go-to type="number" min="1" max=(timeline.trace.steps()); }
        }
    }
}

fn legend() -> Markup {
    html! {
        ul #legend {
            @for name in LEGEND { li { span class={ "sample " (name) } {} (name) } }
            li { "╌✕ lost" }
            li { "Click a step, drag to pan, scroll to zoom." }
        }
    }
}

fn panel(has_states: bool) -> Markup {
    html! {
        p #caption aria-live="polite" { b #position {} " " span #sentence {} }
        table {
            thead {
                tr {
                    th { "Process" } th { "Doing" } th { "Lamport" } th { "Vector clock" }
                    th { "State" @if !has_states { " (needs the algorithm, to replay the trace)" } }
                }
            }
            tbody #processes {}
        }
    }
}

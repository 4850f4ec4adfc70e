//! The parts of the page that the scripts bring to life.

use maud::{Markup, html};

use super::kinds::{Kind, Kinds};
use crate::render::arrows::Fate;
use crate::render::bars::Activity;
use crate::render::label::abridge;
use crate::render::moments::Moment;
use crate::render::timeline::{Axis, Timeline};

/// With more processes, their lanes may be narrow and their rows in the table have one line.
const FEW_PROCESSES: usize = 5;
const MAX_KIND_CHARS: usize = 40;

// A browser that restored the fields by itself would put them at odds with the address, hence
// `autocomplete="off"`.
pub(super) fn controls(timeline: &Timeline, axis: Axis, control: bool) -> Markup {
    let has_control = timeline.arrows.iter().any(|arrow| arrow.is_control)
        || timeline.moments.iter().any(|moment| moment.is_control);
    let has_fault = timeline.moments.iter().any(Moment::is_fault);
    let switch = |id: &str, name: &str, key: &str, is_on: bool, is_of_use: bool| {
        html! {
            label hidden[!is_of_use] {
                input id=(id) type="checkbox" autocomplete="off" checked[is_on];
                (name) " " kbd { (key) }
            }
        }
    };
    html! {
        nav {
            button #first { "First " kbd { "Home" } }
            button #previous { "Back " kbd { "←" } }
            button #next { "Step " kbd { "→" } }
            button #last { "Last " kbd { "End" } }
            button #fault disabled[!has_fault] title="With Shift, the one before" {
                "Next fault " kbd { "X" }
            }
            button #violation disabled[timeline.violations.is_empty()]
                title="With Shift, the one before" { "Next violation " kbd { "V" } }
            button #zoom-in aria-label="Zoom in" { "Zoom " kbd { "+" } }
            button #zoom-out aria-label="Zoom out" { kbd { "-" } }
            button #fit { "Fit " kbd { "F" } }
            (switch("real-time", "Real time", "T", axis == Axis::Real, true))
            (switch("control", "Control", "C", control, has_control))
            (switch("wide", "Wide lanes", "W", false, timeline.bars.len() > FEW_PROCESSES))
            (switch("states", "States", "S", false, true))
            label {
                "Go to step " kbd { "G" } " "
                input #go-to type="text" inputmode="numeric" autocomplete="off";
            }
        }
    }
}

pub(super) fn steps(processes: usize, kinds: &Kinds) -> Markup {
    let mut sorted: Vec<(usize, &Kind)> = kinds.all.iter().enumerate().collect();
    sorted.sort_by_key(|&(_, kind)| kind);
    let (events, messages): (Vec<_>, Vec<_>) =
        sorted.into_iter().partition(|(_, kind)| matches!(kind, Kind::Event(_)));
    html! {
        aside aria-label="Steps" {
            div.row {
                input #search type="text" autocomplete="off" aria-label="Search"
                    placeholder="Search (/), such as P1 grant";
                button #match title="With Shift, the one before" { "Next " kbd { "N" } }
            }
            div.row {
                select #process autocomplete="off" aria-label="Process" {
                    option value="" { "All processes" }
                    @for process in 0..processes { option value=(process) { "P" (process) } }
                }
                select #kind autocomplete="off" aria-label="Kind" {
                    option value="" { "All kinds" }
                    @for (name, group) in [("Messages", messages), ("Events", events)] {
                        optgroup label=(name) {
                            @for (index, kind) in group {
                                option value=(index) { (abridge(kind.name(), MAX_KIND_CHARS)) }
                            }
                        }
                    }
                }
            }
            div #count role="status" {}
            div #list tabindex="0" { div #extent { ol #steps {} } }
        }
    }
}

/// Explains the marks that this trace has.
pub(super) fn legend(timeline: &Timeline) -> Markup {
    use Activity::{Down, Fenced, Holding, Overlapping, Reading, Waiting};
    let bars = || timeline.bars.iter().flatten();
    let activities = [Waiting, Holding, Reading, Overlapping, Fenced, Down]
        .map(|activity| (activity.name(), bars().any(|bar| bar.activity == activity)));
    let has = |is_it: fn(Fate) -> bool| timeline.arrows.iter().any(|arrow| is_it(arrow.fate));
    let others = [
        ("paused", bars().any(|bar| bar.is_paused)),
        ("partition", !timeline.splits().is_empty()),
        ("cut", !timeline.cuts().is_empty()),
        ("waits for", timeline.waits.arrows.iter().any(|wait| !wait.is_in_cycle)),
        ("cycle of waits", !timeline.waits.cycle.is_empty()),
        ("causal past", true),
        ("found", true),
    ];
    html! {
        ul #legend {
            @for (name, _) in activities.into_iter().chain(others).filter(|&(_, is_used)| is_used) {
                li { span class={ "sample " (name) } {} (name) }
            }
            @if has(|fate| matches!(fate, Fate::Received(_))) { li { "⟶ message" } }
            @if has(|fate| fate == Fate::InFlight) { li { "┈○ on its way" } }
            @if has(|fate| matches!(fate, Fate::Lost(_))) { li { "╌✕ lost" } }
            li #remark role="status" {}
        }
    }
}

pub(super) fn panel(processes: usize, has_states: bool) -> Markup {
    html! {
        p #caption aria-live="polite" { b #position {} " " span #sentence {} span #reason {} }
        div #table.many[processes > FEW_PROCESSES] tabindex="0" {
            table {
                thead {
                    tr {
                        th { "Process" } th { "Doing" } th { "Lamport" } th { "Vector clock" }
                        th {
                            "State"
                            @if !has_states { " (needs the algorithm, to replay the trace)" }
                        }
                    }
                }
                tbody #processes {}
            }
        }
    }
}

//! One page that holds the viewer and the trace, and loads nothing.

mod data;
mod kinds;
mod parts;

use maud::{DOCTYPE, PreEscaped, html};

use self::data::Data;
use self::kinds::Kinds;
use super::replayed::Replayed;
use super::timeline::{Axis, Timeline};

const STYLE: &str = include_str!("viewer/viewer.css");
/// Each uses only the ones before it.
const SCRIPTS: &[&str] = &[
    include_str!("viewer/history.js"),
    include_str!("viewer/filter.js"),
    include_str!("viewer/diff.js"),
    include_str!("viewer/camera.js"),
    include_str!("viewer/lanes.js"),
    include_str!("viewer/pen.js"),
    include_str!("viewer/shaft.js"),
    include_str!("viewer/labeller.js"),
    include_str!("viewer/frame.js"),
    include_str!("viewer/axes.js"),
    include_str!("viewer/backdrop.js"),
    include_str!("viewer/bars.js"),
    include_str!("viewer/messages.js"),
    include_str!("viewer/painter.js"),
    include_str!("viewer/panel.js"),
    include_str!("viewer/list.js"),
    include_str!("viewer/address.js"),
    include_str!("viewer/pointer.js"),
    include_str!("viewer/controls.js"),
    include_str!("viewer/viewer.js"),
];
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";

pub(super) fn render(
    timeline: &Timeline,
    axis: Axis,
    control: bool,
    replayed: Option<&Replayed>,
) -> String {
    let (kinds, processes) = (Kinds::of(timeline), timeline.trace.header().processes);
    let data = Data::new(timeline, &kinds, replayed);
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
            body style={ "--lanes: " (processes) } {
                header {
                    div #findings {
                        h1 { (timeline.title()) } " " span { (timeline.evidence.in_one_line(timeline.trace)) }
                    }
                    (parts::controls(timeline, axis, control))
                }
                noscript { "This page needs JavaScript. The text and SVG formats do not." }
                main { canvas #diagram role="img" aria-label="Space-time diagram" {} }
                (parts::steps(processes, &kinds))
                (parts::legend(timeline))
                (parts::panel(processes, replayed.is_some()))
                script #trace type="application/json" { (PreEscaped(data.to_inert_json())) }
                @for script in SCRIPTS { script { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string() + "\n"
}

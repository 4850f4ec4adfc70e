//! What holds whatever the format.

use super::*;

#[test]
fn html_has_states_only_when_it_is_given_the_algorithm() {
    let trace = six_steps();
    let with = |name| Diagram::new(&trace).states(named(name)).render(Format::Html);
    assert!(with("ricart-agrawala-no-tiebreak").unwrap().contains("request: Some(1.0)"));
    assert!(!render(&trace, Format::Html).contains("request: Some(1.0)"));
    assert!(with("central").is_err());
}

#[test]
fn a_hostile_label_stays_text_in_every_format() {
    let (hostile, tame) = (relabelled(HOSTILE), relabelled("tame"));
    for format in FORMATS {
        let output = render(&hostile, format);
        assert!(
            !output.contains(['\u{1b}', '\u{202e}', '\u{2028}', '\u{ffff}', '\0']),
            "{format:?}"
        );
        assert_eq!(output.lines().count(), render(&tame, format).lines().count(), "{format:?}");
    }
    let tags = |trace| render(trace, Format::Html).matches('<').count();
    assert_eq!(tags(&hostile), tags(&tame));
    assert_eq!(shapes(&render(&hostile, Format::Svg), "message").len(), 4);
    assert_eq!(shiviz_clocks(&render(&hostile, Format::ShiViz)).len(), 6);
}

#[test]
fn a_trace_with_no_steps_or_many_processes_has_every_format() {
    let six = file_of(&six_steps());
    let bare = format!("{}\n{}", six.lines().next().unwrap(), six.lines().last().unwrap());
    let vast = six.replace("\"processes\":2", "\"processes\":2048");
    for file in [bare, vast] {
        let trace = Trace::read(file.as_bytes()).unwrap();
        for format in FORMATS {
            assert!(!render(&trace, format).contains("NaN"));
        }
    }
}

//! The text diagram.

use super::*;

#[test]
fn text_has_lanes_beside_the_numbered_steps() {
    let trace = six_steps();
    let lanes = ["o   |", ":   o", ":-->o", "o<--:", ":-->#", "!<--!"];
    let steps = (1..).zip(lanes).zip(trace.story());
    let steps: String =
        steps.map(|((n, lanes), step)| format!("  {lanes}   {n}. {step}\n")).collect();
    let steps = steps.trim_end().to_owned() + " -- process 1 is inside too";
    assert_eq!(
        render(&trace, Format::Text),
        format!(
            "  P0  P1\n{steps}\n\n  o step   : waiting   # holding   ! overlap\n\n\
             Overlap: process 0 entered while process 1 was inside.\n  \
             Request(1.0) and Request(1.1) tie at time 1, and each process gave way\n"
        )
    );
}

#[test]
fn control_steps_are_left_out_unless_they_are_asked_for() {
    let trace = lossy();
    let steps_in = |text: &str| trace.story().iter().filter(|step| text.contains(*step)).count();
    let all = Diagram::new(&trace).control(true).to_string();
    assert_eq!(steps_in(&all), trace.steps());

    let text = Diagram::new(&trace).to_string();
    assert!(steps_in(&text) < trace.steps() && text.contains("Control steps left out"));
    assert_eq!(text.matches(" enters").count(), 3 * 2);
}

#[test]
fn a_cut_lies_between_its_lanes_and_a_slow_process_is_in_the_title() {
    let setup = Setup::new().processes(3).slow(2, MS);
    let setup = setup.fault(When::At(MS / 2), Fault::cut(1, 2));
    let trace = simulate("ricart-agrawala", setup, 1);
    let text = render(&trace, Format::Text);
    let row = text.lines().find(|row| row.ends_with("the link 1-2 is cut")).unwrap();
    assert!(row.find('/') > text.lines().next().unwrap().find("P1"), "{text}");
    for format in [Format::Svg, Format::Html] {
        let picture = render(&trace, format);
        for words in ["cut 1-2", "P2 slow by 1ms", "the link 1-2 is still cut"] {
            assert!(picture.contains(words), "{format:?}: {words}");
        }
    }
}

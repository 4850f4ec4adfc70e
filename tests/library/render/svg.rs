//! The still picture.

use super::*;

fn whole(trace: &Trace) -> String {
    Diagram::new(trace).steps(1..=trace.steps()).render(Format::Svg).unwrap()
}

#[test]
fn svg_labels_each_message_and_marks_the_overlap_on_either_axis() {
    let trace = six_steps();
    for axis in [Axis::Logical, Axis::Real] {
        let svg = Diagram::new(&trace).axis(axis).render(Format::Svg).unwrap();
        assert_eq!((shapes(&svg, "step").len(), shapes(&svg, "message").len()), (6, 4));
        assert_eq!(shapes(&svg, "label").len(), 4 + 1);
        assert_eq!(shapes(&svg, "overlap").len(), 2 + 1, "one in each lane, one in the legend");
        assert!(svg.contains(">OVERLAP<"));
    }
}

#[test]
fn holders_that_never_met_do_not_overlap_on_the_logical_axis() {
    // With no message between them, Lamport times alone would put all holders in one column.
    let setup = Setup::new().processes(4).record(1000);
    let run = named("no-lock").simulate(&setup, &Workload::new().entries(1).one_at_a_time(MS));
    let trace = run.unwrap().report.recording.unwrap().trace().unwrap();
    let mut bars = shapes(&render(&trace, Format::Svg), "holding");
    bars.sort_by(|one, other| one.0.total_cmp(&other.0));
    assert_eq!(bars.len(), 4 + 1);
    assert!(bars.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{bars:?}");
}

#[test]
fn faults_are_marked_and_a_fenced_holder_is_no_overlap() {
    let setup = Setup::new()
        .processes(5)
        .recover(true)
        .fault(When::At(Duration::ZERO), Fault::partition([[4]]).lasting(2 * MS))
        .fault(When::At(MS), Fault::crash(3).lasting(MS))
        .fault(When::Holding, Fault::pause(2, 300 * MS));
    let trace = simulate("central", setup.clone(), 2);
    let svg = whole(&trace);
    for class in ["partition", "lost", "crash", "down", "paused", "fenced"] {
        assert!(!shapes(&svg, class).is_empty(), "nothing is {class}");
    }
    assert!(svg.contains(">restart<") && shapes(&svg, "overlap").is_empty());
    assert!(render(&trace, Format::Text).contains("z paused   X crash   x lost   ~ partition"));

    let unfenced = whole(&simulate("central", setup.fencing(false), 2));
    assert!(shapes(&unfenced, "fenced").is_empty() && !shapes(&unfenced, "overlap").is_empty());
}

#[test]
fn a_partition_made_twice_is_drawn_until_its_second_heal() {
    let split = Fault::partition([[0]]);
    let setup = Setup::new()
        .processes(3)
        .recover(true)
        .fault(When::At(Duration::ZERO), split.clone().lasting(2 * MS))
        .fault(When::At(MS), split.lasting(4 * MS));
    let svg = whole(&simulate("central", setup, 2));
    let document = roxmltree::Document::parse(&svg).unwrap();
    let groups = document.descendants().filter(|node| node.attribute("class") == Some("partition"));
    let ends: Vec<_> = groups.map(|group| ends_of(group.first_child().unwrap())).collect();
    assert!(matches!(ends[..], [first, second] if first.1 + 1.0 < second.1), "{ends:?}");
}

#[test]
fn a_window_keeps_the_numbers_of_its_steps_and_the_bars_from_before() {
    let trace = six_steps();
    let window = Diagram::new(&trace).steps(3..=4);
    assert_eq!(window.to_string().matches(". process").count(), 2);
    assert!(window.to_string().contains(":-->o   3. process 1 receives"));
    let svg = window.render(Format::Svg).unwrap();
    assert!(svg.contains("Steps 3 to 4 of 6.") && shapes(&svg, "overlap").is_empty());
    assert_eq!(shapes(&svg, "waiting").len(), 2 + 1);
}

#[test]
fn the_svg_of_a_long_trace_is_cut_around_the_violation() {
    let step = |process, event| json!({ "process": process, "time_ns": 0, "event": event });
    let enter = |process| json!({ "process": process, "time_ns": 0, "event": "enter", "epoch": 0 });
    let turns = || (0..400).flat_map(|_| [step(0, "request"), enter(0), step(0, "exit")]);
    let race = [step(0, "request"), enter(0), step(1, "request"), enter(1), step(1, "exit")];
    let events: String = turns().chain(race).chain(turns()).map(|it| format!("{it}\n")).collect();
    let six = file_of(&six_steps());
    let file = format!("{}\n{events}{}", six.lines().next().unwrap(), six.lines().last().unwrap());
    let trace = Trace::read(file.as_bytes()).unwrap();

    let svg = render(&trace, Format::Svg);
    assert!(svg.contains(" of 1603.") && svg.contains(">OVERLAP<") && svg.contains(">802<"));
    let refusal = Diagram::new(&trace).steps(1..=501).render(Format::Svg).unwrap_err();
    assert!(refusal.to_string().contains("room for 500 steps"));
}

#[test]
fn the_sides_of_a_partition_lie_together_whoever_is_on_them() {
    let split = Fault::partition([[0, 2], [1, 3]]).lasting(MS);
    let setup = Setup::new().processes(4).recover(true).fault(When::At(MS), split);
    let svg = whole(&simulate("central", setup, 1));
    let at = |text: &str| svg.find(&format!(">{text}<"));
    assert!(["P0", "P2", "P1", "P3"].map(|name| at(name).unwrap()).is_sorted());
    assert!(at("side 1").is_some() && at("side 2").is_some() && at("side 3").is_none());
}

//! Perfetto and ShiViz.

use super::*;

#[test]
fn shiviz_has_the_clocks_that_one_works_out_by_hand() {
    let clocks = shiviz_clocks(&render(&six_steps(), Format::ShiViz));
    let entry = |clock: &BTreeMap<String, u32>, host| clock.get(host).copied().unwrap_or(0);
    let vectors: Vec<_> = clocks.iter().map(|(_, it)| [entry(it, "P0"), entry(it, "P1")]).collect();
    assert_eq!(vectors, [[1, 0], [0, 1], [1, 2], [2, 1], [2, 3], [3, 2]]);
}

#[test]
fn each_own_clock_starts_at_one_and_rises_by_one_despite_loss_and_duplication() {
    let trace = lossy();
    assert!(count(&trace, |kind| matches!(kind, EventKind::Lose { .. })) > 0);
    assert!(count(&trace, |kind| matches!(kind, EventKind::Duplicate { .. })) > 0);
    let log = render(&trace, Format::ShiViz);
    let mut ticks: BTreeMap<String, u32> = BTreeMap::new();
    for (host, clock) in shiviz_clocks(&log) {
        *ticks.entry(host.clone()).or_default() += 1;
        assert_eq!(clock[&host], ticks[&host]);
        assert!(clock.iter().all(|(other, seen)| (1..=ticks[other]).contains(seen)));
    }
    assert!(log.contains("is lost") && log.contains("is duplicated"));
}

/// Checks that slices are disjoint and that each flow is bound to two, and counts the flows.
fn bound_flows(export: &str) -> usize {
    let export: Value = serde_json::from_str(export).unwrap();
    let events = export["traceEvents"].as_array().unwrap();
    let phase = |phase| events.iter().filter(move |event| event["ph"] == phase);
    let number = |event: &Value, name: &str| event[name].as_f64().unwrap();

    let mut tracks: BTreeMap<Option<u64>, Vec<(f64, f64)>> = BTreeMap::new();
    for slice in phase("X") {
        let (track, start) =
            (tracks.entry(slice["tid"].as_u64()).or_default(), number(slice, "ts"));
        assert!(track.last().is_none_or(|&(_, end)| end < start));
        track.push((start, start + number(slice, "dur")));
    }
    let mut ids = Vec::new();
    for (start, finish) in phase("s").zip(phase("f")) {
        assert!(["id", "cat", "name"].iter().all(|key| start[key] == finish[key]));
        assert!(finish["bp"] == "e" && number(start, "ts") < number(finish, "ts"));
        for end in [start, finish] {
            let (track, at) = (&tracks[&end["tid"].as_u64()], number(end, "ts"));
            assert!(track.iter().any(|&(from, to)| from < at && at < to));
        }
        assert!(!ids.contains(&&start["id"]));
        ids.push(&start["id"]);
    }
    ids.len()
}

#[test]
fn perfetto_has_disjoint_slices_and_a_bound_flow_for_each_copy_of_a_message() {
    let trace = lossy();
    let ends =
        |kind: &EventKind| matches!(kind, EventKind::Receive { .. } | EventKind::Lose { .. });
    assert_eq!(bound_flows(&render(&trace, Format::Perfetto)), count(&trace, ends));
}

#[test]
fn some_steps_make_an_export_that_stands_by_itself() {
    let trace = six_steps();
    let part = Diagram::new(&trace).steps(3..=5);
    let clocks = shiviz_clocks(&part.render(Format::ShiViz).unwrap());
    let clocks: Vec<_> = clocks.iter().map(|(_, clock)| json!(clock)).collect();
    assert_eq!(clocks, [json!({ "P1": 1 }), json!({ "P0": 1 }), json!({ "P0": 1, "P1": 2 })]);
    assert_eq!(bound_flows(&part.render(Format::Perfetto).unwrap()), 1);
}

#[test]
fn shiviz_gets_no_more_steps_than_it_can_parse() {
    let trace = simulate("no-lock", Setup::new().processes(1), 5001);
    let up_to = |last| Diagram::new(&trace).steps(1..=last).render(Format::ShiViz);
    assert_eq!(shiviz_clocks(&up_to(10_000).unwrap()).len(), 10_000);
    assert!(up_to(10_001).unwrap_err().to_string().contains("--steps 1..10000"));
}

#[test]
fn perfetto_gets_no_times_at_which_its_flows_would_miss() {
    let day = Duration::from_secs(86_400);
    let workload = Workload::new().entries(150).hold(day);
    let run = named("central").simulate(&Setup::new().processes(3).record(10_000), &workload);
    let trace = run.unwrap().report.recording.unwrap().trace().unwrap();
    let refusal = Diagram::new(&trace).render(Format::Perfetto).unwrap_err().to_string();
    assert!(refusal.contains("exact for 100") && refusal.contains("--steps"), "{refusal}");

    let last_days = Diagram::new(&trace).steps(trace.steps() - 100..=trace.steps());
    assert!(bound_flows(&last_days.render(Format::Perfetto).unwrap()) > 40);
}

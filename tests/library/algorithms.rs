//! Every algorithm on real threads, and its cost in the simulator.

use dimex::{Setup, Verdict, Workload};

use crate::support::*;

fn hammer_on_threads(setup: impl Fn(usize) -> Setup, reorder: bool) {
    for (algorithm, claims) in correct_algorithms() {
        if reorder && claims.needs_fifo {
            continue;
        }
        for (processes, entries) in [(1, 20), (2, 20), (5, 10), (16, 3), (100, 1)] {
            let setup = setup(processes).reorder(reorder);
            let run = algorithm.run(&setup, &Workload::new().entries(entries)).unwrap();
            assert_exact(&run, processes as u64 * entries, &format!("{algorithm:?}, {setup:?}"));
        }
    }
}

#[test]
fn the_counter_is_exact_without_delays() {
    hammer_on_threads(patient, false);
}

#[test]
fn the_counter_is_exact_with_delays() {
    hammer_on_threads(|processes| patient(processes).delay(us(0)..us(200)), false);
}

#[test]
fn the_counter_is_exact_on_reordering_links() {
    hammer_on_threads(|processes| patient(processes).delay(us(0)..us(200)), true);
}

#[test]
fn a_thousand_processes_run() {
    let run = named("naimi-trehel").run(&patient(1000), &Workload::new().entries(1)).unwrap();
    assert_exact(&run, 1000, "naimi-trehel");
}

#[test]
fn without_a_lock_updates_are_lost_and_both_holders_are_named() {
    let workload = Workload::new().entries(10).hold(us(100));
    let run = named("no-lock").simulate(&delayed(2, 0), &workload).unwrap();
    assert_eq!((run.report.verdict, run.counter, run.lost_updates()), (Verdict::Overlap, 10, 10));
    let overlap = run.report.first_overlap.unwrap();
    assert_eq!((overlap.inside, overlap.entering), (0, 1));
}

#[test]
fn exact_formulas_hold_on_real_threads() {
    for n in [2, 5, 16] {
        let all_entries = n * 10;
        let expected = [
            ("central", 3 * (all_entries - 10)),
            ("lamport", 3 * (n - 1) * all_entries),
            ("permission", 3 * (n - 1) * all_entries),
            ("ricart-agrawala", 2 * (n - 1) * all_entries),
        ];
        for (name, messages) in expected {
            let run = named(name).run(&patient(n as usize), &Workload::new().entries(10)).unwrap();
            assert_eq!(run.report.total_messages(), messages, "{name} at N = {n}");
        }
    }
}

fn messages_per_entry(name: &str, processes: usize, workload: Workload) -> f64 {
    let setup = Setup::new().processes(processes).delay(ms(1)..ms(1));
    let report = named(name).simulate(&setup, &workload).unwrap().report;
    assert_eq!(report.verdict, Verdict::Ok);
    report.total_messages() as f64 / report.entries as f64
}

fn assert_near(name: &str, measured: f64, theory: f64, tolerance: f64) {
    assert!((measured / theory - 1.0).abs() <= tolerance, "{name}: {measured}, not {theory}");
}

#[test]
fn saturated_costs_match_the_theory() {
    let theory = [
        ("token-ring", 1.0),
        ("maekawa", 4.0 * 2.0),
        ("roucairol-carvalho", 2.0 * 6.0),
        ("suzuki-kasami", 7.0),
        ("raymond", 4.0 * 6.0 / 7.0),
    ];
    for (name, theory) in theory {
        let measured = messages_per_entry(name, 7, Workload::new().entries(200).hold(ms(3)));
        assert_near(name, measured, theory, 0.01);
    }
}

#[test]
fn a_lone_requester_pays_the_lowest_cost() {
    let alone = || Workload::new().entries(50).active([0]).think(ms(10));
    assert_eq!(messages_per_entry("majority", 7, alone()), 3.0 * 6.0);
    for (processes, quorum) in [(3, 2.0), (7, 3.0), (13, 4.0), (31, 6.0), (57, 8.0)] {
        assert_eq!(messages_per_entry("maekawa", processes, alone()), 3.0 * (quorum - 1.0));
    }
    for name in ["roucairol-carvalho", "suzuki-kasami", "raymond", "naimi-trehel"] {
        assert_eq!(messages_per_entry(name, 7, alone()), 0.0, "{name}");
    }
}

#[test]
fn naimi_trehel_costs_a_harmonic_number_under_light_load() {
    for (processes, harmonic) in [(7, 2.450), (13, 3.103)] {
        let light = Workload::new().entries(600).one_at_a_time(ms(50));
        let measured = messages_per_entry("naimi-trehel", processes, light);
        assert_near("naimi-trehel", measured, harmonic, 0.02);
    }
}

#[test]
fn a_process_that_can_enter_again_without_a_message_does_not_starve_the_rest() {
    for name in ["central", "roucairol-carvalho", "suzuki-kasami", "raymond", "naimi-trehel"] {
        let setup = Setup::new().processes(3).delay(ms(1)..ms(1));
        let run = named(name).simulate(&setup, &Workload::new().entries(200).hold(ms(1))).unwrap();
        assert!(run.report.wait.max < ms(20), "{name} lets one wait {:?}", run.report.wait.max);
    }
}

#[test]
fn an_injected_delay_is_never_early() {
    let setup = patient(2).delay(ms(2)..ms(2)).record(usize::MAX);
    let run = named("ricart-agrawala").run(&setup, &Workload::new().entries(10)).unwrap();
    let trace = run.report.recording.unwrap().trace().unwrap();
    let mut sent_at = std::collections::HashMap::new();
    for event in trace.events() {
        match event.kind {
            dimex::EventKind::Send { id, .. } => _ = sent_at.insert(id, event.time_ns),
            dimex::EventKind::Receive { id, .. } => {
                assert!(event.time_ns - sent_at[&id] >= 2_000_000, "message {id} is early")
            }
            _ => {}
        }
    }
    assert_eq!(sent_at.len(), 40);
}

/// The crowd is large enough for the throttle, but the kernel decides whether it acts.
#[test]
fn a_crowd_of_waiters_stays_exact() {
    let run = named("ricart-agrawala").run(&patient(60).record(0), &Workload::new().entries(20));
    assert_exact(&run.unwrap(), 1200, "ricart-agrawala");
}

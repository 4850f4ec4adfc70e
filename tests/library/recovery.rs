//! Recovery and fencing, for every algorithm.

use std::thread;

use dimex::algorithms::RicartAgrawala;
use dimex::{
    AnyAlgorithm, Error, EventKind, Fault, Run, Setup, Trace, Verdict, View, When, Workload,
};

use crate::support::*;

fn halves() -> Fault {
    Fault::partition([vec![0, 1], vec![2, 3, 4]])
}

/// `SCHEDULES=100000 cargo test --release --test library wide_chaos -- --nocapture` is the long form.
#[test]
fn wide_chaos_loses_no_accepted_update_and_all_finish() {
    let (algorithms, schedules) = (correct_algorithms(), schedules(120));
    let (mut cut, mut rerouted, mut views, mut refused) = (0, 0, 0, 0);
    for seed in 0..schedules {
        // There are 12 algorithms, 5 sizes and 2 kinds of link, and 120 seeds have each mix.
        let (algorithm, processes) = (algorithms[seed as usize % 12].0, 3 + seed % 5);
        let setup = delayed(processes as usize, seed).reorder(seed / 12 % 2 == 1).record(0);
        let workload = Workload::new().entries(6).hold(ms(4)).think(ms(40));
        let run = algorithm.simulate(&setup.wide_chaos(true).recover(true), &workload).unwrap();
        assert_exact(&run, 6 * processes, &format!("{algorithm:?}, seed {seed}"));
        cut += u64::from(run.report.faults.iter().any(|fault| fault.what.ends_with("is cut")));
        rerouted += u64::from(run.report.control_messages.contains_key("PROBE"));
        (views, refused) = (views + run.report.views.len(), refused + run.report.refused);
    }
    println!("{schedules} schedules, {cut} with cuts, {rerouted} rerouted");
    println!("{views} views, {refused} accesses refused");
    assert!(cut > schedules / 2 && rerouted > schedules / 10 && views > 0 && refused > 0);
}

#[test]
fn a_seed_of_chaos_keeps_its_run_and_wide_chaos_adds_to_it() {
    let simulate = |setup: Setup| {
        let workload = Workload::new().entries(10).hold(ms(2));
        named("maekawa").simulate(&setup.recover(true), &workload).unwrap().report
    };
    let narrow = simulate(delayed(5, 1).chaos(true));
    assert_eq!((narrow.elapsed.as_nanos(), narrow.total_messages()), (694_227_743, 379));
    let wide = simulate(delayed(5, 1).wide_chaos(true));
    assert!(narrow.faults[..2] == wide.faults[..2] && narrow.faults != wide.faults);
}

#[test]
fn failover_is_as_quick_after_many_outages_as_after_none() {
    let failover = |outages: u32| {
        let outage = |setup: Setup, round| {
            setup.fault(When::At(ms(3000) * round), Fault::crash(2).lasting(ms(1500)))
        };
        let end = ms(3000) * outages + ms(2000);
        let setup = (0..outages).fold(delayed(3, 1).recover(true).record(0), outage);
        let workload = Workload::new().entries(2).think(end + ms(1000)).active([0]);
        let run =
            named("central").simulate(&setup.fault(When::At(end), Fault::crash(2)), &workload);
        let views = run.unwrap().report.views;
        assert_eq!(views.len() as u32, 2 * outages + 1);
        views.last().unwrap().started - end
    };
    assert!(failover(0) < ms(170) && failover(12) < ms(170), "{:?}", failover(12));
}

#[test]
fn traces_from_before_timeouts_could_shrink_still_replay() {
    // Recorded by 0.1.0. In the first, a crash is noticed by a timeout that would now have shrunk.
    let late_crash = include_str!("../traces/recovery/late-crash.jsonl");
    for text in [late_crash, include_str!("../traces/recovery/false-suspicions.jsonl")] {
        let trace = Trace::read(text.as_bytes()).unwrap();
        assert!(trace.events().iter().any(|event| matches!(event.kind, EventKind::View { .. })));
        assert_eq!(named(&trace.header().algorithm).replay(&trace).unwrap().verdict, Verdict::Ok);
    }
}

/// Runs all the algorithms at once, since each mostly waits for a timeout.
fn all_survive_on_threads(setup: Setup, survivors: u64) {
    let (setup, workload) = (&setup.recover(true), &Workload::new().entries(10).hold(us(200)));
    thread::scope(|scope| {
        for (algorithm, _) in correct_algorithms() {
            scope.spawn(move || {
                let Run { counter, report, .. } = algorithm.run(setup, workload).unwrap();
                let finished = report.per_process.iter().filter(|one| one.entries == 10).count();
                assert_eq!(
                    (report.verdict, counter, finished as u64),
                    (Verdict::Ok, report.entries, survivors),
                    "{algorithm:?}: {:?}",
                    report.stuck
                );
            });
        }
    });
}

#[test]
fn threads_survive_loss_and_duplication() {
    all_survive_on_threads(patient(5).loss(0.2).duplication(0.2), 5);
}

#[test]
fn threads_survive_a_crash_of_process_0() {
    all_survive_on_threads(patient(5).fault(When::At(ms(0)), Fault::crash(0)), 4);
}

#[test]
fn threads_go_on_in_a_new_view_without_a_holder_that_has_failed() {
    let faults = [Fault::crash(2), Fault::pause(2, AGES), Fault::partition([[2]])];
    let fail_the_holder = |algorithm: AnyAlgorithm, fault: &Fault| {
        let cluster = algorithm.start(&patient(3).recover(true), 0).unwrap();
        let handles = cluster.handles();
        let deposed = handles[2].lock().unwrap();
        cluster.inject(fault.clone()).unwrap();
        // The holder never leaves, so only a view without it can let another in.
        while handles[0].lock().unwrap().access().map(|mut value| *value += 1).is_err() {}
        let (value, report) = cluster.shutdown().unwrap();
        let is_without = |view: &View| view.members == [0, 1] && view.epoch > deposed.token().epoch;
        assert!(report.views.iter().any(is_without), "{algorithm:?}, {fault:?}: {report:?}");
        assert_eq!((value, report.overlaps), (1, 0));
    };
    thread::scope(|scope| {
        for (algorithm, _) in correct_algorithms() {
            let faults = &faults;
            scope.spawn(move || faults.iter().for_each(|fault| fail_the_holder(algorithm, fault)));
        }
    });
}

#[test]
fn threads_serve_a_process_again_after_its_pause_or_partition() {
    let setup = patient(5).fault(When::Holding, Fault::pause(2, ms(400)));
    all_survive_on_threads(setup.fault(When::Holding, halves().lasting(ms(400))), 5);
}

#[test]
fn entries_resume_within_a_second_of_a_crash_and_a_restarted_process_finishes() {
    for (algorithm, _) in correct_algorithms() {
        let crash = Fault::crash(0).lasting(ms(2000));
        let setup = Setup::new().recover(true).fault(When::Holding, crash);
        let run = algorithm.simulate(&setup, &Workload::new().entries(5).hold(ms(1))).unwrap();
        assert_exact(&run, 25, algorithm.name());
        let [without, again] = &run.report.views[..] else { panic!("{:?}", run.report.views) };
        assert_eq!((&without.members[..], again.members.len()), (&[1, 2, 3, 4][..], 5));
        assert!(without.recovery_time.unwrap() < ms(1000));
    }
}

#[test]
fn control_messages_are_counted_apart() {
    let setup = delayed(5, 0).recover(true).loss(0.1);
    let run = named("ricart-agrawala").simulate(&setup, &Workload::new().entries(10)).unwrap();
    assert_eq!(run.report.total_messages(), 50 * 8);
    let kinds: Vec<_> = run.report.control_messages.into_keys().collect();
    assert_eq!(kinds, ["HEARTBEAT", "RECEIPT", "RESEND"]);
}

#[test]
fn only_the_majority_goes_on_and_the_run_then_ends_as_stuck() {
    let setup = delayed(5, 0).recover(true).patience(ms(1000)).fault(When::At(ms(0)), halves());
    let report = named("maekawa").simulate(&setup, &Workload::new().entries(5)).unwrap().report;
    let entries: Vec<_> = report.per_process.iter().map(|process| process.entries).collect();
    assert_eq!((report.verdict, entries), (Verdict::Stuck, vec![0, 0, 5, 5, 5]));
}

#[test]
fn a_new_view_waits_for_a_healthy_holder() {
    // Without fencing, only the READY barrier keeps the new instance from letting another in.
    for (algorithm, _) in correct_algorithms() {
        let setup = delayed(4, 0).recover(true).fencing(false);
        let setup = setup.fault(When::At(ms(50)), Fault::crash(3));
        let workload = Workload::new().entries(1).hold(ms(1000)).active([0, 1, 2]);
        let run = algorithm.simulate(&setup, &workload).unwrap();
        assert_exact(&run, 3, algorithm.name());
        assert_eq!(run.report.views.len(), 1);
    }
}

#[test]
fn messages_of_an_old_view_do_not_reach_the_new_one() {
    // Each short crash of an idle process brings a new view, with messages still on their way.
    for (algorithm, _) in correct_algorithms() {
        let mut views = 0;
        for seed in 0..4 {
            let setup = delayed(4, seed).delay(ms(0)..ms(60)).reorder(true).recover(true);
            let blink = |setup: Setup, second| {
                setup.fault(When::At(ms(500) * second), Fault::crash(3).lasting(ms(1)))
            };
            let setup = (1..5).fold(setup.suspect_after(ms(80)), blink);
            let workload = Workload::new().entries(10).hold(ms(20)).active([0, 1, 2]);
            let run = algorithm.simulate(&setup, &workload).unwrap();
            assert_exact(&run, 30, &format!("{algorithm:?}, seed {seed}"));
            views += run.report.views.len();
        }
        assert!(views > 0, "{algorithm:?}");
    }
}

#[test]
fn a_grant_that_reaches_an_excluded_process_does_no_harm() {
    // Process 1 is paused while its grant travels, and wakes to find it in its mailbox.
    let setup = Setup::new().processes(3).delay(ms(1)..ms(1)).recover(true).record(usize::MAX);
    let setup = setup.fault(When::At(us(1500)), Fault::pause(1, ms(1000)));
    let workload = Workload::new().entries(1).active([1, 2]);
    let run = named("central").simulate(&setup, &workload).unwrap();
    assert_exact(&run, 2, "central");
    assert_eq!(run.report.refused, 1, "the read is refused, so no write is tried");
    let trace = run.report.recording.unwrap().trace().unwrap();
    let entries = trace.events().iter().filter_map(|event| match event.kind {
        EventKind::Enter { epoch, .. } => Some((event.process, epoch > 0)),
        _ => None,
    });
    assert_eq!(entries.collect::<Vec<_>>(), [(2, true), (1, false), (1, true)]);
}

#[test]
fn a_paused_holder_is_fenced_out_or_else_loses_updates() {
    for (algorithm, _) in correct_algorithms() {
        let setup = delayed(5, 0).recover(true).fault(When::Holding, Fault::pause(1, ms(1000)));
        let workload = Workload::new().entries(5).hold(ms(1));
        let fenced = algorithm.simulate(&setup, &workload).unwrap();
        assert_exact(&fenced, 25, algorithm.name());
        assert_eq!(fenced.report.refused, 1);
        let open = algorithm.simulate(&setup.fencing(false), &workload).unwrap();
        assert!(open.report.verdict == Verdict::Overlap && open.lost_updates() > 0);
    }
}

#[test]
fn a_deposed_guard_can_neither_read_nor_write() {
    bounded(|| {
        let cluster = patient(3).recover(true).start::<RicartAgrawala, _>(0).unwrap();
        let handles = cluster.handles();
        let mut deposed = handles[2].lock().unwrap();
        cluster.inject(Fault::partition([[2]])).unwrap();
        let successor = handles[0].lock().unwrap();
        assert!(successor.token() > deposed.token());
        assert!(matches!(deposed.access(), Err(Error::Fenced(2))));
        drop((deposed, successor));
        cluster.inject(Fault::heal()).unwrap();
        // A busy machine may depose it again.
        while handles[2].lock().unwrap().access().map(|mut value| *value += 1).is_err() {}
        let (value, report) = cluster.shutdown().unwrap();
        assert!(value == 1 && report.refused >= 1 && report.overlaps == 0, "{report:?}");
    });
}

#[test]
fn a_deposed_holder_that_panics_poisons_nothing() {
    bounded(|| {
        let cluster = patient(3).recover(true).start::<RicartAgrawala, _>(0).unwrap();
        let handles = cluster.handles();
        let mut deposed = handles[2].lock().unwrap();
        cluster.inject(Fault::partition([[2]])).unwrap();
        drop(handles[0].lock().unwrap());
        thread::spawn(move || drop(deposed.access().unwrap())).join().unwrap_err();
        assert!(handles[0].lock().is_ok());
    });
}

//! Single links that are cut or slow, with and without recovery.

use dimex::{EventKind, Fault, LossCause, Setup, Trace, Verdict, When, Workload};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::*;

fn with_cuts(setup: Setup, cuts: impl IntoIterator<Item = Fault>) -> Setup {
    cuts.into_iter().fold(setup, |setup, cut| setup.fault(When::At(ms(0)), cut))
}

#[test]
fn a_cut_loses_only_what_crosses_it_and_is_named() {
    let setup = with_cuts(delayed(3, 0), [Fault::cut_one_way(0, 1)]);
    let workload = Workload::new().entries(1).active([1]);
    let stuck = named("ricart-agrawala").simulate(&setup, &workload).unwrap().report.stuck.unwrap();
    let [lost] = &stuck.lost[..] else { panic!("{stuck}") };
    assert_eq!((lost.kind, lost.from, lost.to, lost.cause), ("GRANT", 0, 1, LossCause::Cut));
    assert!(stuck.to_string().contains("the link 0to1 is still cut"), "{stuck}");

    let between_clients = with_cuts(delayed(3, 0), [Fault::cut(1, 2)]);
    assert_exact(&named("central").simulate(&between_clients, &Workload::new()).unwrap(), 300, "");
}

#[test]
fn recovery_serves_both_ends_of_a_cut() {
    for (algorithm, _) in correct_algorithms() {
        for cut in [Fault::cut(0, 1), Fault::cut_one_way(0, 1), Fault::cut_one_way(2, 0)] {
            let setup = with_cuts(delayed(3, 0).recover(true), [cut]);
            let workload = Workload::new().entries(4).think(ms(250));
            let run = algorithm.simulate(&setup, &workload).unwrap();
            assert_exact(&run, 12, algorithm.name());
            let last = run.report.views.last().unwrap();
            assert!(last.members.len() == 3 && last.started < ms(600), "{last:?}");
        }
    }
}

#[test]
fn a_process_that_is_heard_but_hears_nobody_is_excluded() {
    let deaf = (1..5).map(|peer| Fault::cut_one_way(peer, 0));
    let setup = with_cuts(delayed(5, 0).recover(true), deaf);
    let run = named("central").simulate(&setup, &Workload::new().entries(5).active(1..5)).unwrap();
    assert_exact(&run, 20, "the arbiter is deaf");
    assert_eq!(run.report.views.last().unwrap().members, [1, 2, 3, 4]);
}

#[test]
fn views_settle_and_serve_a_connected_majority_whatever_else_is_cut() {
    let algorithms = correct_algorithms();
    for seed in 0..schedules(44) {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let (processes, share) = (rng.random_range(3..=7), rng.random_range(0.1..0.9));
        let majority = rand::seq::index::sample(&mut rng, processes, processes / 2 + 1).into_vec();
        let links = (0..processes).flat_map(|from| (0..processes).map(move |to| (from, to)));
        let cuts = links
            .filter(|(from, to)| from != to && !(majority.contains(from) && majority.contains(to)))
            .filter(|_| rng.random_bool(share))
            .map(|(from, to)| Fault::cut_one_way(from, to));
        let setup = with_cuts(delayed(processes, seed).recover(true).record(0), cuts);
        let workload = Workload::new().entries(3).think(ms(600)).active(majority.clone());
        let (algorithm, _) = algorithms[seed as usize % algorithms.len()];
        let run = algorithm.simulate(&setup, &workload).unwrap();
        assert_exact(&run, 3 * majority.len() as u64, &format!("seed {seed}"));
        let late = run.report.views.iter().find(|view| view.started > ms(700));
        assert!(late.is_none(), "seed {seed}: {late:?}");
    }
}

#[test]
fn a_mended_link_is_used_again() {
    let setup = with_cuts(delayed(3, 0).recover(true), [Fault::cut(0, 1).lasting(ms(900))]);
    let workload = Workload::new().entries(3).think(ms(500)).active([1]);
    let report = named("central").simulate(&setup, &workload).unwrap().report;
    assert!(report.control_messages["PROBE"] > 0);
    // The second entry went by way of process 2, and the third did not.
    assert_eq!(report.per_process[2].sent, 3);
}

#[test]
fn a_cluster_locks_across_a_cut_and_a_heal_mends_it() {
    bounded(|| {
        let setup = patient(3).recover(true).record(usize::MAX);
        let cluster = named("ricart-agrawala").start(&setup, ()).unwrap();
        cluster.inject(Fault::cut(0, 1)).unwrap();
        cluster.handles().iter().for_each(|handle| drop(handle.lock().unwrap()));
        cluster.inject(Fault::heal()).unwrap();
        let trace = cluster.shutdown().unwrap().1.recording.unwrap().trace().unwrap();
        assert!(trace.events().iter().any(|event| matches!(event.kind, EventKind::Mend(_))));
        assert_eq!(named("ricart-agrawala").replay(&trace).unwrap().verdict, Verdict::Ok);
    });
}

#[test]
fn a_slow_process_is_late_both_ways_and_is_not_suspected() {
    let setup = Setup::new().processes(3).delay(ms(1)..ms(1)).slow(1, ms(500)).recover(true);
    let wait_of = |process: usize| {
        let workload = Workload::new().entries(1).active([process]);
        let report = named("central").simulate(&setup, &workload).unwrap().report;
        assert_eq!(report.views, []);
        report.elapsed
    };
    assert_eq!((wait_of(1), wait_of(2)), (ms(1002), ms(2)));
}

#[test]
fn a_file_with_cuts_and_outages_reads_back_and_replays() {
    let recovering = || delayed(3, 0).recover(true);
    let outage = recovering().fault(When::At(ms(0)), Fault::crash(2).lasting(ms(200)));
    for (setup, think) in [
        (delayed(3, 0).slow(1, ms(5)), 0),
        (outage, 2000),
        (with_cuts(recovering(), [Fault::cut(0, 1)]), 500),
        (with_cuts(delayed(3, 0), [Fault::cut(0, 1)]), 0),
    ] {
        let workload = Workload::new().entries(2).think(ms(think));
        let run = named("central").simulate(&setup.record(usize::MAX), &workload).unwrap();
        let (recording, mut file) = (run.report.recording.unwrap(), Vec::new());
        recording.write(&mut file).unwrap();
        let trace = Trace::read(&file[..]).unwrap();
        assert_eq!(trace, recording.trace().unwrap());
        assert_eq!(named("central").replay(&trace).unwrap().verdict, run.report.verdict);
    }
}

//! Every algorithm through the simulator, over sizes, delays and timeouts.

use dimex::{Setup, Workload};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

fn setups() -> impl Strategy<Value = (usize, Setup)> {
    (1..=9_usize, 0..500_u64, 0..2000_u64, any::<u64>()).prop_map(|(n, shortest, spread, seed)| {
        (n, Setup::new().processes(n).delay(us(shortest)..us(shortest + spread)).seed(seed))
    })
}

fn workloads() -> impl Strategy<Value = Workload> {
    (0..1000_u64, 0..3000_u64, prop::option::of(50..3000_u64)).prop_map(|(hold, think, timeout)| {
        let workload = Workload::new().entries(4).hold(us(hold)).think(us(think));
        timeout.map(us).into_iter().fold(workload, Workload::timeout)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn all_enter_one_at_a_time((n, setup) in setups(), workload in workloads(), reorder: bool) {
        for (algorithm, claims) in correct_algorithms() {
            let setup = setup.clone().reorder(reorder && !claims.needs_fifo);
            let run = algorithm.simulate(&setup, &workload).unwrap();
            assert_exact(&run, n as u64 * 4, algorithm.name());
        }
    }

    #[test]
    fn recovery_hides_bad_links(
        (n, setup) in setups(),
        workload in workloads(),
        (algorithm, _) in prop::sample::select(correct_algorithms()),
        loss in 0.0..0.3,
    ) {
        let setup = setup.reorder(true).loss(loss).duplication(0.1).recover(true);
        assert_exact(&algorithm.simulate(&setup, &workload).unwrap(), n as u64 * 4, algorithm.name());
    }

    #[test]
    fn every_run_replays_with_its_verdict(
        (_, setup) in setups(),
        workload in workloads(),
        listing in prop::sample::select(dimex::catalogue()),
        chaos: bool,
    ) {
        let setup = setup.chaos(chaos).record(usize::MAX);
        let run = listing.algorithm.simulate(&setup, &workload).unwrap();
        prop_assert!(run.lost_updates() == 0 || run.report.overlaps > 0, "a loss went unreported");
        let trace = run.report.recording.unwrap().trace().unwrap();
        prop_assert_eq!(listing.algorithm.replay(&trace).unwrap().verdict, run.report.verdict);
    }
}

//! Faults without recovery: each ends with its diagnosis.

use dimex::{
    Algorithm, AnyAlgorithm, Fault, LossCause, Outbox, ProcessId, Setup, Stuck, Timer, Verdict,
    When, Workload,
};

use crate::support::*;

const AT_ONCE: When = When::At(std::time::Duration::ZERO);

fn diagnose(name: &str, setup: Setup) -> Stuck {
    let report = named(name).simulate(&setup, &Workload::new()).unwrap().report;
    assert_eq!(report.verdict, Verdict::Stuck, "{name}");
    report.stuck.unwrap()
}

#[test]
fn a_dead_arbiter_is_named_by_all_who_wait() {
    let stuck = diagnose("central", delayed(3, 0).fault(AT_ONCE, Fault::crash(0)));
    assert_eq!(stuck.crashed, [0]);
    let waiters: Vec<_> = stuck.waiters.iter().map(ToString::to_string).collect();
    assert_eq!(waiters, ["process 1 waits for process 0", "process 2 waits for process 0"]);
}

#[test]
fn a_lost_token_is_traced_to_its_link() {
    let stuck = diagnose("token-ring", delayed(5, 0).loss(0.05));
    let [lost] = &stuck.lost[..] else { panic!("{stuck}") };
    assert_eq!((lost.kind, lost.to, lost.cause), ("TOKEN", (lost.from + 1) % 5, LossCause::Link));
}

#[test]
fn a_partition_that_never_heals_is_named() {
    let split = Fault::partition([vec![0, 1], vec![2, 3, 4]]);
    let stuck = diagnose("ricart-agrawala", delayed(5, 0).fault(When::At(ms(5)), split));
    assert!(stuck.to_string().contains("the partition 0,1/2,3,4 did not heal"), "{stuck}");
}

#[test]
fn a_stuck_run_on_real_threads_ends_by_itself() {
    let setup = patient(3).fault(When::Holding, Fault::crash(1));
    for (algorithm, _) in correct_algorithms() {
        // So many entries that the others cannot finish before process 1 has had its first.
        let workload = Workload::new().entries(1_000_000).think(us(100));
        let report = algorithm.run(&setup, &workload).unwrap().report;
        assert_eq!(report.stuck.unwrap().crashed, [1], "{algorithm:?}");
    }
}

#[test]
fn a_majority_goes_on_without_a_minority_of_idle_voters() {
    let without = |victims: &[usize]| {
        let crash = |setup: Setup, &victim| setup.fault(AT_ONCE, Fault::crash(victim));
        let setup = victims.iter().fold(delayed(5, 0), crash);
        named("majority").simulate(&setup, &Workload::new().entries(20).active([0, 1])).unwrap()
    };
    assert_exact(&without(&[3, 4]), 40, "two of five are down");
    assert_eq!(without(&[2, 3, 4]).report.verdict, Verdict::Stuck);
}

#[test]
fn entries_that_a_crashed_process_will_never_make_are_not_stuck() {
    let setup = delayed(3, 0).fault(AT_ONCE, Fault::crash(2));
    let run = named("central").simulate(&setup, &Workload::new().entries(10)).unwrap();
    assert_exact(&run, 20, "central");
}

#[test]
fn waiting_for_a_fault_to_end_is_not_stuck() {
    let setup = delayed(3, 0).patience(ms(100)).fault(When::Holding, Fault::pause(1, ms(10_000)));
    let run = named("ricart-agrawala").simulate(&setup, &Workload::new().entries(10)).unwrap();
    assert_exact(&run, 30, "a long pause");
    assert!(run.report.elapsed > ms(10_000));
}

#[test]
fn a_duplicated_token_lets_two_in() {
    let workload = Workload::new().hold(ms(1));
    let run = named("token-ring").simulate(&delayed(5, 0).duplication(0.1), &workload).unwrap();
    assert!(run.report.verdict == Verdict::Overlap && run.lost_updates() > 0);
}

#[test]
fn a_crash_keeps_only_what_was_persisted() {
    // The arbiter forgets that process 1 is inside.
    let setup = delayed(2, 0).fault(When::At(ms(10)), Fault::crash(0).lasting(ms(1)));
    let workload = Workload::new().entries(2).hold(ms(8));
    assert_eq!(named("central").simulate(&setup, &workload).unwrap().report.overlaps, 1);
}

#[test]
fn chaos_without_recovery_never_hangs_or_panics() {
    for listing in dimex::catalogue() {
        for seed in 0..3 {
            let workload = Workload::new().entries(5);
            let run = listing.algorithm.simulate(&delayed(4, seed).chaos(true), &workload).unwrap();
            assert_eq!(run.report.verdict == Verdict::Ok, {
                run.report.entries == 20 && run.report.overlaps == 0
            });
        }
    }
}

#[test]
fn thinking_after_a_timeout_is_not_stuck_and_hides_no_deadlock() {
    let workload = Workload::new().entries(2).timeout(us(100)).think(ms(3000));
    let run = |setup: Setup| named("ricart-agrawala").simulate(&setup, &workload).unwrap();
    assert_exact(&run(delayed(2, 1)), 4, "slow thinkers");
    assert_eq!(run(delayed(5, 1).fault(AT_ONCE, Fault::crash(0))).report.verdict, Verdict::Stuck);
}

#[test]
fn the_same_partition_made_twice_needs_two_heals() {
    let split = Fault::partition([[0]]);
    let setup = delayed(3, 0).recover(true).fault(AT_ONCE, split.clone().lasting(ms(10)));
    let stuck = diagnose("ricart-agrawala", setup.fault(When::At(ms(5)), split));
    assert_eq!(stuck.partitions.len(), 1);
}

#[test]
fn a_timer_of_no_length_does_not_stop_the_simulators_clock() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct Polls;

    impl Algorithm for Polls {
        const NAME: &'static str = "polls";
        type Message = <dimex::algorithms::Central as Algorithm>::Message;

        fn new(_: ProcessId, _: usize) -> Self {
            Self
        }

        fn request(&mut self, out: &mut Outbox<Self::Message>) {
            out.set_timer(Timer::named("poll"), ms(0));
        }

        fn timeout(&mut self, _: Timer, out: &mut Outbox<Self::Message>) {
            self.request(out);
        }

        fn receive(&mut self, _: ProcessId, _: Self::Message, _: &mut Outbox<Self::Message>) {}

        fn release(&mut self, _: &mut Outbox<Self::Message>) {}
    }

    bounded(|| {
        let run =
            AnyAlgorithm::of::<Polls>().simulate(&Setup::new().patience(ms(1)), &Workload::new());
        assert_eq!(run.unwrap().report.verdict, Verdict::Stuck);
    });
}

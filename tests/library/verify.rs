//! The report card. An effort in steps makes each the same on any machine.

use std::time::Duration;

use dimex::{
    AnyAlgorithm, Bounds, CausalOrder, Effort, Error, EventKind, Finding, ReportCard, Trace,
    Verdict,
};
use rayon::prelude::*;

use crate::homework::*;
use crate::subtle_homework::*;
use crate::support::*;
use crate::traces::text_of;

/// Enough for a few proofs and runs.
const LITTLE: u64 = 40_000;

fn card(algorithm: AnyAlgorithm, processes: usize, work: u64) -> ReportCard {
    algorithm.verify(&Effort::new().processes([processes]).work(work)).unwrap()
}

fn line<'a>(card: &'a ReportCard, name: &str) -> &'a Finding {
    card.properties.iter().chain(&card.faults).find(|finding| finding.name == name).unwrap()
}

fn headline(card: &ReportCard) -> String {
    card.to_string().lines().next().unwrap().to_owned()
}

fn counterexample(card: &ReportCard) -> &Trace {
    card.failure().and_then(|failure| failure.counterexample.as_ref()).unwrap()
}

fn has_endless_proof(card: &ReportCard) -> bool {
    card.properties.iter().flat_map(|line| &line.proved).any(|extent| extent.entries.is_none())
}

#[test]
fn an_overlap_that_takes_three_entries_is_found_and_replays() {
    let card = card(asker::<KEEPS_DEFERRED>(), 2, 10_000_000);
    let failure = card.failure().unwrap();
    assert_eq!((card.verdict, failure.name), (Verdict::Overlap, "exclusion"), "{card}");
    assert_eq!(failure.failed_at.unwrap().entries, Some(3));
    assert_eq!(card.algorithm.replay(counterexample(&card)).unwrap().verdict, Verdict::Overlap);
    assert!(card.faults.iter().all(|fault| fault.verdict != Verdict::Ok), "{card}");
}

#[test]
fn a_deadlock_that_is_found_at_random_is_shrunk_to_the_eleven_processes_that_it_takes() {
    let effort = Effort::new().processes([10, 11, 13]).work(200_000);
    let card = arbiter::<FORGETS>().verify(&effort).unwrap();
    let trace = counterexample(&card);
    assert_eq!((card.verdict, trace.header().processes), (Verdict::Stuck, 11), "{card}");
    assert!(trace.steps() < 80, "{card}");
}

#[test]
fn code_that_misbehaves_is_a_verdict() {
    assert_eq!(card(asker::<TOSSES>(), 2, 10_000_000).verdict, Verdict::Impure);
    bounded(|| assert_eq!(card(arbiter::<HANGS>(), 3, 10_000_000).verdict, Verdict::Hung));
}

#[test]
fn starvation_is_found_although_counters_grow_and_there_is_no_rebase() {
    let card = card(AnyAlgorithm::of::<LowestFirst>(), 3, LITTLE);
    assert_eq!(card.verdict, Verdict::Starvation, "{card}");
    let text = text_of(counterexample(&card));
    let trace = Trace::read(text.as_bytes()).unwrap();
    let replay = card.algorithm.replay(&trace).unwrap();
    let [starved] = &replay.stuck.unwrap().waiters[..] else { panic!("one starves") };
    assert_eq!((replay.verdict, starved.process), (Verdict::Starvation, 2));

    let late = &trace.events()[trace.events().len() / 2..];
    let entries = late.iter().filter(|event| matches!(event.kind, EventKind::Enter { .. }));
    assert!(entries.count() >= 90);
    assert!(late.iter().all(|event| !matches!(event.kind, EventKind::Receive { from: 2, .. })));
    let count = |name: &str| text.matches(name).count();
    assert!(count(r#""send""#) - count(r#""receive""#) <= 1, "messages are left on their way");
}

#[test]
fn a_replay_refuses_starvation_with_no_loop_and_few_passes() {
    let mut stepper = named("central").stepper(&Bounds::new().processes(2).entries(9)).unwrap();
    crate::stepper::take_all(&mut stepper, &["request 1", "request 0", "exit 0", "request 0"]);
    let forged = text_of(&stepper.trace());
    let forged = forged.replace(r#""verdict":"ok""#, r#""verdict":"starvation""#);
    let replay = named("central").replay(&Trace::read(forged.as_bytes()).unwrap());
    assert!(matches!(replay, Err(Error::Trace { .. })), "{replay:?}");
}

#[test]
fn a_long_wait_that_has_a_bound_is_no_starvation() {
    let card = card(AnyAlgorithm::of::<Patient<false>>(), 3, 2 * LITTLE);
    assert_eq!(card.verdict, Verdict::Ok, "{card}");
    assert!(line(&card, "starvation").detail.as_ref().unwrap().contains("at most 30"), "{card}");
}

#[test]
fn without_a_rebase_starvation_is_sampled_and_not_proved() {
    let card = card(asker::<PLAIN>(), 2, LITTLE);
    let starvation = line(&card, "starvation");
    assert_eq!((card.verdict, starvation.verdict), (Verdict::Ok, Verdict::Ok));
    assert!(starvation.proved.is_empty() && starvation.sampled.is_some());
    assert!(headline(&card).contains("before a 16-bit counter could wrap"), "{card}");
    assert_eq!(card.causal_order, Some(CausalOrder::Yes));
}

#[test]
fn a_clock_of_a_byte_is_an_overlap_with_or_without_a_rebase() {
    for algorithm in
        [AnyAlgorithm::of::<Asker<PLAIN, 8>>(), AnyAlgorithm::of::<Asker<REBASES, 8>>()]
    {
        let card = algorithm.verify(&Effort::new().processes([2, 3]).work(200_000)).unwrap();
        assert_eq!(card.verdict, Verdict::Overlap, "{card}");
        assert_eq!(algorithm.replay(counterexample(&card)).unwrap().verdict, Verdict::Overlap);
        assert!(!has_endless_proof(&card), "{card}");
    }
}

#[test]
fn a_clock_of_16_bits_is_an_overlap_that_is_shown_by_its_end() {
    let card = card(AnyAlgorithm::of::<Asker<REBASES, 16>>(), 3, 1_500_000);
    assert_eq!(card.verdict, Verdict::Overlap);
    let (text, steps) = (card.to_string(), counterexample(&card).steps());
    assert!(steps > 65_536 && text.lines().count() < 100, "{steps}");
    assert!(text.contains(&format!("to {steps} of {steps}.")) && text.contains("is inside too"));
    assert_eq!(card.rebase.unwrap().verdict, Verdict::Violated);
}

#[test]
fn a_wrong_rebase_is_shown_with_a_state_and_the_other_lines_stand() {
    for (algorithm, processes) in
        [(asker::<REBASES_BADLY>(), 2), (AnyAlgorithm::of::<Patient<true>>(), 3)]
    {
        let card = card(algorithm, processes, 15 * LITTLE);
        assert!(card.properties.iter().all(|line| line.verdict == Verdict::Ok), "{card}");
        assert!(card.verdict == Verdict::Ok && !has_endless_proof(&card), "{card}");
        assert!(headline(&card).contains("`rebase` is wrong"), "{card}");
        assert!(card.to_string().contains("  process 1: "), "{card}");
    }
    let card = card(asker::<REBASES>(), 2, 5 * LITTLE);
    assert!(has_endless_proof(&card) && card.rebase.unwrap().verdict == Verdict::Ok);
}

#[test]
fn timers_in_step_are_never_ok_although_the_ballots_grow() {
    let in_step = card(AnyAlgorithm::of_actor::<Duel<0>>(), 3, 2 * LITTLE);
    assert_eq!(in_step.verdict, Verdict::Inconclusive);
    assert!(line(&in_step, "all get through").failed_at.is_some(), "{in_step}");
    assert_eq!(card(AnyAlgorithm::of_actor::<Duel<5>>(), 7, 5 * LITTLE).verdict, Verdict::Ok);
}

#[test]
fn proposers_that_can_outbid_each_other_for_ever_are_never_ok_unless_they_give_up() {
    let endless = card(AnyAlgorithm::of_actor::<Outbidder<{ u64::MAX }>>(), 3, 13 * LITTLE);
    assert_eq!(endless.verdict, Verdict::Inconclusive, "{endless}");
    assert_eq!(line(&endless, "all come to an end").failed_at.unwrap().entries, Some(1));
    assert_eq!(
        card(AnyAlgorithm::of_actor::<Outbidder<200>>(), 3, 13 * LITTLE).verdict,
        Verdict::Ok
    );
}

#[test]
fn starvation_is_found_that_begins_only_once_a_counter_has_stopped() {
    let card = card(AnyAlgorithm::of::<LastTicket>(), 3, 8 * LITTLE);
    assert_eq!(card.verdict, Verdict::Starvation, "{card}");
    assert_eq!(card.algorithm.replay(counterexample(&card)).unwrap().verdict, Verdict::Starvation);
}

#[test]
fn a_waiter_that_is_forgotten_is_stuck_though_the_others_pass_it() {
    let card = card(AnyAlgorithm::of::<Tidy<100>>(), 13, 3 * LITTLE);
    assert_eq!(card.verdict, Verdict::Stuck, "{card}");
    assert_eq!(line(&card, "starvation").failed_at, None, "{card}");
}

#[test]
fn a_failure_is_found_that_takes_both_many_processes_and_many_entries() {
    let effort = Effort::new().processes([2, 3, 8]).work(3 * LITTLE);
    let card = AnyAlgorithm::of::<Tidy<250>>().verify(&effort).unwrap();
    assert_eq!(card.verdict, Verdict::Stuck, "{card}");
}

#[test]
fn a_late_failure_is_shown_with_the_smaller_long_run_if_that_has_it() {
    let effort = Effort::new().processes([2, 3]).work(LITTLE);
    let card = AnyAlgorithm::of_actor::<Tally<false>>().verify(&effort).unwrap();
    assert_eq!((card.verdict, counterexample(&card).header().processes), (Verdict::Violated, 2));
}

#[test]
fn a_sometimes_that_only_a_long_run_reaches_holds() {
    assert_eq!(card(AnyAlgorithm::of_actor::<Tally<true>>(), 2, LITTLE).verdict, Verdict::Ok);
}

#[test]
fn faults_are_told_with_pictures_and_fail_only_where_they_are_claimed() {
    let card = card(named("central"), 2, 10 * LITTLE);
    let verdicts = Vec::from_iter(card.faults.iter().map(|line| (line.name, line.verdict)));
    assert_eq!(card.verdict, Verdict::Ok);
    assert_eq!(verdicts[0], ("loss", Verdict::Stuck));
    assert_eq!(verdicts[2], ("crash", Verdict::Stuck));
    assert!(verdicts[1].0 == "duplication" && verdicts[1].1 != Verdict::Ok, "{card}");
    for words in ["is lost on the link", "is duplicated", "crashes"] {
        assert!(card.to_string().contains(words), "{card}");
    }

    let modest = self::card(lamp::<CLAIMS_DUPLICATION>(), 2, LITTLE);
    assert_eq!((modest.verdict, line(&modest, "loss").verdict), (Verdict::Ok, Verdict::Violated));
    assert!(modest.properties.iter().any(|line| line.name == "duplication"));
    assert!(modest.to_string().contains("a copy comes right behind its message"));
    let bold = self::card(lamp::<CLAIMS_LOSS>(), 2, LITTLE);
    assert_eq!((bold.verdict, bold.failure().unwrap().name), (Verdict::Violated, "loss"));
}

#[test]
fn the_headline_says_if_there_were_only_samples_or_no_properties() {
    let said = |algorithm| headline(&card(algorithm, 2, LITTLE));
    assert!(said(lamp::<TICKS>()).contains("ok, as far as each line says; it was only sampled"));
    assert!(said(lamp::<STATES_NOTHING>()).contains("only its handlers were checked"));
    assert!(!said(lamp::<CLAIMS_DUPLICATION>()).contains("only"));
}

#[test]
fn a_protocol_states_the_numbers_of_processes_that_it_supports() {
    let (lamp, effort) = (lamp::<CLAIMS_DUPLICATION>(), Effort::new().work(LITTLE));
    let card = lamp.verify(&effort).unwrap();
    assert_eq!(
        (card.verdict, line(&card, "handlers").sampled.unwrap().processes),
        (Verdict::Ok, 2)
    );
    for refusal in [lamp.verify(&effort.processes([3])).err(), lamp.check(&Bounds::new()).err()] {
        assert!(matches!(refusal, Some(Error::Invalid(text)) if text.contains("`supports`")));
    }
}

#[test]
fn a_sometimes_fails_only_after_a_fixed_number_of_runs_however_small_the_effort() {
    let card = card(lamp::<HOPES_IN_VAIN>(), 2, 1000);
    assert_eq!(card.verdict, Verdict::Violated, "{card}");
    assert!(line(&card, "handlers").sampled.unwrap().runs >= 700, "{card}");
}

#[test]
fn checks_with_a_time_do_not_hang_in_the_users_own_rayon_pool() {
    let bounds = Bounds::new().processes(4).max_states(20_000).time(AGES / 2);
    let check = |_| named("maekawa").check(&bounds).unwrap().states;
    let (threads, alone) = (rayon::current_num_threads(), check(0));
    assert!(alone > 10_000, "too few to share");
    assert_eq!(rayon::broadcast(|context| check(context.index())), vec![alone; threads]);
    let verdicts =
        ["central", "raymond"].par_iter().map(|name| card(named(name), 4, LITTLE).verdict);
    assert_eq!(verdicts.collect::<Vec<_>>(), [Verdict::Ok; 2]);
}

#[test]
fn a_need_for_fifo_links_is_told_and_fails_nothing() {
    let card = card(arbiter::<ASSERTS>(), 2, 10 * LITTLE);
    assert_eq!((card.verdict, card.reordering.verdict), (Verdict::Ok, Verdict::Panicked), "{card}");
    assert_eq!(line(&card, "starvation").proved[0].entries, None);
}

#[test]
fn a_tree_does_not_serve_in_causal_order() {
    assert_eq!(card(named("raymond"), 7, LITTLE).causal_order, Some(CausalOrder::No));
}

#[test]
fn no_effort_to_check_anything_is_not_ok() {
    for effort in [Effort::new().time(Duration::from_nanos(1)), Effort::new().work(1)] {
        assert_eq!(named("no-lock").verify(&effort).unwrap().verdict, Verdict::Inconclusive);
    }
}

#[test]
fn a_lock_that_serves_nobody_is_never_ok_though_its_states_have_no_end() {
    let card = card(poller::<POLLS_IN_VAIN>(), 2, 25 * LITTLE);
    assert_eq!(
        (card.verdict, line(&card, "livelock").verdict),
        (Verdict::Inconclusive, Verdict::Inconclusive)
    );
    assert!(line(&card, "livelock").failed_at.is_some(), "{card}");
}

#[test]
fn a_claim_to_survive_reordering_is_held_to() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct Count(u8);
    crate::support::message!(Count);

    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct Latest(u8, bool);

    impl dimex::Actor for Latest {
        const SURVIVES: &'static [dimex::FaultKind] = &[dimex::FaultKind::Reordering];
        type Message = Count;

        fn new(_me: usize, _processes: usize) -> Self {
            Self(0, false)
        }

        fn start(&mut self, out: &mut dimex::Outbox<Count>) {
            (1..=2).for_each(|count| out.broadcast(Count(count)));
        }

        fn receive(&mut self, _from: usize, Count(count): Count, _: &mut dimex::Outbox<Count>) {
            *self = Self(count, self.1 || count < self.0);
        }

        fn properties() -> Vec<dimex::Property<Self, Count>> {
            vec![dimex::Property::<Self, _>::always("it rises", |world| {
                world.states().all(|it| !it.1)
            })]
        }
    }

    let effort = dimex::Effort::new().processes([2]).work(20_000);
    let card = dimex::AnyAlgorithm::of_actor::<Latest>().verify(&effort).unwrap();
    assert_eq!(card.verdict, dimex::Verdict::Violated, "{card}");
    assert!(card.to_string().contains("It claims to survive reordering, but does not"), "{card}");
}

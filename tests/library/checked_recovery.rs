//! Recovery, partitions and cuts in the checker.

use dimex::algorithms::Central;
use dimex::render::{Diagram, Format};
use dimex::{
    Algorithm, AnyAlgorithm, Bounds, Check, Error, EventKind, Message, Outbox, ProcessId, Property,
    Trace, Verdict,
};

use crate::support::*;
use crate::traces::text_of;

fn recovering(processes: usize) -> Bounds {
    Bounds::new().processes(processes).recover(true)
}

/// The counterexample, once it has been through a file, a replay and the shrinker.
fn confirmed(algorithm: AnyAlgorithm, check: &Check) -> Trace {
    let text = text_of(check.counterexample.as_ref().unwrap());
    let trace = Trace::read(text.as_bytes()).unwrap();
    let shrunk = algorithm.shrink(&trace).unwrap();
    assert!(shrunk.steps() <= trace.steps());
    for one in [&trace, &shrunk] {
        let replay = algorithm.replay(one).unwrap();
        assert_eq!((replay.verdict, replay.property), (check.verdict, check.property));
        assert_eq!(replay.caveats, Vec::<String>::new());
    }
    trace
}

#[test]
fn every_algorithm_survives_every_crash() {
    for (algorithm, _) in correct_algorithms() {
        let check = algorithm.check(&recovering(3).active([1, 2]).crashes(1)).unwrap();
        assert_eq!(check.verdict, Verdict::Ok, "{algorithm:?}");
    }
}

#[test]
fn views_change_under_wrong_suspicions_restarts_and_early_heartbeats() {
    let cases = [
        recovering(3).active([0]).suspicions(1).crashes(1),
        recovering(3).active([1]).crashes(1).restarts(true),
        recovering(3).active([2]).partitions(1),
        recovering(3).active([1]).cuts(1),
        recovering(2).crashes(1).restarts(true).early_timeouts(1).abandons(1),
    ];
    let checks = cases.map(|bounds| named("central").check(&bounds).unwrap());
    assert_eq!(checks.each_ref().map(|check| check.verdict), [Verdict::Ok; 5]);
    assert_eq!(checks.map(|check| check.states), [11_924, 10_674, 9092, 688, 1935]);
}

#[test]
fn links_make_up_for_loss_duplication_and_reordering() {
    let faults = |bounds: Bounds| bounds.losses(1).duplicates(1).reorder(true);
    let lamport = named("lamport");
    assert_ne!(lamport.check(&faults(Bounds::new().processes(2))).unwrap().verdict, Verdict::Ok);
    let check = lamport.check(&faults(recovering(2).active([1]))).unwrap();
    assert_eq!((check.verdict, check.cut_by.len()), (Verdict::Ok, 0));
    // Its token never stops, and so nor do the numbers of its messages.
    let check = named("token-ring").check(&recovering(2).active([1]).duplicates(1)).unwrap();
    assert_eq!((check.verdict, check.cut_by.len()), (Verdict::Ok, 1));
}

#[test]
fn without_fencing_a_wrong_suspicion_is_an_overlap_that_replays_and_draws() {
    let (central, bounds) = (named("central"), recovering(3).active([0, 1]).suspicions(1));
    assert_eq!(central.check(&bounds).unwrap().verdict, Verdict::Ok);
    let check = central.check(&bounds.fencing(false)).unwrap();
    assert_eq!(check.verdict, Verdict::Overlap);
    let trace = confirmed(central, &check);
    assert_eq!(trace.steps(), 7);
    let draw = |format| Diagram::new(&trace).states(central).render(format).unwrap();
    assert!(draw(Format::Text).contains("process 1 suspects process 0"));
    assert!(draw(Format::Svg).contains("suspects P0") && draw(Format::Html).contains("view 4"));
}

#[test]
fn without_a_wrong_suspicion_ready_alone_keeps_holders_apart() {
    let bounds = recovering(3).fencing(false).crashes(1);
    assert_eq!(named("central").check(&bounds).unwrap().verdict, Verdict::Ok);
}

#[test]
fn a_minority_is_stuck() {
    let check = named("central").check(&recovering(2).crashes(1)).unwrap();
    assert_eq!((check.verdict, check.is_safe), (Verdict::Stuck, true));
    confirmed(named("central"), &check);
}

#[test]
fn a_loop_under_recovery_replays() {
    let check = named("central-stack").check(&recovering(3).crashes(1).starvation(true)).unwrap();
    assert_eq!(check.verdict, Verdict::Starvation);
    confirmed(named("central-stack"), &check);
}

const GREEDY: u8 = 0;
const DEAF: u8 = 1;
const TOUCHY: u8 = 2;
const CLAIMING: u8 = 3;
const HOPEFUL: u8 = 4;
/// No flaw: an `enter` with no request does nothing.
const EAGER: u8 = 5;

/// It is right for three processes, and has that flaw among two.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct MadeForThree<const FLAW: u8>(Central);

type Word = <Central as Algorithm>::Message;

impl<const FLAW: u8> Algorithm for MadeForThree<FLAW> {
    const NAME: &'static str = "made-for-three";
    type Message = Word;

    fn new(me: ProcessId, processes: usize) -> Self {
        Self(Central::new(me, processes))
    }

    fn start(&mut self, out: &mut Outbox<Word>) {
        if FLAW == EAGER && out.processes() == 3 {
            out.enter();
        }
    }

    fn request(&mut self, out: &mut Outbox<Word>) {
        match (out.processes(), FLAW) {
            (2, GREEDY) => out.enter(),
            (2, DEAF) => {}
            (2, TOUCHY) => panic!("who is missing?"),
            _ => self.0.request(out),
        }
    }

    fn receive(&mut self, from: ProcessId, word: Word, out: &mut Outbox<Word>) {
        self.0.receive(from, word, out);
    }

    fn release(&mut self, out: &mut Outbox<Word>) {
        self.0.release(out);
    }

    fn properties() -> Vec<Property<Self, Word>> {
        vec![match FLAW {
            HOPEFUL => Property::leads_to("1 is down", |_| true, |world| world.is_down(1)),
            _ => Property::always("two are silent", |world| {
                FLAW != CLAIMING || world.processes() == 3 || world.messages().next().is_none()
            }),
        }]
    }
}

#[test]
fn a_flaw_that_shows_only_in_a_smaller_view_is_found() {
    let cases = [
        (AnyAlgorithm::of::<MadeForThree<GREEDY>>(), Verdict::Overlap),
        (AnyAlgorithm::of::<MadeForThree<DEAF>>(), Verdict::Stuck),
        (AnyAlgorithm::of::<MadeForThree<CLAIMING>>(), Verdict::Violated),
    ];
    for (algorithm, verdict) in cases {
        assert_eq!(algorithm.check(&recovering(3)).unwrap().verdict, Verdict::Ok);
        let check = algorithm.check(&recovering(3).crashes(1)).unwrap();
        assert_eq!(check.verdict, verdict);
        let story = confirmed(algorithm, &check).story();
        assert!(story.iter().any(|line| line.contains("starts view")), "{story:?}");
    }
    let panic = AnyAlgorithm::of::<MadeForThree<TOUCHY>>().check(&recovering(3).crashes(1));
    assert!(matches!(panic, Err(Error::Panicked { trace: Some(_), .. })), "{panic:?}");
}

#[test]
fn a_majority_must_be_served_and_keep_its_properties_while_a_partition_lasts() {
    let bounds = recovering(3).active([2]).partitions(1);
    let deaf = AnyAlgorithm::of::<MadeForThree<DEAF>>().check(&bounds).unwrap();
    assert_eq!(deaf.verdict, Verdict::Stuck);
    let claiming = AnyAlgorithm::of::<MadeForThree<CLAIMING>>().check(&bounds).unwrap();
    assert_eq!(claiming.property, Some("two are silent"));
}

#[test]
fn no_layer_hides_a_loop_of_the_algorithm() {
    let bounds = recovering(2).active([0]).duplicates(1);
    assert_eq!(AnyAlgorithm::of::<Chatty<false>>().check(&bounds).unwrap().verdict, Verdict::Stuck);
    let hopeful = AnyAlgorithm::of::<MadeForThree<HOPEFUL>>().check(&recovering(3)).unwrap();
    assert_eq!(hopeful.property, Some("1 is down"));
}

#[test]
fn an_entry_that_nobody_asked_for_is_no_holder() {
    let eager = AnyAlgorithm::of::<MadeForThree<EAGER>>();
    assert_eq!(eager.check(&recovering(3).crashes(1)).unwrap().verdict, Verdict::Ok);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Chatter;

impl Message for Chatter {
    fn kind(&self) -> &'static str {
        "CHATTER"
    }

    fn is_control(&self) -> bool {
        true
    }
}

/// Process 0 is the only one to ask. It enters at the next of the messages that never rest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Chatty<const ENTERS: bool>;

impl<const ENTERS: bool> Algorithm for Chatty<ENTERS> {
    const NAME: &'static str = "chatty";
    type Message = Chatter;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn start(&mut self, out: &mut Outbox<Chatter>) {
        if out.me() == 0 {
            out.send(1, Chatter);
        }
    }

    fn request(&mut self, _out: &mut Outbox<Chatter>) {}

    fn receive(&mut self, from: ProcessId, _chatter: Chatter, out: &mut Outbox<Chatter>) {
        if ENTERS {
            out.enter();
        }
        out.send(from, Chatter);
    }

    fn release(&mut self, _out: &mut Outbox<Chatter>) {}
}

#[test]
fn control_messages_of_the_lock_hold_no_heartbeat_back() {
    let bounds = recovering(3).active([0]).crashes(1).restarts(true);
    assert_eq!(AnyAlgorithm::of::<Chatty<true>>().check(&bounds).unwrap().verdict, Verdict::Ok);
}

#[test]
fn a_cut_can_take_a_message_that_was_sent_at_the_start() {
    let mut stepper = AnyAlgorithm::of::<Chatty<true>>().stepper(&Bounds::new().cuts(1)).unwrap();
    for words in ["cut 0to1", "lose 0 1 Chatter"] {
        let choice = stepper.enabled().into_iter().find(|choice| choice.to_string() == words);
        stepper.take(&choice.unwrap()).unwrap();
    }
    assert_eq!(stepper.messages(), []);
}

#[test]
fn a_partition_or_a_cut_blocks_a_protocol_that_never_sends_again() {
    for bounds in [Bounds::new().partitions(1), Bounds::new().cuts(1)] {
        let check = named("central").check(&bounds).unwrap();
        assert_eq!(check.verdict, Verdict::Stuck);
        let story = confirmed(named("central"), &check).story();
        assert!(story.len() == 4 && story[2].contains("is lost"), "{story:?}");
        let commit = AnyAlgorithm::TWO_PHASE_COMMIT.check(&bounds.processes(2)).unwrap();
        assert_eq!(commit.verdict, Verdict::Ok);
    }
}

#[test]
fn a_stepper_loses_what_crosses_a_partition_and_takes_both_back() {
    let mut stepper = named("central").stepper(&Bounds::new().partitions(1)).unwrap();
    for words in ["request 2", "partition 0,2/1", "request 1"] {
        let choice = stepper.enabled().into_iter().find(|choice| choice.to_string() == words);
        stepper.take(&choice.unwrap()).unwrap();
    }
    assert_eq!((stepper.messages().len(), stepper.trace().steps()), (1, 4));
    assert!(stepper.undo().unwrap());
    assert!(matches!(
        stepper.trace().events().iter().rev().nth(1).unwrap().kind,
        EventKind::Partition { .. }
    ));
}

/// The stepper keeps every message, where the checker drops those that are obsolete.
#[test]
fn any_walk_of_a_stepper_under_recovery_ends_with_all_served() {
    let faults = recovering(3).crashes(1).restarts(true).suspicions(3).early_timeouts(3);
    for seed in 0..40_u64 {
        let bounds =
            if seed % 2 == 0 { faults.clone() } else { faults.clone().partitions(1).losses(2) };
        let (mut stepper, mut random) = (named("ricart-agrawala").stepper(&bounds).unwrap(), seed);
        for steps in 0.. {
            let enabled = stepper.enabled();
            if enabled.iter().all(|choice| !choice.is_inevitable()) && steps > 10
                || enabled.is_empty()
            {
                break;
            }
            assert!(steps < 2000, "seed {seed}");
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            stepper.take(&enabled[(random >> 33) as usize % enabled.len()]).unwrap();
        }
        let replay = named("ricart-agrawala").replay(&stepper.trace()).unwrap();
        assert_eq!((stepper.verdict(), replay.verdict), (Verdict::Ok, Verdict::Ok), "seed {seed}");
    }
}

#[test]
fn bounds_that_cannot_be_checked_are_refused() {
    let cases = [
        (named("central"), Bounds::new().suspicions(1), "only recovery suspects"),
        (named("central"), Bounds::new().fencing(false), "only recovery suspects"),
        (named("central"), recovering(9), "up to 8 processes"),
        (named("central"), Bounds::new().cuts(1).symmetry(true), "neither with symmetry"),
        (AnyAlgorithm::TWO_PHASE_COMMIT, recovering(3), "does not help"),
    ];
    for (algorithm, bounds, cause) in cases {
        let error = algorithm.check(&bounds).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_trace_under_older_rules_is_read_and_drawn_but_not_executed() {
    let text = include_str!("../traces/v2/no-fencing.jsonl");
    let trace = Trace::read(text.as_bytes()).unwrap();
    let algorithm = named(&trace.header().algorithm);
    let replay = algorithm.replay(&trace).unwrap();
    assert!(replay.overlap.is_some() && replay.caveats[0].contains("older rules"), "{replay:?}");
    for format in [Format::Text, Format::Svg, Format::Html] {
        let picture = Diagram::new(&trace).states(algorithm).render(format).unwrap();
        assert!(picture.contains("was inside"), "{format:?}");
    }
    assert!(algorithm.shrink(&trace).unwrap_err().to_string().contains("record a new one"));
    let forged = text.replace(r#""verdict":"overlap""#, r#""verdict":"ok""#);
    let refusal = algorithm.replay(&Trace::read(forged.as_bytes()).unwrap());
    assert!(matches!(refusal, Err(Error::Trace { .. })), "{refusal:?}");
}

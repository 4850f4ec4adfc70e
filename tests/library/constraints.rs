//! Bounds on a protocol that has no end of states: a constraint, a depth, and a `rebase`.

use dimex::{
    Actor, AnyAlgorithm, Bounds, Check, Effort, Error, Outbox, ProcessId, Property, Protocol,
    Verdict,
};

use crate::support::{message, named, round_trip};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Term(u64);
message!(Term);

/// Two processes outbid each other for ever, or until the term `last`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Bidder<const MOST: u64> {
    term: u64,
    last: Option<u64>,
    broken_at: Option<u64>,
}

const UNBOUNDED: u64 = 0;

impl<const MOST: u64> Actor for Bidder<MOST> {
    type Message = Term;

    fn start(&mut self, out: &mut Outbox<Term>) {
        if out.me() == 0 {
            out.send(1, Term(1));
        }
    }

    fn receive(&mut self, from: ProcessId, Term(term): Term, out: &mut Outbox<Term>) {
        self.term = term;
        if self.last != Some(term) {
            out.send(from, Term(term + 1));
        }
    }

    fn properties() -> Vec<Property<Self, Term>> {
        let mut all = vec![
            Property::<Self, _>::always("whole", |world| {
                world.states().all(|it| it.broken_at != Some(it.term))
            }),
            Property::leads_to(
                "it ends",
                |world| world.state(0).last.is_some(),
                |world| world.messages().count() == 0,
            ),
        ];
        let small = Property::<Self, _>::constraint("small terms", |world| {
            world.states().all(|it| it.term <= MOST)
        });
        all.extend((MOST != UNBOUNDED).then_some(small));
        all
    }
}

fn bidders<const MOST: u64>(last: Option<u64>, broken_at: Option<u64>) -> Protocol<Bidder<MOST>> {
    Protocol::new("bidders", move |_, _| Bidder { term: 0, last, broken_at }).supports(2..=2)
}

fn two() -> Bounds {
    Bounds::new().processes(2).max_states(1000)
}

fn check(protocol: impl Into<AnyAlgorithm>, bounds: Bounds) -> Check {
    protocol.into().check(&bounds).unwrap()
}

#[test]
fn a_constraint_ends_the_search_and_is_named() {
    assert_eq!(check(bidders::<UNBOUNDED>(None, None), two()).verdict, Verdict::Inconclusive);
    let bounded = check(bidders::<5>(None, None), two());
    assert_eq!((bounded.verdict, bounded.states), (Verdict::Ok, 7));
    assert_eq!(bounded.caveats, ["nothing was checked beyond the constraint `small terms`"]);
    assert!(check(bidders::<5>(Some(4), None), two()).cut_by.is_empty());
    let verdicts = [6, 7].map(|term| check(bidders::<5>(None, Some(term)), two()).verdict);
    assert_eq!(verdicts, [Verdict::Violated, Verdict::Ok]);
}

#[test]
fn a_constraint_that_is_false_at_the_start_is_no_pass() {
    let beyond =
        Protocol::new("beyond", |_, _| Bidder::<5> { term: 9, last: None, broken_at: None });
    let error = AnyAlgorithm::from(beyond).check(&two()).unwrap_err();
    assert!(error.to_string().contains("`small terms` is false at the start"), "{error}");
}

#[test]
fn a_depth_ends_it_after_just_so_many_steps() {
    let deep = |steps| check(bidders::<UNBOUNDED>(None, Some(9)), two().depth(steps));
    assert_eq!(
        (deep(8).verdict, deep(8).states, deep(8).cut_by),
        (Verdict::Ok, 9, vec!["a depth of 8".to_owned()])
    );
    assert_eq!(deep(9).verdict, Verdict::Violated);
    let overlap = |steps| check(named("ricart-agrawala-no-tiebreak"), two().depth(steps)).verdict;
    assert_eq!([overlap(5), overlap(6)], [Verdict::Ok, Verdict::Overlap]);
    assert!(check(named("central"), two().depth(100)).cut_by.is_empty());
}

#[test]
fn a_wait_that_a_bound_cuts_short_is_no_failure_but_a_loop_within_it_is() {
    assert_eq!(check(bidders::<5>(Some(20), None), two()).verdict, Verdict::Ok);
    assert_eq!(check(bidders::<UNBOUNDED>(Some(20), None), two().depth(5)).verdict, Verdict::Ok);
    for steps in 1..12 {
        for name in ["token-ring", "ricart-agrawala"] {
            let bounds = Bounds::new().starvation(steps % 2 == 0).depth(steps).max_states(20_000);
            assert_eq!(check(named(name), bounds).verdict, Verdict::Ok, "{name}, {steps}");
        }
    }
    assert_eq!(check(named("two-stores"), Bounds::new().depth(20)).verdict, Verdict::Livelock);
}

#[test]
fn verify_keeps_to_a_constraint_in_its_proofs_and_goes_beyond_it_in_its_runs() {
    let verify = |broken_at| {
        AnyAlgorithm::from(bidders::<5>(Some(40), broken_at))
            .verify(&Effort::new().work(50_000))
            .unwrap()
    };
    let card = verify(None);
    assert!(card.verdict == Verdict::Ok && card.to_string().contains("`small terms`"), "{card}");
    let card = verify(Some(30));
    round_trip(card.algorithm, card.failure().unwrap().counterexample.as_ref().unwrap());
}

#[test]
fn a_rebase_closes_the_states_and_a_wrong_one_is_caught() {
    let right = bidders::<UNBOUNDED>(None, None).rebase(|states, messages| {
        let terms = messages.iter_mut().map(|(_, _, Term(term))| term);
        dimex::shift_down(states.iter_mut().map(|it| &mut it.term).chain(terms));
    });
    let passed = check(right.clone(), two());
    assert!(
        passed.verdict == Verdict::Ok && passed.caveats.concat().contains("`rebase`"),
        "{passed:?}"
    );
    let card = AnyAlgorithm::from(right).verify(&Effort::new().work(50_000)).unwrap();
    assert!(card.verdict == Verdict::Ok && card.rebase.is_some(), "{card}");
    let wrong = bidders::<UNBOUNDED>(None, None).rebase(|_, messages| messages.clear());
    assert!(matches!(AnyAlgorithm::from(wrong).check(&two()), Err(Error::Invalid(_))));
}

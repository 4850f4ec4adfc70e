//! Stepping by hand.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet, VecDeque};

use dimex::{Algorithm, AnyAlgorithm, Bounds, Error, Outbox, ProcessId, Stepper, Verdict};

use crate::subtle_homework::Say;
use crate::support::*;

pub fn take_all(stepper: &mut Stepper, script: &[&str]) {
    for words in script {
        let choice = stepper.enabled().into_iter().find(|one| one.to_string().starts_with(words));
        stepper.take(&choice.unwrap_or_else(|| panic!("no `{words}`"))).unwrap();
    }
}

/// Counts the states that the stepper's choices reach, told apart by what it shows and has taken.
fn count_states(start: Stepper, reorder: bool) -> u64 {
    let (mut seen, mut open) = (HashSet::new(), VecDeque::from([(start, BTreeMap::new())]));
    while let Some((stepper, spent)) = open.pop_front() {
        let mut messages = stepper.messages();
        let mut offered: Vec<_> = stepper.enabled().iter().map(ToString::to_string).collect();
        offered.sort();
        if reorder {
            messages.sort();
        }
        if !seen.insert((stepper.states(), messages, offered, spent.clone())) {
            continue;
        }
        for choice in stepper.enabled() {
            let (mut next, mut spent) = (stepper.clone(), spent.clone());
            next.take(&choice).unwrap();
            let words = choice.to_string();
            if words.starts_with("request") {
                *spent.entry(words).or_insert(0) += 1;
            } else if words.starts_with("duplicate") || words.starts_with("crash") {
                spent.insert("a fault".to_owned(), 1);
            }
            open.push_back((next, spent));
        }
    }
    seen.len() as u64
}

#[test]
fn its_choices_reach_just_the_states_that_the_checker_counts() {
    let two = || Bounds::new().processes(2).safety(true);
    let cases = [
        ("raymond", two().processes(3), true),
        ("ricart-agrawala", two().entries(2), false),
        ("lamport", two().entries(2), false),
        ("token-ring", two().processes(3), false),
        ("ricart-agrawala", two().duplicates(1), false),
    ];
    for (name, bounds, reorder) in cases {
        let bounds = bounds.reorder(reorder);
        let check = named(name).check(&bounds).unwrap();
        assert_eq!(check.verdict, Verdict::Ok);
        assert_eq!(
            count_states(named(name).stepper(&bounds).unwrap(), reorder),
            check.states,
            "{name}"
        );
    }
}

#[test]
fn six_choices_make_the_overlap_and_its_trace_replays() {
    let flawed = named("ricart-agrawala-no-tiebreak");
    let mut stepper = flawed.stepper(&Bounds::new().processes(2)).unwrap();
    let crossing = ["deliver 0 1", "deliver 1 0"];
    take_all(&mut stepper, &[["request 0", "request 1"], crossing, crossing].concat());
    assert_eq!(flawed.replay(&stepper.trace()).unwrap().verdict, Verdict::Overlap);
}

#[test]
fn undo_brings_back_the_states_the_choices_and_the_budgets() {
    let mut stepper = named("central").stepper(&Bounds::new().losses(1)).unwrap();
    assert!(!stepper.undo().unwrap());
    take_all(&mut stepper, &["request 1"]);
    let before = (stepper.states(), stepper.enabled(), stepper.trace());
    take_all(&mut stepper, &["lose 1 0"]);
    assert_eq!(stepper.verdict(), Verdict::Stuck);
    assert!(stepper.undo().unwrap());
    assert_eq!((stepper.states(), stepper.enabled(), stepper.trace()), before);
}

#[test]
fn a_choice_that_is_no_longer_enabled_is_refused_and_changes_nothing() {
    let mut stepper = named("central").stepper(&Bounds::new()).unwrap();
    let request = stepper.enabled().remove(1);
    stepper.take(&request).unwrap();
    assert!(matches!(stepper.take(&request), Err(Error::Invalid(_))));
    assert_eq!(stepper.trace().steps(), 1);
}

#[test]
fn a_check_from_here_goes_on_from_the_steps_so_far() {
    let start = named("ricart-agrawala-no-tiebreak").stepper(&Bounds::new().processes(2)).unwrap();
    let (mut tied, mut ordered) = (start.clone(), start);
    take_all(&mut tied, &["request 1"]);
    let trace = tied.check().unwrap().counterexample.unwrap();
    assert!(trace.steps() == 6 && trace.story()[0].starts_with("process 1 asks"));
    take_all(&mut ordered, &["request 1", "deliver 1 0"]);
    assert_eq!(ordered.check().unwrap().verdict, Verdict::Ok);
}

thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });

/// A lock for one, which counts how often it is asked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Asked(u64);

impl Algorithm for Asked {
    const NAME: &'static str = "asked";
    type Message = Say;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self(0)
    }

    fn request(&mut self, out: &mut Outbox<Say>) {
        CALLS.set(CALLS.get() + 1);
        self.0 += 1;
        out.enter();
    }

    fn receive(&mut self, _from: ProcessId, _message: Say, _out: &mut Outbox<Say>) {}

    fn release(&mut self, _out: &mut Outbox<Say>) {}
}

#[test]
fn an_undo_takes_no_more_work_after_many_steps() {
    let bounds = Bounds::new().processes(1).entries(1000);
    let mut stepper = AnyAlgorithm::of::<Asked>().stepper(&bounds).unwrap();
    for _ in 0..500 {
        let before = (stepper.states(), stepper.trace().events().to_vec());
        take_all(&mut stepper, &["request"]);
        CALLS.set(0);
        assert!(stepper.undo().unwrap() && CALLS.get() < 50, "{} calls", CALLS.get());
        assert!(before == (stepper.states(), stepper.trace().events().to_vec()));
        take_all(&mut stepper, &["request", "exit"]);
    }
}

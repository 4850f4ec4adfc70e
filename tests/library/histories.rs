//! Linearizability and sequential consistency: the searches by themselves, and as properties in every driver.

use std::collections::VecDeque;
use std::thread;

use dimex::history::RegisterMessage::{Peer, Read, Value, Write, Written};
use dimex::history::{Call, History, Register, RegisterMessage, Specification};
use dimex::render::{Diagram, Format};
use dimex::{
    Actor, AnyAlgorithm, Bounds, Caller, Effort, Fault, Outbox, ProcessId, Property, Protocol,
    Verdict, Workload,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::{AGES, delayed, message, ms, patient, round_trip};

type Plain = RegisterMessage<u8>;

/// `Write` adds to the back, and `Read` takes from the front.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Queue(VecDeque<u8>);

impl Specification<Plain> for Queue {
    fn apply(&mut self, operation: &Plain) -> Plain {
        let Write(value) = *operation else { return Value(self.0.pop_front().unwrap_or(0)) };
        self.0.push_back(value);
        Written
    }
}

struct Recipe {
    calls: usize,
    clients: usize,
    values: u8,
    /// One in so many answers is made up, and one in so many calls never returns.
    odds: (u32, u32),
}

/// The history of clients that share a real `object`, two to a process, and each of its beginnings.
fn draw(
    mut object: impl Specification<Plain>,
    recipe: &Recipe,
    rng: &mut Pcg64Mcg,
    mut look: impl FnMut(&mut History<Plain>),
) -> History<Plain> {
    let (mut history, mut begun) = (History::new(), 0);
    let mut clients: Vec<Option<(Caller, Plain, Option<Plain>)>> = vec![None; recipe.clients];
    while begun < recipe.calls || clients.iter().any(Option::is_some) {
        let client = rng.random_range(0..recipe.clients);
        clients[client] = match clients[client].take() {
            None if begun == recipe.calls => None,
            None => {
                begun += 1;
                let caller = Caller { process: client % 3, number: client as u64 };
                let write = Write(rng.random_range(0..recipe.values));
                let operation = if rng.random() { Read } else { write };
                history.invoke(caller, operation.clone());
                Some((caller, operation, None))
            }
            Some(_) if rng.random_ratio(1, recipe.odds.1) => None,
            Some((caller, operation, None)) => {
                let answer = object.apply(&operation);
                Some((caller, operation, Some(answer)))
            }
            Some((caller, operation, Some(answer))) => {
                let lies = operation == Read && rng.random_ratio(1, recipe.odds.0);
                let lie = Value(rng.random_range(0..recipe.values));
                history.answer(caller, if lies { lie } else { answer });
                look(&mut history);
                None
            }
        };
    }
    history
}

type Order = fn(&Call<'_, Plain>, &Call<'_, Plain>) -> bool;

/// Tries every order of every choice of calls, straight from the definition.
fn has_order(object: &impl Specification<Plain>, left: &[Call<'_, Plain>], before: Order) -> bool {
    left.iter().all(|call| call.answer.is_none())
        || (0..left.len()).any(|place| {
            let (mut rest, mut object) = (left.to_vec(), object.clone());
            let first = rest.remove(place);
            let answer = object.apply(first.operation);
            rest.iter().all(|other| !before(other, &first))
                && first.answer.is_none_or(|real| *real == answer)
                && has_order(&object, &rest, before)
        })
}

fn agrees_with_brute_force(object: impl Specification<Plain>) {
    let (mut linearizable, mut only_sequential) = (0, 0);
    for seed in 0..10_000 {
        let rng = &mut Pcg64Mcg::seed_from_u64(seed);
        let (calls, clients) = (rng.random_range(1..=8), rng.random_range(1..=5));
        let mut sequential = true;
        let history = draw(
            object.clone(),
            &Recipe { calls, clients, values: 3, odds: (2, 12) },
            rng,
            |so_far| {
                let before: Order = |a, b| a.precedes(b) && a.caller.process == b.caller.process;
                sequential &= has_order(&object, &so_far.calls(), before);
            },
        );
        let expected = has_order(&object, &history.calls(), |a, b| a.precedes(b));
        assert_eq!(history.is_linearizable(object.clone()), Some(expected), "{history:?}");
        assert_eq!(
            history.is_sequentially_consistent(object.clone()),
            Some(sequential),
            "{history:?}"
        );
        linearizable += usize::from(expected);
        only_sequential += usize::from(sequential && !expected);
    }
    assert!((3000..8000).contains(&linearizable) && only_sequential > 100);
}

#[test]
fn on_a_register_both_searches_agree_with_brute_force() {
    agrees_with_brute_force(Register(0));
}

#[test]
fn on_a_queue_both_searches_agree_with_brute_force() {
    agrees_with_brute_force(Queue::default());
}

/// A register at which `Written` is an operation that does nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Padded(Register<u8>);

impl Specification<Plain> for Padded {
    fn apply(&mut self, operation: &Plain) -> Plain {
        if *operation == Written { Written } else { self.0.apply(operation) }
    }
}

#[test]
fn forgetting_old_calls_changes_no_verdict() {
    let idler = Caller { process: 9, number: 0 };
    for seed in 0..300 {
        let recipe = Recipe { calls: 6, clients: 4, values: 3, odds: (3, 12) };
        let history = draw(Register(0), &recipe, &mut Pcg64Mcg::seed_from_u64(seed), |so_far| {
            for _ in 0..70 {
                so_far.invoke(idler, Written);
                so_far.answer(idler, Written);
            }
        });
        let mut calls = history.calls();
        calls.retain(|call| call.caller != idler);
        let expected = has_order(&Register(0), &calls, |a, b| a.precedes(b));
        assert_eq!(history.is_linearizable(Padded(Register(0))), Some(expected), "seed {seed}");
    }
}

#[test]
fn a_hundred_thousand_calls_are_judged_and_one_stale_read_after_them_is_found() {
    let recipe = Recipe { calls: 100_000, clients: 4, values: 5, odds: (u32::MAX, u32::MAX) };
    let mut history = draw(Register(0), &recipe, &mut Pcg64Mcg::seed_from_u64(1), |_| {});
    assert_eq!(history.is_linearizable(Register(0)), Some(true));
    for (process, operation, answer) in [(7, Write(9), Written), (8, Read, Value(1))] {
        history.invoke(Caller { process, number: 0 }, operation);
        history.answer(Caller { process, number: 0 }, answer);
    }
    assert_eq!(history.is_linearizable(Register(0)), Some(false));
}

#[test]
fn long_histories_with_lost_calls_or_many_clients_pass() {
    for (seed, (calls, clients, lost)) in
        (0..).zip([(2000, 4, 100), (600, 3, 10), (120, 12, 100)].repeat(4))
    {
        let recipe = Recipe { calls, clients, values: 4, odds: (u32::MAX, lost) };
        let history = draw(Register(0), &recipe, &mut Pcg64Mcg::seed_from_u64(seed), |_| {});
        assert_eq!(history.is_linearizable(Register(0)), Some(true), "seed {seed}");
    }
}

#[test]
fn a_read_that_stays_open_for_long_may_have_seen_any_value_meanwhile() {
    for (value, is_right) in [(3, true), (250, false)] {
        let (mut history, reader) = (History::<Plain>::new(), Caller { process: 1, number: 0 });
        history.invoke(reader, Read);
        for number in 0..1000 {
            history.invoke(Caller { process: 0, number }, Write(number.min(200) as u8));
            history.answer(Caller { process: 0, number }, Written);
        }
        history.answer(reader, Value(value));
        assert_eq!(history.is_linearizable(Register(0)), Some(is_right));
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Wire {
    Ask(Caller, Option<u8>),
    Answer(Caller, Option<u8>),
    Copy(u8),
}
message!(Wire);
type Note = RegisterMessage<u8, Wire>;

/// Process 0 has the value, and sends the others copies. `CACHES` makes them read those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Primary<const CACHES: bool, const RULE: u8>(u8);

impl<const CACHES: bool, const RULE: u8> Actor for Primary<CACHES, RULE> {
    const CALLS_AT_ONCE: usize = 1;
    type Message = Note;

    fn invoke(&mut self, caller: Caller, operation: Note, out: &mut Outbox<Note>) {
        match operation {
            Write(value) => out.send(0, Peer(Wire::Ask(caller, Some(value)))),
            _ if CACHES => out.reply(caller, Value(self.0)),
            _ => out.send(0, Peer(Wire::Ask(caller, None))),
        }
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match note {
            Peer(Wire::Ask(caller, written)) => {
                if let Some(value) = written {
                    self.0 = value;
                    out.broadcast(Peer(Wire::Copy(value)));
                }
                out.send(from, Peer(Wire::Answer(caller, written.is_none().then_some(self.0))));
            }
            Peer(Wire::Answer(caller, read)) => out.reply(caller, read.map_or(Written, Value)),
            Peer(Wire::Copy(value)) => self.0 = value,
            _ => {}
        }
    }

    fn operations(me: ProcessId, _processes: usize) -> Vec<Note> {
        if me == 0 { Vec::new() } else { vec![Write(me as u8), Read] }
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![match RULE {
            LINEARIZABLE => Property::linearizable::<Register<u8>>("linearizable"),
            SEQUENTIAL => Property::sequentially_consistent::<Register<u8>>("sequential"),
            _ => Property::of_history("nobody reads 2", |history| {
                history.calls().iter().all(|call| call.answer != Some(&Value(2)))
            }),
        }]
    }
}

const LINEARIZABLE: u8 = 0;
const SEQUENTIAL: u8 = 1;
const OWN: u8 = 2;

fn primary<const CACHES: bool, const RULE: u8>() -> Protocol<Primary<CACHES, RULE>> {
    Protocol::new("primary", |_, _| Primary(0)).supports(3..=4)
}

#[test]
fn a_cache_is_sequentially_consistent_on_fifo_links_and_never_linearizable() {
    let verdict = |algorithm: AnyAlgorithm, reorder| {
        algorithm.check(&Bounds::new().reorder(reorder)).unwrap().verdict
    };
    assert_eq!(verdict(primary::<false, LINEARIZABLE>().into(), true), Verdict::Ok);
    assert_eq!(verdict(primary::<true, LINEARIZABLE>().into(), false), Verdict::Violated);
    assert_eq!(verdict(primary::<true, SEQUENTIAL>().into(), false), Verdict::Ok);
    assert_eq!(verdict(primary::<true, SEQUENTIAL>().into(), true), Verdict::Violated);
    assert_eq!(verdict(primary::<false, OWN>().into(), false), Verdict::Violated);
}

#[test]
fn skipping_orders_that_commute_loses_no_history() {
    let algorithm = AnyAlgorithm::from(primary::<false, LINEARIZABLE>());
    let states = |bounds: Bounds| algorithm.check(&bounds).unwrap().states;
    // A bound on early timeouts makes the search take every order, and these actors have no timer.
    assert_eq!(states(Bounds::new()), states(Bounds::new().early_timeouts(0)));
}

#[test]
fn the_picture_has_a_bar_for_each_call_and_names_those_that_have_no_order() {
    let algorithm = AnyAlgorithm::from(primary::<true, LINEARIZABLE>());
    let trace = algorithm.check(&Bounds::new()).unwrap().counterexample.unwrap();
    let trace = round_trip(algorithm, &trace);
    let text = Diagram::new(&trace).to_string();
    let words = "no order of the calls explains P1 Write(1) -> Written (steps 1 to 4), and only then P2 Read -> Value(0) (step 5)";
    assert!(text.contains(words) && text.contains("P1 Write(1) -> Written  [!!!!!!]"), "{text}");
    let svg = Diagram::new(&trace).render(Format::Svg).unwrap();
    let bars = svg.split("class=\"calls\"").nth(1).unwrap();
    assert_eq!(bars.matches("<rect").count(), 2);
}

#[test]
fn the_simulator_and_verify_judge_histories() {
    let workload = Workload::new().entries(200);
    let run = |algorithm: AnyAlgorithm, seed| {
        algorithm.simulate(&delayed(4, seed).reorder(seed > 0), &workload).unwrap().report
    };
    assert_eq!(run(primary::<false, LINEARIZABLE>().into(), 0).verdict, Verdict::Ok);
    assert_eq!(run(primary::<true, SEQUENTIAL>().into(), 0).verdict, Verdict::Ok);
    let cached = AnyAlgorithm::from(primary::<true, LINEARIZABLE>());
    let mut failures = (0..50).map(|seed| run(cached, seed)).filter(|it| it.verdict != Verdict::Ok);
    let trace = failures.next().unwrap().recording.unwrap().trace().unwrap();
    assert!(trace.steps() > 1000 && round_trip(cached, &trace).steps() < 12);

    let effort = Effort::new().work(300_000);
    assert_eq!(cached.verify(&effort).unwrap().verdict, Verdict::Violated);
    let card = AnyAlgorithm::from(primary::<false, LINEARIZABLE>()).verify(&effort).unwrap();
    assert_eq!(card.verdict, Verdict::Ok, "{card}");
}

#[test]
fn threads_that_share_actors_are_judged_in_a_long_run() {
    let system = primary::<false, LINEARIZABLE>().spawn(&patient(3)).unwrap();
    thread::scope(|scope| {
        for client in 0..4 {
            let system = &system;
            scope.spawn(move || {
                for round in 0..1000 {
                    let operation = if round % 2 == 0 { Write((round % 7) as u8) } else { Read };
                    system.ask(1 + client % 2, operation, AGES).unwrap();
                }
            });
        }
    });
    let (_, report) = system.shutdown().unwrap();
    assert_eq!((report.verdict, report.caveats), (Verdict::Ok, Vec::new()));
}

#[test]
fn a_stale_read_on_threads_is_found_after_many_good_calls() {
    let system = primary::<true, LINEARIZABLE>().spawn(&patient(3)).unwrap();
    for _ in 0..500 {
        assert_eq!(system.ask(2, Write(2), AGES).unwrap(), Written);
    }
    system.inject(Fault::cut(0, 2)).unwrap();
    system.ask(1, Write(1), AGES).unwrap();
    assert_eq!(system.ask(2, Read, AGES).unwrap(), Value(2));
    let (_, report) = system.shutdown().unwrap();
    assert_eq!(report.property, Some("linearizable"));
    let (algorithm, trace) = (
        AnyAlgorithm::from(primary::<true, LINEARIZABLE>()),
        report.recording.unwrap().trace().unwrap(),
    );
    assert_eq!(trace.unordered(), [Caller { process: 2, number: 500 }]);
    assert_eq!(round_trip(algorithm, &trace).steps(), 5);
}

#[test]
fn a_write_that_has_timed_out_may_still_take_effect() {
    let system = primary::<false, LINEARIZABLE>().spawn(&patient(3)).unwrap();
    system.inject(Fault::cut_one_way(0, 1)).unwrap();
    assert!(system.ask(1, Write(7), ms(5)).is_err());
    system.wait_until_quiet().unwrap();
    assert_eq!(system.ask(2, Read, AGES).unwrap(), Value(7));
    assert_eq!(system.shutdown().unwrap().1.verdict, Verdict::Ok);
}

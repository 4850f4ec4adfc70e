//! Random programs, judged by a plain enumeration of their interleavings that owes loom nothing.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

use dimex::races::{AtomicUsize, Cell, Mutex, Race, spin_until};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

/// Each names a variable, and then its operands.
#[derive(Clone, Copy, Debug)]
enum Operation {
    Load(usize),
    Store(usize, usize),
    Swap(usize, usize),
    Exchange(usize, usize, usize),
    SpinWhileZero(usize),
    Lock,
    Unlock,
}

type Program = Vec<Vec<Operation>>;
/// For each thread the values that it read, as digits, and the final values.
type Outcome = (Vec<usize>, [usize; 2]);

/// Two threads of three operations or three of two. Those that may wait also lock some of them.
fn random_program(seed: u64, variables: usize, may_wait: bool) -> Program {
    let mut random = Pcg32::seed_from_u64(seed);
    let threads = random.random_range(2..=3);
    let mut program = vec![Vec::new(); threads];
    for (me, operations) in program.iter_mut().enumerate() {
        for index in 0..5 - threads {
            let (variable, value) = (random.random_range(0..variables), 1 + me * 3 + index);
            operations.push(match random.random_range(0..6 + u32::from(may_wait)) {
                0 | 1 => Operation::Load(variable),
                2 | 3 => Operation::Store(variable, value),
                4 => Operation::Swap(variable, value),
                5 => Operation::Exchange(variable, random.random_range(0..2), value),
                _ => Operation::SpinWhileZero(variable),
            });
        }
        if may_wait && random.random_bool(0.5) {
            operations.insert(random.random_range(0..2), Operation::Lock);
            operations.push(Operation::Unlock);
        }
    }
    program
}

#[derive(Clone)]
struct Machine {
    next: Vec<usize>,
    outcome: Outcome,
    is_locked: bool,
}

impl Machine {
    fn after(&self, program: &Program, me: usize) -> Option<Self> {
        let mut after = self.clone();
        let (read, memory) = &mut after.outcome;
        let mut note = |value| read[me] = read[me] * 10 + value;
        match *program[me].get(self.next[me])? {
            Operation::Load(x) => note(memory[x]),
            Operation::Store(x, new) => memory[x] = new,
            Operation::Exchange(x, old, _) if memory[x] != old => note(memory[x]),
            Operation::Swap(x, new) | Operation::Exchange(x, _, new) => {
                note(std::mem::replace(&mut memory[x], new));
            }
            Operation::SpinWhileZero(x) if memory[x] == 0 => return None,
            Operation::SpinWhileZero(_) => {}
            Operation::Lock if self.is_locked => return None,
            Operation::Lock | Operation::Unlock => after.is_locked ^= true,
        }
        after.next[me] += 1;
        Some(after)
    }
}

/// `None` if the program can get stuck.
fn by_enumeration(program: &Program) -> Option<BTreeSet<Outcome>> {
    let zeros = vec![0; program.len()];
    let mut open =
        vec![Machine { next: zeros.clone(), outcome: (zeros, [0; 2]), is_locked: false }];
    let mut outcomes = BTreeSet::new();
    while let Some(machine) = open.pop() {
        let before = open.len();
        open.extend((0..program.len()).filter_map(|me| machine.after(program, me)));
        if program.iter().map(Vec::len).eq(machine.next) {
            outcomes.insert(machine.outcome);
        } else if open.len() == before {
            return None;
        }
    }
    Some(outcomes)
}

fn by_loom(program: &Program, order: Ordering) -> Option<BTreeSet<Outcome>> {
    let outcomes = Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let (found, program, threads) = (Arc::clone(&outcomes), program.clone(), program.len());
    let setup = move || {
        let read: Vec<_> = (0..threads).map(|_| Cell::new("read", 0)).collect();
        (["x", "y"].map(|name| AtomicUsize::new(name, 0)), Mutex::new("lock", ()), read)
    };
    let race = Race::builder(setup)
        .threads(threads, move |(memory, lock, read), me| {
            let note = |value| read[me].set(read[me].get() * 10 + value);
            let mut guard = None;
            for operation in &program[me] {
                match *operation {
                    Operation::Load(x) => note(memory[x].load(order)),
                    Operation::Store(x, new) => memory[x].store(new, order),
                    Operation::Swap(x, new) => note(memory[x].swap(new, order)),
                    Operation::Exchange(x, old, new) => {
                        note(
                            memory[x]
                                .compare_exchange(old, new, order, order)
                                .unwrap_or_else(|v| v),
                        );
                    }
                    Operation::SpinWhileZero(x) => spin_until(|| memory[x].load(order) != 0),
                    Operation::Lock => guard = Some(lock.lock()),
                    Operation::Unlock => drop(guard.take()),
                }
            }
        })
        .check(move |(memory, _, read)| {
            let last = memory.each_ref().map(|variable| variable.load(Relaxed));
            found.lock().unwrap().insert((read.iter().map(Cell::get).collect(), last));
        });
    let exploration = crate::races::explore(race);
    if let Some(failure) = exploration.failure() {
        assert!(failure.symptom.starts_with("deadlock"), "{failure}");
        return None;
    }
    exploration.assert_ok();
    Some(outcomes.lock().unwrap().clone())
}

/// Returns whether the program can get stuck.
fn assert_same(program: &Program, order: Ordering) -> bool {
    let (found, expected) = (by_loom(program, order), by_enumeration(program));
    assert_eq!(found.is_none(), expected.is_none(), "{program:?}");
    let Some((found, expected)) = found.zip(expected) else { return true };
    let (missed, impossible) = (&expected - &found, &found - &expected);
    assert!(found == expected, "{program:?}: missed {missed:?}, impossible {impossible:?}");
    false
}

/// `SEEDS=400 cargo test --test threads interleavings` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(12, |seeds| seeds.parse().unwrap())
}

#[test]
fn with_seq_cst_the_executions_are_exactly_the_interleavings() {
    let mut can_get_stuck = BTreeSet::new();
    for seed in seeds() {
        for program in [false, true].map(|may_wait| random_program(seed, 2, may_wait)) {
            can_get_stuck.insert(assert_same(&program, SeqCst));
        }
    }
    assert_eq!(can_get_stuck.len(), 2, "the programs are all of one kind");
}

#[test]
fn relaxed_accesses_to_one_variable_still_have_one_order() {
    for program in seeds().map(|seed| random_program(seed, 1, seed % 2 == 1)) {
        assert_same(&program, Relaxed);
    }
}

#[test]
fn a_stale_read_does_not_bring_an_overwritten_value_back() {
    use Operation::{Load, Store};
    let program = vec![vec![Store(0, 1)], vec![Store(0, 2), Store(0, 3)], vec![Load(0), Load(0)]];
    assert_same(&program, Relaxed);
}

#[test]
fn more_writes_than_loom_remembers_lose_no_interleaving() {
    let stores = (1..=9).map(|value| Operation::Store(0, value)).collect();
    assert_same(&vec![stores, vec![Operation::Load(0), Operation::Swap(0, 0)]], SeqCst);
}

//! Small programs as data, drawn at random, and run on dimex's types.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use dimex::cell::Cell;
use dimex::sync::Mutex;
use dimex::sync::atomic::{AtomicU64, fence};
use dimex::thread;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

pub const ATOMICS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    Load(usize, Ordering),
    Store(usize, u64, Ordering),
    Add(usize, u64, Ordering),
    /// The atomic, the expected and the new value, and the orderings of success and failure.
    Exchange(usize, u64, u64, Ordering, Ordering),
    Fence(Ordering),
    ReadCell,
    WriteCell(u64),
    Lock(usize),
    Unlock(usize),
    /// Skips the next instruction if the thread's latest read of an atomic gave this.
    SkipIf(u64),
}

pub type Program = Vec<Vec<Instruction>>;

/// What each thread has read, and the atomics' last values.
pub type Outcome = (Vec<Vec<u64>>, [u64; ATOMICS]);

/// Later seeds give longer programs, so that the first ones are quick.
pub fn draw(seed: u64) -> Program {
    use Instruction::*;
    let random = &mut Pcg32::seed_from_u64(seed);
    let threads = *[2, 2, 3, 3, 3, 4].choose(random).unwrap();
    let (atomics, seq_cst) = (*[1, 2, 2, 2, 3].choose(random).unwrap(), random.random_range(0..=4));
    let (has_cell, has_locks) = (random.random_ratio(1, 4), random.random_ratio(1, 4));
    let order = |random: &mut Pcg32, weaker: &[Ordering]| match random.random_ratio(seq_cst, 5) {
        true => SeqCst,
        false => *weaker.choose(random).unwrap(),
    };

    let mut program = vec![Vec::new(); threads];
    for number in 0..random.random_range(threads + 1..=(5 + seed as usize / 200).min(8)) {
        let thread =
            &mut program[if number < threads { number } else { random.random_range(0..threads) }];
        if !thread.is_empty() && random.random_ratio(1, 4) {
            thread.push(Fence(order(random, &[Acquire, Release, AcqRel, SeqCst, SeqCst])));
        }
        let is_cell = has_cell && random.random_ratio(1, 3);
        if !thread.is_empty() && random.random_ratio(if is_cell { 4 } else { 1 }, 6) {
            thread.push(SkipIf(random.random_range(0..2)));
        }
        let (x, value) = (random.random_range(0..atomics), random.random_range(1..=3));
        let any = [Relaxed, Acquire, Release, AcqRel];
        thread.push(match random.random_range(0..10) {
            kind if is_cell => [ReadCell, WriteCell(value)][kind % 2],
            0..4 => Load(x, order(random, &[Relaxed, Acquire])),
            4..8 => Store(x, value, order(random, &[Relaxed, Release])),
            8 => Add(x, value - 1, order(random, &any)),
            _ => Exchange(
                x,
                random.random_range(0..2),
                value,
                order(random, &any),
                order(random, &[Relaxed, Acquire]),
            ),
        });
    }
    for _ in 0..if has_locks { random.random_range(2..=4) } else { 0 } {
        let (thread, lock) =
            (&mut program[random.random_range(0..threads)], random.random_range(0..3) / 2);
        let mut ends = [0; 2].map(|_| random.random_range(0..=thread.len()));
        ends.sort();
        let is_skipped = |at: usize| at > 0 && matches!(thread[at - 1], SkipIf(_));
        let taken = thread.iter().position(|it| *it == Lock(lock));
        if !ends.into_iter().any(is_skipped) && taken.is_none_or(|at| ends[1] <= at) {
            thread.insert(ends[1], Unlock(lock));
            thread.insert(ends[0], Lock(lock));
        }
    }
    program
}

pub fn run(program: &Program) -> Outcome {
    let atomics = [0; ATOMICS].map(AtomicU64::new);
    let locks = [(); 2].map(Mutex::new);
    // std's mutex only makes the cell `Sync`. The model does not see it.
    let cell = std::sync::Mutex::new(Cell::new(0));
    let cell = || cell.lock().unwrap_or_else(PoisonError::into_inner);
    let run_thread = |instructions: &[Instruction]| {
        let (mut seen, mut latest, mut guards) = (Vec::new(), 0, [None, None]);
        let mut instructions = instructions.iter();
        while let Some(&instruction) = instructions.next() {
            let mut read = None;
            match instruction {
                Instruction::Load(x, order) => read = Some(atomics[x].load(order)),
                Instruction::Store(x, value, order) => atomics[x].store(value, order),
                Instruction::Add(x, amount, order) => {
                    read = Some(atomics[x].fetch_add(amount, order))
                }
                Instruction::Exchange(x, old, new, success, failure) => {
                    read = Some(
                        atomics[x]
                            .compare_exchange(old, new, success, failure)
                            .unwrap_or_else(|it| it),
                    );
                }
                Instruction::Fence(order) => fence(order),
                Instruction::ReadCell => seen.push(cell().get()),
                Instruction::WriteCell(value) => cell().set(value),
                Instruction::Lock(lock) => guards[lock] = Some(locks[lock].lock().unwrap()),
                Instruction::Unlock(lock) => drop(guards[lock].take()),
                Instruction::SkipIf(value) => _ = (latest == value).then(|| instructions.next()),
            }
            latest = read.unwrap_or(latest);
            seen.extend(read);
        }
        seen
    };
    let seen = thread::scope(|scope| {
        let threads: Vec<_> = program.iter().map(|it| scope.spawn(|| run_thread(it))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    (seen, atomics.map(AtomicU64::into_inner))
}

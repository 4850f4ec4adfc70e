//! Lists a program's executions by brute force: every choice of a write for each read, and every
//! order of each atomic's writes, held against C++20's axioms as relations. It shares no code with
//! the engine.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{BitAnd, BitOr};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use super::program::{ATOMICS, Instruction, Outcome, Program};

#[derive(Debug, Default)]
pub struct Truth {
    /// Each with the fewest preemptions that reach it.
    pub outcomes: BTreeMap<Outcome, usize>,
    pub executions: usize,
    pub has_race: bool,
    pub has_deadlock: bool,
}

/// A thread and an instruction of it.
type Place = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Initial,
    Write(Place),
    /// For a lock that is never taken.
    Nothing,
}

#[derive(Clone, Copy)]
struct Event {
    place: Place,
    /// The atomics, then the locks, then the cell. `None` for a fence.
    location: Option<usize>,
    source: Option<Source>,
    read: Option<u64>,
    written: Option<u64>,
    order: Ordering,
}

const CELL: usize = ATOMICS + 2;

pub fn truth(program: &Program) -> Truth {
    let places = || (0..program.len()).flat_map(|t| (0..program[t].len()).map(move |i| (t, i)));
    let sources = |(t, i): Place| -> Vec<Source> {
        use Instruction::*;
        let is_source = |other: Instruction| match (program[t][i], other) {
            (
                Load(x, _) | Add(x, ..) | Exchange(x, ..),
                Store(y, ..) | Add(y, ..) | Exchange(y, ..),
            ) => x == y,
            (Lock(a), Unlock(b)) => a == b,
            _ => false,
        };
        let writes = places().filter(|&(u, j)| (u != t || j < i) && is_source(program[u][j]));
        let nothing = matches!(program[t][i], Lock(_)).then_some(Source::Nothing);
        [Source::Initial].into_iter().chain(writes.map(Source::Write)).chain(nothing).collect()
    };
    let mut truth = Truth::default();
    for choice in product(places().map(sources).collect()) {
        let Some((events, blocked_on)) = evaluate(program, &places().zip(choice).collect()) else {
            continue;
        };
        let writes = |x| {
            (0..events.len())
                .filter(|&e| events[e].location == Some(x) && events[e].written.is_some())
                .collect()
        };
        // The axioms would refuse the others too, only slowly.
        let keeps_program_order = |order: &Vec<usize>| {
            (0..program.len())
                .all(|t| order.iter().filter(|&&it| events[it].place.0 == t).is_sorted())
        };
        let orders = |x| permutations(writes(x)).into_iter().filter(keeps_program_order).collect();
        for orders in product((0..ATOMICS).map(orders).collect()) {
            judge(program, &events, &orders, blocked_on, &mut truth);
        }
    }
    truth
}

/// Runs each thread as far as its sources have run. Also returns whether a lock is never taken.
/// `None` if the sources are impossible, or depend on their readers.
fn evaluate(program: &Program, sources: &BTreeMap<Place, Source>) -> Option<(Vec<Event>, bool)> {
    let mut events: Vec<Event> = Vec::new();
    let (mut next, mut latest) = (vec![0; program.len()], vec![0; program.len()]);
    let mut step = |t: usize| {
        let place = (t, next[t]);
        let (instruction, source) = (*program[t].get(next[t])?, *sources.get(&place)?);
        let value = match source {
            Source::Initial => 0,
            Source::Write(write) => events.iter().find(|it| it.place == write)?.written?,
            Source::Nothing => return None,
        };
        next[t] += 1;
        let (location, reads, written, order) = match instruction {
            Instruction::Load(x, order) => (Some(x), true, None, order),
            Instruction::Store(x, new, order) => (Some(x), false, Some(new), order),
            Instruction::Add(x, amount, order) => (Some(x), true, Some(value + amount), order),
            Instruction::Exchange(x, old, new, order, _) if value == old => {
                (Some(x), true, Some(new), order)
            }
            Instruction::Exchange(x, _, _, _, order) => (Some(x), true, None, order),
            Instruction::Fence(order) => (None, false, None, order),
            Instruction::ReadCell => (Some(CELL), false, None, Relaxed),
            Instruction::WriteCell(new) => (Some(CELL), false, Some(new), Relaxed),
            Instruction::Lock(lock) => (Some(ATOMICS + lock), true, None, Acquire),
            Instruction::Unlock(lock) => (Some(ATOMICS + lock), false, Some(0), Release),
            Instruction::SkipIf(value) => {
                next[t] += usize::from(latest[t] == value);
                return Some(());
            }
        };
        let read = (reads && location < Some(ATOMICS)).then_some(value);
        latest[t] = read.unwrap_or(latest[t]);
        events.push(Event {
            place,
            location,
            source: reads.then_some(source),
            read,
            written,
            order,
        });
        Some(())
    };
    while (0..program.len()).any(|t| step(t).is_some()) {}

    let on = |lock: usize| events.iter().filter(move |it| it.location == Some(ATOMICS + lock));
    let mut is_blocked = false;
    for (&(t, i), &source) in
        sources.iter().filter(|(place, _)| events.iter().all(|it| it.place != **place))
    {
        match program[t][i] {
            Instruction::Lock(lock)
                if i == next[t] && source == Source::Nothing && on(lock).count() % 2 == 1 =>
            {
                is_blocked = true;
            }
            // What has not run has one source, so that no execution is listed twice.
            _ if i != next[t] && source == Source::Initial => {}
            _ => return None,
        }
    }
    let is_exclusive = |lock| {
        on(lock)
            .all(|a| a.source.is_none() || on(lock).filter(|b| b.source == a.source).count() == 1)
    };
    (is_exclusive(0) && is_exclusive(1)).then_some((events, is_blocked))
}

fn judge(
    program: &Program,
    events: &[Event],
    orders: &[Vec<usize>],
    is_blocked: bool,
    truth: &mut Truth,
) {
    let relation = |holds: &dyn Fn(&Event, &Event) -> bool| {
        Relation::new(events.len(), |a, b| holds(&events[a], &events[b]))
    };
    let only = |holds: &dyn Fn(&Event) -> bool| relation(&|a, b| a.place == b.place && holds(a));
    let is_atomic = |it: &Event| it.location.is_some_and(|x| x < ATOMICS);

    let sb = relation(&|a, b| a.place.0 == b.place.0 && a.place.1 < b.place.1);
    let rf = relation(&|a, b| b.source == Some(Source::Write(a.place)));
    let mo = Relation::new(events.len(), |a, b| {
        orders
            .iter()
            .any(|order| order.iter().skip_while(|&&it| it != a).skip(1).any(|&it| it == b))
    });
    let reads_initial = relation(&|a, b| {
        a.source == Some(Source::Initial) && a.location == b.location && b.written.is_some()
    });
    let distinct = relation(&|a, b| a.place != b.place);
    let atomic = only(&is_atomic);
    let rb = atomic.then(rf.inverse().then(mo) | reads_initial) & distinct;
    let eco = (atomic.then(rf) | mo | rb).closure();
    // An update reads the write right before its own.
    if !rb.then(mo).is_irreflexive() || !eco.is_irreflexive() {
        return;
    }

    let fence = only(&|it| it.location.is_none());
    let (all, accesses) = (only(&|_| true), only(&|it| it.location.is_some_and(|x| x < CELL)));
    let release_sequence = all | rf.then(only(&|it| it.written.is_some())).closure();
    let releases = only(&|it| matches!(it.order, Release | AcqRel | SeqCst))
        .then(accesses | fence.then(sb).then(atomic));
    let acquires = (accesses | atomic.then(sb).then(fence))
        .then(only(&|it| matches!(it.order, Acquire | AcqRel | SeqCst)));
    let sw = releases.then(release_sequence).then(rf).then(acquires);
    let hb = (sb | sw).closure();
    if !hb.then(all | eco).is_irreflexive() {
        return;
    }

    let seq_cst = only(&|it| it.order == SeqCst);
    let strongly_before =
        (sb | (seq_cst & atomic).then(sw).then(seq_cst & atomic) | sb.then(hb).then(sb)).closure();
    let by_coherence = (all | fence.then(hb)).then(eco).then(all | hb.then(fence));
    if !seq_cst.then(strongly_before | by_coherence).then(seq_cst).closure().is_irreflexive() {
        return;
    }

    let conflicts = relation(&|a, b| {
        a.location == Some(CELL) && b.location == Some(CELL) && a.written.is_some()
    }) & distinct;
    truth.has_race |= conflicts & (hb | hb.inverse()) != conflicts;
    truth.has_deadlock |= is_blocked;
    truth.executions += 1;
    let mut seen = vec![Vec::new(); program.len()];
    for (id, event) in events.iter().enumerate() {
        let earlier =
            (0..events.len()).filter(|&write| conflicts.holds(write, id) && hb.holds(write, id));
        let latest = earlier.reduce(|a, b| if hb.holds(a, b) { b } else { a });
        let reads_cell = event.location == Some(CELL) && event.written.is_none();
        seen[event.place.0].extend(
            event
                .read
                .or(reads_cell.then(|| latest.and_then(|it| events[it].written).unwrap_or(0))),
        );
    }
    let last =
        std::array::from_fn(|x| orders[x].last().and_then(|&it| events[it].written).unwrap_or(0));
    let fewest = truth.outcomes.entry((seen, last)).or_insert(usize::MAX);
    *fewest = (*fewest).min(fewest_preemptions(events, sb | rf));
}

/// Over all schedules in which each event comes after what it `depends` on. To leave a thread that
/// has ended costs nothing, and nor does one whose next lock is held.
fn fewest_preemptions(events: &[Event], depends: Relation) -> usize {
    let is_done = |done: u32, event: usize| done >> event & 1 == 1;
    let mut queue = BTreeSet::from([(0, 0_u32, usize::MAX)]);
    let mut seen = BTreeSet::new();
    while let Some((cost, done, current)) = queue.pop_first() {
        let left = || (0..events.len()).filter(|&it| !is_done(done, it));
        if left().next().is_none() {
            return cost;
        } else if !seen.insert((done, current)) {
            continue;
        }
        let is_held = |lock: &Event| {
            let steps = (0..events.len())
                .filter(|&it| is_done(done, it) && events[it].location == lock.location);
            lock.source.is_some() && lock.read.is_none() && steps.count() % 2 == 1
        };
        let could_go_on = left()
            .find(|&it| events[it].place.0 == current)
            .is_some_and(|it| !is_held(&events[it]));
        for next in left().filter(|&next| left().all(|other| !depends.holds(other, next))) {
            let thread = events[next].place.0;
            queue.insert((
                cost + usize::from(could_go_on && thread != current),
                done | 1 << next,
                thread,
            ));
        }
    }
    unreachable!("reads come after their writes")
}

/// A row of bits for each event, and the number of events.
#[derive(Clone, Copy, PartialEq)]
struct Relation([u32; 24], usize);

impl Relation {
    fn new(size: usize, holds: impl Fn(usize, usize) -> bool) -> Self {
        let mut rows = [0; 24];
        for (a, row) in rows.iter_mut().enumerate().take(size) {
            *row = (0..size).fold(0, |row, b| row | u32::from(holds(a, b)) << b);
        }
        Self(rows, size)
    }

    fn holds(&self, a: usize, b: usize) -> bool {
        self.0[a] >> b & 1 == 1
    }

    fn inverse(self) -> Self {
        Self::new(self.1, |a, b| self.holds(b, a))
    }

    fn then(self, other: Self) -> Self {
        let mut rows = [0; 24];
        for (a, row) in rows.iter_mut().enumerate().take(self.1) {
            let mut between = self.0[a];
            while between != 0 {
                *row |= other.0[between.trailing_zeros() as usize];
                between &= between - 1;
            }
        }
        Self(rows, self.1)
    }

    fn closure(self) -> Self {
        let longer = self | self.then(self);
        if longer == self { self } else { longer.closure() }
    }

    fn is_irreflexive(&self) -> bool {
        (0..self.1).all(|a| !self.holds(a, a))
    }
}

impl BitOr for Relation {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] | other.0[a]), self.1)
    }
}

impl BitAnd for Relation {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|a| self.0[a] & other.0[a]), self.1)
    }
}

fn product<T: Clone>(choices: Vec<Vec<T>>) -> impl Iterator<Item = Vec<T>> {
    (0..choices.iter().map(Vec::len).product()).map(move |mut number: usize| {
        let pick = |among: &Vec<T>| {
            let picked = among[number % among.len()].clone();
            number /= among.len();
            picked
        };
        choices.iter().map(pick).collect()
    })
}

fn permutations(items: Vec<usize>) -> Vec<Vec<usize>> {
    items.into_iter().fold(vec![Vec::new()], |shorter, item| {
        let insert = |order: &Vec<usize>, at| [&order[..at], &[item], &order[at..]].concat();
        shorter
            .iter()
            .flat_map(|order| (0..=order.len()).map(move |at| insert(order, at)))
            .collect()
    })
}

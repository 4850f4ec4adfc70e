//! The scheduler for processes that share a few threads, by work stealing.
//!
//! A task is in one place at a time: in its own slot while it is idle, in one thread's queue while
//! it is ready, or with the worker that gives it a turn. So two threads never step one process.
//!
//! A woken task joins the queue of the thread that wrote to it, and a chain of messages costs no
//! switch between threads. A thread with an empty queue sleeps. While any thread works, one sleeper
//! wakes now and then to steal the tasks that queue behind it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::mail::Waker;
use super::sync::{AtomicU64, Condvar, Mutex, spin_wait};
use super::task::{Task, Turn};
use super::worker::{Scheduler, Schedulers};
use crate::actor::{ProcessId, ProcessSet};
use crate::drivers::network::{Time, nanos};

/// About the longest that a ready task waits while a thread sleeps.
const STEAL_EVERY: Time = 250_000;
const NEVER: Time = Time::MAX;

type PaddedMutex<T> = CachePadded<Mutex<T>>;

struct Pool {
    /// By process.
    idle: Vec<PaddedMutex<Option<Box<dyn Task>>>>,
    /// By thread.
    ready: Vec<PaddedMutex<VecDeque<Box<dyn Task>>>>,
    state: Mutex<State>,
    wake_up: Condvar,
    /// A copy of the first timer, which spares most turns the mutex. No thread sleeps on its word.
    first_timer: AtomicU64,
}

struct State {
    /// When to wake which process. Mail from outside the run sets a timer to 0.
    timers: BTreeSet<(Time, ProcessId)>,
    /// By process.
    timer_of: Vec<Time>,
    /// When which sleeping thread will wake by itself.
    alarms: BTreeSet<(Time, usize)>,
    threads_awake: usize,
    tasks_left: usize,
}

/// One thread of the pool.
struct Shared {
    me: usize,
    pool: Arc<Pool>,
    /// On their way into this thread's queue.
    woken: Vec<Box<dyn Task>>,
    /// Whether it has left its queue empty. Other threads only take from it.
    is_queue_empty: bool,
}

pub(super) fn schedulers(tasks: Vec<Box<dyn Task>>, threads: usize) -> Schedulers {
    let state = State {
        timers: BTreeSet::new(),
        timer_of: vec![NEVER; tasks.len()],
        alarms: BTreeSet::new(),
        threads_awake: threads,
        tasks_left: tasks.len(),
    };
    let idle = tasks.iter().map(|_| Mutex::new(None).into()).collect();
    let mut queues: Vec<_> = (0..threads).map(|_| VecDeque::new()).collect();
    for task in tasks {
        queues[task.id() % threads].push_back(task);
    }
    let pool = Arc::new(Pool {
        idle,
        ready: queues.into_iter().map(|queue| Mutex::new(queue).into()).collect(),
        state: Mutex::new(state),
        wake_up: Condvar::default(),
        first_timer: AtomicU64::new(NEVER),
    });
    let scheduler = |me| {
        Box::new(Shared { me, pool: Arc::clone(&pool), woken: Vec::new(), is_queue_empty: false })
            as _
    };
    ((0..threads).map(scheduler).collect(), pool)
}

impl Pool {
    /// Only ever makes a timer earlier. A task that wakes too soon just sets it again.
    fn set_timer(&self, state: &mut State, process: ProcessId, time: Time) {
        let former = state.timer_of[process];
        if time < former {
            state.timers.remove(&(former, process));
            state.timers.insert((time, process));
            state.timer_of[process] = time;
            self.first_timer.store(earliest(&state.timers), Relaxed);
        }
    }
}

impl Waker for Pool {
    fn wake(&self, process: ProcessId) {
        let mut state = self.state.lock();
        self.set_timer(&mut state, process, 0);
        let are_all_asleep = state.threads_awake == 0;
        drop(state);
        if are_all_asleep {
            self.wake_up.notify_one();
        }
    }
}

impl Scheduler for Shared {
    fn put_back(&mut self, task: Box<dyn Task>, turn: Turn, receivers: &ProcessSet) {
        self.take_from_idle(receivers);
        let Turn::Idle { until, .. } = turn else { return self.woken.push(task) };
        let id = task.id();
        let mut slot = self.pool.idle[id].lock();
        // Under the slot's mutex: either this sees the mail, or its sender finds the task there.
        if task.has_mail() {
            return self.woken.push(task);
        }
        *slot = Some(task);
        drop(slot);
        if let Some(time) = until {
            self.pool.set_timer(&mut self.pool.state.lock(), id, time);
        }
    }

    fn retire(&mut self, receivers: &ProcessSet) {
        self.take_from_idle(receivers);
        self.pool.state.lock().tasks_left -= 1;
    }

    fn next(&mut self, start: Instant) -> Option<Box<dyn Task>> {
        if let Some(task) = self.take_ready(start) {
            return Some(task);
        }
        let timer = self.pool.first_timer.load(Relaxed);
        let has_outside_mail_or_earlier_timer = || self.pool.first_timer.load(Relaxed) < timer;
        if spin_wait(instant(start, timer), has_outside_mail_or_earlier_timer)
            && let Some(task) = self.take_ready(start)
        {
            return Some(task);
        }
        loop {
            self.sleep(start)?;
            if let Some(task) = self.take_ready(start).or_else(|| self.steal(start)) {
                self.ensure_standby(start);
                return Some(task);
            }
        }
    }
}

impl Shared {
    fn take_from_idle(&mut self, processes: &ProcessSet) {
        for process in processes.iter() {
            self.woken.extend(self.pool.idle[process].lock().take());
        }
    }

    fn take_ready(&mut self, start: Instant) -> Option<Box<dyn Task>> {
        if self.pool.first_timer.load(Relaxed) != NEVER {
            self.fire_timers(nanos(start.elapsed()));
        }
        // A chain of messages leaves nothing to steal, and so needs no mutex.
        if self.is_queue_empty && self.woken.len() == 1 {
            return self.woken.pop();
        }
        let mut queue = self.pool.ready[self.me].lock();
        for task in self.woken.drain(..) {
            queue.push_back(task);
        }
        self.is_queue_empty = queue.len() <= 1;
        queue.pop_front()
    }

    fn fire_timers(&mut self, now: Time) {
        if self.pool.first_timer.load(Relaxed) > now {
            return;
        }
        let state = &mut *self.pool.state.lock();
        while earliest(&state.timers) <= now
            && let Some((_, process)) = state.timers.pop_first()
        {
            state.timer_of[process] = NEVER;
            self.woken.extend(self.pool.idle[process].lock().take());
        }
        self.pool.first_timer.store(earliest(&state.timers), Relaxed);
    }

    /// Takes the older half of the first queue that has any tasks.
    fn steal(&mut self, start: Instant) -> Option<Box<dyn Task>> {
        let (before, after) = self.pool.ready.split_at(self.me);
        for queue in after[1..].iter().chain(before) {
            let mut queue = queue.lock();
            let half = queue.len().div_ceil(2);
            self.woken.extend(queue.drain(..half));
            if half > 0 {
                break;
            }
        }
        self.take_ready(start)
    }

    /// Sleeps until there may be work. Returns `None` once every task has stopped.
    fn sleep(&self, start: Instant) -> Option<()> {
        let mut state = self.pool.state.lock();
        let (now, timer) = (nanos(start.elapsed()), earliest(&state.timers));
        if state.tasks_left > 0 && timer > now {
            state.threads_awake -= 1;
            let steal = if state.threads_awake > 0 { now + STEAL_EVERY } else { NEVER };
            // One alarm is enough, since the thread that it wakes sees to the next.
            let alarm = Some(timer.min(steal)).filter(|&time| time < earliest(&state.alarms));
            let alarm = alarm.unwrap_or(NEVER);
            state.alarms.insert((alarm, self.me));
            (state, _) = self.pool.wake_up.wait(state, instant(start, alarm));
            state.alarms.remove(&(alarm, self.me));
            state.threads_awake += 1;
        }
        if state.tasks_left == 0 {
            // Each thread that ends wakes the next.
            self.pool.wake_up.notify_one();
            return None;
        }
        Some(())
    }

    /// This thread is about to work, maybe for long. So one of the sleepers must wake soon.
    fn ensure_standby(&self, start: Instant) {
        let alarm = earliest(&self.pool.state.lock().alarms);
        if alarm > nanos(start.elapsed()) + STEAL_EVERY {
            self.pool.wake_up.notify_one();
        }
    }
}

fn earliest(times: &BTreeSet<(Time, usize)>) -> Time {
    times.first().map_or(NEVER, |&(time, _)| time)
}

fn instant(start: Instant, time: Time) -> Option<Instant> {
    start.checked_add(Duration::from_nanos(time)).filter(|_| time != NEVER)
}

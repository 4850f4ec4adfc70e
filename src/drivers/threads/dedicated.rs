//! The default scheduler: a thread for each process, which sleeps while the process is idle.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::mail::Waker;
use super::sync::{Parker, Unparker, spin_wait};
use super::task::{Task, Turn};
use super::throttle::{Listener, Throttle};
use super::worker::{Scheduler, Schedulers};
use crate::actor::{ProcessId, ProcessSet};

struct Dedicated {
    /// Between two turns, with the end of the last.
    task: Option<(Box<dyn Task>, Turn)>,
    parker: Parker,
    unparkers: Arc<Vec<Unparker>>,
    listener: Listener,
}

pub(super) fn schedulers(tasks: Vec<Box<dyn Task>>) -> Schedulers {
    let parkers: Vec<_> = tasks.iter().map(|_| Parker::new()).collect();
    let unparkers = Arc::new(Vec::from_iter(parkers.iter().map(Parker::unparker).cloned()));
    let throttle = Arc::new(Throttle::new());
    let scheduler = |(task, parker): (Box<dyn Task>, _)| {
        let listener = Listener::new(task.id(), Arc::clone(&throttle));
        let (task, unparkers) = (Some((task, Turn::Busy)), Arc::clone(&unparkers));
        Box::new(Dedicated { task, parker, unparkers, listener }) as _
    };
    (tasks.into_iter().zip(parkers).map(scheduler).collect(), unparkers)
}

impl Waker for Vec<Unparker> {
    fn wake(&self, process: ProcessId) {
        self[process].unpark();
    }
}

impl Dedicated {
    fn wake(&self, processes: &ProcessSet) {
        processes.iter().for_each(|process| self.unparkers.wake(process));
    }
}

impl Scheduler for Dedicated {
    fn put_back(&mut self, task: Box<dyn Task>, turn: Turn, receivers: &ProcessSet) {
        self.wake(receivers);
        let is_only_listening = task.is_only_listening();
        if let Turn::Idle { messages, .. } = turn {
            self.listener.count(messages);
        }
        if !receivers.is_empty() || !is_only_listening {
            self.listener.end_silence();
        }
        if is_only_listening && turn != Turn::Busy {
            self.listener.fall_silent();
        }
        self.task = Some((task, turn));
    }

    fn retire(&mut self, receivers: &ProcessSet) {
        self.wake(receivers);
    }

    fn next(&mut self, start: Instant) -> Option<Box<dyn Task>> {
        let (task, turn) = self.task.take()?;
        let Turn::Idle { until, .. } = turn else { return Some(task) };
        let deadline = until.and_then(|due| start.checked_add(Duration::from_nanos(due)));
        if !spin_wait(deadline, || task.has_mail()) {
            self.listener.release_permit();
            // The first park may return at once, for mail that has been taken since.
            while !task.has_mail() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
                match deadline {
                    Some(deadline) => self.parker.park_deadline(deadline),
                    None => self.parker.park(),
                }
            }
        }
        Some(task)
    }
}

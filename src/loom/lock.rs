//! What loom sees of a cluster: its calls and releases, and accesses only where they can race.

use std::fmt;
use std::sync::Arc;

use loom::sync::atomic::{AtomicUsize, Ordering};
use loom::thread::{self, Thread};
use parking_lot::Mutex;

use super::panics::has_failed;
use super::state::{Borrower, State};
use super::transcript::{Action, Actor};
use crate::actor::ProcessId;
use crate::error::{Error, Result};
use crate::guard::{Endpoint, EntryResult, Holder, Pass, Site, Usage, Wait};
use crate::trace::abridge_note;

/// Where the failure of an algorithm becomes a panic.
pub(super) const FILE: &str = file!();

pub(super) struct Lock<T> {
    /// Never held while loom may switch threads.
    pub(super) state: Mutex<State>,
    pub(super) value: Mutex<Option<T>>,
    /// Every change of the state begins with a write to this, so loom tries them in every order.
    turn: AtomicUsize,
    /// While there is only ever one guard, an access races with nothing, and merely reads this.
    /// Whoever ends that time writes it, so loom goes back and tries that before each access too.
    contest: AtomicUsize,
}

/// One process's way to the lock.
pub(super) struct Connection<T> {
    pub(super) process: ProcessId,
    pub(super) lock: Arc<Lock<T>>,
}

impl<T> Lock<T> {
    pub(super) fn new(state: State, value: T) -> Self {
        Self { state: state.into(), value: Some(value).into(), turn: 0.into(), contest: 0.into() }
    }

    /// Lets loom switch threads, then makes the change, and wakes those who can go on after it.
    pub(super) fn step<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        self.turn.fetch_add(1, Ordering::AcqRel);
        let mut state = self.state.lock();
        let was_contested = state.is_contested;
        let result = change(&mut state);
        state.take_woken().iter().for_each(Thread::unpark);
        let begins_contest = state.is_contested && !was_contested;
        let problem = state.problem();
        drop(state);
        if let Some(problem) = problem.filter(|_| !std::thread::panicking()) {
            panic!("{problem}");
        }
        if begins_contest {
            self.contest.fetch_add(1, Ordering::Relaxed);
        }
        result
    }

    /// Runs `work` in a step in which nobody has the value, and it need not wait for another
    /// reason. It fails at once if `refusal` does.
    pub(super) fn when_given_back<R>(
        &self,
        actor: &Actor,
        must_wait: impl Fn(&State) -> bool,
        mut refusal: impl FnMut(&mut State) -> Result<()>,
        mut work: impl FnMut(&mut State) -> R,
    ) -> Result<R> {
        let must_wait = |state: &State| state.borrower.is_some() || must_wait(state);
        loop {
            let outcome = self.step(|state| {
                refusal(state)?;
                if !must_wait(state) {
                    return Ok(Some(work(state)));
                }
                state.record(actor, Action::WaitsForValue);
                Ok(None)
            });
            if let Some(outcome) = outcome.transpose() {
                let last_access = self.state.lock().last_access.take_if(|_| outcome.is_ok());
                last_access.inspect(|it| drop(it.lock()));
                return outcome;
            }
            // The step may have let the borrower run.
            if must_wait(&self.state.lock()) {
                self.sleep_among(|state| &mut state.next_borrowers);
            }
        }
    }

    /// Parks this thread until a step takes it out of `sleepers`.
    fn sleep_among(&self, sleepers: fn(&mut State) -> &mut Vec<Thread>) {
        let (me, mut was_unparked_by_model) = (thread::current(), false);
        sleepers(&mut self.state.lock()).push(me.clone());
        thread::park();
        while sleepers(&mut self.state.lock()).iter().any(|sleeper| sleeper.id() == me.id()) {
            was_unparked_by_model = true;
            thread::park();
        }
        // That was meant for a `park` of the model's own.
        if was_unparked_by_model {
            me.unpark();
        }
    }
}

impl State {
    pub(super) fn refuse_own_access(&self, actor: &Actor, deed: &str) -> Result<()> {
        match &self.borrower {
            Some(own) if own.thread == actor.thread.id() => Err(Error::own_access(deed, own.site)),
            _ => Ok(()),
        }
    }
}

impl<T> Connection<T> {
    fn wait_for_answer(&self, actor: &Actor) -> Result<Pass> {
        let (state, me) = (&self.lock.state, actor.thread.id());
        loop {
            if let Some(answer) = state.lock().take_answer(me) {
                return answer;
            }
            // To ask an algorithm and to enter are two steps, since others can ask in between.
            if state.lock().has_algorithm() {
                self.lock.step(|state| state.try_to_enter(me));
            }
            if let Some(answer) = state.lock().take_answer(me) {
                return answer;
            }
            self.lock.sleep_among(|state| &mut state.sleepers);
        }
    }
}

impl<T: Send> Endpoint<T> for Connection<T> {
    fn process(&self) -> ProcessId {
        self.process
    }

    fn acquire(&self, wait: Wait, site: Site) -> Result<Pass> {
        if has_failed() {
            return Err(Error::ShutDown);
        }
        let actor = Actor::here(self.process, Some(site));
        let (transcript, lock) = {
            let state = self.lock.state.lock();
            (Arc::clone(&state.transcript), state.lock)
        };
        let backoff = transcript.lock().retries.backoff_of(actor.thread.id());
        backoff.show();
        self.lock.step(|state| state.arrive(&actor, wait));
        let answer = self.wait_for_answer(&actor);
        let has_given_up = matches!(answer, Err(Error::Timeout | Error::WouldBlock));
        transcript.lock().retries.count(actor.thread.id(), lock, has_given_up);
        answer
    }

    fn borrow(&self, holder: Holder, is_repair: bool, site: Site) -> Result<()> {
        if has_failed() {
            return Err(Error::ShutDown);
        }
        let actor = Actor::here(self.process, Some(site));
        let refusal = |state: &mut State| {
            let checked =
                state.refuse_own_access(&actor, "accesses the value again").and_then(|()| {
                    if state.is_open_to(holder) {
                        state.seen.check(holder, is_repair)
                    } else {
                        Err(Error::ShutDown)
                    }
                });
            checked.map_err(|error| state.fail(&actor, error))
        };
        let lend = |state: &mut State| {
            let line = state.record(&actor, Action::Accesses { writes: false });
            state.borrower = Some(Borrower { thread: actor.thread.id(), site, line });
        };
        if !self.lock.state.lock().is_contested {
            self.lock.contest.load(Ordering::Relaxed);
            let state = &mut *self.lock.state.lock();
            if !state.is_contested && state.borrower.is_none() {
                return refusal(state).map(|()| lend(state));
            }
        }
        self.lock.when_given_back(&actor, |_| false, refusal, lend)
    }

    fn value(&self) -> &Mutex<Option<T>> {
        &self.lock.value
    }

    fn give_back(&self, holder: Holder, usage: Usage) {
        let give_back = |state: &mut State| {
            state.seen.used(holder, usage);
            if let Some(Borrower { line, thread, .. }) = state.borrower.take() {
                let writes = usage != Usage::Read;
                state.note_use(holder, thread, writes);
                state.transcript.lock().lines[line].action = Action::Accesses { writes };
            }
        };
        if has_failed() {
            return;
        }
        if !self.lock.state.lock().is_contested {
            // No other thread knows this mutex yet, so to pass it adds no schedule.
            let end = Arc::new(loom::sync::Mutex::new(()));
            drop(end.lock());
            let state = &mut *self.lock.state.lock();
            if !state.is_contested {
                state.last_access = Some(end);
                return give_back(state);
            }
        }
        self.lock.step(give_back);
    }

    fn adopt(&self, _holder: Holder) {}

    fn note(&self, _holder: Holder, text: &dyn fmt::Display, site: Site) {
        if !has_failed() {
            let note = Action::Notes(abridge_note(text));
            self.lock.state.lock().record(&Actor::here(self.process, Some(site)), note);
        }
    }

    fn release(&self, holder: Holder, outcome: EntryResult, poisons: bool) {
        if has_failed() {
            return;
        }
        let actor = Actor::here(self.process, None);
        self.lock.step(|state| {
            if poisons {
                state.seen.poison(holder);
            }
            state.record(&actor, Action::Releases { poisons });
            state.release(&actor, holder, outcome);
        });
    }
}

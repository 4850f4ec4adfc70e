//! What a checker sees of a cluster: its calls and releases, and accesses only where they can race.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::engine::{Thread, Turns, has_failed};
use super::state::{Borrower, State};
use super::transcript::{Action, Actor};
use crate::actor::ProcessId;
use crate::error::{Error, Result};
use crate::guard::{Endpoint, EntryResult, Holder, Mode, Pass, Purpose, Site, Usage, Value, Wait};
use crate::model::api::sync::monitor::Inside;
use crate::trace::abridge_note;

/// Where the failure of an algorithm becomes a panic.
pub(super) const FILE: &str = file!();

pub(super) struct Lock<T> {
    /// Never held while the checker may switch threads.
    pub(super) state: Mutex<State>,
    pub(super) value: Value<T>,
    turns: Turns,
}

/// One process's way to the lock.
pub(super) struct Connection<T> {
    pub(super) process: ProcessId,
    pub(super) lock: Arc<Lock<T>>,
}

impl<T> Lock<T> {
    #[track_caller]
    pub(super) fn new(mut state: State, value: T) -> Self {
        let turns = Turns::new();
        // The short cut for accesses saves loom schedules, but reads the state outside a step.
        state.is_contested = matches!(turns, Turns::Model(_));
        Self { state: state.into(), value: Value::new(value), turns }
    }

    /// Lets the checker switch threads, then makes the change, and wakes those who can go on.
    pub(super) fn step<R>(&self, actor: &Actor, change: impl FnOnce(&mut State) -> R) -> R {
        let mut turn = self.turns.take(actor.site);
        let mut state = self.state.lock();
        let was_contested = state.is_contested;
        let result = change(&mut state);
        let (woken, problem) = (state.take_woken(), state.problem());
        let begins_contest = state.is_contested && !was_contested;
        if !state.transcript.lock().ends_in_giving_up() {
            turn.iter_mut().for_each(Inside::note_change);
        }
        drop(state);
        self.tell(actor);
        woken.iter().for_each(|sleeper| self.turns.wake(sleeper));
        if let Some(problem) = problem.filter(|_| !crate::thread::panicking()) {
            panic!("{problem}");
        }
        if begins_contest {
            self.turns.begin_contest();
        }
        result
    }

    /// In a `dimex::model`, adds to its story what this thread has done since it was last told.
    fn tell(&self, actor: &Actor) {
        let Turns::Model(monitor) = &self.turns else { return };
        let state = self.state.lock();
        let is_over = |line| state.borrowers.iter().all(|borrower| borrower.line != line);
        for (index, line) in state.transcript.lock().lines.iter_mut().enumerate() {
            let is_due = line.actor.thread.id() == actor.thread.id() && is_over(index);
            if is_due && !std::mem::replace(&mut line.is_told, true) {
                let has_name = !matches!(line.action, Action::Notes(_) | Action::Fails { .. });
                if let Some(deed) = line.deed("{}", "the value of {}") {
                    monitor.tell(deed, has_name, line.actor.site.map(Site::location));
                }
            }
        }
    }

    /// Runs `work` in a step in which no borrower is in the way of `purpose`, and it need not wait for another
    /// reason. It fails at once if `refusal` does.
    pub(super) fn when_given_back<R>(
        &self,
        actor: &Actor,
        purpose: Purpose,
        must_wait: impl Fn(&State) -> bool,
        mut refusal: impl FnMut(&mut State) -> Result<()>,
        mut work: impl FnMut(&mut State) -> R,
    ) -> Result<R> {
        let must_wait =
            |state: &State| state.in_the_way_of(purpose).next().is_some() || must_wait(state);
        loop {
            let outcome = self.step(actor, |state| {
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
                self.sleep_among(actor, |state| &mut state.next_borrowers);
            }
        }
    }

    /// Sleeps until a step takes this thread out of `sleepers`.
    fn sleep_among(&self, actor: &Actor, sleepers: fn(&mut State) -> &mut Vec<Thread>) {
        let is_me = |sleeper: &Thread| sleeper.id() == actor.thread.id();
        sleepers(&mut self.state.lock()).push(actor.thread.clone());
        self.turns.sleep(actor.site, || sleepers(&mut self.state.lock()).iter().any(is_me));
        self.tell(actor);
    }
}

impl State {
    pub(super) fn refuse_own_access(
        &self,
        actor: &Actor,
        purpose: Purpose,
        deed: &str,
    ) -> Result<()> {
        let own = self.in_the_way_of(purpose).find(|one| one.thread == actor.thread.id());
        own.map_or(Ok(()), |own| Err(Error::own_access(deed, own.site)))
    }

    fn in_the_way_of(&self, purpose: Purpose) -> impl Iterator<Item = &Borrower> {
        self.borrowers.iter().filter(move |other| purpose.excludes(other.purpose))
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
                self.lock.step(actor, |state| state.try_to_enter(me));
            }
            if let Some(answer) = state.lock().take_answer(me) {
                return answer;
            }
            self.lock.sleep_among(actor, |state| &mut state.sleepers);
        }
    }
}

impl<T: Send> Endpoint<T> for Connection<T> {
    fn process(&self) -> ProcessId {
        self.process
    }

    fn acquire(&self, mode: Mode, wait: Wait, site: Site) -> Result<Pass> {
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
        self.lock.step(&actor, |state| state.arrive(&actor, mode, wait));
        let answer = self.wait_for_answer(&actor);
        let has_given_up = matches!(answer, Err(Error::Timeout | Error::WouldBlock));
        transcript.lock().retries.count(actor.thread.id(), lock, has_given_up);
        answer
    }

    fn borrow(&self, holder: Holder, purpose: Purpose, site: Site) -> Result<()> {
        if has_failed() {
            return Err(Error::ShutDown);
        }
        let actor = Actor::here(self.process, Some(site));
        let refusal = |state: &mut State| {
            let checked = state
                .refuse_own_access(&actor, purpose, "accesses the value again")
                .and_then(|()| {
                    if state.is_open_to(holder) {
                        state.seen.check(holder, purpose == Purpose::Repair)
                    } else {
                        Err(Error::ShutDown)
                    }
                });
            checked.map_err(|error| state.fail(&actor, error))
        };
        let lend = |state: &mut State| {
            let line = state.record(&actor, Action::Accesses { writes: false });
            state.borrowers.push(Borrower {
                thread: actor.thread.id(),
                holder,
                purpose,
                site,
                line,
            });
        };
        if !self.lock.state.lock().is_contested {
            self.lock.turns.read_contest();
            let state = &mut *self.lock.state.lock();
            if !state.is_contested && state.borrowers.is_empty() {
                return refusal(state).map(|()| lend(state));
            }
        }
        self.lock.when_given_back(&actor, purpose, |_| false, refusal, lend)
    }

    fn value(&self) -> &Value<T> {
        &self.lock.value
    }

    fn give_back(&self, holder: Holder, usage: Usage) {
        let give_back = |state: &mut State| {
            state.seen.used(holder, usage);
            let borrower = state.borrowers.extract_if(.., |one| one.holder == holder).next();
            if let Some(Borrower { line, thread, .. }) = borrower {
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
        self.lock.step(&Actor::here(self.process, None), give_back);
    }

    fn adopt(&self, _holder: Holder) {}

    fn note(&self, _holder: Holder, text: &dyn fmt::Display, site: Site) {
        if !has_failed() {
            let note = Action::Notes(abridge_note(text));
            let actor = Actor::here(self.process, Some(site));
            self.lock.state.lock().record(&actor, note);
            self.lock.tell(&actor);
        }
    }

    fn release(&self, holder: Holder, outcome: EntryResult, poisons: bool) {
        if has_failed() {
            return;
        }
        let actor = Actor::here(self.process, None);
        self.lock.step(&actor, |state| {
            if poisons {
                state.seen.poison(holder);
            }
            state.record(&actor, Action::Releases { poisons });
            state.release(&actor, holder, outcome);
        });
    }
}

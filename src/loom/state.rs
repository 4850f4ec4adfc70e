//! One cluster of a model: who waits, who holds, and who is next. A checker sees none of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::engine::{Thread, ThreadId};
use super::orders::{Move, Position};
use super::transcript::{Action, Actor, Shared};
use crate::actor::ProcessId;
use crate::error::{Error, Result};
use crate::guard::{
    EntryResult, FencingToken, Holder, Mode, Pass, Purpose, ResourceStats, Site, Wait,
};

pub(super) struct State {
    pub(super) transcript: Shared,
    /// Its place among the transcript's locks.
    pub(super) lock: usize,
    pub(super) grants: Grants,
    pub(super) seen: ResourceStats,
    pub(super) completed: u64,
    pub(super) latest_token: FencingToken,
    pub(super) is_open: bool,
    /// The shutdown is over, so not even a writer may go on.
    pub(super) is_value_taken: bool,
    /// Two guards have existed at once, or the cluster has shut down.
    pub(super) is_contested: bool,
    pub(super) borrowers: Vec<Borrower>,
    /// Passed at the end of the latest access, if that took no step. Whoever passes it next sees all
    /// that the access did.
    pub(super) last_access: Option<Arc<loom::sync::Mutex<()>>>,
    /// The guards that have written, each with the thread that used it last.
    writers: Vec<(Holder, ThreadId)>,
    /// The threads that are parked until the value is given back, or a writer has finished.
    pub(super) next_borrowers: Vec<Thread>,
    /// The callers that are parked.
    pub(super) sleepers: Vec<Thread>,
    /// In order of arrival.
    callers: Vec<Caller>,
    answers: Vec<(ThreadId, Result<Pass>)>,
    /// The processes that have asked for their callers, and have not entered.
    asking: BTreeMap<ProcessId, Mode>,
    holders: Vec<Holder>,
}

/// Who decides which process enters.
pub(super) enum Grants {
    InOrderOfArrival,
    ToAll,
    ByAlgorithm(Position),
}

pub(super) struct Borrower {
    pub(super) thread: ThreadId,
    pub(super) holder: Holder,
    pub(super) purpose: Purpose,
    pub(super) site: Site,
    /// Its line in the transcript.
    pub(super) line: usize,
}

struct Caller {
    actor: Actor,
    mode: Mode,
    wait: Wait,
}

impl State {
    pub(super) fn new(
        transcript: Shared,
        lock: usize,
        grants: Grants,
        seen: ResourceStats,
    ) -> Self {
        Self {
            transcript,
            lock,
            grants,
            seen,
            completed: 0,
            latest_token: FencingToken::default(),
            is_open: true,
            is_value_taken: false,
            is_contested: false,
            borrowers: Vec::new(),
            last_access: None,
            writers: Vec::new(),
            next_borrowers: Vec::new(),
            sleepers: Vec::new(),
            callers: Vec::new(),
            answers: Vec::new(),
            asking: BTreeMap::new(),
            holders: Vec::new(),
        }
    }

    pub(super) fn record(&self, actor: &Actor, action: Action) -> usize {
        self.transcript.lock().add(self.lock, actor, action)
    }

    pub(super) fn fail(&self, actor: &Actor, error: Error) -> Error {
        let is_fenced = matches!(error, Error::Fenced(_));
        self.record(actor, Action::Fails { error: error.to_string(), is_fenced });
        error
    }

    pub(super) fn arrive(&mut self, actor: &Actor, mode: Mode, wait: Wait) {
        let mode = if self.seen.occupancy.readers_share() { mode } else { Mode::Write };
        let caller = Caller { actor: actor.clone(), mode, wait };
        if !self.is_open {
            return self.answer(&caller, Err(self.fail(actor, Error::ShutDown)));
        }
        // A timed call does ask a real algorithm, which then has a request that nobody waits for.
        let can_give_up = wait == Wait::WhileFree || !self.has_algorithm();
        let is_kept_out = self.must_queue(&caller, &self.callers);
        if can_give_up && is_kept_out && wait != Wait::UntilGranted {
            return self.give_up(&caller);
        }
        if self.has_algorithm() || is_kept_out {
            self.record(actor, Action::Asks);
        }
        self.callers.push(caller);
        self.serve();
    }

    /// The caller enters now if the algorithm lets it in some order of the messages.
    pub(super) fn try_to_enter(&mut self, thread: ThreadId) {
        let Some(place) = self.place_of(thread) else { return };
        if self.may_enter(place) {
            self.enter(place);
        } else if self.must_give_up(&self.callers[place]) {
            let caller = self.callers.remove(place);
            let process = caller.actor.process;
            self.give_up(&caller);
            let next = self.callers.iter().find(|other| other.actor.process == process);
            if self.asking.get(&process).is_some_and(|&mode| next.is_none_or(|it| it.mode != mode))
            {
                self.asking.remove(&process);
                self.make(&caller.actor, Move::GiveUp);
                self.serve();
            }
        }
    }

    pub(super) fn release(&mut self, actor: &Actor, holder: Holder, outcome: EntryResult) {
        self.writers.retain(|(writer, _)| *writer != holder);
        if self.is_open {
            self.holders.retain(|other| *other != holder);
            self.completed += u64::from(outcome == EntryResult::Completed);
            self.seen.exit(holder.process);
            self.make(actor, Move::Leave);
            self.serve();
        }
    }

    pub(super) fn note_use(&mut self, holder: Holder, thread: ThreadId, writes: bool) {
        match self.writers.iter_mut().find(|(writer, _)| *writer == holder) {
            Some((_, user)) => *user = thread,
            None => self.writers.extend(writes.then_some((holder, thread))),
        }
    }

    /// While a shutdown waits, the guards that have written may finish.
    pub(super) fn is_open_to(&self, holder: Holder) -> bool {
        self.is_open || (!self.is_value_taken && self.writers().any(|(one, _)| one == holder))
    }

    /// Those that are neither gone nor fenced off.
    pub(super) fn writers(&self) -> impl Iterator<Item = (Holder, ThreadId)> {
        self.writers.iter().copied().filter(|(writer, _)| self.seen.is_current(*writer))
    }

    pub(super) fn close(&mut self) {
        (self.is_open, self.is_contested) = (false, true);
        for caller in std::mem::take(&mut self.callers) {
            self.answer(&caller, Err(self.fail(&caller.actor, Error::ShutDown)));
        }
    }

    /// Each process asks for its first caller, and an ideal lock lets in all that it can.
    pub(super) fn serve(&mut self) {
        for (actor, mode) in
            Vec::from_iter(self.callers.iter().map(|it| (it.actor.clone(), it.mode)))
        {
            if !self.is_held_at(actor.process) && !self.asking.contains_key(&actor.process) {
                self.asking.insert(actor.process, mode);
                self.make(&actor, Move::Ask(mode));
            }
        }
        while !self.has_algorithm()
            && let Some(place) = (0..self.callers.len()).find(|&place| self.may_enter(place))
        {
            self.enter(place);
        }
    }

    pub(super) fn has_algorithm(&self) -> bool {
        matches!(self.grants, Grants::ByAlgorithm(_))
    }

    /// Why the algorithm fails the model, if it does. An ideal lock overlaps only when asked to.
    pub(super) fn problem(&self) -> Option<String> {
        let Grants::ByAlgorithm(position) = &self.grants else { return None };
        let overlap = || {
            let overlap = self.seen.occupancy.first_overlap?;
            Some(format!("{} has an overlap: {overlap}", position.algorithm()))
        };
        position.problem().map(|problem| problem.text.clone()).or_else(overlap)
    }

    pub(super) fn take_answer(&mut self, thread: ThreadId) -> Option<Result<Pass>> {
        let place = self.answers.iter().position(|(caller, _)| *caller == thread)?;
        Some(self.answers.swap_remove(place).1)
    }

    /// The parked threads that can go on.
    pub(super) fn take_woken(&mut self) -> Vec<Thread> {
        let can_go_on = |thread: &Thread| {
            self.place_of(thread.id()).is_none_or(|place| {
                self.may_enter(place) || self.must_give_up(&self.callers[place])
            })
        };
        let (mut woken, sleepers): (Vec<_>, _) = self.sleepers.iter().cloned().partition(can_go_on);
        self.sleepers = sleepers;
        if self.borrowers.is_empty() {
            woken.append(&mut self.next_borrowers);
        }
        woken
    }

    fn place_of(&self, thread: ThreadId) -> Option<usize> {
        self.callers.iter().position(|caller| caller.actor.thread.id() == thread)
    }

    fn is_held_at(&self, process: ProcessId) -> bool {
        self.holders.iter().any(|holder| holder.process == process)
    }

    /// Whether a guard is in the way of a caller at `process`.
    fn is_kept_out(&self, process: ProcessId, mode: Mode) -> bool {
        let current = self.holders.iter().filter(|one| one.token.epoch == self.latest_token.epoch);
        let current: Vec<_> = current.copied().collect();
        self.is_held_at(process)
            || !matches!(self.grants, Grants::ToAll)
                && self.seen.occupancy.keeps_out(process, mode, &current)
    }

    /// A reader does not join others past a writer who has come `earlier`.
    fn must_queue(&self, caller: &Caller, earlier: &[Caller]) -> bool {
        let follows_writer = earlier.iter().any(|other| other.mode == Mode::Write);
        self.is_kept_out(
            caller.actor.process,
            if follows_writer { Mode::Write } else { caller.mode },
        )
    }

    fn may_enter(&self, place: usize) -> bool {
        let (caller, process) = (&self.callers[place], self.callers[place].actor.process);
        let must_queue = self.must_queue(caller, &self.callers[..place]);
        let is_first = self.callers[..place].iter().all(|other| other.actor.process != process);
        is_first
            && match &self.grants {
                Grants::ByAlgorithm(position) => {
                    // For a reader to pass a writer comes to the same as to arrive before it. To
                    // queue behind it has no such twin, so that is the order to take.
                    let queues = caller.mode == Mode::Read
                        && must_queue
                        && position.may_be_held_back(process);
                    !self.is_held_at(process) && position.may_be_inside(process) && !queues
                }
                Grants::InOrderOfArrival | Grants::ToAll => !must_queue,
            }
    }

    /// To wait a while and get the lock comes to the same as to arrive later, which loom tries too.
    /// This is asked of one that may not enter, so even a reader waits for whoever holds.
    fn must_give_up(&self, caller: &Caller) -> bool {
        caller.wait != Wait::UntilGranted && self.is_kept_out(caller.actor.process, Mode::Write)
    }

    fn give_up(&mut self, caller: &Caller) {
        self.record(&caller.actor, Action::GivesUp(caller.wait));
        let why = if caller.wait == Wait::WhileFree { Error::WouldBlock } else { Error::Timeout };
        self.answer(caller, Err(why));
    }

    fn enter(&mut self, place: usize) {
        let caller = self.callers.remove(place);
        self.latest_token.sequence += 1;
        let holder =
            Holder { process: caller.actor.process, token: self.latest_token, mode: caller.mode };
        self.asking.remove(&holder.process);
        self.make(&caller.actor, Move::Enter { epoch: holder.token.epoch, reads: holder.reads() });
        self.record(&caller.actor, Action::Gets(holder.mode));
        self.holders.push(holder);
        self.is_contested |= self.holders.len() > 1;
        let pass = self.seen.enter(holder, 0, 0);
        self.answer(&caller, Ok(pass));
    }

    fn answer(&mut self, caller: &Caller, answer: Result<Pass>) {
        self.answers.push((caller.actor.thread.id(), answer));
    }

    fn make(&mut self, actor: &Actor, made: Move) {
        // Once the algorithm has failed, the history ends.
        if let Grants::ByAlgorithm(position) = &mut self.grants {
            if position.problem().is_some() {
                return;
            }
            position.follow(actor.process, made);
        }
        self.record(actor, Action::Moves(made));
    }
}

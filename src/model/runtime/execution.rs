//! One run of the user's closure, in which a search picks each step.

use std::cell::OnceCell;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use super::call::{Access, Answer, Call, Cause, Moment, Note, Noted, Span};
use super::coroutine::Coroutine;
use super::data_races::Detector;
use super::loops::Loops;
use super::pulse::Pulse;
use super::rules::{Lesson, Rules};
use super::{context, life, panics};
use crate::model::graph::{Choice, Graph, Op, Request, Role, Site, ThreadId, Words};

/// So many plain accesses in a row, with no event between them, are an endless loop.
const MOST_CALLS_IN_A_STEP: usize = 200_000;

const USUAL_THREADS: usize = 8;

pub(crate) type Progress<T = ()> = Result<T, Box<Cause>>;

/// What one real thread keeps from each execution for the next.
#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) pulse: Arc<Pulse>,
    pub(super) graph: Graph,
    pub(super) loops: Loops,
}

pub(crate) struct Execution<'a> {
    pub(crate) rules: &'a Rules,
    pub(super) workspace: &'a mut Workspace,
    pub(super) threads: Vec<Thread>,
    pub(super) notes: Vec<Note>,
    races: Detector,
    /// The events that count toward [`Rules::max_steps`].
    pub(super) steps: usize,
    is_exploring: bool,
    pub(super) findings: Findings,
}

/// What an execution shows besides a failure.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Findings {
    pub(crate) lesson: Option<Lesson>,
    /// A loop that changes shared data was taken for a wait.
    pub(crate) cut_loop: Option<Site>,
    /// Some loop was taken for a wait.
    pub(crate) wait: Option<Site>,
    pub(crate) has_skipped: bool,
}

pub(super) struct Thread {
    /// `None` until it starts.
    coroutine: Option<Coroutine>,
    /// `None` once it has ended.
    pub(super) next: Option<Request>,
    /// The length of a round of the loop that `next` would repeat, once someone has asked.
    pub(super) round: OnceCell<Option<usize>>,
    pub(super) waiting: Option<Wait>,
    /// For so many more events after a wait it reads only the newest writes.
    pub(super) catches_up: usize,
    /// The count of its events when it began to unwind.
    pub(super) unwinds_after: Option<usize>,
    /// Only destructors are left.
    pub(super) has_ended: bool,
    has_returned: bool,
}

pub(super) struct Wait {
    /// For each event of a round, what it last saw behind the lock.
    pub(super) news: Vec<u64>,
    /// Whether the search relies on it that the loop never gives up.
    pub(super) is_taken_for_endless: bool,
}

impl Workspace {
    pub(crate) fn forget_loops(&mut self) {
        self.loops.forget();
    }
}

impl Findings {
    /// A count whose changes were no events has not synchronised anything. If their order mattered,
    /// a failure may be of our making. So it may if our probing of a loop has run out its clock.
    pub(crate) fn is_sound(&self) -> bool {
        !matches!(self.lesson, Some(Lesson::CountIsContended(_) | Lesson::LoopHasLimit(..)))
    }
}

impl Thread {
    fn new() -> Self {
        Self {
            coroutine: None,
            next: Some(Request::new(Op::Start)),
            round: OnceCell::new(),
            waiting: None,
            catches_up: 0,
            unwinds_after: None,
            has_ended: false,
            has_returned: false,
        }
    }
}

impl<'a> Execution<'a> {
    pub(crate) fn new(rules: &'a Rules, workspace: &'a mut Workspace) -> Self {
        panics::install_hook();
        workspace.graph.reset(rules.limits);
        workspace.loops.clear();
        let model = Arc::clone(&rules.model);
        context::with(|context| {
            context.id = context::fresh_id();
            context.contended_counts.clone_from(&rules.contended_counts);
            context.add_thread(None, 0, rules.site, Box::new(move || model()));
        });
        let mut threads = Vec::with_capacity(USUAL_THREADS);
        threads.push(Thread::new());
        Self {
            rules,
            workspace,
            threads,
            notes: Vec::new(),
            races: Detector::default(),
            steps: 0,
            is_exploring: rules.explores_from_start,
            findings: Findings::default(),
        }
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.workspace.graph
    }

    pub(crate) fn threads(&self) -> std::ops::Range<ThreadId> {
        0..self.threads.len()
    }

    /// What the thread does next, unless it has ended or there is no such thread.
    pub(crate) fn request(&self, thread: ThreadId) -> Option<&Request> {
        self.threads.get(thread)?.next.as_ref()
    }

    /// Whether the thread has a next step, and is not blocked. It may be in a wait.
    #[inline]
    pub(crate) fn is_enabled(&self, thread: ThreadId) -> bool {
        self.request(thread).is_some_and(|request| match request.op {
            Op::JoinAll => self.threads.iter().filter(|other| other.next.is_some()).count() == 1,
            Op::Await => !self.graph().writes(request.word).is_empty(),
            _ if request.blocks() => {
                request.written_after(self.graph().newest_value(request.word)).is_some()
            }
            _ => true,
        })
    }

    /// What the thread's next step does when nothing else is asked for.
    pub(crate) fn default_choice(&self, thread: ThreadId) -> Choice {
        let is_yes = self.request(thread).is_some_and(|it| matches!(it.op, Op::Decide(true)));
        Choice::index(usize::from(is_yes))
    }

    /// Adds the thread's next event, which must fit, and runs the thread up to the one after.
    pub(crate) fn step(&mut self, thread: ThreadId, choice: Choice, role: Role) -> Progress {
        if role != Role::Filler {
            self.steps += 1;
        }
        if self.steps > self.rules.max_steps {
            return Err(Box::new(Cause::TooLong));
        }
        let request = self.request(thread).expect("the thread has a next step");
        let word = request.word;
        if matches!(request.op, Op::Spawn) && self.threads.len() >= self.rules.max_threads {
            let most = self.rules.max_threads;
            let remedy = "spawn fewer, or raise `Builder::max_threads`";
            return Err(Box::new(Cause::Misuse(format!(
                "it has more than {most} threads; {remedy}"
            ))));
        }
        let answer = self.add(thread, None, choice, role);
        let id = self.graph().events().len() - 1;
        if let Some(first) = self.races.atomic(&self.graph().events()[id]) {
            self.report_race(Cause::DataRace { word, first, second: Moment::Event(id) })?;
        }
        self.run(thread, answer)
    }

    /// Adds the event for the thread's next request, or for one `instead` of that.
    pub(super) fn add(
        &mut self,
        thread: ThreadId,
        instead: Option<&Request>,
        choice: Choice,
        role: Role,
    ) -> Answer {
        let request = instead.or(self.threads[thread].next.as_ref()).expect("there is a request");
        let graph = &mut self.workspace.graph;
        graph.push(thread, request, choice, role);
        self.workspace.loops.record(graph);
        self.findings.has_skipped |= !request.is_explored;
        let event = graph.events().last().expect("it was just added");
        if matches!(request.op, Op::Spawn) {
            self.threads.push(Thread::new());
        }
        let me = &mut self.threads[thread];
        (me.waiting, me.catches_up) = (None, me.catches_up.saturating_sub(1));
        Answer { value: event.answer(), has_written: event.written.is_some(), unwinds: false }
    }

    /// Gives the thread its answer, and serves its calls until it asks for another event. If one of
    /// them fails, the thread is left with a request that means nothing.
    pub(super) fn run(&mut self, thread: ThreadId, answer: Answer) -> Progress {
        self.serve(thread, answer).inspect_err(|_| {
            self.threads[thread].next.iter_mut().for_each(|next| *next = Request::new(Op::Yield));
        })
    }

    fn serve(&mut self, thread: ThreadId, mut answer: Answer) -> Progress {
        self.threads[thread].round = OnceCell::from(None);
        let mut site = self.request(thread).and_then(|it| it.site);
        if self.threads[thread].has_returned {
            self.threads[thread].next = None;
            return Ok(());
        }
        for _ in 0..MOST_CALLS_IN_A_STEP {
            match self.resume(thread, mem::take(&mut answer), site)? {
                Call::Op(mut request) => {
                    request.is_explored = self.is_exploring;
                    self.rules.upgrade(&mut request);
                    self.threads[thread].round = OnceCell::new();
                    self.threads[thread].next = Some(request);
                    return Ok(());
                }
                Call::Access(access) => {
                    site = Some(access.site);
                    self.access(thread, access)?;
                }
                Call::Remark(remark) => self.note(thread, Noted::Remark(remark)),
                Call::Peek(word) => answer.value = self.graph().newest_value(word),
                Call::Explore(is_exploring) => self.is_exploring = is_exploring,
                Call::Ended => self.threads[thread].has_ended = true,
                Call::Fail(cause) => return Err(cause),
                Call::Aborts(cause) => {
                    self.threads[thread].next = None;
                    return Err(cause);
                }
            }
        }
        Err(Box::new(Cause::TooLong))
    }

    fn resume(&mut self, thread: ThreadId, answer: Answer, site: Option<Site>) -> Progress<Call> {
        let me = &mut self.threads[thread];
        context::with(|context| context.current = thread);
        let coroutine = match &mut me.coroutine {
            Some(coroutine) => coroutine,
            None => me.coroutine.insert(life::start().map_err(|error| {
                Cause::Misuse(format!("there is no memory for a thread's stack: {error}"))
            })?),
        };
        self.workspace.pulse.enter(thread, site);
        let call = coroutine.resume(answer);
        self.workspace.pulse.beat();

        if std::thread::panicking() || me.unwinds_after.is_some() {
            let is_unwinding = context::with(|context| {
                context.me().is_unwinding = context.is_panicking();
                context.me().is_unwinding
            });
            let events = self.workspace.graph.events_of(thread).len();
            // A panic that has left the closure is told from where it began.
            if is_unwinding || !matches!(call, Some(Call::Fail(_))) {
                me.unwinds_after = is_unwinding.then_some(me.unwinds_after.unwrap_or(events));
            }
        }
        Ok(call.unwrap_or_else(|| {
            me.has_returned = true;
            let word = context::with(|context| context.me().exit);
            let words = Some(&Words::NONE);
            Call::Op(Request { word, order: Release, words, ..Request::new(Op::Store(1)) })
        }))
    }

    fn access(&mut self, thread: ThreadId, access: Access) -> Progress {
        let second = Moment::Note(self.notes.len());
        let rival = self.races.plain(&self.workspace.graph, thread, access, self.notes.len());
        let latest = self.workspace.graph.latest(thread).expect("the thread has started");
        self.workspace.loops.record_access(latest, access);
        self.note(thread, Noted::Access(access));
        match rival {
            None => Ok(()),
            Some(_) if access.span == Span::OfCount => {
                let site = context::with(|context| context.objects[access.word.id].site);
                self.findings.lesson = Some(Lesson::CountIsContended(site));
                Ok(())
            }
            Some(first) => self.report_race(Cause::DataRace { word: access.word, first, second }),
        }
    }

    fn report_race(&self, race: Cause) -> Progress {
        if self.findings.is_sound() { Err(Box::new(race)) } else { Ok(()) }
    }

    fn note(&mut self, thread: ThreadId, content: Noted) {
        self.notes.push(Note { thread, after: self.graph().events().len(), content });
    }
}

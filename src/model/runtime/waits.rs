//! Loops that wait. One that goes on repeating itself is cut off, and its thread rests until
//! another has changed what it looks at.

use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_pcg::Pcg32;

use super::call::Cause;
use super::execution::{Execution, Progress, Wait};
use super::rules::{Lesson, LoopLimit, Rules};
use crate::model::graph::{Choice, Event, Fit, Op, Request, Role, Site, ThreadId};

/// Once a loop has gone on for [`Rules::most_rounds`], it is followed for this share of that.
const SHARE_OF_KNOWN_LOOP: usize = 8;
/// A loop that gives up within so many rounds is taken to count them.
const FEW_ROUNDS: usize = 8;
/// Threads are stuck if none leaves its loop in this many times [`Rules::most_rounds`] steps.
const PATIENCE: usize = 16;

impl Execution<'_> {
    /// Whether the thread can take a step that is no part of a wait.
    pub(crate) fn is_ready(&self, thread: ThreadId) -> bool {
        self.threads[thread].waiting.is_none() && self.is_enabled(thread)
    }

    /// Whether it is ready, or in a wait that may now end.
    #[inline]
    pub(crate) fn can_go_on(&self, thread: ThreadId) -> bool {
        self.is_enabled(thread) && (self.threads[thread].waiting.is_none() || self.has_news(thread))
    }

    pub(crate) fn is_waiting(&self, thread: ThreadId) -> bool {
        self.threads[thread].waiting.is_some()
    }

    /// Whether its next step should read the newest write, so that a wait does not begin again.
    pub(crate) fn catches_up(&self, thread: ThreadId) -> bool {
        if self.threads[thread].catches_up == 0 {
            return false;
        }
        let (graph, next) = (self.graph(), self.request(thread).map(Request::signature));
        let own = graph.events_of(thread).iter().rev().map(|&id| &graph.events()[id]);
        let mut earlier = own.skip_while(|event| !matches!(event.request.op, Op::Wait));
        // What it reads once it has left the loop may be stale again.
        earlier.next().is_some_and(|wait| {
            earlier.take(wait.choice.index as usize).any(|it| Some(it.request.signature()) == next)
        })
    }

    /// The length of a round, if the thread is about to repeat one for the second time.
    pub(crate) fn round(&self, thread: ThreadId) -> Option<usize> {
        let find = || self.workspace.loops.round(self.graph(), thread, self.request(thread)?);
        *self.threads[thread].round.get_or_init(find)
    }

    /// If an earlier execution has followed this very loop and found no end, the thread waits at once.
    pub(crate) fn wait_if_known(&mut self, thread: ThreadId) -> bool {
        let loops = &self.workspace.loops;
        let length = self.round(thread).filter(|_| loops.is_endless_after(loops.digest(thread)));
        let Some(length) = length else { return false };
        self.note_if_loop_writes(thread, length);
        self.wait(thread, length, true);
        true
    }

    /// Lets a thread that has a [round](Self::round) go on alone and read what it read before,
    /// while it stays in its loop. If it does to the last, it waits, and this returns true.
    ///
    /// One round will do where nothing depends on it that the loop is endless.
    pub(crate) fn follow_loop(&mut self, thread: ThreadId, is_thorough: bool) -> Progress<bool> {
        let length = self.round(thread).expect("the thread is in a loop");
        let (first, digest) = (self.graph().events().len(), self.workspace.loops.digest(thread));
        let round: Vec<_> =
            self.last_events(thread, length).map(|it| it.request.signature()).collect();
        let is_known = round.iter().all(|it| self.workspace.loops.endless.contains(it));
        let signature = round.iter().copied().min().unwrap_or(0);
        let is_on_a_clock =
            matches!(self.rules.long_loops.get(&signature), Some(LoopLimit::Clock(_)));
        let rounds = match (is_thorough && !is_on_a_clock, is_known) {
            (false, _) => 1,
            (true, false) => self.rules.most_rounds,
            (true, true) => self.rules.most_rounds / SHARE_OF_KNOWN_LOOP,
        };
        let (site, state) =
            (self.site_of_loop(thread, length), self.workspace.loops.digest_of_all());
        let writes = self.last_events(thread, length).any(|event| event.written.is_some());
        for taken in 0.. {
            if !self.is_enabled(thread) || !self.is_in_loop(thread, length) {
                if taken > FEW_ROUNDS * length {
                    self.learn_limit(signature, site, state, Some(taken));
                }
                self.steps += taken;
                self.workspace.graph.set_role(first, Role::InTurn);
                return Ok(false);
            } else if taken == rounds * length {
                break;
            }
            let choice = self.same_choice(thread, length, taken >= length && !writes);
            self.step(thread, choice, Role::Filler)?;
        }
        if is_thorough {
            self.learn_limit(signature, site, state, None);
            self.workspace.loops.note_endless(digest, round);
            self.note_if_loop_writes(thread, length);
        }
        self.wait(thread, length, is_thorough);
        Ok(true)
    }

    /// `steps` are those after which the loop has given up, if it has.
    fn learn_limit(&mut self, signature: u32, site: Site, digest: u64, steps: Option<usize>) {
        let limit = match (self.rules.long_loops.get(&signature), steps) {
            (None, Some(steps)) => LoopLimit::Unknown { digest, steps },
            (Some(&LoopLimit::Unknown { digest: same, steps: before }), _) if same == digest => {
                if steps == Some(before) {
                    LoopLimit::Count
                } else {
                    LoopLimit::Clock(site)
                }
            }
            _ => return,
        };
        self.findings.lesson.get_or_insert(Lesson::LoopHasLimit(signature, limit));
    }

    fn site_of_loop(&self, thread: ThreadId, length: usize) -> Site {
        self.last_events(thread, length)
            .find_map(|event| event.request.site)
            .unwrap_or(self.rules.site)
    }

    fn note_if_loop_writes(&mut self, thread: ThreadId, length: usize) {
        let writes = |event: &Event| {
            let overwritten =
                event.position.checked_sub(2).map(|at| self.graph().writes(event.request.word)[at]);
            let before = self.graph().value(event.request.word, overwritten);
            event.request.section.is_none() && event.written.is_some_and(|new| new != before)
        };
        if self.workspace.loops.may_have_missed_news(thread, length)
            || self.last_events(thread, length).any(writes)
        {
            self.findings.cut_loop = Some(self.site_of_loop(thread, length));
        }
    }

    /// Puts the thread to rest in a loop whose rounds have `length` events.
    pub(crate) fn wait(&mut self, thread: ThreadId, length: usize, is_taken_for_endless: bool) {
        let news = self
            .last_events(thread, length)
            .map(|it| self.workspace.loops.news(thread, it.request.word));
        let wait = Wait { news: news.collect(), is_taken_for_endless };
        self.findings.wait = Some(self.site_of_loop(thread, length));
        self.add(thread, Some(&Request::new(Op::Wait)), Choice::index(length), Role::Filler);
        let me = &mut self.threads[thread];
        (me.waiting, me.round, me.catches_up) = (Some(wait), None.into(), length);
    }

    /// Runs the threads to their ends, fairly and with no stale read.
    pub(crate) fn finish(&mut self) -> Progress {
        let mut thread = self.graph().events().last().map_or(0, |event| event.thread);
        loop {
            let from_here = (thread..self.threads.len()).chain(0..thread);
            match from_here.into_iter().find(|&other| self.can_go_on(other)) {
                Some(next) => thread = next,
                None if self.threads.iter().all(|it| it.next.is_none()) => return Ok(()),
                None => {
                    self.spin_until_progress()?;
                    continue;
                }
            }
            let yields = self.request(thread).is_some_and(|it| matches!(it.op, Op::Yield));
            if self.round(thread).is_some() {
                // To wait too early does no harm here, since nobody is given up for stuck unseen.
                self.follow_loop(thread, false)?;
            } else {
                self.step(thread, self.default_choice(thread), Role::InTurn)?;
            }
            thread = (thread + usize::from(yields)) % self.threads.len();
        }
    }

    /// No thread can go on, as far as we can see. But a loop may yet give up, or let go of a lock of
    /// its own making, so the waiting threads take turns at random until something else happens.
    fn spin_until_progress(&mut self) -> Progress {
        let mut random = Pcg32::seed_from_u64(0);
        let waits = self.threads.iter().map(|thread| thread.waiting.as_ref());
        let lengths: Vec<_> = waits.clone().map(|wait| Some(wait?.news.len())).collect();
        let mut must_stay: Vec<_> =
            waits.map(|it| it.is_some_and(|it| it.is_taken_for_endless)).collect();
        let mut taken = vec![0; lengths.len()];
        let first = self.graph().events().len();
        for _ in 0..PATIENCE * Rules::FIRST_MOST_ROUNDS {
            let enabled = self.threads().filter(|&thread| self.is_enabled(thread));
            let Some(thread) = enabled.choose(&mut random) else { break };
            let Some(length) = lengths[thread] else { return Ok(()) };
            // The event that stands for the wait lies between the rounds.
            let back = |taken| length + usize::from(taken < length);
            if !self.is_in_loop(thread, back(taken[thread])) {
                if taken[thread] > length && must_stay[thread] {
                    self.findings.lesson.get_or_insert(Lesson::LoopIsLonger);
                }
                self.threads[thread].waiting = None;
                return Ok(());
            }
            self.step(thread, self.default_choice(thread), Role::Filler)?;
            must_stay[thread] &=
                self.workspace.loops.has_learnt_nothing(thread, back(taken[thread]))
                    && !self.workspace.loops.may_have_missed_news(thread, length);
            taken[thread] += 1;
        }
        Err(Box::new(Cause::Stuck { events: first }))
    }

    #[inline(never)]
    fn has_news(&self, thread: ThreadId) -> bool {
        let Some(Wait { news, .. }) = &self.threads[thread].waiting else { return false };
        let graph = self.graph();
        self.last_events(thread, news.len() + 1).zip(news).any(|(event, &seen)| {
            let word = event.request.word;
            let newest = graph.write_before(word, 0).map(|id| &graph.events()[id]);
            match newest.filter(|newest| event.read.is_some() && newest.thread != thread) {
                Some(_) if event.request.section.is_some() && event.written.is_some() => {
                    self.workspace.loops.news(thread, word) != seen
                }
                Some(newest) => newest.written != event.read,
                None => false,
            }
        })
    }

    fn is_in_loop(&self, thread: ThreadId, back: usize) -> bool {
        self.request(thread)
            .is_some_and(|next| self.workspace.loops.is_repeated(thread, back, next))
    }

    /// The choice with which the thread's next step reads what it read a round ago, if it may.
    /// It surely may in a loop that only reads, once it has in a round with no other thread between.
    fn same_choice(&self, thread: ThreadId, length: usize, is_sure: bool) -> Choice {
        let graph = self.graph();
        let (Some(earlier), Some(next)) =
            (self.last_events(thread, length).next(), self.request(thread))
        else {
            return Choice::default();
        };
        let finds = |choice: Choice| {
            Some(graph.value(next.word, graph.write_before(next.word, choice.index)))
        };
        if earlier.read.is_none() || finds(Choice::default()) == earlier.read {
            return self.default_choice(thread);
        } else if is_sure {
            return Choice::index(graph.writes(next.word).len() - graph.position(earlier));
        }
        let mut allowed =
            graph.choices(thread, next).filter(|it| it.1 == Fit::Allowed).map(|it| it.0);
        allowed
            .find(|&choice| !choice.is_spurious && finds(choice) == earlier.read)
            .unwrap_or_default()
    }

    fn last_events(&self, thread: ThreadId, count: usize) -> impl Iterator<Item = &Event> {
        let events = self.graph().events_of(thread);
        events[events.len() - count..].iter().map(|&id| &self.graph().events()[id])
    }
}

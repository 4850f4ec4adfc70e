//! The steps of a failure in words.

use std::collections::BTreeMap;

use super::names::Names;
use crate::model::failure::Step;
use crate::model::graph::{Event, Op, Section, Site, ThreadId, Word};
use crate::model::runtime::{Cause, Evidence, Moment, Noted, Remark, Span, Values};

/// A loop's rounds are told up to this number, and a longer loop by its first two and its last.
const MOST_ROUNDS: usize = 4;
const LONGEST_ROUND: usize = 100;
/// Of an execution that does not end, so many of the last steps are told.
const STEPS_OF_ENDLESS: usize = 16;

/// Which threads a story is about.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Cast {
    #[default]
    All,
    /// The model's own thread only sets up and checks.
    #[cfg_attr(not(feature = "loom"), expect(dead_code, reason = "only a race has such a cast"))]
    Spawned,
}

impl Cast {
    pub(super) fn first_thread(self) -> ThreadId {
        usize::from(matches!(self, Self::Spawned))
    }
}

pub(super) struct Story<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) cast: Cast,
    pub(super) threads: Vec<String>,
    pub(super) names: Names,
    pub(super) lines: Vec<Line>,
}

pub(super) struct Line {
    pub(super) thread: ThreadId,
    /// More than one where it stands for rounds of a loop.
    pub(super) moments: Vec<Moment>,
    /// What a twin in another round has too.
    shape: (Option<Site>, usize, u32),
    details: String,
}

impl<'a> Story<'a> {
    /// `words` get names too, although no line may tell of them.
    pub(super) fn new(
        evidence: &'a Evidence,
        cast: Cast,
        words: impl IntoIterator<Item = usize>,
    ) -> Self {
        let threads =
            evidence.threads.iter().enumerate().map(|(number, thread)| match (number, cast) {
                (0, Cast::All) => "main".to_owned(),
                (0, Cast::Spawned) if evidence.threads.len() == 1 => "the setup".to_owned(),
                (0, Cast::Spawned) => "the check".to_owned(),
                _ => thread.name.clone().unwrap_or_else(|| format!("thread {number}")),
            });
        let threads: Vec<_> = threads.collect();
        let first = cast.first_thread();
        let mut lines =
            fold_loops(lines(evidence).into_iter().filter(|line| line.thread >= first).collect());
        if matches!(evidence.cause, Cause::TooLong) {
            lines.drain(..lines.len().saturating_sub(STEPS_OF_ENDLESS));
        }
        let told = lines.iter().map(|line| line.shape.1).filter(|&word| word != usize::MAX);
        let names = Names::new(&evidence.objects, told.chain(words), &threads);
        Self { evidence, cast, threads, names, lines }
    }
}

/// The events and notes that are worth a line, in order.
fn lines(evidence: &Evidence) -> Vec<Line> {
    let (events, end) = (evidence.graph.events(), evidence.told_events());
    let mut notes = evidence.notes.iter().enumerate().peekable();
    let mut lines: Vec<Line> = Vec::new();
    for id in 0..=end {
        while let Some((number, note)) = notes.next_if(|(_, note)| note.after <= id) {
            let moment = Moment::Note(number);
            let is_racing = matches!(evidence.cause, Cause::DataRace { first, second, .. } if first == moment || second == moment);
            let shape = match &note.content {
                Noted::Access(it)
                    if is_racing || matches!(it.span, Span::Begins | Span::OfAtomic) =>
                {
                    (Some(it.site), it.word.id, u32::from(it.writes))
                }
                Noted::Access(_) => continue,
                Noted::Remark(Remark::Step { site, word, .. }) => {
                    (*site, word.map_or(usize::MAX, |word| word.id), 0)
                }
                Noted::Remark(Remark::Detail(detail)) => {
                    let latest = lines.iter_mut().rfind(|line| line.thread == note.thread);
                    latest.into_iter().for_each(|line| line.details += detail);
                    continue;
                }
            };
            lines.push(Line {
                thread: note.thread,
                moments: vec![moment],
                shape,
                details: String::new(),
            });
        }
        if let Some(event) = events[..end].get(id).filter(|event| template(event) != Some("")) {
            let has_word = event.request.is_access() || matches!(event.request.op, Op::MayWake);
            let word = if has_word { event.request.word.id } else { usize::MAX };
            let (shape, moments) = (
                (
                    event.request.site,
                    word,
                    event.request.kind() + 16 * u32::from(event.takes_lock()),
                ),
                vec![Moment::Event(id)],
            );
            lines.push(Line { thread: event.thread, moments, shape, details: String::new() });
        }
    }
    lines
}

/// `None` for an atomic or a fence of the user's.
fn template(event: &Event) -> Option<&'static str> {
    let words = event.request.words?;
    let has_failed = match event.request.op {
        _ if event.request.section == Some(Section::Enters) => !event.takes_lock(),
        Op::Update(_) => event.written.is_none(),
        Op::MayWake => !event.choice.is_spurious,
        _ => false,
    };
    Some(if has_failed { words.failed } else { words.done })
}

fn fold_loops(lines: Vec<Line>) -> Vec<Line> {
    let (mut folded, mut rest) = (Vec::new(), std::collections::VecDeque::from(lines));
    while let Some(first) = rest.front() {
        let rounds = |length: usize| {
            let is_twin = |at: &usize| {
                rest[*at].thread == first.thread && rest[*at].shape == rest[at % length].shape
            };
            (0..rest.len()).take_while(is_twin).count() / length
        };
        let found = (1..=LONGEST_ROUND)
            .map(|length| (length, rounds(length)))
            .find(|it| it.1 > MOST_ROUNDS);
        let Some((length, rounds)) = found else {
            folded.extend(rest.pop_front());
            continue;
        };
        let thread = first.thread;
        folded.extend(rest.drain(..length));
        let moments = rest.drain(..(rounds - 2) * length).flat_map(|line| line.moments).collect();
        let details = format!("goes round {} more times", rounds - 2);
        folded.push(Line { thread, moments, shape: (None, usize::MAX, 0), details });
        folded.extend(rest.drain(..length));
    }
    folded
}

impl Story<'_> {
    /// The number of the step that tells this, if one does.
    pub(super) fn number(&self, moment: Moment) -> Option<usize> {
        self.lines.iter().position(|line| line.moments.contains(&moment)).map(|index| index + 1)
    }

    /// Its thread, and the number of events in front of it.
    pub(super) fn place(&self, moment: Moment) -> (ThreadId, usize) {
        match moment {
            Moment::Event(id) => (self.evidence.graph.events()[id].thread, id),
            Moment::Note(note) => {
                (self.evidence.notes[note].thread, self.evidence.notes[note].after)
            }
        }
    }

    pub(super) fn step(&self, index: usize, addresses: &mut BTreeMap<u64, usize>) -> Step {
        let line = &self.lines[index];
        let mut step = Step::new(line.thread, &self.threads[line.thread], String::new());
        step.location = line.shape.0;
        match line.moments[..] {
            [Moment::Event(id)] => self.tell_event(id, &mut step, addresses),
            [Moment::Note(note)] => self.tell_note(note, &mut step),
            _ => {}
        }
        step.action += &line.details;
        step
    }

    fn tell_event(&self, id: usize, step: &mut Step, addresses: &mut BTreeMap<u64, usize>) {
        let graph = &self.evidence.graph;
        let event = &graph.events()[id];
        let (word, order) = (event.request.word, event.order);
        let name = match event.request.op {
            Op::Spawn => {
                let spawns =
                    graph.events()[..=id].iter().filter(|it| matches!(it.request.op, Op::Spawn));
                self.threads.get(spawns.count()).map_or("a thread", String::as_str)
            }
            _ => self.names.of(word.id),
        };
        if let Some(template) = template(event) {
            step.action = template.replace("{}", name);
            // The site of an unlock is that of its lock.
            step.location
                .take_if(|_| matches!(event.request.section, Some(Section::Leaves { .. })));
            return;
        }

        let mut show = |value| self.show(word, value, addresses);
        step.action = match (event.read, event.written) {
            (None, None) => format!("fences ({order:?})"),
            (None, Some(new)) => format!("writes {name} = {} ({order:?})", show(new)),
            (Some(old), Some(new)) => {
                format!("updates {name} = {} -> {} ({order:?})", show(old), show(new))
            }
            (Some(old), None) if event.choice.is_spurious => {
                format!("fails spuriously to exchange {name} = {} ({order:?})", show(old))
            }
            (Some(old), None) if matches!(event.request.op, Op::Update(_)) => {
                format!("fails to exchange {name} = {} ({order:?})", show(old))
            }
            (Some(old), None) => format!("reads {name} = {} ({order:?})", show(old)),
        };
        if event.request.is_access() {
            let newer =
                graph.writes(word)[graph.position(event)..].iter().filter(|&&write| write < id);
            let mut newer: Vec<_> =
                newer.filter_map(|&write| self.number(Moment::Event(write))).collect();
            newer.dedup();
            if event.read.is_some() {
                step.reads_from =
                    Some(event.source.and_then(|it| self.number(Moment::Event(it))).unwrap_or(0));
                step.misses = newer;
            } else if let Some(first) = newer.first() {
                step.action += &format!(", which takes effect before step {first}");
            }
        }
    }

    fn tell_note(&self, number: usize, step: &mut Step) {
        let notes = &self.evidence.notes;
        match &notes[number].content {
            Noted::Access(access) => {
                let verb = match access.span {
                    Span::Creates => "creates",
                    Span::Ends if access.writes => "is still writing",
                    Span::Ends => "is still reading",
                    _ if access.writes => "writes",
                    _ => "reads",
                };
                step.action = format!("{verb} {}", self.names.of(access.word.id));
                let is_write = |note: &Noted| matches!(note, Noted::Access(it) if it.word.id == access.word.id && it.writes && it.span == Span::Begins);
                // A read that races with an earlier write cannot be said to see it.
                let races = matches!(self.evidence.cause, Cause::DataRace { second, .. } if second == Moment::Note(number));
                if access.span == Span::Begins && !access.writes && !races {
                    let write = notes[..number].iter().rposition(|note| is_write(&note.content));
                    step.reads_from =
                        Some(write.and_then(|it| self.number(Moment::Note(it))).unwrap_or(0));
                }
            }
            Noted::Remark(Remark::Step { action, word, .. }) => {
                step.action = match word {
                    Some(word) => action.replacen("{}", self.names.of(word.id), 1),
                    None => action.clone(),
                };
            }
            Noted::Remark(Remark::Detail(_)) => {}
        }
    }

    fn show(&self, word: Word, value: u64, addresses: &mut BTreeMap<u64, usize>) -> String {
        match self.evidence.objects[word.id].kind.values {
            Values::Shown(show) => show(value),
            Values::Addresses if value == 0 => "null".to_owned(),
            Values::Addresses => {
                let next = addresses.len() + 1;
                format!("pointer {}", addresses.entry(value).or_insert(next))
            }
            Values::Internal | Values::Bookkeeping => value.to_string(),
        }
    }
}

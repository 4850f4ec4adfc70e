//! A transcript in plain words.

use std::collections::BTreeMap;

use super::engine::Thread;
use super::search::Cause;
use super::transcript::{Action, Actor, Line, LockInfo, Transcript};

/// Of an execution that does not end, so many of the last lines are told.
const LINES_OF_ENDLESS: usize = 12;
/// A longer deed, such as a note, does not move the other lines' sources aside.
const WIDEST_COLUMN: usize = 44;

/// Each thread's deeds in order, and then who waits for whom. Empty if no thread used a cluster.
pub(super) fn tell(transcript: &Transcript, cause: &Cause) -> String {
    let story = Story {
        lines: (transcript.lines_until_failure().iter())
            .filter(|line| !matches!(line.action, Action::Moves(_)))
            .collect(),
        has_one_lock: transcript.locks.len() == 1,
    };
    let is_endless = *cause == Cause::Endless;
    let untold = if is_endless { story.lines.len().saturating_sub(LINES_OF_ENDLESS) } else { 0 };
    let mut paragraphs = vec![story.table(untold)];
    if !story.has_one_lock {
        let origin = |(lock, info): (usize, &LockInfo)| {
            format!("  {} is the cluster from {}", story.name_lock(lock), info.site)
        };
        paragraphs.push(transcript.locks.iter().enumerate().map(origin).collect());
    }
    if is_endless || *cause == Cause::Deadlock {
        paragraphs.push(story.waits(is_endless));
    }
    let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n")
}

struct Story<'a> {
    lines: Vec<&'a Line>,
    has_one_lock: bool,
}

impl Story<'_> {
    fn table(&self, untold: usize) -> Vec<String> {
        let cells = |line: &&Line| (name(&line.actor.thread), self.deed(line), line.actor.site);
        let rows: Vec<_> = self.lines[untold..].iter().map(cells).collect();
        let numbers = self.lines.len().to_string().len();
        let names = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or(0);
        let deeds = rows.iter().map(|(_, deed, _)| deed.len()).filter(|&len| len <= WIDEST_COLUMN);
        let deeds = deeds.max().unwrap_or(0);
        let row = |(number, (name, deed, site)): (usize, (String, String, Option<_>))| {
            let site = site.map(|site| format!("{site}")).unwrap_or_default();
            let row = format!("  {number:>numbers$}. {name:<names$}  {deed:<deeds$}  {site}");
            row.trim_end().to_owned()
        };
        (untold + 1..).zip(rows).map(row).collect()
    }

    fn deed(&self, line: &Line) -> String {
        let lock = self.name_lock(line.lock);
        let value = match self.has_one_lock {
            true => "the value".to_owned(),
            false => format!("the value of {lock}"),
        };
        line.deed(&lock, &value).expect("a story has no moves")
    }

    /// A sentence for each thread that waits for a cluster, or that keeps trying if `with_retries`.
    fn waits(&self, with_retries: bool) -> Vec<String> {
        let mut latest = BTreeMap::new();
        for &line in &self.lines {
            latest.insert(line.actor.thread.number(), line);
        }
        let sentence = |line: &Line| {
            let (thread, lock) = (name(&line.actor.thread), self.name_lock(line.lock));
            let (waits, what) = match line.action {
                Action::Asks => ("waits", lock),
                Action::GivesUp(_) if with_retries => ("keeps trying", lock),
                Action::WaitsForValue => ("waits", format!("an access to end under {lock}")),
                _ => return None,
            };
            let holders = self.holders(line);
            let which = if holders.is_empty() { "nobody holds".to_owned() } else { holders };
            Some(format!("  {thread} {waits}{} for {what}, which {which}", at(&line.actor)))
        };
        latest.into_values().filter_map(sentence).collect()
    }

    /// Who else has the lock that `waiter` wants, and from where.
    fn holders(&self, waiter: &Line) -> String {
        // For each process: where its guard was taken, and who has used it last.
        let mut guards = BTreeMap::new();
        for line in self.lines.iter().filter(|line| line.lock == waiter.lock) {
            let Actor { thread, process, .. } = &line.actor;
            match line.action {
                Action::Gets(_) => _ = guards.insert(process, (&line.actor, thread)),
                Action::Releases { .. } => _ = guards.remove(process),
                Action::Accesses { .. } | Action::Notes(_) => {
                    guards.entry(process).and_modify(|(_, user)| *user = thread);
                }
                _ => {}
            }
        }
        let holds = |(taker, user): (&Actor, &Thread)| {
            let is_own = user.id() == waiter.actor.thread.id();
            let holder = if is_own { "it".to_owned() } else { name(user) };
            format!("{holder} holds from {}", taker.site.expect("a guard is taken by a call"))
        };
        guards.into_values().map(holds).collect::<Vec<_>>().join(" and ")
    }

    fn name_lock(&self, lock: usize) -> String {
        match u8::try_from(lock) {
            _ if self.has_one_lock => "the lock".to_owned(),
            Ok(lock @ 0..26) => format!("lock {}", char::from(b'A' + lock)),
            _ => format!("lock {}", lock + 1),
        }
    }
}

/// By its name, or else by its number in the order of spawning. The model itself is thread 0.
fn name(thread: &Thread) -> String {
    format!("thread {}", thread.name().map_or_else(|| thread.number().to_string(), str::to_owned))
}

fn at(actor: &Actor) -> String {
    actor.site.map(|site| format!(" at {site}")).unwrap_or_default()
}

/// The story that goes with a panic, if this thread is running a model that has one.
pub(super) fn narrate(message: &str) -> Option<String> {
    let live = Transcript::live()?;
    let story = tell(&*live.try_lock()?, &Cause::new(message, None));
    (!story.is_empty()).then_some(story)
}

//! `System` beside ractor, with the same actor in both, and default settings.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use dimex::{Caller, Outbox, ProcessId, Setup};
use ractor::{ActorProcessingErr, ActorRef, RpcReplyPort};
use serde_json::json;

use crate::child::{measure, peer};
use crate::contest::{geometric_mean, in_turn, print_table, row, times};

const SENDERS: u64 = 8;
/// After so many messages a sender waits for them. ractor has no back pressure, and is many times
/// slower once its mailbox is very long.
const BURST: u64 = 2_000;
const LONG: Duration = Duration::from_secs(600);

/// Each with how many messages or calls it has.
const WORKS: [(&str, u64); 4] =
    [("ping-pong", 1_000_000), ("ring", 500_000), ("fan-in", 2_000_000), ("ask", 100_000)];

pub fn against_ractor() -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), [Vec::new(), Vec::new()]);
    for (work, count) in WORKS {
        let job = |design| peer(&format!("actors {design} {work} {count}"));
        let [ractor, shared, dedicated] = in_turn(["ractor", "shared", "dedicated"].map(job))?
            .map(|rounds| rounds.of(|one| one.number("/per_second") / 1e3));
        ratios[0].push(shared.over(&ractor));
        ratios[1].push(dedicated.over(&ractor));
        rows.push(row![
            work,
            ractor,
            shared,
            times(shared.over(&ractor)),
            dedicated,
            times(dedicated.over(&ractor))
        ]);
    }
    let [shared, dedicated] = ratios.map(|ratios| times(geometric_mean(&ratios)));
    rows.push(row!["Geometric mean", "", "", shared, "", dedicated]);
    let header = ["Work", "ractor", "Two shared threads", "Ratio", "A thread each", "Ratio"];
    print_table("Actors: thousands of messages or calls per second", &header, rows);
    Ok(())
}

pub fn memory() -> Result<()> {
    let mut rows = Vec::new();
    for count in [1_000_000, 10_000_000, 100_000_000] {
        let one = measure(&mut peer(&format!("actors dedicated relay {count}")))?;
        rows.push(row![count, format!("{:.1}", one.peak_mib), format!("{:.1}", one.seconds)]);
    }
    print_table("A default System", &["Messages", "Peak MiB", "Seconds"], rows);
    Ok(())
}

/// One job: `DESIGN WORK COUNT`.
pub fn main(job: &[&str]) -> Result<()> {
    let &[design, work, count] = job else { bail!("{job:?} is no job") };
    let actors = match work {
        "ring" => 100,
        "ping-pong" | "relay" => 2,
        _ => 1,
    };
    let (count, setup) = (count.parse()?, Setup::new().processes(actors));
    let elapsed = match design {
        "ractor" => time(&OnRactor::start(actors)?, work, count)?,
        "shared" => time(&setup.threads(2).spawn::<Node>()?, work, count)?,
        "dedicated" => time(&setup.spawn::<Node>()?, work, count)?,
        _ => bail!("there is no design `{design}`"),
    };
    println!("{}", json!({ "per_second": count as f64 / elapsed.as_secs_f64() }));
    Ok(())
}

fn time(first: &impl FirstActor, work: &str, count: u64) -> Result<Duration> {
    let start = Instant::now();
    match work {
        "ping-pong" | "ring" => _ = first.ask(Word::Hop(count))?,
        "fan-in" => {
            let burst = |_| {
                (0..BURST).try_for_each(|_| first.send(Word::Add(1)))?;
                first.ask(Word::Add(0)).map(drop)
            };
            let send = || (0..count / SENDERS / BURST).try_for_each(burst);
            thread::scope(|scope| {
                let senders = Vec::from_iter((0..SENDERS).map(|_| scope.spawn(send)));
                senders.into_iter().try_for_each(|one| one.join().expect("no sender panics"))
            })?;
            ensure!(first.ask(Word::Add(0))? == count, "messages were lost");
        }
        "ask" => {
            for calls in 1..=count {
                ensure!(first.ask(Word::Add(1))? == calls, "a wrong answer");
            }
        }
        // No two messages from outside are alike, and each is passed on once.
        "relay" => {
            (0..count / 2).try_for_each(|number| first.send(Word::Relay(number)))?;
            first.ask(Word::Hop(2))?;
        }
        _ => bail!("there is no work `{work}`"),
    }
    Ok(start.elapsed())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Word {
    /// Goes so many more times to the next actor. Whoever was asked answers when it ends there.
    Hop(u64),
    /// The answer is the sum so far.
    Add(u64),
    Relay(u64),
}

/// How a thread outside reaches actor 0.
trait FirstActor: Sync {
    fn send(&self, word: Word) -> Result<()>;
    fn ask(&self, word: Word) -> Result<u64>;
}

impl dimex::Message for Word {
    fn kind(&self) -> &'static str {
        "WORD"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Node {
    sum: u64,
    caller: Option<Caller>,
}

impl dimex::Actor for Node {
    type Message = Word;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn invoke(&mut self, caller: Caller, word: Word, out: &mut Outbox<Word>) {
        self.caller = Some(caller);
        self.receive(out.me(), word, out);
    }

    fn receive(&mut self, _from: ProcessId, word: Word, out: &mut Outbox<Word>) {
        let next = (out.me() + 1) % out.processes();
        match word {
            Word::Hop(0) => {}
            Word::Hop(hops) => return out.send(next, Word::Hop(hops - 1)),
            Word::Relay(_) => return out.send(next, Word::Add(1)),
            Word::Add(more) => self.sum += more,
        }
        if let Some(caller) = self.caller.take() {
            out.reply(caller, Word::Add(self.sum));
        }
    }
}

impl FirstActor for dimex::System<Node> {
    fn send(&self, word: Word) -> Result<()> {
        Ok(self.send(0, word)?)
    }

    fn ask(&self, word: Word) -> Result<u64> {
        let Word::Add(sum) = self.ask(0, word, LONG)? else { bail!("that is no answer") };
        Ok(sum)
    }
}

enum Mail {
    Next(ActorRef<Mail>),
    Tell(Word),
    Ask(Word, RpcReplyPort<u64>),
}

struct RactorNode;

#[derive(Default)]
struct State {
    sum: u64,
    caller: Option<RpcReplyPort<u64>>,
    next: Option<ActorRef<Mail>>,
}

impl ractor::Actor for RactorNode {
    type Msg = Mail;
    type State = State;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Mail>, (): ()) -> Result<State, ActorProcessingErr> {
        Ok(State::default())
    }

    async fn handle(
        &self,
        _: ActorRef<Mail>,
        mail: Mail,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let word = match mail {
            Mail::Next(next) => {
                state.next = Some(next);
                return Ok(());
            }
            Mail::Tell(word) => word,
            Mail::Ask(word, caller) => {
                state.caller = Some(caller);
                word
            }
        };
        let next = state.next.as_ref().ok_or("the ring is closed before the start")?;
        let pass = |word| next.cast(Mail::Tell(word)).map_err(|_| "the next has stopped".into());
        match word {
            Word::Hop(0) => {}
            Word::Hop(hops) => return pass(Word::Hop(hops - 1)),
            Word::Relay(_) => return pass(Word::Add(1)),
            Word::Add(more) => state.sum += more,
        }
        if let Some(caller) = state.caller.take() {
            _ = caller.send(state.sum);
        }
        Ok(())
    }
}

struct OnRactor {
    runtime: tokio::runtime::Runtime,
    actors: Vec<ActorRef<Mail>>,
}

impl OnRactor {
    fn start(count: usize) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let spawn = |_| Ok(runtime.block_on(ractor::Actor::spawn(None, RactorNode, ()))?.0);
        let actors: Vec<_> = (0..count).map(spawn).collect::<Result<_>>()?;
        for (id, actor) in actors.iter().enumerate() {
            ensure!(
                actor.cast(Mail::Next(actors[(id + 1) % count].clone())).is_ok(),
                "it has stopped"
            );
        }
        Ok(Self { runtime, actors })
    }
}

impl FirstActor for OnRactor {
    fn send(&self, word: Word) -> Result<()> {
        ensure!(self.actors[0].cast(Mail::Tell(word)).is_ok(), "it has stopped");
        Ok(())
    }

    /// With no timeout, which would cost ractor a timer for each call.
    fn ask(&self, word: Word) -> Result<u64> {
        match self.runtime.block_on(self.actors[0].call(|port| Mail::Ask(word, port), None)) {
            Ok(ractor::rpc::CallResult::Success(sum)) => Ok(sum),
            _ => bail!("there is no answer"),
        }
    }
}

//! A counter behind a lease, after Gray and Cheriton (1989), with fencing tokens.
//!
//! A client's timer starts when it asks, and the server's longer one when it grants. So the client stops
//! first. But a write that it has sent may still be on its way, and so the store refuses old tokens.
//!
//! `cargo run --release --example lease` hammers the counter on real threads, and
//! `cargo run --release --example lease -- verify lease` checks it. Or `lease-too-long`, or `lease-no-fencing`.

use std::collections::VecDeque;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use Note::{Acquire, Done, Grant, Increment, Read, Release, Value, Write};
use dimex::{Actor, AnyAlgorithm, Caller, Message, Outbox, ProcessId, Property, Protocol};
use dimex::{Fault, Setup, Timer, When};

const SERVER: ProcessId = 0;
const STORE: ProcessId = 1;
const EXPIRY: Timer = Timer::named("expiry");
const SERVERS_TERM: Duration = Duration::from_millis(100);

type Token = u64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Note {
    Increment,
    Acquire,
    Grant(Token),
    Read(Token),
    Value(u64),
    Write(Token, u64),
    /// Whether the counter has gone up.
    Done(bool),
    Release(Token),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Node<const FENCES: bool> {
    /// The queue has the holder, and then those who wait.
    Server {
        latest: Token,
        queue: VecDeque<ProcessId>,
    },
    Store {
        highest: Token,
        counter: u64,
        writes: u64,
    },
    Client {
        term: Duration,
        caller: Option<Caller>,
        in_time: bool,
        token: Option<Token>,
    },
}

fn grant_next(latest: &mut Token, queue: &VecDeque<ProcessId>, out: &mut Outbox<Note>) {
    out.cancel_timer(EXPIRY);
    if let Some(&next) = queue.front() {
        *latest += 1;
        out.send(next, Grant(*latest));
        out.set_timer(EXPIRY, SERVERS_TERM);
    }
}

impl<const FENCES: bool> Actor for Node<FENCES> {
    const CALLS_AT_ONCE: usize = 1;
    type Message = Note;

    fn invoke(&mut self, asker: Caller, _increment: Note, out: &mut Outbox<Note>) {
        let Self::Client { term, caller, in_time, .. } = self else { panic!("ask a client") };
        (*caller, *in_time) = (Some(asker), true);
        out.set_timer(EXPIRY, *term);
        out.send(SERVER, Acquire);
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match (self, note) {
            (Self::Server { latest, queue }, Acquire) => {
                queue.push_back(from);
                if queue.len() == 1 {
                    grant_next(latest, queue, out);
                }
            }
            (Self::Server { latest, queue }, Release(token)) if token == *latest => {
                queue
                    .pop_front_if(|holder| *holder == from)
                    .inspect(|_| grant_next(latest, queue, out));
            }
            (Self::Store { highest, counter, .. }, Read(token)) => {
                *highest = token.max(*highest);
                out.send(from, Value(*counter));
            }
            (Self::Store { highest, .. }, Write(token, _)) if FENCES && token < *highest => {
                out.send(from, Done(false));
            }
            (Self::Store { counter, writes, .. }, Write(_, value)) => {
                (*counter, *writes) = (value, *writes + 1);
                out.send(from, Done(true));
            }
            (Self::Client { in_time: true, token, .. }, Grant(granted)) => {
                *token = Some(granted);
                out.send(STORE, Read(granted));
            }
            (Self::Client { in_time: true, token: Some(token), .. }, Value(counter)) => {
                out.send(STORE, Write(*token, counter + 1));
            }
            // It is done, or too late.
            (Self::Client { caller, in_time, token, .. }, note) => {
                let held = if let Grant(granted) = note { Some(granted) } else { token.take() };
                held.inspect(|&token| out.send(SERVER, Release(token)));
                caller.take().inspect(|&caller| out.reply(caller, Done(note == Done(true))));
                *in_time = false;
                out.cancel_timer(EXPIRY);
            }
            _ => {}
        }
    }

    fn timeout(&mut self, _expiry: Timer, out: &mut Outbox<Note>) {
        match self {
            Self::Server { latest, queue } => {
                queue.pop_front();
                grant_next(latest, queue, out);
            }
            Self::Client { in_time, .. } => *in_time = false,
            Self::Store { .. } => {}
        }
    }

    fn operations(me: ProcessId, _processes: usize) -> Vec<Note> {
        Vec::from_iter((me > STORE).then_some(Increment))
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![
            Property::always("one client holds the lease", |world| {
                let holds =
                    |it: &&Self| matches!(it, Self::Client { in_time: true, token: Some(_), .. });
                world.states().filter(holds).count() <= 1
            }),
            Property::always(
                "no update is lost",
                |world| matches!(world.state(STORE), Self::Store { counter, writes, .. } if counter == writes),
            ),
        ]
    }
}

impl Message for Note {
    fn kind(&self) -> &'static str {
        match self {
            Increment => "INCREMENT",
            Acquire => "ACQUIRE",
            Grant(_) => "GRANT",
            Read(_) => "READ",
            Value(_) => "VALUE",
            Write(..) => "WRITE",
            Done(_) => "DONE",
            Release(_) => "RELEASE",
        }
    }
}

fn lease<const FENCES: bool>(name: &'static str, term_ms: u64) -> Protocol<Node<FENCES>> {
    let term = Duration::from_millis(term_ms);
    let protocol = Protocol::new(name, move |me, _| match me {
        SERVER => Node::Server { latest: 0, queue: VecDeque::new() },
        STORE => Node::Store { highest: 0, counter: 0, writes: 0 },
        _ => Node::Client { term, caller: None, in_time: false, token: None },
    });
    let protocol = protocol.timed().supports(4..=8).parameter("term_ms", term_ms);
    protocol.role("client", ..).role("store", ..=STORE).role("server", ..=SERVER)
}

fn protocols() -> [AnyAlgorithm; 3] {
    let (right, too_long) = (lease::<true>("lease", 80), lease::<true>("lease-too-long", 500));
    [right.into(), too_long.into(), lease::<false>("lease-no-fencing", 80).into()]
}

/// Three threads each add so many `times`, while one client is paused for longer than its lease.
/// A paused client's timer is late, so only the fence keeps the counter right.
fn hammer(times: u64) -> dimex::Result<u64> {
    let pause = Fault::pause(2, 2 * SERVERS_TERM);
    let setup = Setup::new().processes(5).fault(When::At(Duration::from_millis(2)), pause);
    let system = lease::<true>("lease", 80).spawn(&setup.judge_properties(false))?;
    let add = |client| -> dimex::Result<()> {
        for _ in 0..times {
            while system.ask(client, Increment, Duration::from_secs(60))? != Done(true) {}
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [2, 3, 4].map(|client| scope.spawn(move || add(client)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("it does not panic"))
    })?;
    let Node::Store { counter, .. } = system.state(STORE)? else { unreachable!("it is the store") };
    Ok(counter)
}

fn main() -> dimex::Result<ExitCode> {
    if env::args_os().len() > 1 {
        return Ok(dimex::cli::main(&protocols()));
    }
    println!("3 threads have each added 10000, and the counter is {}", hammer(10_000)?);
    Ok(ExitCode::SUCCESS)
}

#[test]
fn a_short_lease_holds_and_the_fence_keeps_every_update() -> dimex::Result<()> {
    let checks = protocols().map(|it| it.check(&dimex::Bounds::new().processes(4)).unwrap());
    assert_eq!(checks[0].verdict, dimex::Verdict::Ok);
    assert_eq!(checks[1].property, Some("one client holds the lease"));
    assert_eq!(checks[2].property, Some("no update is lost"));
    assert_eq!(hammer(300)?, 900);
    Ok(())
}

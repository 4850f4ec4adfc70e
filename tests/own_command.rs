//! What the command line of a program with algorithms of its own does when they panic or hang,
//! and what it says of their properties.
//!
//! The test is that program too, and runs itself.

use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, panic, thread};

use assert_cmd::Command;
use dimex::{
    Actor, Algorithm, AnyAlgorithm, Caller, Cluster, Message, Outbox, ProcessId, Property,
    Protocol, algorithms,
};

const IS_COMMAND: &str = "DIMEX_TEST_IS_COMMAND";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Request;

impl Message for Request {
    fn kind(&self) -> &'static str {
        "REQUEST"
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Touchy<const HANGS: bool>;

impl<const HANGS: bool> Algorithm for Touchy<HANGS> {
    const NAME: &'static str = if HANGS { "sleepy" } else { "touchy" };
    type Message = Request;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Request>) {
        out.broadcast(Request);
    }

    fn release(&mut self, _out: &mut Outbox<Request>) {}

    fn receive(&mut self, _from: ProcessId, _request: Request, _out: &mut Outbox<Request>) {
        assert!(HANGS, "do not ask");
        loop {
            thread::park();
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Listener<const CLAIMS: bool> {
    has_heard: bool,
}

impl<const CLAIMS: bool> Actor for Listener<CLAIMS> {
    const NAME: &'static str = if CLAIMS { "listener" } else { "silent" };
    type Message = Request;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self { has_heard: false }
    }

    fn inputs(_me: ProcessId, _processes: usize) -> Vec<Request> {
        vec![Request]
    }

    fn receive(&mut self, _from: ProcessId, _request: Request, _out: &mut Outbox<Request>) {
        self.has_heard = true;
    }

    fn properties() -> Vec<Property<Self, Request>> {
        let hears = Property::<Self, _>::sometimes("it hears", |world| world.state(0).has_heard);
        let is_up = Property::always("it is up", |world| !world.is_down(0));
        if CLAIMS { vec![hears, is_up] } else { Vec::new() }
    }
}

fn main() -> ExitCode {
    if env::var_os(IS_COMMAND).is_some() {
        return dimex::cli::main(&[
            AnyAlgorithm::of::<Touchy<false>>(),
            AnyAlgorithm::of::<Touchy<true>>(),
            AnyAlgorithm::of_actor::<Listener<true>>(),
            AnyAlgorithm::of_actor::<Listener<false>>(),
            Protocol::new("pair", |_, _| Echo)
                .supports(2..=2)
                .role("server", 0..1)
                .operations(|me, _| vec![Hello(me)])
                .into(),
        ]);
    }
    a_panic_has_its_steps_saved();
    a_handler_that_never_returns_is_named();
    a_pass_says_what_was_checked();
    a_configured_protocol_has_every_command();
    the_log_tells_two_clusters_apart();
    ExitCode::SUCCESS
}

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(arguments.split_whitespace()).env(IS_COMMAND, "1");
    command.timeout(Duration::from_secs(120));
    command
}

fn a_panic_has_its_steps_saved() {
    for driver in ["", "--simulate"] {
        let folder = tempfile::tempdir().unwrap();
        let run = |arguments: &str| command(arguments).current_dir(&folder).assert();
        run(&format!("run touchy --trace panic {driver} --patience 60s")).code(2);
        let replay = run("replay panic --json --patience 60s").code(1);
        let json: serde_json::Value = serde_json::from_slice(&replay.get_output().stdout).unwrap();
        assert!(json["verdict"] == "panicked" && json["steps"] == 2, "{json}");
    }
}

fn a_handler_that_never_returns_is_named() {
    thread::scope(|scope| {
        for arguments in ["run sleepy -n 2 --active 0", "explore sleepy -n 2"] {
            scope.spawn(move || {
                let ended = command(arguments).write_stdin("request 0\ndeliver 0 1\n").assert();
                let said = String::from_utf8_lossy(&ended.code(2).get_output().stderr).into_owned();
                assert!(said.contains("`receive` at process 1"), "{arguments}: {said}");
            });
        }
    });
}

fn a_pass_says_what_was_checked() {
    for (arguments, words) in [
        ("check silent", "ok: only that no handler panics or is impure"),
        ("check listener", "In every state: `it is up`.\nIn at least one state: `it hears`."),
        ("check two-phase-commit -n 2", "`check --early-timeouts` allows more"),
    ] {
        let ended = command(arguments).assert().success();
        let said = String::from_utf8_lossy(&ended.get_output().stdout);
        assert!(said.contains(words), "{arguments}: {said}");
    }
}

/// Only process 0 answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Echo;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Hello(ProcessId);

impl dimex::Message for Hello {
    fn kind(&self) -> &'static str {
        "HELLO"
    }
}

impl Actor for Echo {
    type Message = Hello;

    fn receive(&mut self, _from: ProcessId, _hello: Hello, _out: &mut Outbox<Hello>) {}

    fn invoke(&mut self, caller: Caller, hello: Hello, out: &mut Outbox<Hello>) {
        if hello == Hello(0) {
            out.reply(caller, hello);
        }
    }
}

fn a_configured_protocol_has_every_command() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, status, text) in [
        ("check pair --active 0", 0, "every call is answered"),
        ("check pair --trace t", 1, "process 1 is asked Hello(1) in call 0"),
        ("replay t", 1, "P0 server"),
        ("run pair --simulate", 1, "stuck"),
        ("verify pair --work 10000", 1, "deadlock"),
        ("explore pair", 0, "answers call 0 with Hello(0)"),
    ] {
        let ended =
            command(arguments).current_dir(&folder).write_stdin("ask 0\n").assert().code(status);
        let said = String::from_utf8_lossy(&ended.get_output().stdout);
        assert!(said.contains(text), "{arguments}: {said}");
    }
}

fn the_log_tells_two_clusters_apart() {
    struct Log(Mutex<Vec<String>>);
    impl log::Log for Log {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            self.0.lock().unwrap().push(record.args().to_string());
        }
        fn flush(&self) {}
    }
    static LOG: Log = Log(Mutex::new(Vec::new()));
    log::set_logger(&LOG).unwrap();
    log::set_max_level(log::LevelFilter::Debug);
    let setup = Cluster::builder().processes(2).patience(Duration::from_secs(100));
    for setup in [setup.clone(), setup.name("orders")] {
        let cluster = setup.start::<algorithms::Central, _>(0).unwrap();
        let handles = cluster.handles();
        let guard = handles[0].lock().unwrap();
        assert!(handles[1].lock_timeout(Duration::from_millis(1)).is_err());
        let holder = thread::spawn(move || {
            let _guard = guard;
            panic::resume_unwind(Box::new(()))
        });
        assert!(holder.join().is_err());
        handles[1].repair(|_| ()).unwrap();
        let text = cluster.shutdown().unwrap().1.to_string();
        assert!(text.starts_with("verdict: ok") && text.contains("abandoned: 1"), "{text}");
    }
    let lines = LOG.0.lock().unwrap();
    for name in ["central #1: ", "orders: "] {
        for word in ["sends", "enters", "gives up", "poisons", "repairs", "shuts down"] {
            assert!(
                lines.iter().any(|line| line.starts_with(name) && line.contains(word)),
                "{name}{word}: {lines:#?}"
            );
        }
    }
}

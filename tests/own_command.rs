//! What the command line of a program with algorithms of its own does when they panic or hang,
//! and what it says of their properties.
//!
//! The test is that program too, and runs itself.

use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use assert_cmd::Command;
use dimex::{Actor, Algorithm, AnyAlgorithm, Message, Outbox, ProcessId, Property};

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
        ]);
    }
    a_panic_has_its_steps_saved();
    a_handler_that_never_returns_is_named();
    a_pass_says_what_was_checked();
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

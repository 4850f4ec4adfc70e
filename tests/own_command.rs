//! What the command line of a program with algorithms of its own does when they panic or hang.
//!
//! The test is that program too, and runs itself.

use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use assert_cmd::Command;
use dimex::{Algorithm, AnyAlgorithm, Message, Outbox, ProcessId};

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

fn main() -> ExitCode {
    if env::var_os(IS_COMMAND).is_some() {
        return dimex::cli::main(&[
            AnyAlgorithm::of::<Touchy<false>>(),
            AnyAlgorithm::of::<Touchy<true>>(),
        ]);
    }
    a_panic_has_its_steps_saved();
    a_handler_that_never_returns_is_named();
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

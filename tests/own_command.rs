//! A panic's steps are saved by the command line of a program with an algorithm of its own.
//!
//! The test is that program too, and runs itself.

use std::env;
use std::process::ExitCode;
use std::time::Duration;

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
struct Touchy;

impl Algorithm for Touchy {
    const NAME: &'static str = "touchy";
    type Message = Request;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Request>) {
        out.broadcast(Request);
    }

    fn release(&mut self, _out: &mut Outbox<Request>) {}

    fn receive(&mut self, _from: ProcessId, _request: Request, _out: &mut Outbox<Request>) {
        panic!("do not ask");
    }
}

fn main() -> ExitCode {
    if env::var_os(IS_COMMAND).is_some() {
        return dimex::cli::main(&[AnyAlgorithm::of::<Touchy>()]);
    }
    for driver in ["", "--simulate"] {
        let folder = tempfile::tempdir().unwrap();
        let command = |arguments: &str| {
            let mut command = assert_cmd::Command::new(env::current_exe().unwrap());
            command.args(arguments.split_whitespace()).current_dir(&folder).env(IS_COMMAND, "1");
            command.timeout(Duration::from_secs(120)).assert()
        };
        command(&format!("run touchy --trace panic {driver}")).code(2);
        let replay = command("replay panic --json").code(1);
        let json: serde_json::Value = serde_json::from_slice(&replay.get_output().stdout).unwrap();
        assert!(json["verdict"] == "panicked" && json["steps"] == 2, "{json}");
    }
    ExitCode::SUCCESS
}

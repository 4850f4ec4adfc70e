//! Bad input gets status 2, and a message that names the cause.

use std::fs;

use crate::{Ended, command, dimex, dimex_in, run};

#[test]
fn each_mistake_is_named() {
    let mistakes = [
        ("run ricard-agrawala", "the closest is `ricart-agrawala`"),
        ("races lost-update --svg x.png", "end the name in .svg"),
        ("run -n 0", "give 1 to 2048"),
        ("run -n 1000000", "give 1 to 2048"),
        ("run --threads 0", "give at least 1"),
        ("run --threads 2 --simulate", "cannot be used with"),
        ("run --delay 2ms..1ms", "reversed"),
        ("run --delay 5", "not a duration"),
        ("run --hold 99999999999999999999s", "not a duration"),
        ("run --hold 18446744073709551615s1000ms", "not a duration"),
        ("run --hold 24h --entries 50000 --simulate", "over 500 years"),
        ("run --cut 0@1ms", "name a link as 0-1"),
        ("run --cut 1-1@1ms", "has one end"),
        ("run --cut 0to5@1ms", "no process 5"),
        ("run --slow 1", "as in 1=5ms"),
        ("run --slow 5=1ms", "no process 5"),
        ("run --message-limit 5", "at least 1000"),
        ("run --think 500years", "the limit is 24 hours"),
        ("run --active 0,5", "the ids are 0 to 4"),
        ("run --entries 0", "0 entries"),
        ("run --loss 1.5", "from 0 to 1"),
        ("run --crash 9@1ms", "no process 9"),
        ("run --crash 1", "say when with `@`"),
        ("run --crash 1@voted", "`holding` in a run"),
        ("run --pause 1@1ms", "needs a length"),
        ("run --partition 0,1/1,2@1ms", "process 1 twice"),
        ("run --entries 1000000000 --trace no/such/folder", "cannot write"),
        ("run two-phase-commit", "run it with `commit`"),
        ("check central -n 0", "give 1 to 2048"),
        ("check central --active 3", "the ids are 0 to 2"),
        ("commit -n 1", "give 2 to 2048"),
        ("commit --recover", "does not help"),
        ("run --no-fencing", "--recover"),
        ("replay nowhere", "cannot read nowhere"),
    ];
    for (arguments, cause) in mistakes {
        let ended = dimex(arguments);
        assert_eq!((ended.status, &*ended.stdout), (2, ""), "{arguments}");
        assert!(ended.stderr.contains(cause), "{arguments}: {}", ended.stderr);
    }
}

#[test]
fn a_flag_that_has_no_effect_gets_a_warning() {
    for arguments in ["run --restart 1@1ms", "run --suspect-after 1s", "commit --restart 1@0"] {
        let ended = dimex(&format!("{arguments} --simulate --json"));
        let said = format!("warning: {}\n", ended.json(0)["ignored"][0].as_str().unwrap());
        assert!(ended.stderr == said && said.contains("no effect"), "{}", ended.stderr);
    }
}

#[test]
fn a_refused_command_leaves_an_earlier_trace_alone() {
    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace");
    fs::write(&trace, "precious").unwrap();
    assert_eq!(dimex_in(folder.path(), "run -n 0 --trace trace").status, 2);
    assert!(dimex_in(folder.path(), "replay trace").stderr.contains("line 1"));
    assert!(dimex_in(folder.path(), "replay trace --shrink trace").stderr.contains("trace itself"));
    assert_eq!(fs::read_to_string(trace).unwrap(), "precious");
}

#[test]
fn a_thread_that_the_system_refuses_is_an_error() {
    // No system has room for a stack of an exbibyte.
    for arguments in ["run", "check maekawa -n 4 --time 1m", "verify maekawa -n 4"] {
        let mut command = command(arguments);
        command.env("RUST_MIN_STACK", (1_u64 << 60).to_string()).env("RAYON_NUM_THREADS", "2");
        let Ended { status, stdout, stderr } = run(&mut command);
        assert!(
            status == 2 && stderr.contains("refused a thread"),
            "{arguments}: {stdout}{stderr}"
        );
    }
}

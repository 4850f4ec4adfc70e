//! A file is replaced whole, or not at all.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;
use std::time::Duration;

use assert_cmd::Command;
use dimex::Trace;

use crate::{Ended, dimex_in, run};

const SMALL: &str = "run central -n 2 --entries 1 --simulate --seed 1";

fn shell(folder: &Path, script: &str) -> Ended {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).env("D", env!("CARGO_BIN_EXE_dimex")).env_remove("RUST_LOG");
    run(shell.current_dir(folder).timeout(Duration::from_secs(120)))
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    dimex_in(
        folder,
        "run ricart-agrawala-no-tiebreak --hold 1ms --entries 2 --simulate --seed 1 --trace race",
    );
    for (command, report) in [
        ("run --entries 5 --simulate --trace", "verdict"),
        ("commit --simulate --trace", "verdict"),
        ("check maekawa-no-inquire --trace", ""),
        ("replay race --shrink", ""),
        ("show race -o", ""),
        ("compare central -n 2 --samples 1 --simulate -o", "central"),
    ] {
        fs::write(folder.join("old.html"), "precious").unwrap();
        // No file may grow beyond one block, as on a disk that is full.
        let ended = shell(folder, &format!("trap '' XFSZ; ulimit -f 1; $D {command} old.html"));
        assert!(ended.status == 2 && ended.stderr.contains("cannot write old.html"), "{command}");
        assert!(ended.stdout.contains(report), "{command}");
        assert_eq!(read(folder, "old.html"), "precious", "{command}");
        assert_eq!(fs::read_dir(folder).unwrap().count(), 2, "{command}");
    }
}

#[test]
fn a_recording_that_has_nowhere_to_go_is_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old"), "precious").unwrap();
    let script = "TMPDIR=missing $D run central -n 100 --entries 10 --simulate --trace old";
    let Ended { status, stdout, stderr } = shell(folder.path(), script);
    assert!(status == 2 && stdout.is_empty(), "{stdout}");
    assert!(stderr.contains("TMPDIR") && !stderr.contains("warning"), "{stderr}");
    assert_eq!(read(folder.path(), "old"), "precious");
}

#[test]
fn a_recording_needs_few_open_files_however_many_processes_there_are() {
    let folder = tempfile::tempdir().unwrap();
    let script =
        "ulimit -n 16; $D run token-ring -n 40 --entries 900 --delay 0 --simulate --trace long";
    let ended = shell(folder.path(), script);
    assert_eq!((ended.status, &*ended.stderr), (0, ""));
    assert_eq!(read(folder.path(), "long").matches("enter").count(), 40 * 900);
}

#[test]
fn a_link_stays_and_the_file_behind_it_keeps_its_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    symlink("file", &link).unwrap();
    dimex_in(folder.path(), &format!("{SMALL} --trace link"));
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    dimex_in(folder.path(), "commit --simulate --trace link");
    assert!(link.is_symlink() && read(folder.path(), "file").contains("two-phase-commit"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_link_to_an_open_file_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    dimex_in(folder, &format!("{SMALL} --trace plain"));
    for (target, redirection) in [("/dev/stderr", "2>>log"), ("/dev/fd/3", "3>>log")] {
        let script = format!(
            "ln -sf {target} inner; ln -sf inner link; echo precious >log; \
             $D {SMALL} --trace link {redirection}"
        );
        assert_eq!(shell(folder, &script).status, 0, "{script}");
        assert_eq!(read(folder, "log"), format!("precious\n{}", read(folder, "plain")), "{script}");
    }
}

#[test]
fn another_users_file_stays_theirs() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("theirs");
    fs::write(&file, "old").unwrap();
    if chown(&file, Some(4321), Some(4322)).is_err() {
        return eprintln!("skipped, since only root can give a file away");
    }
    dimex_in(folder.path(), &format!("{SMALL} --trace theirs"));
    let now = file.metadata().unwrap();
    assert_eq!((now.uid(), now.gid()), (4321, 4322));
    Trace::read(fs::File::open(file).unwrap()).unwrap();
}

#[test]
fn pipes_and_devices_are_written_to_and_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let report = dimex_in(folder, &format!("{SMALL} --trace plain")).stdout;
    let trace = read(folder, "plain");
    Trace::read(trace.as_bytes()).unwrap();
    for script in [
        format!("$D {SMALL} --trace /dev/stdout"),
        format!("$D {SMALL} --trace /dev/stdout >both; cat both"),
        format!("$D {SMALL} --trace /dev/fd/3 3>open >report; cat open report"),
        format!(
            "mkfifo pipe; $D {SMALL} --trace pipe >report & cat pipe; wait; test -p pipe && cat report"
        ),
    ] {
        assert_eq!(shell(folder, &script).stdout, format!("{trace}{report}"), "{script}");
    }
}

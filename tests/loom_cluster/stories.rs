//! What a failure tells, and running it again.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dimex::algorithms::Central;
use dimex::loom::{Cluster, Flaw, Handle, Model};
use dimex::render::{Diagram, Format};
use dimex::{Error, Setup, Trace, Verdict};

use crate::loom_cluster::{count_with, failure_of, in_parallel, increment};

const CHECK: u32 = line!() + 2;
fn withdraw(account: &Handle<i64>) {
    if *account.lock().unwrap().access().unwrap() >= 60 {
        let mut guard = account.lock().unwrap();
        *guard.access().unwrap() -= 60;
        let balance = *guard.access().unwrap();
        guard.note(format_args!("<balance> {balance}"));
    }
}

fn overdraw() {
    let cluster = Cluster::new(2, 100);
    in_parallel(cluster.handles(), withdraw);
    assert!(cluster.shutdown().unwrap().0 >= 0, "overdrawn");
}

/// The numbers of the story's lines that have all of `words`.
fn lines_with(story: &str, words: &[&str]) -> Vec<usize> {
    let lines = story.lines().enumerate();
    lines.filter(|(_, line)| words.iter().all(|word| line.contains(word))).map(|it| it.0).collect()
}

#[test]
fn a_check_then_act_is_told_with_both_source_lines() {
    let story = failure_of(overdraw).to_string();
    let checks = lines_with(&story, &["reads", &format!("{}:{CHECK}", file!())]);
    let acts = lines_with(&story, &["writes", &format!("{}:{}", file!(), CHECK + 2)]);
    assert!(checks.len() == 2 && acts.len() == 2 && checks[1] < acts[0], "{story}");
    assert!(story.starts_with(&format!("overdrawn\n  at {}:", file!())), "{story}");
    assert!(story.contains("<balance> -20"), "{story}");
}

#[test]
#[should_panic(expected = "overdrawn")]
fn under_plain_loom_the_model_fails() {
    loom::model(overdraw);
}

#[test]
fn under_plain_loom_the_story_is_printed_once() {
    let test =
        ["--exact", "loom_cluster::stories::under_plain_loom_the_model_fails", "--nocapture"];
    let output = Command::new(std::env::current_exe().unwrap()).args(test).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert_eq!(lines_with(&printed, &["writes the value"]).len(), 2, "{printed}");
}

#[test]
fn a_deadlock_names_who_holds_and_who_waits() {
    let line = line!() + 4;
    let failure = failure_of(|| {
        let (left, right) = (Cluster::new(2, ()), Cluster::new(2, ()));
        let lock_both = |(first, second): &(Handle<()>, Handle<()>)| {
            let _first = first.lock().unwrap();
            let _second = second.lock().unwrap();
        };
        let handles = |first: &Cluster<()>, second: &Cluster<()>, process| {
            (first.handle(process).unwrap(), second.handle(process).unwrap())
        };
        in_parallel(vec![handles(&left, &right, 0), handles(&right, &left, 1)], lock_both);
    });
    let story = failure.to_string();
    let (first, second) = (format!("{}:{line}", file!()), format!("{}:{}", file!(), line + 1));
    for (waiter, lock, holder) in [(0, 'B', 1), (1, 'A', 0)] {
        let sentence = format!(
            "thread {waiter} waits at {second} for lock {lock}, which thread {holder} holds from {first}"
        );
        assert!(story.contains(&sentence), "{story}");
    }
    assert_eq!(Vec::from_iter(failure.traces.iter().map(Trace::verdict)), [Verdict::Stuck; 2]);
}

#[test]
fn the_releases_that_a_failure_causes_are_no_part_of_its_story() {
    let failure = failure_of(|| {
        let cluster = Cluster::new(1, 0);
        let mut guard = cluster.handle(0).unwrap().lock().unwrap();
        assert_eq!(*guard.access().unwrap(), 1);
    });
    let story = failure.to_string();
    assert!(story.contains("reads the value") && !story.contains("poisons"), "{story}");
}

#[test]
fn a_schedule_runs_again_by_itself() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let found = Model::new().check(overdraw);
    assert!(found.executions > 1);
    let failure = found.failure.unwrap();
    let again = Model::new().replay(failure.schedule.as_ref().unwrap(), || {
        RUNS.fetch_add(1, Relaxed);
        overdraw();
    });
    assert_eq!(again.unwrap().failure.unwrap().to_string(), failure.to_string());
    assert_eq!(RUNS.load(Relaxed), 1);
    assert!(matches!(Model::new().replay("0a9", overdraw), Err(Error::Invalid(_))));
}

#[test]
fn a_schedule_of_another_model_is_refused_or_runs_but_never_aborts() {
    let count = || count_with(Cluster::new(2, 0), increment);
    let letters = ['0', '1', '4', 'a', 'g', 'y'];
    let own = failure_of(overdraw).schedule.unwrap();
    let mut refused = 0;
    for (place, letter) in (0..=own.len()).flat_map(|place| letters.map(|it| (place, it))) {
        let schedule = format!("{}{letter}{}", &own[..place], &own[place..]);
        match Model::new().replay(&schedule, count) {
            Ok(found) => assert!(found.failure.is_none(), "{schedule}: {found}"),
            Err(error) => refused += usize::from(error.to_string().contains("does not fit")),
        }
    }
    assert!(refused > own.len());
}

#[test]
fn a_waiter_enters_in_a_step_of_its_own() {
    let failure = failure_of(|| {
        let cluster = Cluster::new(2, ());
        let (guard, theirs) = (cluster.handle(0).unwrap().lock(), cluster.handle(1).unwrap());
        let other = loom::thread::spawn(move || drop(theirs.lock()));
        loom::thread::yield_now();
        loom::thread::yield_now();
        drop(guard);
        other.join().unwrap();
        panic!("the end");
    });
    let story = failure.traces[0].story();
    assert_eq!(story[2..4], ["process 0 leaves", "process 1 receives Grant from outside, enters"]);
}

#[test]
fn a_schedule_has_the_stale_loads_of_the_models_own_atomics() {
    let model = || {
        let flags = std::sync::Arc::new([0, 0].map(loom::sync::atomic::AtomicUsize::new));
        let theirs = flags.clone();
        let read = move || assert!(theirs[1].load(Relaxed) <= theirs[0].load(Relaxed), "stale");
        loom::thread::spawn(read);
        flags.iter().for_each(|flag| flag.store(1, Relaxed));
    };
    let schedule = failure_of(model).schedule.unwrap();
    assert_eq!(Model::new().replay(&schedule, model).unwrap().failure.unwrap().message, "stale");
    assert!(Model::new().replay("", model).unwrap().failure.is_none());
}

#[test]
fn a_failure_is_drawn_with_its_accesses_and_notes() {
    let trace = failure_of(overdraw).traces.remove(0);
    assert_eq!(
        (trace.verdict(), trace.property()),
        (Verdict::Violated, Some("no panic with \"overdrawn\""))
    );
    let mut file = Vec::new();
    trace.write(&mut file).unwrap();
    assert_eq!(Trace::read(&file[..]).unwrap(), trace);
    for format in [Format::Text, Format::Svg, Format::Html] {
        let picture = Diagram::new(&trace).render(format).unwrap();
        assert!(picture.contains(" -20") && picture.contains("write"), "{picture}");
        assert!(format == Format::Text || !picture.contains("<balance>"), "{picture}");
    }
    let overlap = failure_of(|| count_with(Cluster::with_flaw(2, 0, Flaw::NoExclusion), increment));
    assert_eq!(overlap.traces[0].verdict(), Verdict::Overlap);
}

#[test]
fn a_real_cluster_is_refused_in_a_model() {
    loom::model(|| {
        let error = Setup::new().start::<Central, _>(0).unwrap_err();
        assert!(error.to_string().contains("dimex::loom::Cluster"), "{error}");
    });
}

#[test]
fn code_for_a_real_cluster_runs_in_a_model() {
    fn double(handle: &dimex::Handle<u64>) {
        let read = *handle.lock().unwrap().access().unwrap();
        handle.update(|value| *value = 2 * read).unwrap();
    }
    let failure = failure_of(|| {
        let cluster = Cluster::new(2, 1);
        in_parallel(cluster.handles().into_iter().map(Into::into).collect(), double);
        assert_eq!(cluster.shutdown().unwrap().0, 4);
    });
    assert_eq!(lines_with(&failure.to_string(), &["writes", file!()]).len(), 2);
}

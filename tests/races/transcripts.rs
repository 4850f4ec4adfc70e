//! What a failure tells, as text and as a picture.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use dimex::races::{AtomicBool, AtomicUsize, Cell, Condvar, Mutex, Race, gallery, spin_until};

use crate::races::failure_of;

#[test]
fn a_panic_in_a_thread_is_a_failure_with_its_steps_and_lines() {
    let line = line!();
    let failure = failure_of(
        Race::builder(|| Mutex::new("balance", 5))
            .thread(|balance| *balance.lock() = 0)
            .thread(|balance| assert!(*balance.lock() > 0, "overdrawn")),
    );
    let told =
        failure.steps.iter().map(|step| (step.to_string(), step.location.map(|at| at.line())));
    let expected = [
        ("A locks balance = 5", Some(line + 3)),
        ("A unlocks balance = 0", None),
        ("B locks balance = 0", Some(line + 4)),
        ("B unlocks balance = 0", None),
    ];
    assert_eq!(Vec::from_iter(told), expected.map(|(step, line)| (step.to_owned(), line)));
    assert_eq!(failure.symptom, format!("overdrawn\n(B panicked at {}:{})", file!(), line + 4));
}

#[test]
fn a_stale_read_is_told_by_its_write_and_not_by_its_value() {
    let race = Race::builder(|| ["flag", "done"].map(|name| AtomicBool::new(name, false)))
        .thread(|[flag, done]| {
            flag.store(true, Relaxed);
            flag.store(false, Relaxed);
            flag.store(true, Relaxed);
            done.store(true, Relaxed);
        })
        .thread(|[flag, done]| {
            spin_until(|| done.load(Relaxed));
            assert!(!flag.load(Relaxed) || flag.load(Relaxed));
        });
    let failure = failure_of(race);
    let reads =
        failure.steps[4..].iter().map(|step| (step.reads_from.unwrap(), step.misses.clone()));
    assert_eq!(Vec::from_iter(reads), [(4, vec![]), (1, vec![2, 3]), (2, vec![3])]);
}

#[test]
fn a_data_race_names_the_access_that_is_not_ordered() {
    let race = Race::builder(|| (Cell::new("data", 0), AtomicBool::new("read", false)))
        .thread(|(data, _)| _ = data.get())
        .thread(|(data, read)| {
            data.get();
            read.store(true, SeqCst);
        })
        .thread(|(data, read)| {
            spin_until(|| read.load(SeqCst));
            data.set(1);
        });
    let expected = "data race on data: nothing orders A's read in step 1 and C's write in step 5";
    assert_eq!(failure_of(race).symptom, expected);
}

#[test]
fn a_deadlock_of_four_says_who_holds_what() {
    let forks = || ["f0", "f1", "f2", "f3"].map(|name| Mutex::new(name, ()));
    let race = Race::builder(forks)
        .threads(4, |forks, me| drop((forks[me].lock(), forks[(me + 1) % 4].lock())));
    assert_eq!(
        crate::races::waits(failure_of(race)),
        [
            "A waits to lock f1, held by B",
            "B waits to lock f2, held by C",
            "C waits to lock f3, held by D",
            "D waits to lock f0, held by A"
        ]
    );
}

#[test]
fn notify_one_may_wake_the_later_sleeper() {
    let race = Race::builder(|| (Mutex::new("asleep", 0), Condvar::new("bell")))
        .threads(2, |(asleep, bell), _| {
            let mut asleep = asleep.lock();
            *asleep += 1;
            let came_first = *asleep == 1;
            let mut asleep = bell.wait(asleep);
            assert!(came_first || *asleep == 1, "overtaken");
            *asleep -= 1;
            bell.notify_all();
        })
        .thread(|(asleep, bell)| {
            spin_until(|| *asleep.lock() == 2);
            bell.notify_one();
        });
    assert!(failure_of(race).symptom.starts_with("overtaken"));
}

#[test]
fn the_picture_has_an_arrow_for_each_read_and_dashes_the_stale_ones() {
    for example in gallery() {
        let exploration = example.broken.explore();
        let failure = exploration.failure().unwrap();
        let svg = failure.to_svg();
        let picture = roxmltree::Document::parse(&svg).unwrap();
        let with = |name: &str| picture.descendants().filter(|n| n.has_attribute(name)).count();
        let reads = failure.steps.iter().filter(|step| step.reads_from.is_some());
        assert_eq!(with("marker-end"), reads.clone().count());
        assert_eq!(with("stroke-dasharray"), reads.filter(|step| !step.misses.is_empty()).count());
    }
}

#[test]
fn names_and_messages_stay_text() {
    let race = Race::builder(|| AtomicUsize::new("</text>&\u{1b}[2J\n", 0))
        .thread(|word| word.store(1, SeqCst))
        .thread(|word| assert!(word.load(SeqCst) == 0, "<script>\0"));
    let failure = failure_of(race);
    assert!(!failure.to_string().contains(['\u{1b}', '\0']));
    let svg = failure.to_svg();
    let picture = roxmltree::Document::parse(&svg).unwrap();
    let texts: Vec<_> = picture.descendants().filter_map(|node| node.text()).collect();
    assert!(texts.contains(&r"A writes </text>&\u{1b}[2J\n = 1 (SeqCst)"), "{texts:?}");
    assert!(texts.contains(&r"<script>\u{0}"), "{texts:?}");
}

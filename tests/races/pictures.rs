//! What the picture of a race claims is held against the execution that it draws.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use dimex::races::{AtomicBool, Cell, Failure, Race, Step, gallery};

use crate::races::failure_of;

const TAGS: [&str; 3] = ["data race", "too weak", "interference"];

/// An SVG, as its reader takes it.
struct Picture {
    /// The lines above the steps.
    heading: Vec<String>,
    /// By the number in the dot of the same row.
    tags: BTreeMap<usize, String>,
}

impl Picture {
    fn of(failure: &Failure) -> Self {
        let svg = failure.to_svg();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let mut rows = BTreeMap::<usize, Vec<&str>>::new();
        for text in document.descendants().filter(|node| node.has_tag_name("text")) {
            let row = rows.entry(text.attribute("y").unwrap().parse().unwrap()).or_default();
            row.extend(text.text());
        }
        let heading = rows.values().take_while(|row| !row.contains(&"start"));
        let tags = (1..).zip(&failure.steps).filter_map(|(number, step)| {
            let (dot, words) = (number.to_string(), step.to_string());
            let row = rows.values().find(|row| row.contains(&&*dot) && row.contains(&&*words));
            Some((number, TAGS.into_iter().find(|tag| row.unwrap().contains(tag))?.to_owned()))
        });
        let picture =
            Self { heading: heading.map(|row| row.concat()).collect(), tags: tags.collect() };
        for tag in TAGS {
            let is_explained = rows.values().any(|row| row[0].starts_with(&format!("{tag}: ")));
            assert_eq!(is_explained, !picture.tagged(tag).is_empty(), "{tag} in {failure}");
        }
        picture
    }

    fn tagged(&self, wanted: &str) -> Vec<usize> {
        self.tags.iter().filter(|(_, tag)| *tag == wanted).map(|(&step, _)| step).collect()
    }

    /// The steps that the line with that phrase names.
    fn named_with(&self, phrase: &str) -> Option<Vec<usize>> {
        let line = self.heading.iter().find(|line| line.contains(phrase))?;
        Some(line.split([' ', ',', '(', ')', '.']).filter_map(|word| word.parse().ok()).collect())
    }
}

/// The verb, the variable and the value of `reads x = 1 (Relaxed)`.
fn parts(step: &Step) -> [&str; 3] {
    let words: Vec<_> = step.action.split(' ').collect();
    [0, 1, 3].map(|place| words.get(place).copied().unwrap_or_default())
}

fn broken(name: &str) -> Failure {
    static FAILURES: LazyLock<BTreeMap<&str, Failure>> = LazyLock::new(|| {
        let failure = |race: Race| race.explore().failure().unwrap().clone();
        gallery().into_iter().map(|example| (example.name, failure(example.broken))).collect()
    });
    FAILURES[name].clone()
}

/// Returns whether the picture gives a cause.
fn assert_claims_hold(failure: &Failure) -> bool {
    let (picture, step) = (Picture::of(failure), |number: usize| &failure.steps[number - 1]);
    let is_foreign_write = |write: usize, read: usize| {
        let ([verb, written, _], [_, seen, _]) = (parts(step(write)), parts(step(read)));
        ["writes", "updates"].contains(&verb)
            && written == seen
            && step(write).thread != step(read).thread
    };
    let misses = |read: usize, write: usize| {
        is_foreign_write(write, read) && (read < write || step(read).misses.contains(&write))
    };
    let follows = |later, earlier| earlier < later && step(earlier).thread == step(later).thread;

    let racing = picture.named_with("data race on").unwrap_or_default();
    assert_eq!(picture.tagged("data race"), racing, "{failure}");
    if let [one, other] = racing[..] {
        assert!(is_foreign_write(one, other) || is_foreign_write(other, one), "{failure}");
        assert_eq!(step(other).reads_from, None, "no arrow may seem to order them: {failure}");
    }
    for weak in picture.tagged("too weak") {
        assert!(
            step(weak).action.ends_with(')') && !step(weak).action.contains("SeqCst"),
            "{failure}"
        );
    }

    let holds = if let Some(steps) = picture.named_with("to order anything") {
        let [read, write] = steps[..] else { panic!("{failure}") };
        let relaxed = [write, read].into_iter().filter(|&it| step(it).action.contains("Relaxed"));
        step(read).reads_from == Some(write)
            && (follows(write, racing[0]) && follows(racing[1], read))
            && picture.tagged("too weak") == Vec::from_iter(relaxed)
    } else if let Some(steps) = picture.named_with("neither then sees") {
        let [write, their_write, read, their_read] = steps[..] else { panic!("{failure}") };
        (follows(read, write) && follows(their_read, their_write))
            && (misses(read, their_write) && misses(their_read, write))
    } else if let Some(steps) = picture.named_with("since nothing orders") {
        step(steps[0]).misses.contains(&steps[1]) && is_foreign_write(steps[1], steps[0])
    } else if let Some(steps) = picture.named_with("has not seen") {
        let [read, write, lost] = steps[..] else { panic!("{failure}") };
        follows(write, read) && misses(read, lost) && is_foreign_write(lost, write) && lost < write
    } else if let Some(steps) = picture.named_with("changed back") {
        let [read, update, away, back] = steps[..] else { panic!("{failure}") };
        (follows(update, read) && parts(step(read))[1..] == parts(step(update))[1..])
            && (misses(read, away) && away < back && step(update).reads_from == Some(back))
            && picture.tagged("interference") == [read, away, back, update]
    } else {
        return false;
    };
    assert!(holds, "{failure}");
    true
}

#[test]
fn each_picture_of_the_gallery_is_true() {
    let with_cause = gallery().into_iter().map(|example| example.name);
    let with_cause = Vec::from_iter(with_cause.filter(|name| assert_claims_hold(&broken(name))));
    for name in ["peterson", "dekker", "double-checked", "spin-lock", "aba", "lost-update"] {
        assert!(with_cause.contains(&name), "{name} has no cause");
    }
}

#[test]
fn what_is_marked_too_weak_is_what_lets_this_execution_happen() {
    for (name, expected) in [
        (
            "peterson",
            &["writes wants[A]", "reads wants[B]", "writes wants[B]", "reads wants[A]"][..],
        ),
        ("dekker", &["fences (AcqRel)", "fences (AcqRel)"]),
        ("double-checked", &["reads ready"]),
        ("spin-lock", &["writes locked", "updates locked"]),
        ("aba", &[]),
    ] {
        let failure = broken(name);
        let weak = Picture::of(&failure).tagged("too weak").into_iter();
        let weak = weak.map(|number| parts(&failure.steps[number - 1])[..2].join(" "));
        assert_eq!(Vec::from_iter(weak), expected, "{failure}");
    }
}

#[test]
fn in_petersons_and_dekkers_both_are_inside_with_their_flags_up() {
    for failure in ["peterson", "dekker"].map(broken) {
        for (thread, flag) in ["wants[A]", "wants[B]"].into_iter().enumerate() {
            let own =
                Vec::from_iter(failure.steps.iter().filter(|it| it.thread == thread).map(parts));
            let flag = own.iter().rfind(|[verb, name, _]| (*verb, *name) == ("writes", flag));
            assert_eq!(
                (flag.unwrap()[2], own.last().unwrap()[1]),
                ("true", "counter"),
                "{failure}"
            );
        }
    }
}

#[test]
fn the_pictures_are_true_for_every_choice_of_orderings() {
    fn with(orders: [Ordering; 4], is_lock: bool) -> impl Fn(&([AtomicBool; 2], Cell<u8>), usize) {
        move |(flags, data), me| match (is_lock, me) {
            (true, _) => {
                flags[me].store(true, orders[2 * me]);
                (!flags[1 - me].load(orders[2 * me + 1])).then(|| data.set(1));
            }
            (false, 0) => {
                data.set(1);
                flags[0].store(true, orders[0]);
            }
            (false, _) => _ = flags[0].load(orders[1]).then(|| data.get()),
        }
    }
    let setup = || (["x", "y"].map(|name| AtomicBool::new(name, false)), Cell::new("data", 0));
    let pairs =
        [Relaxed, Release, SeqCst].map(|it| [Relaxed, Acquire, SeqCst].map(|load| [it, load]));
    for &[store, load] in pairs.as_flattened() {
        let others = pairs.as_flattened().iter().map(|&[a, b]| ([store, load, a, b], true));
        let locks = others.filter(|(orders, _)| *orders != [SeqCst; 4]);
        let flag = [store, load].contains(&Relaxed).then_some(([store, load, store, load], false));
        for (orders, is_lock) in locks.chain(flag) {
            let failure = failure_of(Race::builder(setup).threads(2, with(orders, is_lock)));
            assert!(assert_claims_hold(&failure), "no cause in {failure}");
        }
    }
}

//! Panics in a model: whether loom has given up, and what the panic hook prints.
//!
//! When a schedule fails, loom unwinds its threads, and each call into loom from then on panics.
//! A guard that is dropped on the way would so abort the program, and every other test with it.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::panic::{self, PanicHookInfo};
use std::sync::Once;
use std::thread;

// All of loom's threads share one real thread, and so these.
thread_local! {
    /// Then loom still answers a probe, but panics again at its next choice.
    static HAS_DIVERGED: Cell<bool> = const { Cell::new(false) };
    static IS_PROBING: Cell<bool> = const { Cell::new(false) };
    static NARRATOR: Cell<Narrator> = const { Cell::new(|_| None) };
    /// While there is a [`Watch`], the message and location of each panic of this execution.
    static HELD_BACK: RefCell<Option<Vec<(String, String)>>> = const { RefCell::new(None) };
}

/// Takes a panic's message, and returns what led to it.
type Narrator = fn(&str) -> Option<String>;

/// While it lives, this thread's panics are noted and not printed.
pub(crate) struct Watch(());

impl Watch {
    pub(crate) fn start() -> Self {
        install_hook();
        HELD_BACK.set(Some(Vec::new()));
        Self(())
    }

    pub(super) fn location_of(&self, message: &str) -> Option<String> {
        HELD_BACK.with_borrow(|panics| {
            Some(panics.as_ref()?.iter().rfind(|(said, _)| said == message)?.1.clone())
        })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        HELD_BACK.set(None);
    }
}

/// Forgets the panics that earlier executions have caught.
pub(crate) fn forget() {
    HAS_DIVERGED.set(false);
    HELD_BACK.with_borrow_mut(|panics| panics.iter_mut().for_each(Vec::clear));
}

/// Has its story printed after each panic of this thread.
pub(super) fn set_narrator(narrator: Narrator) {
    install_hook();
    NARRATOR.set(narrator);
}

/// Whether loom has given up the schedule. A panic alone does not tell, since the model may catch
/// it and go on. The only way to ask is to see whether a call into loom panics too.
pub(crate) fn has_failed() -> bool {
    if !thread::panicking() {
        install_hook();
        return false;
    }
    IS_PROBING.set(true);
    let probe = panic::catch_unwind(loom::thread::current);
    IS_PROBING.set(false);
    probe.is_err() || HAS_DIVERGED.get()
}

/// Whether loom says that an execution has left its schedule. If the schedule names a thread that
/// is not there, it only runs out of its table.
pub(super) fn is_divergence(message: &str, location: &str) -> bool {
    message.starts_with("Reached unexpected exploration state")
        || (message.starts_with("index out of bounds") && location.contains("loom-0."))
}

/// The hook cannot be set during a panic, so this must come earlier.
fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IS_PROBING.get() {
                return;
            }
            let file = info.location().map_or("", |at| at.file());
            HAS_DIVERGED.set(is_divergence(info.payload_as_str().unwrap_or_default(), file));
            if !hold_back(info) {
                print(info);
                if let Some(story) = info.payload_as_str().and_then(NARRATOR.get()) {
                    eprintln!("\n{story}\n");
                }
            }
        }));
    });
}

/// Returns whether there is a watch to take the panic.
fn hold_back(info: &PanicHookInfo<'_>) -> bool {
    let message = info.payload_as_str().unwrap_or_default();
    let note = |panics: &RefCell<Option<Vec<(String, String)>>>| {
        let mut panics = panics.borrow_mut();
        let Some(panics) = panics.as_mut() else { return false };
        let location = info.location().map(|at| format!("{}:{}", at.file(), at.line()));
        panics.push((message.to_owned(), location.unwrap_or_default()));
        if message.starts_with("panic in a destructor") {
            // The program is about to abort, and what a test harness has captured would be lost.
            for (message, location) in panics.iter() {
                _ = writeln!(io::stderr(), "panicked at {location}: {message}");
            }
            _ = writeln!(io::stderr(), "\n{}", NARRATOR.get()(&panics[0].0).unwrap_or_default());
        }
        true
    };
    HELD_BACK.try_with(note) == Ok(true)
}

//! A lock algorithm of your own. It starts as Ricart-Agrawala: change it, or replace it.
//!
//! `cargo run --example starter -- verify starter` tells whether it is right, and `--help` in place
//! of `verify starter` lists the other commands.

use std::process::ExitCode;

use dimex::{
    Algorithm, AnyAlgorithm, LamportClock, Message, Outbox, ProcessId, ProcessSet, Timestamp,
};

/// The state of one process. Methods may depend on it and on their arguments alone, so use no
/// clock, no random number and no `HashMap`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Mine {
    clock: LamportClock,
    /// Set from the request until the release.
    request: Option<Timestamp>,
    /// The peers that have not yet granted `request`.
    awaiting: ProcessSet,
    /// The peers that get their grant when this process leaves.
    deferred: ProcessSet,
}

/// What the processes send each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Note {
    Request(Timestamp),
    Grant,
}

impl Message for Note {
    /// Reports count messages by this.
    fn kind(&self) -> &'static str {
        match self {
            Self::Request(_) => "REQUEST",
            Self::Grant => "GRANT",
        }
    }
}

impl Algorithm for Mine {
    const NAME: &'static str = "starter";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    /// This process wants the lock. It gets it with `out.enter()`, now or in a later call.
    fn request(&mut self, out: &mut Outbox<Note>) {
        let mine = self.clock.tick(out.me());
        self.request = Some(mine);
        self.awaiting.extend(out.peers());
        out.broadcast(Note::Request(mine));
        if self.awaiting.is_empty() {
            out.enter();
        }
    }

    /// A message can come at any time, also while this process is inside.
    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match note {
            Note::Request(theirs) => {
                self.clock.witness(theirs);
                let is_inside = self.request.is_some() && self.awaiting.is_empty();
                let is_ahead = self.request.is_some_and(|mine| mine < theirs);
                if is_inside || is_ahead {
                    self.deferred.insert(from);
                } else {
                    out.send(from, Note::Grant);
                }
            }
            Note::Grant => {
                if self.awaiting.remove(from) && self.awaiting.is_empty() {
                    out.enter();
                }
            }
        }
    }

    /// This process has left the critical section.
    fn release(&mut self, out: &mut Outbox<Note>) {
        self.request = None;
        for peer in self.deferred.iter() {
            out.send(peer, Note::Grant);
        }
        self.deferred.clear();
    }

    /// Optional: a failure then says whom a process waits for.
    fn waiting_for(&self) -> ProcessSet {
        self.awaiting.clone()
    }

    /// Optional: clocks grow for ever, and only if they are shifted down can dimex prove that
    /// nobody starves, and not just sample it.
    /// An algorithm with no clock or counter needs none of this.
    fn rebase(states: &mut [Self], messages: &mut Vec<(ProcessId, ProcessId, Note)>) {
        let mut times = Vec::new();
        for Self { clock, request, .. } in states {
            times.push(clock.time_mut());
            times.extend(request.as_mut().map(|request| &mut request.time));
        }
        for (_, _, note) in messages {
            if let Note::Request(stamp) = note {
                times.push(&mut stamp.time);
            }
        }
        dimex::shift_down(times);
    }
}

fn main() -> ExitCode {
    dimex::cli::main(&[AnyAlgorithm::of::<Mine>()])
}

#[test]
fn it_is_a_correct_lock() -> dimex::Result<()> {
    let effort = dimex::Effort::new().work(2_000_000);
    let card = AnyAlgorithm::of::<Mine>().verify(&effort)?;
    assert_eq!(card.verdict, dimex::Verdict::Ok, "{card}");
    Ok(())
}

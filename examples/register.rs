//! A register that outlives any minority of its copies, after Attiya, Bar-Noy and Dolev (1995). Each process
//! has a copy. Process 0 writes, and the others read.
//!
//! `cargo run --release --example register -- verify register`, or `register-no-write-back`, or
//! `register-minority`

use std::marker::PhantomData;
use std::process::ExitCode;
use std::{fmt::Debug, hash::Hash};

use Wire::{Ack, Query, Report, Store};
use dimex::history::RegisterMessage::{Peer, Read, Value, Write, Written};
use dimex::history::{Register, RegisterMessage};
use dimex::{Actor, AnyAlgorithm, Caller, FaultKind, Message, Outbox, ProcessId, ProcessSet};
use dimex::{Property, Protocol, Symmetry};

const WRITER: ProcessId = 0;

/// The number of a write, and its value.
type Version = (u64, u8);
type Note = RegisterMessage<u8, Wire>;

/// Each has the number of its call, which tells a late answer from the one that is awaited.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Wire {
    Query(u64),
    Report(u64, Version),
    Store(u64, Version),
    Ack(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Replica<R> {
    quorum: usize,
    copy: Version,
    call: Option<Call>,
    rule: PhantomData<R>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Call {
    caller: Caller,
    newest: Version,
    is_storing: bool,
    heard: ProcessSet,
}

impl<R: Rule> Replica<R> {
    /// A read first asks a quorum for the newest version.
    fn query(&mut self, caller: Caller, out: &mut Outbox<Note>) {
        self.call =
            Some(Call { caller, newest: self.copy, is_storing: false, heard: ProcessSet::new() });
        out.broadcast(Peer(Query(caller.number)));
        self.hear(out.me(), (caller.number, false), self.copy, out);
    }

    /// No call returns before a quorum has its version, so no later read can miss it.
    fn store(&mut self, caller: Caller, newest: Version, out: &mut Outbox<Note>) {
        self.copy = self.copy.max(newest);
        self.call = Some(Call { caller, newest, is_storing: true, heard: ProcessSet::new() });
        out.broadcast(Peer(Store(caller.number, newest)));
        self.hear(out.me(), (caller.number, true), newest, out);
    }

    fn hear(
        &mut self,
        from: ProcessId,
        phase: (u64, bool),
        version: Version,
        out: &mut Outbox<Note>,
    ) {
        let is_awaited = |call: &&mut Call| (call.caller.number, call.is_storing) == phase;
        let Some(call) = self.call.as_mut().filter(is_awaited) else { return };
        call.newest = call.newest.max(version);
        call.heard.insert(from);
        match self.call.take_if(|call| call.heard.len() >= self.quorum) {
            Some(Call { caller, newest, is_storing: false, .. }) => {
                R::found(self, caller, newest, out)
            }
            Some(Call { caller, .. }) if out.me() == WRITER => out.reply(caller, Written),
            Some(Call { caller, newest, .. }) => out.reply(caller, Value(newest.1)),
            None => {}
        }
    }
}

impl<R: Rule> Actor for Replica<R> {
    const SURVIVES: &'static [FaultKind] =
        &[FaultKind::Crash, FaultKind::Duplication, FaultKind::Reordering];
    const CALLS_AT_ONCE: usize = 1;
    type Message = Note;

    fn invoke(&mut self, caller: Caller, operation: Note, out: &mut Outbox<Note>) {
        match (operation, out.me()) {
            (Write(value), WRITER) => self.store(caller, (self.copy.0 + 1, value), out),
            (Read, 1..) => self.query(caller, out),
            (other, _) => panic!("{other:?} is no operation of this process"),
        }
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match note {
            Peer(Query(call)) => out.send(from, Peer(Report(call, self.copy))),
            Peer(Report(call, version)) => self.hear(from, (call, false), version, out),
            Peer(Store(call, version)) => {
                self.copy = self.copy.max(version);
                out.send(from, Peer(Ack(call)));
            }
            Peer(Ack(call)) => self.hear(from, (call, true), Version::default(), out),
            _ => {}
        }
    }

    fn operations(me: ProcessId, _processes: usize) -> Vec<Note> {
        vec![if me == WRITER { Write(1) } else { Read }]
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![Property::linearizable::<Register<u8>>("linearizable")]
    }
}

/// What a reader does once it has found the newest version.
trait Rule: Clone + Debug + Default + Eq + Hash + Send + 'static {
    fn found(reader: &mut Replica<Self>, caller: Caller, newest: Version, out: &mut Outbox<Note>) {
        reader.store(caller, newest, out);
    }
}

impl Rule for () {}

/// The flaw: it returns at once. A later read may then ask a quorum that the write has yet to reach.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct NoWriteBack;

impl Rule for NoWriteBack {
    fn found(_: &mut Replica<Self>, caller: Caller, newest: Version, out: &mut Outbox<Note>) {
        out.reply(caller, Value(newest.1));
    }
}

impl Message for Wire {
    fn kind(&self) -> &'static str {
        match self {
            Query(_) => "QUERY",
            Report(..) => "REPORT",
            Store(..) => "STORE",
            Ack(_) => "ACK",
        }
    }
}

fn register<R: Rule>(name: &'static str, quorum: fn(usize) -> usize) -> Protocol<Replica<R>> {
    let readers = Symmetry::among(1..).in_states(|it: &mut Replica<R>, rename| {
        if let Some(call) = &mut it.call {
            rename.ids([&mut call.caller.process]);
            rename.set(&mut call.heard);
        }
    });
    let new = move |_, n| Replica { quorum: quorum(n), ..Replica::default() };
    let protocol = Protocol::new(name, new).supports(3..=7).symmetry(readers);
    protocol.role("reader", 1..).role("writer", WRITER..=WRITER)
}

fn protocols() -> [AnyAlgorithm; 3] {
    [
        register::<()>("register", |n| n / 2 + 1).into(),
        register::<NoWriteBack>("register-no-write-back", |n| n / 2 + 1).into(),
        register::<()>("register-minority", |n| n / 2).into(),
    ]
}

fn main() -> ExitCode {
    dimex::cli::main(&protocols())
}

#[test]
fn the_register_is_linearizable_and_its_flaws_are_not() -> dimex::Result<()> {
    let bounds = dimex::Bounds::new().symmetry(true);
    let [right, flawed @ ..] = protocols();
    assert_eq!(right.check(&bounds)?.verdict, dimex::Verdict::Ok);
    for flawed in flawed {
        let trace = flawed.check(&bounds.clone().reorder(true))?.counterexample.expect("it fails");
        assert_eq!((trace.property(), trace.unordered().len()), (Some("linearizable"), 2));
    }
    Ok(())
}

//! A replicated key-value store. Each call reads a quorum, and then writes to one.

use std::collections::BTreeMap;
use std::{thread, time::Duration};

use dimex::{Actor, Caller, Error, Fault, Outbox, ProcessId, ProcessSet, Protocol, Setup};

/// A version, who wrote it, and the value. The greater is the newer.
type Entry = Option<(u64, Caller, u32)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Message {
    /// A key, and a new value or none. The answer is `Value`.
    Call(u32, Option<u32>),
    Value(Option<u32>),
    /// Keep this entry if it is newer, and say what you have. The `bool` marks the second round.
    Offer(Caller, bool, u32, Entry),
    Has(Caller, bool, u32, Entry),
}

impl dimex::Message for Message {
    fn kind(&self) -> &'static str {
        "STORE"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Replica {
    quorum: usize,
    disk: BTreeMap<u32, Entry>,
    /// By call and round: the value to put, who has answered, and the newest entry.
    rounds: BTreeMap<(Caller, bool), (Option<u32>, ProcessSet, Entry)>,
}

impl Actor for Replica {
    type Message = Message;

    fn invoke(&mut self, caller: Caller, call: Message, out: &mut Outbox<Message>) {
        let Message::Call(key, put) = call else { return };
        self.rounds.insert((caller, false), (put, ProcessSet::new(), None));
        out.multicast(0..out.processes(), Message::Offer(caller, false, key, None));
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        if let Message::Offer(caller, is_second, key, entry) = message {
            let own = self.disk.entry(key).or_default();
            *own = entry.max(*own);
            return out.send(from, Message::Has(caller, is_second, key, *own));
        }
        let Message::Has(caller, is_second, key, entry) = message else { return };
        let Some((put, mut heard, seen)) = self.rounds.remove(&(caller, is_second)) else { return };
        heard.insert(from);
        let newest = if is_second { seen } else { seen.max(entry) };
        if heard.len() < self.quorum {
            self.rounds.insert((caller, is_second), (put, heard, newest));
        } else if is_second {
            out.reply(caller, Message::Value(newest.map(|(_, _, value)| value)));
        } else {
            let version = newest.map_or(0, |(version, ..)| version + 1);
            let entry = put.map(|value| (version, caller, value)).or(newest);
            self.rounds.insert((caller, true), (None, ProcessSet::new(), entry));
            out.multicast(0..out.processes(), Message::Offer(caller, true, key, entry));
        }
    }

    fn after_crash(&self, fresh: Self) -> Self {
        Self { disk: self.disk.clone(), ..fresh }
    }
}

fn main() -> dimex::Result<()> {
    let quorum = 2;
    let store = Protocol::new("store", move |_, _| Replica { quorum, ..Replica::default() });
    let system = store.supports(quorum..2 * quorum).spawn(&Setup::new().processes(3))?;
    let call = |at, key, put| match system.ask(at, Message::Call(key, put), Duration::MAX) {
        Err(Error::Crashed(_)) => system.ask(2, Message::Call(key, put), Duration::MAX),
        answer => answer,
    };
    let client = |key| {
        (0..100).try_for_each(|value| {
            match (key, value) {
                (0, 30) => system.inject(Fault::crash(0))?,
                (0, 60) => system.inject(Fault::restart(0))?,
                _ => {}
            }
            call(value as usize % 3, key, Some(value))?;
            assert_eq!(call((value as usize + 1) % 3, key, None)?, Message::Value(Some(value)));
            Ok::<_, Error>(())
        })
    };
    thread::scope(|scope| {
        let clients = [0, 1, 2, 3].map(|key| scope.spawn(move || client(key)));
        clients.into_iter().try_for_each(|client| client.join().unwrap())
    })?;
    println!("{}", system.finish()?.1);
    Ok(())
}

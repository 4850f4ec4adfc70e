//! The designs that one writes first with crossbeam-channel.

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};
use dimex::{Algorithm, Outbox, ProcessId};

use crate::machine::{Counter, Hammer, carry_out, increment};

enum Mail<M> {
    Message(ProcessId, M),
    Request,
    Release,
    Stop,
}

type Mailboxes<M> = (Vec<Sender<Mail<M>>>, Vec<Receiver<Mail<M>>>);

fn mailboxes<M>(processes: usize) -> Mailboxes<M> {
    (0..processes).map(|_| unbounded()).unzip()
}

/// Times the threads from `ready` to the last word on `finished`, and then stops them.
fn time<M>(ready: &Barrier, finished: &Receiver<()>, senders: &[Sender<Mail<M>>]) -> Duration {
    let start = Instant::now();
    ready.wait();
    finished.iter().take(senders.len()).for_each(drop);
    let elapsed = start.elapsed();
    senders.iter().for_each(|sender| _ = sender.send(Mail::Stop));
    elapsed
}

/// A process thread and a client thread for each process, both on blocking `recv`.
pub fn textbook<A: Algorithm>(processes: usize, entries: u64, counter: &Counter) -> Duration {
    let (senders, receivers) = mailboxes(processes);
    let (senders, ready, (finish, finished)) =
        (&senders, &Barrier::new(processes + 1), unbounded());
    thread::scope(|scope| {
        for (me, mailbox) in receivers.into_iter().enumerate() {
            let ((grant, granted), finish) = (unbounded(), finish.clone());
            scope.spawn(move || serve::<A>(me, &mailbox, senders, &grant));
            scope.spawn(move || {
                ready.wait();
                for _ in 0..entries {
                    _ = senders[me].send(Mail::Request);
                    _ = granted.recv();
                    increment(counter);
                    _ = senders[me].send(Mail::Release);
                }
                _ = finish.send(());
            });
        }
        time(ready, &finished, senders)
    })
}

fn serve<A: Algorithm>(
    me: ProcessId,
    mailbox: &Receiver<Mail<A::Message>>,
    senders: &[Sender<Mail<A::Message>>],
    grant: &Sender<()>,
) {
    let (mut algorithm, mut out) = (A::new(me, senders.len()), Outbox::new(me, senders.len()));
    algorithm.start(&mut out);
    for mail in mailbox {
        match mail {
            Mail::Message(from, message) => algorithm.receive(from, message, &mut out),
            Mail::Request => algorithm.request(&mut out),
            Mail::Release => algorithm.release(&mut out),
            Mail::Stop => return,
        }
        let send = |to: ProcessId, message| _ = senders[to].send(Mail::Message(me, message));
        if carry_out(&mut algorithm, &mut out, send) {
            _ = grant.send(());
        }
    }
}

/// One thread for each process, on blocking `recv`, which also runs the critical section.
pub fn blocking<A: Algorithm>(processes: usize, entries: u64, counter: &Counter) -> Duration {
    let (senders, receivers) = mailboxes(processes);
    let (senders, ready, (finish, finished)) =
        (&senders, &Barrier::new(processes + 1), unbounded());
    thread::scope(|scope| {
        for (me, mailbox) in receivers.into_iter().enumerate() {
            let (mut hammer, finish) = (Hammer::<A>::new(me, processes, entries, counter), &finish);
            scope.spawn(move || {
                ready.wait();
                let mut next = None;
                loop {
                    if hammer.step(next, |to, sent| _ = senders[to].send(Mail::Message(me, sent))) {
                        _ = finish.send(());
                    }
                    let Ok(Mail::Message(from, message)) = mailbox.recv() else { return };
                    next = Some((from, message));
                }
            });
        }
        time(ready, &finished, senders)
    })
}

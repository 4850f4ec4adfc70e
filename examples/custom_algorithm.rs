//! An algorithm of your own, with a mistake: run it, shrink the failure, check it, and mend it.
//!
//! `cargo run --example custom_algorithm`

use std::time::Duration;

use dimex::{
    Algorithm, AnyAlgorithm, Bounds, Outbox, ProcessId, Result, Setup, Trace, Verdict, Workload,
};

const DISPENSER: ProcessId = 0;

/// The queue at a deli: draw a ticket, wait for its number, and on leaving call the next one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Deli<const MENDED: bool> {
    /// Only the dispenser uses it.
    next_ticket: u64,
    my_ticket: Option<u64>,
    now_serving: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Message {
    Draw,
    Ticket(u64),
    Call(u64),
}

impl dimex::Message for Message {
    fn kind(&self) -> &'static str {
        match self {
            Self::Draw => "DRAW",
            Self::Ticket(_) => "TICKET",
            Self::Call(_) => "CALL",
        }
    }
}

impl<const MENDED: bool> Algorithm for Deli<MENDED> {
    const NAME: &'static str = if MENDED { "deli" } else { "deli-with-a-mistake" };
    type Message = Message;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Message>) {
        out.send(DISPENSER, Message::Draw);
    }

    fn receive(&mut self, from: ProcessId, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Draw => {
                out.send(from, Message::Ticket(self.next_ticket));
                self.next_ticket += 1;
            }
            Message::Ticket(number) => self.my_ticket = Some(number),
            Message::Call(number) if MENDED => self.now_serving = self.now_serving.max(number),
            // The mistake: calls come from different processes, so an old one can arrive last.
            Message::Call(number) => self.now_serving = number,
        }
        if self.my_ticket == Some(self.now_serving) {
            self.my_ticket = None;
            out.enter();
        }
    }

    fn release(&mut self, out: &mut Outbox<Message>) {
        self.now_serving += 1;
        out.broadcast(Message::Call(self.now_serving));
    }
}

fn tell(title: &str, trace: &Trace) {
    println!("{title}: {} in {} steps", trace.verdict(), trace.steps());
    for (number, sentence) in (1..).zip(trace.story()) {
        println!("{number:>4}. {sentence}");
    }
}

/// Returns the checker's verdict.
fn study(algorithm: AnyAlgorithm) -> Result<Verdict> {
    println!("\n== {}", algorithm.name());
    let delay = Duration::ZERO..Duration::from_micros(500);
    let setup = Setup::new().processes(3).delay(delay).record(usize::MAX);
    let run = algorithm.run(&setup, &Workload::new().entries(500))?;
    println!("On real threads: {} after {} entries", run.report.verdict, run.report.entries);
    if let Some(recording) = run.report.recording.filter(|_| run.report.verdict != Verdict::Ok) {
        let trace = recording.trace()?;
        tell(&format!("Shrunk from {} steps", trace.steps()), &algorithm.shrink(&trace)?);
    }

    let check = algorithm.check(&Bounds::new().processes(3).entries(2))?;
    match &check.counterexample {
        Some(trace) => tell("The checker's shortest failure", trace),
        None => println!("In every order of events: {}, {} states", check.verdict, check.states),
    }
    Ok(check.verdict)
}

fn main() -> Result<()> {
    study(AnyAlgorithm::of::<Deli<false>>())?;
    study(AnyAlgorithm::of::<Deli<true>>())?;
    Ok(())
}

#[test]
fn the_mistake_is_found_and_the_mended_form_holds() -> Result<()> {
    assert_ne!(study(AnyAlgorithm::of::<Deli<false>>())?, Verdict::Ok);
    assert_eq!(study(AnyAlgorithm::of::<Deli<true>>())?, Verdict::Ok);
    Ok(())
}

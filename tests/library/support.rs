use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};

use dimex::render::{Diagram, Format};
use dimex::{AnyAlgorithm, Claims, Error, Run, Setup, Trace, Verdict, catalogue};

/// Longer than any wait on a busy machine. Only a failing test ever waits it out.
pub const AGES: Duration = Duration::from_secs(60);

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn us(microseconds: u64) -> Duration {
    Duration::from_micros(microseconds)
}

pub fn named(name: &str) -> AnyAlgorithm {
    AnyAlgorithm::named(name).unwrap()
}

pub fn correct_algorithms() -> Vec<(AnyAlgorithm, Claims)> {
    let correct: Vec<_> =
        catalogue().iter().filter_map(|row| Some((row.algorithm, row.claims?))).collect();
    assert_eq!(correct.len(), 12);
    correct
}

/// How many seeds a sweep tries. `SCHEDULES` in the environment asks for more.
pub fn schedules(by_default: u64) -> u64 {
    env::var("SCHEDULES").map_or(by_default, |schedules| schedules.parse().unwrap())
}

/// For real threads: a busy machine must not look like a stuck run.
pub fn patient(processes: usize) -> Setup {
    Setup::new().processes(processes).patience(AGES / 2)
}

/// On a busy machine, little patience can run out while the lock is free.
pub fn insist<T>(lock: impl Fn() -> dimex::Result<T>) -> dimex::Result<T> {
    loop {
        match lock() {
            Err(Error::Stuck(_)) => {}
            answer => return answer,
        }
    }
}

/// For the simulator.
pub fn delayed(processes: usize, seed: u64) -> Setup {
    Setup::new().processes(processes).delay(ms(0)..ms(1)).seed(seed)
}

#[track_caller]
pub fn assert_exact(run: &Run, entries: u64, what: &str) {
    let report = &run.report;
    assert_eq!(
        (report.verdict, report.overlaps, report.entries, run.counter),
        (Verdict::Ok, 0, entries, entries),
        "{what}: {:?}",
        report.stuck
    );
}

/// Takes a failure through a file, a replay, shrinking and every picture. Returns it shrunk.
#[track_caller]
pub fn round_trip(algorithm: AnyAlgorithm, trace: &Trace) -> Trace {
    let reread = |trace: &Trace| {
        let mut file = Vec::new();
        trace.write(&mut file).unwrap();
        let read = Trace::read(&file[..]).unwrap();
        assert_eq!((&read, algorithm.replay(&read).unwrap().verdict), (trace, trace.verdict()));
        read
    };
    let shrunk = reread(&algorithm.shrink(&reread(trace)).unwrap());
    assert_eq!((shrunk.verdict(), shrunk.property()), (trace.verdict(), trace.property()));
    for format in [Format::Text, Format::Svg, Format::Html, Format::Perfetto, Format::ShiViz] {
        Diagram::new(&shrunk).states(algorithm).render(format).unwrap();
    }
    shrunk
}

/// Gives an enum one kind for all its messages.
macro_rules! message {
    ($name:ty) => {
        impl dimex::Message for $name {
            fn kind(&self) -> &'static str {
                "NOTE"
            }
        }
    };
}
pub(crate) use message;

/// Fails a test that would otherwise hang.
pub fn bounded(test: impl FnOnce() + Send + 'static) {
    let (alive, ended) = mpsc::channel::<()>();
    let thread = thread::spawn(move || {
        let _alive = alive;
        test();
    });
    assert_eq!(ended.recv_timeout(AGES), Err(RecvTimeoutError::Disconnected), "the test hangs");
    thread.join().unwrap_or_else(|failure| panic::resume_unwind(failure));
}

/// Starts to keep the errors that are logged, and returns a way to search them.
pub fn watch_log() -> impl Fn(&str) -> bool {
    static LOG: Log = Log(Mutex::new(Vec::new()));
    log::set_logger(&LOG).unwrap();
    log::set_max_level(log::LevelFilter::Error);
    |text| LOG.0.lock().unwrap().iter().any(|line| line.contains(text))
}

struct Log(Mutex<Vec<String>>);

impl log::Log for Log {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() == log::Level::Error
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            self.0.lock().unwrap().push(record.args().to_string());
        }
    }

    fn flush(&self) {}
}

//! Handlers that are impure, panic or hang, under each driver.

use dimex::{AnyAlgorithm, Bounds, Error, Result, Trace, Verdict, Workload};

use crate::homework::*;
use crate::support::*;
use crate::traces::text_of;

/// The steps of a panic, which must replay from a file.
fn panic_steps<T>(algorithm: AnyAlgorithm, result: Result<T>, said: &str) -> usize {
    let Err(Error::Panicked { process: 0, message, trace: Some(trace), .. }) = result else {
        panic!("no panic with a trace: {:?}", result.err());
    };
    let replay = algorithm.replay(&Trace::read(text_of(&trace).as_bytes()).unwrap()).unwrap();
    assert_eq!(
        (replay.verdict, replay.panic.as_deref(), &*message),
        (Verdict::Panicked, Some(said), said)
    );
    trace.steps()
}

#[test]
fn an_impure_handler_is_named_with_its_input_every_time() {
    for _ in 0..50 {
        let Err(Error::Impure(text)) = asker::<TOSSES>().check(&Bounds::new().processes(2)) else {
            panic!("it passed for pure");
        };
        assert!(text.contains("`receive`") && text.contains("Ask(Some(1."), "{text}");
    }
}

#[test]
fn a_panic_under_the_checker_has_the_shortest_steps() {
    let check = arbiter::<ASSERTS>().check(&Bounds::new().entries(2).reorder(true));
    assert_eq!(panic_steps(arbiter::<ASSERTS>(), check, "the holder asks again"), 6);
}

#[test]
fn a_panic_in_a_run_has_a_few_steps_with_no_recording_asked_for() {
    let algorithm = arbiter::<ASSERTS>();
    for drive in [AnyAlgorithm::simulate, AnyAlgorithm::run] {
        let setup = patient(2).delay(ms(0)..ms(2)).reorder(true);
        let run = drive(&algorithm, &setup, &Workload::new().active([1]).entries(1000));
        assert_eq!(panic_steps(algorithm, run, "the holder asks again"), 6);
    }
}

#[test]
fn a_handler_that_never_returns_is_named_with_or_without_a_time_limit() {
    bounded(|| {
        let check = arbiter::<HANGS>().check(&Bounds::new().time(ms(1500)));
        let Err(Error::Hung(handler)) = check else { panic!("{check:?}") };
        assert!(handler.contains("at process 0"), "{handler}");
        assert!(matches!(arbiter::<HANGS>().check(&Bounds::new()), Err(Error::Hung(_))));
    });
}

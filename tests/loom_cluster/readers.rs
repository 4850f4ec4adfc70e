//! Read guards in a model.

use std::sync::Arc;

use dimex::loom::{Cluster, Flaw, Model};
use dimex::{AnyAlgorithm, Error};
use loom::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::loom_cluster::{failure_of, in_parallel, outcomes};

fn under(algorithm: Option<&str>, processes: usize) -> Cluster<u64> {
    match algorithm {
        Some(name) => Cluster::with_algorithm(processes, 0, AnyAlgorithm::named(name).unwrap()),
        None => Cluster::new(processes, 0),
    }
}

#[test]
fn two_readers_have_the_value_at_once_only_where_they_share() {
    for (algorithm, most) in [(None, 2), (Some("readers-writers"), 2), (Some("central"), 1)] {
        let (found, _) = outcomes(move || {
            let cluster = under(algorithm, 2);
            let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
            let readers = cluster.handles().into_iter().map(|one| (one, Arc::clone(&counts)));
            in_parallel(readers.collect(), |(handle, shared)| {
                let mut guard = handle.read().unwrap();
                let _value = guard.access().unwrap();
                shared[1].fetch_max(shared[0].fetch_add(1, SeqCst) + 1, SeqCst);
                shared[0].fetch_sub(1, SeqCst);
            });
            assert_eq!(cluster.shutdown().unwrap().1.overlaps, 0);
            counts[1].load(SeqCst)
        });
        assert_eq!(found.last(), Some(&most), "{algorithm:?}");
    }
}

#[test]
fn a_reader_sees_half_an_update_only_without_exclusion() {
    let model = |cluster: Cluster<u64>| {
        in_parallel(cluster.handles(), |handle| {
            if handle.process() == 0 {
                let mut guard = handle.lock().unwrap();
                (0..2).for_each(|_| *guard.access().unwrap() += 1);
            } else {
                assert_ne!(*handle.read().unwrap().access().unwrap(), 1, "half an update");
            }
        });
    };
    for algorithm in [None, Some("readers-writers")] {
        Model::new().check(move || model(under(algorithm, 2))).assert_ok();
    }
    let failure = failure_of(move || model(Cluster::with_flaw(2, 0, Flaw::NoExclusion)));
    assert!(failure.to_string().contains("at process 1, to read"), "{failure}");
}

#[test]
fn a_second_read_queues_behind_a_writer_who_waits_for_the_first() {
    for algorithm in [None, Some("readers-writers")] {
        let model = move |is_patient: bool| {
            let cluster = under(algorithm, 3);
            let [first, second, writer] = cluster.handles().try_into().unwrap();
            let guard = first.read().unwrap();
            let writer = loom::thread::spawn(move || drop(writer.lock()));
            let again = if is_patient { second.read() } else { second.try_read() }.map(drop);
            drop(guard);
            writer.join().unwrap();
            matches!(again, Err(Error::WouldBlock))
        };
        assert_eq!(outcomes(move || model(false)).0, [false, true].into());
        let failure = failure_of(move || _ = model(true));
        assert!(failure.to_string().contains("which it holds"), "{failure}");
    }
}

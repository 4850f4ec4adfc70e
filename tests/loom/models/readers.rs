//! The value's way from one holder to several readers, and back.

use super::explore::Search::Exhaustive;
use super::{lock_and_increment, race};
use crate::cluster::{Cluster, Flaw};
use crate::guard::Handle;

fn read(handle: &Handle<u64>) -> u64 {
    *handle.read().unwrap().access().unwrap()
}

#[test]
fn readers_that_are_inside_together_both_get_the_value_and_put_it_back() {
    Exhaustive.assert_outcomes([(7, 7, 7)], || {
        let cluster = Cluster::with_flaw(7, Flaw::NoExclusion);
        let (ours, theirs) = (cluster.handle(0), cluster.handle(1));
        let (first, second) = race(|| read(&ours), move || read(&theirs));
        (first, second, cluster.shutdown().unwrap().0)
    });
}

#[test]
fn even_without_exclusion_a_writer_and_a_reader_take_turns_at_the_value() {
    Exhaustive.assert_outcomes([(0, 1), (1, 1)], || {
        let cluster = Cluster::with_flaw(0, Flaw::NoExclusion);
        let (ours, theirs) = (cluster.handle(0), cluster.handle(1));
        let (seen, ()) = race(|| read(&ours), move || lock_and_increment(&theirs).unwrap());
        (seen, cluster.shutdown().unwrap().0)
    });
}

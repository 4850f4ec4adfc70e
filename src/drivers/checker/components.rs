//! The strongly connected components of a graph, by Tarjan's algorithm without recursion.

const UNSEEN: u32 = u32::MAX;

/// Numbers each node's component. `successor(node, k)` is the node's k-th successor, if it has one.
pub(super) fn components(nodes: usize, successor: impl Fn(u32, usize) -> Option<u32>) -> Vec<u32> {
    let (mut order, mut lowest) = (vec![UNSEEN; nodes], vec![0; nodes]);
    let mut component = vec![UNSEEN; nodes];
    let (mut unassigned, mut path, mut seen) = (Vec::new(), Vec::new(), 0);
    for root in 0..nodes as u32 {
        path.extend((order[root as usize] == UNSEEN).then_some((root, 0)));
        while let Some((node, tried)) = path.pop() {
            let at = node as usize;
            if order[at] == UNSEEN {
                (order[at], lowest[at]) = (seen, seen);
                seen += 1;
                unassigned.push(node);
            }
            match successor(node, tried) {
                // The same successor is looked at again once it is done.
                Some(next) if order[next as usize] == UNSEEN => {
                    path.extend([(node, tried), (next, 0)])
                }
                Some(next) => {
                    if component[next as usize] == UNSEEN {
                        lowest[at] = lowest[at].min(lowest[next as usize]);
                    }
                    path.push((node, tried + 1));
                }
                None if lowest[at] == order[at] => {
                    while let Some(member) = unassigned.pop_if(|_| component[at] == UNSEEN) {
                        component[member as usize] = node;
                    }
                }
                None => {}
            }
        }
    }
    component
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NODES: usize = 7;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn two_nodes_share_a_component_just_if_each_reaches_the_other(
            arcs in prop::collection::vec(prop::collection::vec(0..NODES as u32, 0..3), NODES)
        ) {
            let mut reaches = [[false; NODES]; NODES];
            for (node, row) in reaches.iter_mut().enumerate() {
                let mut open = vec![node];
                while let Some(next) = open.pop() {
                    if !std::mem::replace(&mut row[next], true) {
                        open.extend(arcs[next].iter().map(|&to| to as usize));
                    }
                }
            }
            let found = components(NODES, |node, k| arcs[node as usize].get(k).copied());
            for (a, b) in (0..NODES).flat_map(|a| (0..NODES).map(move |b| (a, b))) {
                prop_assert_eq!(found[a] == found[b], reaches[a][b] && reaches[b][a]);
            }
        }
    }
}

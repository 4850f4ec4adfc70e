//! Quorums for any number of processes.
//!
//! Process i asks i + D, modulo N. Any two quorums meet if every residue is a difference of two
//! members of D.

use crate::actor::{ProcessId, ProcessSet};

/// Singer's perfect difference sets: q + 1 members for N = q² + q + 1, where q is 1 or a prime
/// power. Any two of their quorums share exactly one process, so none can be smaller.
#[rustfmt::skip]
const PERFECT: &[&[usize]] = &[
    &[0, 1],
    &[0, 1, 3],
    &[0, 1, 3, 9],
    &[0, 1, 4, 14, 16],
    &[0, 1, 3, 8, 12, 18],
    &[0, 1, 3, 13, 32, 36, 43, 52],
    &[0, 1, 12, 20, 26, 30, 33, 35, 57],
    &[0, 1, 6, 10, 23, 26, 34, 41, 53, 55],
    &[0, 1, 3, 17, 21, 58, 65, 73, 100, 105, 111, 124],
    &[0, 1, 3, 31, 45, 50, 56, 65, 77, 125, 143, 147, 160, 176],
    &[0, 1, 18, 46, 55, 69, 131, 151, 170, 175, 181, 183, 210, 217, 248, 258, 270],
    &[0, 1, 3, 45, 58, 62, 73, 96, 110, 122, 142, 149, 178, 196, 267, 277, 286, 302],
    &[0, 1, 3, 43, 49, 63, 110, 115, 122, 131, 139, 149, 226, 257, 290, 301, 327, 331, 346, 359],
    &[0, 1, 3, 30, 38, 98, 103, 118, 146, 159, 170, 204, 225, 229, 251, 282, 300, 314, 364, 376,
      463, 514, 537, 547],
    &[0, 1, 6, 31, 47, 54, 98, 130, 156, 194, 212, 234, 236, 271, 299, 307, 320, 410, 491, 503, 520,
      530, 563, 582, 637, 648],
    &[0, 1, 50, 76, 91, 145, 147, 178, 225, 270, 380, 394, 422, 432, 438, 499, 506, 531, 536, 554,
      565, 637, 672, 694, 718, 737, 745, 754],
    &[0, 1, 3, 48, 85, 110, 118, 129, 139, 197, 301, 352, 367, 376, 465, 526, 530, 557, 562, 579,
      585, 597, 631, 657, 673, 687, 730, 737, 750, 833],
    &[0, 1, 3, 22, 37, 57, 69, 143, 231, 257, 303, 308, 347, 351, 358, 449, 458, 529, 596, 621, 634,
      674, 753, 782, 798, 840, 857, 863, 871, 881, 933, 966],
    &[0, 1, 3, 7, 15, 31, 54, 63, 109, 127, 138, 219, 255, 277, 298, 338, 348, 439, 452, 511, 528,
      555, 597, 677, 697, 702, 754, 792, 879, 905, 924, 990, 1023],
    &[0, 1, 3, 26, 30, 48, 87, 103, 123, 183, 191, 317, 426, 502, 540, 555, 621, 680, 691, 715, 797,
      807, 828, 847, 861, 946, 952, 959, 1015, 1024, 1067, 1125, 1157, 1162, 1174, 1208, 1236,
      1366],
    &[0, 1, 3, 107, 125, 216, 224, 239, 245, 291, 295, 422, 435, 444, 471, 499, 770, 807, 840, 909,
      935, 952, 982, 992, 1050, 1103, 1138, 1183, 1222, 1264, 1296, 1312, 1372, 1459, 1545, 1564,
      1569, 1589, 1623, 1630, 1661, 1712],
    &[0, 1, 3, 140, 159, 167, 261, 314, 503, 532, 536, 571, 608, 746, 759, 769, 784, 791, 833, 838,
      854, 894, 911, 937, 961, 995, 1023, 1054, 1145, 1226, 1235, 1332, 1344, 1350, 1380, 1421,
      1432, 1476, 1551, 1649, 1700, 1714, 1760, 1780],
];

pub(crate) fn quorum(me: ProcessId, processes: usize) -> ProcessSet {
    offsets(processes).into_iter().map(|offset| (me + offset) % processes).collect()
}

fn offsets(processes: usize) -> Vec<usize> {
    let fits = |set: &&&[usize]| set.len() * (set.len() - 1) + 1 == processes;
    if let Some(perfect) = PERFECT.iter().find(fits) {
        return perfect.to_vec();
    }
    // A run of neighbours, then strides as long as the run: the differences reach N/2.
    let run = (processes as f64 / 2.0).sqrt().ceil() as usize;
    let strides = (processes / 2 + 1).div_ceil(run);
    (0..run).chain((2..=strides).map(|stride| stride * run - 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actor::MAX_PROCESSES;

    #[test]
    fn any_two_quorums_meet_at_every_size() {
        for n in 1..=MAX_PROCESSES {
            let first = quorum(0, n);
            let differences: ProcessSet =
                first.iter().flat_map(|a| first.iter().map(move |b| (n + a - b) % n)).collect();
            assert_eq!(differences.len(), n, "N = {n}");
            assert!(first.contains(0));
        }
    }

    #[test]
    fn quorums_are_perfect_for_every_prime_power() {
        for q in [2, 3, 4, 5, 7, 8, 9, 11, 13, 16, 17, 19, 23, 25, 27, 29, 31, 32, 37, 41, 43] {
            assert_eq!(quorum(5, q * q + q + 1).len(), q + 1);
        }
        assert_eq!([100, 1000].map(|n| quorum(0, n).len()), [14, 44]);
    }
}

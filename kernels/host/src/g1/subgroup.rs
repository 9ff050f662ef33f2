//! Finds the points outside G1, for a fraction of the cost of checking each.
//!
//! If any point is outside G1, then so is the sum of a random subset, with probability at least
//! 1/2: of the two sums with and without that point, one at least is outside. So 128 subsets leave
//! an error of 2^-128, however the points were chosen to cancel. A round deals the points into 256
//! buckets, and takes as its eight subsets the buckets whose number has a given bit set. That is
//! one addition a point, so 16 in all, where checking a point takes 128 doublings.

use super::point::{Affine, Point};

const BUCKETS: usize = 256;
const CLEAN_ROUNDS: usize = 128 / BUCKETS.ilog2() as usize;

/// The rounds have a fixed cost of about 250 checks.
const FEWEST_FOR_ROUNDS: usize = 384;

/// Removes the points that are outside G1. Whoever chose them must not have known `coins`.
pub(super) fn keep_members(points: &mut [Option<Affine>], mut coins: blake3::OutputReader) {
    let mut in_doubt: Vec<usize> = (0..points.len()).filter(|&i| points[i].is_some()).collect();
    let mut clean_rounds = 0;
    while in_doubt.len() >= FEWEST_FOR_ROUNDS {
        let mut dealt = vec![0; in_doubt.len()];
        coins.fill(&mut dealt);
        let sums = bucket_sums(points, &in_doubt, &dealt);
        if subsets_are_in_g1(sums.clone()) {
            clean_rounds += 1;
            if clean_rounds == CLEAN_ROUNDS {
                return;
            }
            continue;
        }
        // Bad points may hide each other in a bucket that looks clean, so the count starts again.
        clean_rounds = 0;
        let is_clean: Vec<bool> = sums.iter().map(Point::is_in_g1).collect();
        let mut buckets = dealt.into_iter();
        in_doubt.retain(|&i| {
            let stays = is_clean[usize::from(buckets.next().expect("each point was dealt"))];
            if !stays {
                settle(&mut points[i]);
            }
            stays
        });
    }
    in_doubt.into_iter().for_each(|i| settle(&mut points[i]));
}

fn settle(point: &mut Option<Affine>) {
    point.take_if(|point| !point.is_in_g1());
}

fn bucket_sums(points: &[Option<Affine>], chosen: &[usize], dealt: &[u8]) -> Vec<Point> {
    let room = 2 * chosen.len() / BUCKETS;
    let mut buckets: Vec<Vec<&Affine>> = (0..BUCKETS).map(|_| Vec::with_capacity(room)).collect();
    for (&i, &bucket) in chosen.iter().zip(dealt) {
        buckets[usize::from(bucket)].extend(&points[i]);
    }
    buckets.iter().map(|members| Point::sum_of(members)).collect()
}

/// Checks the upper half's sum, which is the top bit's subset, and folds it onto the lower half.
fn subsets_are_in_g1(mut sums: Vec<Point>) -> bool {
    while sums.len() > 1 {
        let upper = sums.split_off(sums.len() / 2);
        let mut subset = Point::default();
        for (lower, upper) in sums.iter_mut().zip(&upper) {
            subset += upper;
            *lower += upper;
        }
        if !subset.is_in_g1() {
            return false;
        }
    }
    true
}

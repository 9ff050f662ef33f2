//! The shared suite at the sizes where these kernels change their ways.

mod counts;
mod faults;

use std::thread;

use hushmill_kernels::KernelError;
use hushmill_kernels::ballots::suite::{self, Ballot, Campaign, Shape};
use hushmill_kernels::ballots::{
    BallotKernels, BallotPoints, BallotWorker, Claim, MAX_ELEMENTS, MAX_PROOF_POINTS, MAX_VOTES,
};
use hushmill_kernels::ed25519::Encoding;

use super::FATBIN;
use super::tuning::{SELECTOR_TILE, TREE_THREADS};
use crate::msm::tuning::SHORT_TERMS;
use crate::runtime::testing::{assert_no_spills, gpu, report_skip, simulated_gpu};

const SMALL: Shape = Shape::SMALL;
const ENCODINGS: [Encoding; 2] = [Encoding::Uncompressed, Encoding::Compressed];

/// Takes sound ballots through every stage, and checks that they pass.
fn verify(worker: &mut dyn BallotWorker, ballots: &[Ballot]) -> Result<(), KernelError> {
    let (points, claims) = points_and_claims(ballots);
    let rows: Vec<usize> = (0..ballots.len()).collect();
    let mut batch = worker.load(&points)?;
    assert_eq!(batch.check_own_equations(&claims)?, vec![true; rows.len()]);
    assert!(batch.key_defects(&[&rows])?[0].is_identity());
    batch.sum_groups(&[&rows], &mut |_, _| {})
}

fn points_and_claims(ballots: &[Ballot]) -> (Vec<BallotPoints<'_>>, Vec<Option<Claim>>) {
    ballots.iter().map(|ballot| (ballot.points(), Some(ballot.claim.clone()))).unzip()
}

fn ballots(campaign: &mut Campaign, count: usize) -> Vec<Ballot> {
    (0..count).map(|_| campaign.ballot()).collect()
}

/// Runs a batch of two ballots, one sound and one not, in each shape.
fn check_shapes(shapes: impl IntoIterator<Item = Shape>) {
    let Some(gpu) = gpu() else { return };
    for shape in shapes {
        suite::batches(gpu, shape, &[2]);
    }
}

#[test]
fn totals_stay_on_the_device_until_they_are_settled() {
    let Some(gpu) = gpu() else { return };
    assert_eq!(suite::totals(gpu, with_elements(70), 4), 0);
}

fn with_elements(elements: usize) -> Shape {
    Shape { elements, ..SMALL }
}

#[test]
fn no_kernel_spills() {
    let hot = [
        "msm_fill_buckets",
        "msm_weigh_buckets",
        "sum_pieces",
        "hash_chunks",
        "msm_sort",
        "selector_products",
    ];
    assert_no_spills(&FATBIN, &hot);
}

#[test]
fn bad_points() {
    let Some(gpu) = gpu() else { return };
    for encoding in ENCODINGS {
        suite::bad_points(gpu, Shape { encoding, ..SMALL });
    }
}

#[test]
fn edge_points() {
    let Some(gpu) = gpu() else { return };
    for encoding in ENCODINGS {
        suite::edge_points(gpu, Shape { encoding, elements: 40, challenge_bits: 3, ..SMALL });
    }
}

#[test]
fn edge_scalars() {
    let Some(gpu) = gpu() else { return };
    suite::edge_scalars(gpu, Shape { proof_points: 12, elements: 70, ..SMALL });
}

#[test]
fn elements_around_warps_chunks_and_blocks() {
    check_shapes(
        suite::boundaries(129)
            .into_iter()
            .chain([511, 512, 513, 1023, 1024, 1025])
            .map(with_elements),
    );
}

#[test]
fn compressed_elements_around_blocks_and_chunks() {
    let shape = |elements| Shape { encoding: Encoding::Compressed, ..with_elements(elements) };
    check_shapes([1, 2, 30, 31, 32, 63, 64].map(shape));
}

#[test]
fn challenges_around_each_word() {
    let widths = [1, 2, 31, 32, 33, 64, 65, 96, 97, 128, 129, 160, 161, 192, 193, 224, 225, 252];
    check_shapes(widths.map(|challenge_bits| Shape { challenge_bits, ..with_elements(17) }));
}

#[test]
fn proofs_around_a_warp_and_any_votes() {
    // The own equation has three points besides the proof's.
    let sizes = [(1, 1), (28, 3), (29, 10), (30, 11), (2, 20), (9, MAX_VOTES)];
    let shape = |(proof_points, votes)| Shape { proof_points, key_points: 9, votes, ..SMALL };
    check_shapes(sizes.map(shape));
}

#[test]
fn batches_that_grow_and_shrink() {
    let Some(gpu) = gpu() else { return };
    // A warp has 8 quads and a block 32. A row takes one quad, or one for each own term.
    suite::batches(gpu, SMALL, &[0, 1, 9, 3, 41, 0, 14]);
}

#[test]
fn two_full_size_ballots_of_each_format() {
    check_shapes([Shape::USUAL, Shape::FORMAT_1]);
}

#[test]
fn a_ballot_too_long_to_sort_from_registers() {
    let Some(gpu) = gpu() else { return };
    suite::batches(gpu, Shape { challenge_bits: 40, ..with_elements(SHORT_TERMS + 1) }, &[1]);
}

#[test]
fn a_ballot_of_two_tiles() {
    let Some(gpu) = gpu() else { return };
    suite::batches(gpu, Shape { challenge_bits: 8, ..with_elements(SELECTOR_TILE + 1) }, &[1]);
}

#[test]
fn digits_that_crowd_one_bucket() {
    let Some(gpu) = gpu() else { return };
    suite::batches(gpu, Shape { challenge_bits: 1, ..with_elements(SHORT_TERMS) }, &[1]);
}

#[test]
fn strips_of_two_and_four_buckets() {
    // One SM has threads to spare in a small batch.
    let Some(gpu) = simulated_gpu(&[("HUSHMILL_SIM_SMS", "1")]) else { return };
    suite::batches(gpu, with_elements(300), &[2, 12]);
}

#[test]
fn a_batch_may_be_dropped_after_any_stage() {
    let Some(gpu) = gpu() else { return };
    let mut campaign = Campaign::new(with_elements(20));
    let mut worker = gpu.ballot_key(&campaign.key).unwrap().worker().unwrap();
    let ballots = ballots(&mut campaign, 6);
    for stages in 1..=2 {
        let (points, claims) = points_and_claims(&ballots[..4]);
        let mut batch = worker.load(&points).unwrap();
        if stages > 1 {
            batch.check_own_equations(&claims).unwrap();
        }
        drop(batch);
        verify(&mut *worker, &ballots[4..]).unwrap();
    }
}

#[test]
fn launch_shapes_for_a_large_card() {
    let Some(gpu) = simulated_gpu(&[("HUSHMILL_SIM_SMS", "132")]) else { return };
    suite::batches(gpu, with_elements(100), &[8]);
}

#[test]
fn a_batch_in_several_passes() {
    let Some(gpu) = simulated_gpu(&[("HUSHMILL_SIM_SMS", "1")]) else { return };
    // The scratch memory of one SM holds fewer of these own equations.
    suite::batches(gpu, Shape { proof_points: MAX_PROOF_POINTS, ..SMALL }, &[13]);
}

#[test]
fn workers_share_a_key() {
    let Some(gpu) = gpu() else { return };
    let mut campaign = Campaign::new(with_elements(20));
    let key = &gpu.ballot_key(&campaign.key).unwrap();
    let batches = [1, 2, 3].map(|count| ballots(&mut campaign, count));
    thread::scope(|scope| {
        for batch in &batches {
            scope.spawn(move || verify(&mut *key.worker().unwrap(), batch).unwrap());
        }
    });
}

#[test]
#[ignore = "slow: run by .ci/full"]
fn elements_around_tiles() {
    // Each thread of the hash's tree starts with two chunks of 16 points.
    let mut edges = vec![SELECTOR_TILE, 32 * TREE_THREADS, SHORT_TERMS];
    // Up to here a block sorts two pairs of windows, not one.
    edges.push(SHORT_TERMS / 2);
    edges.dedup();
    check_shapes(edges.into_iter().flat_map(|edge| edge - 1..=edge + 1).map(with_elements));
}

#[test]
#[ignore = "slow: run by .ci/full"]
fn batches_around_blocks() {
    let Some(gpu) = gpu() else { return };
    suite::batches(gpu, SMALL, &[36, 37, 38, 146, 147, 148, 149]);
}

#[test]
#[ignore = "slow: run by .ci/full"]
fn ballots_of_64_000_ads() {
    let format_1 = Shape { challenge_bits: 155, ..Shape::FORMAT_1 };
    check_shapes([Shape::USUAL, format_1].map(|shape| Shape { elements: 128_000, ..shape }));
}

#[test]
#[ignore = "slow: run by .ci/full"]
fn the_most_elements() {
    let Some(gpu) = gpu() else { return };
    suite::batches(
        gpu,
        Shape { challenge_bits: 12, votes: 1, ..with_elements(MAX_ELEMENTS) },
        &[1],
    );
}

#[test]
#[ignore = "needs a card: run by bench/gpu/run"]
fn the_largest_sizes_on_a_card() {
    let Some(gpu) = gpu() else { return };
    if gpu.is_simulated() {
        return report_skip("it is too large for the simulator");
    }
    suite::batches(gpu, Shape { challenge_bits: 252, ..with_elements(MAX_ELEMENTS) }, &[2]);
    // More than one pass on any card so far.
    suite::batches(gpu, Shape::USUAL, &[1200]);
}

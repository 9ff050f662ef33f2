//! The ballot suite on the reference and on each CPU path.

use hushmill_kernels::ballots::suite::{self, Shape, boundaries};
use hushmill_kernels::ballots::{BallotKernels, MAX_ELEMENTS, MAX_PROOF_POINTS, MAX_VOTES};
use hushmill_kernels::ed25519::Encoding;
use hushmill_kernels::{Cpu, Reference};

const ENCODINGS: [Encoding; 2] = [Encoding::Uncompressed, Encoding::Compressed];

/// Runs `check` on each back end, with the largest size that it takes quickly.
fn on_each(check: impl Fn(&dyn BallotKernels, usize)) {
    check(&Reference, 33);
    for cpu in Cpu::lane_widths() {
        check(&cpu, if cpu.has_avx2() { 2100 } else { 600 });
    }
}

#[test]
fn every_element_count_around_a_boundary() {
    on_each(|kernels, most| {
        for encoding in ENCODINGS {
            for elements in boundaries(most) {
                suite::batches(kernels, Shape { elements, encoding, ..Shape::SMALL }, &[3]);
            }
        }
    });
}

#[test]
fn every_batch_size_around_a_boundary_on_one_worker() {
    on_each(|kernels, most| {
        let sizes = [boundaries(most.min(65)), vec![0, 9, 1]].concat();
        for encoding in ENCODINGS {
            suite::batches(kernels, Shape { encoding, ..Shape::SMALL }, &sizes);
        }
    });
}

#[test]
fn totals_add_up_over_batches_and_workers() {
    on_each(|kernels, _| _ = suite::totals(kernels, Shape::SMALL, 3));
}

#[test]
fn every_proof_size_around_a_boundary() {
    on_each(|kernels, most| {
        for proof_points in boundaries(most.min(MAX_PROOF_POINTS)) {
            let key_points = proof_points % 11 + 1;
            suite::batches(kernels, Shape { proof_points, key_points, ..Shape::SMALL }, &[3]);
        }
    });
}

#[test]
fn every_vote_count_and_challenge_width() {
    on_each(|kernels, _| {
        for challenge_bits in 1..=252 {
            let votes = challenge_bits as usize % MAX_VOTES + 1;
            let has_bit_bases = challenge_bits % 5 == 0;
            let shape =
                Shape { elements: 18, challenge_bits, votes, has_bit_bases, ..Shape::SMALL };
            suite::batches(kernels, shape, &[2]);
        }
    });
}

#[test]
fn edge_values() {
    on_each(|kernels, most| {
        for encoding in ENCODINGS {
            let shape = Shape { encoding, elements: 33, proof_points: 20, ..Shape::SMALL };
            suite::bad_points(kernels, shape);
            suite::edge_scalars(kernels, Shape { challenge_bits: 252, ..shape });
            suite::edge_scalars(kernels, Shape { elements: most.min(300), ..shape });
            for challenge_bits in [2, 143] {
                suite::edge_points(kernels, Shape { elements: most, challenge_bits, ..shape });
            }
        }
    });
}

#[test]
fn folding_many_wide_challenges_passes_512_bits() {
    let shape = Shape { elements: 2, challenge_bits: 252, ..Shape::SMALL };
    suite::batches(&Cpu::detect(), shape, &[3500]);
}

#[test]
fn ballots_of_the_usual_size() {
    for shape in [Shape::USUAL, Shape::FORMAT_1] {
        suite::batches(&Cpu::detect(), shape, &[4]);
    }
}

#[test]
#[ignore = "slow: run by .ci/full"]
fn ballots_of_the_largest_sizes() {
    for elements in [64_000, MAX_ELEMENTS] {
        suite::batches(&Cpu::detect(), Shape { elements, ..Shape::USUAL }, &[2]);
    }
}

//! Everything that a device does for a batch of ballots, beside dalek's MSM alone.

use std::hint::black_box;

use hushmill_kernels::ballots::suite::{Campaign, Shape};
use hushmill_kernels::ballots::{BallotBatch, Claim};

use crate::msm::{self, ADDITION_PRODUCTS, Input, least_products};
use crate::race::{Race, Runner};
use crate::{Bench, Failure};

const SHAPE: Shape = Shape::USUAL;
const USUAL_BATCH: usize = 64;

pub(crate) fn run(bench: &mut Bench) -> Result<(), Failure> {
    let sizes: &[usize] = if bench.quick { &[4] } else { &[USUAL_BATCH, 10 * USUAL_BATCH] };
    sizes.iter().try_for_each(|&count| race(bench, count))
}

fn race(bench: &mut Bench, count: usize) -> Result<(), Failure> {
    let mut campaign = Campaign::new(SHAPE);
    let ballots: Vec<_> = (0..count).map(|_| campaign.ballot()).collect();
    let points: Vec<_> = ballots.iter().map(|ballot| ballot.points()).collect();
    let claims: Vec<_> = ballots.iter().map(|ballot| Some(ballot.claim.clone())).collect();
    let mut worker = bench.device.ballot_key(&campaign.key)?.worker()?;

    let Shape { elements, challenge_bits, .. } = SHAPE;
    let work = (count * elements) as f64;
    let peer = Input::new(elements, challenge_bits);
    bench.run(Race {
        case: format!("{count} ballots of {elements} points, {challenge_bits}-bit challenges"),
        unit: "points",
        ours: Runner::fallible("hushmill, one worker", work, || {
            check_and_sum(&mut *worker.load(&points)?, &claims)
        }),
        // Half as many MSMs take about as long as the usual batch.
        peers: vec![peer.dalek(count.min(USUAL_BATCH) / 2)],
        floor: Some(msm::floor(work, batch_products(count))),
    })
}

/// Takes a loaded batch of sound ballots through the other three stages.
pub(crate) fn check_and_sum(
    batch: &mut dyn BallotBatch,
    claims: &[Option<Claim>],
) -> Result<(), Failure> {
    let rows: Vec<usize> = (0..claims.len()).collect();
    let valid = batch.digests().iter().all(Option::is_some)
        && batch.check_own_equations(claims)?.iter().all(|&holds| holds)
        && batch.key_defects(&[&rows])?[0].is_identity();
    if !valid {
        return Err("a valid ballot was rejected".into());
    }
    Ok(batch.sum_groups(&[&rows], &mut |_, sums| {
        black_box(sums);
    })?)
}

/// Curve work only: hashing and scalar arithmetic are taken as free.
pub(crate) fn batch_products(ballots: usize) -> f64 {
    const CURVE_CHECK_PRODUCTS: f64 = 3.0;

    let ballot = (CURVE_CHECK_PRODUCTS + ADDITION_PRODUCTS) * SHAPE.elements as f64
        + least_products(SHAPE.elements, SHAPE.challenge_bits)
        + least_products(SHAPE.proof_points, 252);
    ballots as f64 * ballot + least_products(SHAPE.elements, 252)
}

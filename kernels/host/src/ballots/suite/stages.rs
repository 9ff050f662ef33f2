//! Takes a batch through the four stages, and compares each answer with the known one.

use curve25519_dalek::{EdwardsPoint, Scalar};

use super::synthetic::{Ballot, Campaign, random_scalar};
use crate::ballots::{BallotBatch, BallotKernels, BallotKey, BallotWorker};
use crate::ed25519::field::{Field, Portable};
use crate::ed25519::{self, Affine, Point};

/// What is wrong with a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    None,
    /// The caller has spoilt one of the ballot's points.
    BadPoint,
    NoClaim,
    OwnEquation,
    KeyEquation,
}

/// A ballot, and how it is to fail.
pub(super) type Row = (Ballot, Fault);

pub(super) fn worker(kernels: &dyn BallotKernels, key: &BallotKey) -> Box<dyn BallotWorker> {
    kernels.ballot_key(key).and_then(|key| key.worker()).expect("the device makes a worker")
}

pub(super) fn check(worker: &mut dyn BallotWorker, campaign: &mut Campaign, rows: &[Row]) {
    let case = &describe(&campaign.key, rows.len());
    let points: Vec<_> = rows.iter().map(|(ballot, _)| ballot.points()).collect();
    let mut batch = worker.load(&points).expect(case);

    assert_eq!(batch.digests().len(), rows.len(), "digests: {case}");
    for (row, (ballot, fault)) in rows.iter().enumerate() {
        let expected = (*fault != Fault::BadPoint).then_some(ballot.digest);
        assert_eq!(batch.digests()[row], expected, "digest of row {row}: {case}");
        if expected.is_some() {
            let id = ballot.addends[0].mul_by_cofactor().compress().0;
            assert_eq!(batch.id(row), id, "id of row {row}: {case}");
        }
    }
    let errors = check_own_equations(&mut *batch, campaign, rows, case);
    check_key_defects(&mut *batch, campaign.bases[0].point, &errors, case);
    check_sums(&mut *batch, rows, case);
}

/// Returns each row's defect as a multiple of g, if it passed.
fn check_own_equations(
    batch: &mut dyn BallotBatch,
    campaign: &mut Campaign,
    rows: &[Row],
    case: &str,
) -> Vec<Option<Scalar>> {
    let spoil = |(ballot, fault): &Row| {
        let mut claim = ballot.claim.convert::<Scalar>();
        match fault {
            Fault::None => (Some(claim.convert()), Some(Scalar::ZERO)),
            Fault::BadPoint | Fault::NoClaim => (None, None),
            Fault::OwnEquation => {
                claim.own_bases[1] += Scalar::ONE;
                (Some(claim.convert()), None)
            }
            Fault::KeyEquation => {
                let error = random_scalar(&mut campaign.rng);
                claim.key_bases[0] += error;
                (Some(claim.convert()), Some(error))
            }
        }
    };
    let (claims, errors): (Vec<_>, Vec<_>) = rows.iter().map(spoil).unzip();
    let expected: Vec<bool> = errors.iter().map(Option::is_some).collect();
    assert_eq!(batch.check_own_equations(&claims).expect(case), expected, "own equations: {case}");
    errors
}

/// Asks as a bisection would: all rows, then overlapping parts of them in a second call.
fn check_key_defects(
    batch: &mut dyn BallotBatch,
    g: EdwardsPoint,
    errors: &[Option<Scalar>],
    case: &str,
) {
    let passed: Vec<usize> = (0..errors.len()).filter(|&row| errors[row].is_some()).collect();
    let alternate: Vec<usize> = passed.iter().rev().step_by(2).copied().collect();
    let calls: [Vec<&[usize]>; 2] = match passed.len() {
        0 => [vec![], vec![]],
        1 => [vec![&passed], vec![]],
        2 => [vec![&passed], vec![&alternate]],
        _ => [vec![&passed], vec![&alternate, &alternate[..1]]],
    };
    for sets in calls {
        let error = |set: &&[usize]| set.iter().filter_map(|&row| errors[row]).sum::<Scalar>();
        let expected: Vec<_> = sets.iter().map(|set| (g * error(set)).mul_by_cofactor()).collect();
        let defects = batch.key_defects(&sets).expect(case);
        assert_points(&defects, &expected, &format!("key defects of {sets:?}: {case}"));
    }
}

/// Rows are summed whatever their equations said. The groups interleave, and one is a single row.
fn check_sums(batch: &mut dyn BallotBatch, rows: &[Row], case: &str) {
    let mut groups = [const { Vec::new() }; 3];
    for row in (0..rows.len()).rev().filter(|&row| rows[row].1 != Fault::BadPoint) {
        groups[if row == 2 { 2 } else { usize::from(row % 4 == 3) }].push(row);
    }
    let groups: Vec<&[usize]> =
        groups.iter().map(Vec::as_slice).filter(|group| !group.is_empty()).collect();

    let mut seen = vec![0; groups.len()];
    let mut sink = |index: usize, sums: &[Point]| {
        let group = groups[index];
        let sum = |i| group.iter().map(|&row| rows[row].0.addends[i]).sum();
        let expected: Vec<_> = (0..rows[0].0.addends.len()).map(sum).collect();
        assert_points(sums, &expected, &format!("sums of {group:?}: {case}"));
        seen[index] += 1;
    };
    batch.sum_groups(&groups, &mut sink).expect(case);
    assert_eq!(seen, vec![1; groups.len()], "calls of the sink for each group: {case}");
}

pub(super) fn assert_points(got: &[Point], expected: &[EdwardsPoint], what: &str) {
    assert_eq!(got.len(), expected.len(), "{what}");
    let (affine, expected) = (ed25519::batch_to_affine(got), Affine::batch_from_dalek(expected));
    for (i, Point { x, y, z, t }) in got.iter().enumerate() {
        assert_eq!(affine[i], expected[i], "point {i} of {what}");
        assert_eq!(Portable.mul(x, y), Portable.mul(z, t), "T of point {i} of {what}");
    }
}

fn describe(key: &BallotKey, ballots: usize) -> String {
    let BallotKey { keys, encoding, challenge_bits, proof_points, votes, .. } = key;
    format!(
        "{ballots} ballots of {} elements, {encoding:?}, {challenge_bits}-bit challenges, \
         {proof_points} proof points, {votes} votes",
        keys.len()
    )
}

//! A verifier that follows docs/specs/ballots.md: every equation by itself, on dalek.

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT as G;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_protocols::ballots::Voter;

use super::specification::{Bytes, Specification, at, fold, power};

/// An equation's number, its left side and its right side.
type Equation = (u8, EdwardsPoint, EdwardsPoint);

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// The numbers of the equations that do not hold, or nothing if the ballot is malformed.
pub(super) fn false_equations(
    spec: &Specification,
    voter: Voter,
    ballot: &[u8],
) -> Option<Vec<u8>> {
    let mut ballot = Bytes(ballot.strip_prefix(&spec.header()[..])?);
    let window_bytes = ballot.take(1)?[0];
    let window = ballot.take(window_bytes.into())?;
    str::from_utf8(window).ok()?;
    let (ciphertext_bytes, ciphertext) = ballot.points(spec.keys.len() + 1, spec.point_bytes)?;
    let (proof_bytes, proof) = ballot.points(spec.proof_size().0, spec.point_bytes)?;
    let (z_r, z_s, z_v) = (ballot.scalar()?, ballot.scalar()?, ballot.scalar()?);
    let responses = ballot.scalars(spec.proof_size().1 - 3)?;
    require(ballot.0.is_empty())?;

    let digest = spec.digest(window, voter, &proof_bytes[..spec.point_bytes], ciphertext_bytes);
    let (a, x) = (spec.challenges(&digest), spec.proof_challenge(&digest, proof_bytes));
    let members = spec.members(&a);
    let (ties, e, mut equations) = if spec.format == 1 {
        let e = proof[3..].iter().step_by(1 + 4 * spec.k).sum();
        (&proof[..3], e, vote_by_vote(spec, &members, x, &proof[3..], &responses))
    } else {
        (&proof[4..7], proof[7], all_votes_at_once(spec, &members, x, &proof, &responses))
    };
    let (c, p) = (fold(&a, &ciphertext[1..]), fold(&a, &spec.keys));
    equations.extend([
        (1, G * z_s + p * z_r, ties[0] + c * x),
        (2, G * z_r, ties[1] + ciphertext[0] * x),
        (3, spec.commit(z_s, z_v), ties[2] + e * x),
    ]);
    equations.retain(|(_, left, right)| !(left - right).is_small_order());
    equations.sort_by_key(|equation| equation.0);
    Some(equations.iter().map(|equation| equation.0).collect())
}

/// Equations (4) to (6) of format 2.
fn all_votes_at_once(
    spec: &Specification,
    members: &[Scalar],
    x: Scalar,
    points: &[EdwardsPoint],
    responses: &[Scalar],
) -> Vec<Equation> {
    let (&[b, a, q, w, _, _, _, e], g) = points.split_first_chunk().unwrap();
    let (&[z_d, z_a, z_q], f) = responses.split_first_chunk().unwrap();
    let products: Vec<_> = f.iter().map(|f| f * (x - f)).collect();
    let s = f.chunks(spec.k).map(|f| selected(members, x, f)).sum();
    vec![
        (4, spec.commit_all(f, z_a), b * x + a),
        (5, spec.commit_all(&products, z_q), q * x + w),
        (6, spec.commit(s, z_d), e * power(x, spec.k) - at(x, g)),
    ]
}

/// Equations (4) to (6) of format 1.
fn vote_by_vote(
    spec: &Specification,
    members: &[Scalar],
    x: Scalar,
    points: &[EdwardsPoint],
    responses: &[Scalar],
) -> Vec<Equation> {
    let mut equations = Vec::new();
    for (points, responses) in points.chunks(1 + 4 * spec.k).zip(responses.chunks(1 + 3 * spec.k)) {
        let (e, z_d, mut f, mut g) = (points[0], responses[0], Vec::new(), Vec::new());
        let bits = points[1..].as_chunks().0.iter().zip(responses[1..].as_chunks().0);
        for (&[l_j, a_j, b_j, g_j], &[f_j, z_a, z_b]) in bits {
            equations.push((4, spec.commit(f_j, z_a), l_j * x + a_j));
            equations.push((5, spec.h * z_b, l_j * (x - f_j) + b_j));
            f.push(f_j);
            g.push(g_j);
        }
        let s = selected(members, x, &f);
        equations.push((6, spec.commit(s, z_d), e * power(x, spec.k) - at(x, &g)));
    }
    equations
}

/// One vote's term of S, one member at a time.
fn selected(members: &[Scalar], x: Scalar, f: &[Scalar]) -> Scalar {
    let mut sum = Scalar::ZERO;
    for (index, member) in members.iter().enumerate() {
        let factors = (0..f.len()).map(|j| if index >> j & 1 == 1 { f[j] } else { x - f[j] });
        sum += member * factors.product::<Scalar>();
    }
    sum
}

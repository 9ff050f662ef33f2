//! The ballot kernels, written to be read: dalek for points, big integers for coordinates.

use std::sync::{Arc, LazyLock};

use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::traits::{Identity, VartimeMultiscalarMul};
use curve25519_dalek::{EdwardsPoint, Scalar};
use num_bigint::BigUint;

use super::challenges::{CHALLENGE_LABEL, Digest};
use super::{
    BallotBatch, BallotKernels, BallotKey, BallotPoints, BallotWorker, Claim, Id, ResidentBallotKey,
};
use crate::ed25519::field::Fe;
use crate::ed25519::{Affine, Encoding, Point};
use crate::{KernelError, Reference};

pub(super) static P: LazyLock<BigUint> = LazyLock::new(|| (BigUint::from(1u8) << 255u8) - 19u8);

static D: LazyLock<BigUint> = LazyLock::new(|| divide(&(&*P - 121_665u32), &121_666u32.into()));

impl BallotKernels for Reference {
    fn ballot_key(&self, key: &BallotKey) -> Result<Arc<dyn ResidentBallotKey>, KernelError> {
        let in_dalek = |points: &[Affine]| points.iter().map(Affine::to_dalek).collect();
        let (keys, bases) = (in_dalek(&key.keys), in_dalek(&key.key_bases()));
        Ok(Arc::new(Key { keys, bases, given: key.clone() }))
    }
}

#[derive(Clone)]
struct Key {
    keys: Vec<EdwardsPoint>,
    /// g, h and each H.
    bases: Vec<EdwardsPoint>,
    given: BallotKey,
}

impl ResidentBallotKey for Key {
    fn worker(&self) -> Result<Box<dyn BallotWorker>, KernelError> {
        Ok(Box::new(self.clone()))
    }

    fn worker_bytes(&self, ballots: usize) -> usize {
        (ballots + 2) * (self.keys.len() + 1) * size_of::<EdwardsPoint>()
    }
}

impl BallotWorker for Key {
    fn load<'a>(
        &'a mut self,
        ballots: &'a [BallotPoints<'a>],
    ) -> Result<Box<dyn BallotBatch + 'a>, KernelError> {
        let mut batch = Batch { key: self, digests: Vec::new(), rows: Vec::new() };
        for ballot in ballots {
            let ciphertext = decode_all(ballot.ciphertext, self.given.encoding);
            let points = ciphertext.zip(decode_all(ballot.proof, self.given.encoding));
            let digest = blake3::keyed_hash(&ballot.context, ballot.ciphertext);
            batch.digests.push(points.is_some().then_some(digest.into()));
            let (ciphertext, proof) = points.unwrap_or_default();
            batch.rows.push(Row { ciphertext, proof, defect: None });
        }
        Ok(Box::new(batch))
    }
}

struct Batch<'a> {
    key: &'a Key,
    digests: Vec<Option<Digest>>,
    rows: Vec<Row>,
}

struct Row {
    ciphertext: Vec<EdwardsPoint>,
    proof: Vec<EdwardsPoint>,
    /// Present once the own equation has held.
    defect: Option<EdwardsPoint>,
}

impl Row {
    fn defect_if_own_holds(
        &self,
        key: &Key,
        digest: Digest,
        claim: &Claim<Scalar>,
    ) -> Option<EdwardsPoint> {
        let a = challenges(&digest, key.keys.len(), key.given.challenge_bits);
        let own = claim.own_k * self.ciphertext[0]
            + weighted_sum(&claim.own_proof, &self.proof)
            + (claim.own_bases[0] + selection(&key.given, claim, &a)) * key.bases[0]
            + claim.own_bases[1] * key.bases[1];
        own.is_small_order().then(|| {
            claim.key_c * weighted_sum(&a, &self.ciphertext[1..])
                + weighted_sum(&claim.key_proof, &self.proof[..key.given.key_points])
                + weighted_sum(&base_scalars(&key.given, claim), &key.bases)
                - claim.key_p * weighted_sum(&a, &key.keys)
        })
    }
}

fn weighted_sum(scalars: &[Scalar], points: &[EdwardsPoint]) -> EdwardsPoint {
    EdwardsPoint::vartime_multiscalar_mul(scalars, points)
}

impl BallotBatch for Batch<'_> {
    fn digests(&self) -> &[Option<Digest>] {
        &self.digests
    }

    fn id(&self, row: usize) -> Id {
        self.rows[row].ciphertext[0].mul_by_cofactor().compress().0
    }

    fn check_own_equations(&mut self, claims: &[Option<Claim>]) -> Result<Vec<bool>, KernelError> {
        assert_eq!(claims.len(), self.rows.len(), "each row has a place for a claim");
        for ((row, digest), claim) in self.rows.iter_mut().zip(&self.digests).zip(claims) {
            row.defect = claim.as_ref().and_then(|claim| {
                let digest = digest.expect("a claim needs a digest");
                row.defect_if_own_holds(self.key, digest, &claim.convert())
            });
        }
        Ok(self.rows.iter().map(|row| row.defect.is_some()).collect())
    }

    fn key_defects(&mut self, sets: &[&[usize]]) -> Result<Vec<Point>, KernelError> {
        let defect = |&row: &usize| self.rows[row].defect.expect("the own equation held");
        let sums = sets.iter().map(|set| set.iter().map(defect).sum::<EdwardsPoint>());
        Ok(sums.map(|sum| to_point(&sum.mul_by_cofactor())).collect())
    }

    fn sum_groups(
        &mut self,
        groups: &[&[usize]],
        sink: &mut dyn FnMut(usize, &[Point]),
    ) -> Result<(), KernelError> {
        for (index, &group) in groups.iter().enumerate() {
            let mut sums = vec![EdwardsPoint::identity(); self.key.keys.len() + 1];
            for &row in group {
                for (i, sum) in sums.iter_mut().enumerate() {
                    *sum += self.rows[row].ciphertext[i];
                }
            }
            sink(index, &sums.iter().map(to_point).collect::<Vec<_>>());
        }
        Ok(())
    }
}

/// The challenges a_i, word by word from their specification.
pub(super) fn challenges(digest: &Digest, count: usize, bits: u32) -> Vec<Scalar> {
    let mut output = blake3::Hasher::new_keyed(digest).update(CHALLENGE_LABEL).finalize_xof();
    let mut challenges = Vec::new();
    while challenges.len() < count {
        let mut block = [0; 64];
        output.fill(&mut block);
        for words in block.chunks_exact(4 * bits.div_ceil(32) as usize) {
            let low_bits = BigUint::from_bytes_le(words) % (BigUint::from(1u8) << bits);
            challenges.push(Scalar::from_bytes_mod_order(to_bytes(&low_bits)));
        }
    }
    challenges.truncate(count);
    challenges
}

/// The S of a [`Claim`]. Each bit of a vote joins the neighbours that it chooses between.
pub(super) fn selection(key: &BallotKey, claim: &Claim<Scalar>, challenges: &[Scalar]) -> Scalar {
    let mut sum = Scalar::ZERO;
    for (weight, bits) in claim.vote_weights.iter().zip(claim.bits.chunks(key.vote_bits)) {
        let mut level = challenges.to_vec();
        for &f in &bits[..key.index_bits()] {
            let factors = [claim.x - f, f];
            let join = |pair: &[Scalar]| pair.iter().zip(factors).map(|(a, b)| a * b).sum();
            level = level.chunks(2).map(join).collect();
        }
        sum += weight * level[0];
    }
    sum
}

/// The scalars of g, h and each H in a key equation.
pub(super) fn base_scalars(key: &BallotKey, claim: &Claim<Scalar>) -> Vec<Scalar> {
    let of_bit = |f: &Scalar| claim.key_bits[0] * f + claim.key_bits[1] * f * f;
    let of_bits = claim.bits[..key.bit_bases.len()].iter().map(of_bit);
    claim.key_bases.into_iter().chain(of_bits).collect()
}

fn decode_all(bytes: &[u8], encoding: Encoding) -> Option<Vec<EdwardsPoint>> {
    bytes.chunks(encoding.point_bytes()).map(|point| decode(point, encoding)).collect()
}

fn decode(bytes: &[u8], encoding: Encoding) -> Option<EdwardsPoint> {
    let mut compressed = CompressedEdwardsY(*bytes.last_chunk()?);
    if encoding == Encoding::Uncompressed {
        let (x, y) = (BigUint::from_bytes_le(&bytes[..32]), BigUint::from_bytes_le(&bytes[32..]));
        if x >= *P || y >= *P || x.pow(2) % &*P != x_squared(&y) {
            return None;
        }
        compressed.0[31] |= u8::from(x.bit(0)) << 7;
    }
    // dalek also reads encodings that are not canonical, but never writes one.
    compressed.decompress().filter(|point| point.compress() == compressed)
}

fn to_point(point: &EdwardsPoint) -> Point {
    let mut y = BigUint::from_bytes_le(point.compress().as_bytes());
    let x_is_odd = y.bit(255);
    y.set_bit(255, false);

    let xx = x_squared(&y);
    let mut x = xx.modpow(&((&*P + 3u8) / 8u8), &P);
    if x.pow(2) % &*P != xx {
        x = x * BigUint::from(2u8).modpow(&((&*P - 1u8) / 4u8), &P) % &*P;
    }
    if x.bit(0) != x_is_odd {
        x = &*P - x;
    }
    let t = &x * &y % &*P;
    let [x, y, z, t] = [x, y, 1u8.into(), t].map(|it| Fe::from_bytes(&to_bytes(&it)));
    Point { x, y, z, t }
}

/// Solves −x² + y² = 1 + d·x²·y².
fn x_squared(y: &BigUint) -> BigUint {
    divide(&(y * y + &*P - 1u8), &(&*D * y * y + 1u8))
}

fn divide(a: &BigUint, b: &BigUint) -> BigUint {
    a * b.modpow(&(&*P - 2u8), &P) % &*P
}

pub(super) fn to_bytes(integer: &BigUint) -> [u8; 32] {
    let (digits, mut bytes) = (integer.to_bytes_le(), [0; 32]);
    bytes[..digits.len()].copy_from_slice(&digits);
    bytes
}

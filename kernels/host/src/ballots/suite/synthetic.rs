//! Ballots whose points have known logarithms, so that every answer is known by construction.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::ballots::challenges::Digest;
use crate::ballots::{BallotKey, BallotPoints, Claim, reference};
use crate::ed25519::{Affine, Encoding};

/// The sizes in a [`BallotKey`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the key's fields define these")]
pub struct Shape {
    pub elements: usize,
    pub encoding: Encoding,
    pub challenge_bits: u32,
    pub proof_points: usize,
    /// At most the proof's points are taken.
    pub key_points: usize,
    pub votes: usize,
    /// A vote's bits after those of its element.
    pub lane_bits: usize,
    pub has_bit_bases: bool,
}

impl Shape {
    /// What a check uses for the sizes that it does not vary.
    pub const SMALL: Self = Self {
        elements: 5,
        encoding: Encoding::Uncompressed,
        challenge_bits: 100,
        proof_points: 3,
        key_points: 2,
        votes: 2,
        lane_bits: 1,
        has_bit_bases: true,
    };

    /// A campaign of 4,000 ads with eight counters each.
    pub const USUAL: Self = Self {
        elements: 8000,
        proof_points: 23,
        key_points: 5,
        votes: 20,
        lane_bits: 2,
        ..Self::SMALL
    };

    /// The same in format 1, with three votes.
    pub const FORMAT_1: Self = Self {
        challenge_bits: 143,
        proof_points: 186,
        key_points: 1,
        votes: 3,
        has_bit_bases: false,
        ..Self::USUAL
    };
}

/// `log` times the base point, plus a point of small order.
#[derive(Clone, Copy)]
pub(super) struct Known {
    log: Scalar,
    pub(super) point: EdwardsPoint,
}

impl Known {
    pub(super) fn new(log: Scalar, torsion: usize) -> Self {
        Self { log, point: EdwardsPoint::mul_base(&log) + EIGHT_TORSION[torsion % 8] }
    }

    pub(super) fn negated(self) -> Self {
        Self { log: -self.log, point: -self.point }
    }
}

/// A ballot, and a claim on it whose two equations hold.
pub struct Ballot {
    context: [u8; 32],
    /// K and the elements, encoded.
    pub ciphertext: Vec<u8>,
    /// The proof's points, encoded.
    pub proof: Vec<u8>,
    /// Holds for the bytes as they were made.
    pub claim: Claim,
    pub(super) digest: Digest,
    pub(super) addends: Vec<EdwardsPoint>,
}

impl Ballot {
    /// What a worker loads.
    pub fn points(&self) -> BallotPoints<'_> {
        BallotPoints { context: self.context, ciphertext: &self.ciphertext, proof: &self.proof }
    }
}

/// A key, and a seeded source of ballots under it.
pub struct Campaign {
    /// Its points have small-order parts, like those of the ballots.
    pub key: BallotKey,
    keys: Vec<Known>,
    /// g, h and each H.
    pub(super) bases: Vec<Known>,
    pub(super) rng: StdRng,
}

impl Campaign {
    /// A campaign with random keys.
    pub fn new(shape: Shape) -> Self {
        Self::with_keys(shape, |rng| random_points(rng, shape.elements))
    }

    pub(super) fn with_keys(shape: Shape, keys: impl FnOnce(&mut StdRng) -> Vec<Known>) -> Self {
        let mut rng = StdRng::from_seed(blake3::hash(format!("{shape:?}").as_bytes()).into());
        let keys = keys(&mut rng);
        let vote_bits = keys.len().ilog2() as usize + 1 + shape.lane_bits;
        let [g, h] = [1, 6].map(|torsion| Known::new(random_scalar(&mut rng), torsion));
        let bit_count = if shape.has_bit_bases { shape.votes * vote_bits } else { 0 };
        let bit_bases = random_points(&mut rng, bit_count);
        let key = BallotKey {
            keys: to_affine(&keys),
            bases: [g, h].map(|base| Affine::from_dalek(&base.point)),
            bit_bases: to_affine(&bit_bases),
            encoding: shape.encoding,
            challenge_bits: shape.challenge_bits,
            proof_points: shape.proof_points,
            key_points: shape.key_points.min(shape.proof_points),
            votes: shape.votes,
            vote_bits,
        };
        let bases = [&[g, h], &bit_bases[..]].concat();
        Self { key, keys, bases, rng }
    }

    /// A ballot of random points. As in a real proof, half of the own equation's scalars are
    /// 128-bit weights, and so is `key_c` in every other ballot.
    pub fn ballot(&mut self) -> Ballot {
        let points = random_points(&mut self.rng, 1 + self.keys.len() + self.key.proof_points);
        self.ballot_of(&points, |rng| match rng.random() {
            true => random_scalar(rng),
            false => rng.random::<u128>().into(),
        })
    }

    /// A ballot of these points: K, the elements, then the proof. `draw` gives every scalar but
    /// the two of g, which are solved for.
    pub(super) fn ballot_of(
        &mut self,
        points: &[Known],
        mut draw: impl FnMut(&mut StdRng) -> Scalar,
    ) -> Ballot {
        let key = &self.key;
        let (addends, proof) = points.split_at(1 + key.keys.len());
        let context = self.rng.random();
        let ciphertext = encode(addends, key.encoding);
        let digest = blake3::keyed_hash(&context, &ciphertext).into();
        let a = reference::challenges(&digest, key.keys.len(), key.challenge_bits);

        let mut draw_all = |count| (0..count).map(|_| draw(&mut self.rng)).collect::<Vec<_>>();
        let [x, own_k, own_h, key_c, key_h, key_p] = std::array::from_fn(|_| draw_all(1)[0]);
        let mut claim = Claim {
            x,
            bits: draw_all(key.votes * key.vote_bits),
            vote_weights: draw_all(key.votes),
            own_k,
            own_proof: draw_all(key.proof_points),
            own_bases: [Scalar::ZERO, own_h],
            key_c,
            key_proof: draw_all(key.key_points),
            key_bases: [Scalar::ZERO, key_h],
            key_bits: std::array::from_fn(|_| draw_all(1)[0]),
            key_p,
        };

        let (over_g, h) = (self.bases[0].log.invert(), self.bases[1]);
        let own_rest = own_k * addends[0].log + log_of_sum(&claim.own_proof, proof) + own_h * h.log;
        claim.own_bases[0] = -own_rest * over_g - reference::selection(key, &claim, &a);
        let key_rest = key_c * log_of_sum(&a, &addends[1..])
            + log_of_sum(&claim.key_proof, proof)
            + log_of_sum(&reference::base_scalars(key, &claim), &self.bases)
            - key_p * log_of_sum(&a, &self.keys);
        claim.key_bases[0] = -key_rest * over_g;
        Ballot {
            context,
            ciphertext,
            proof: encode(proof, key.encoding),
            claim: claim.convert(),
            digest,
            addends: addends.iter().map(|known| known.point).collect(),
        }
    }
}

pub(super) fn random_scalar(rng: &mut StdRng) -> Scalar {
    Scalar::from_bytes_mod_order(rng.random())
}

/// A random walk, which costs one addition for each point.
pub(super) fn random_points(rng: &mut StdRng, count: usize) -> Vec<Known> {
    let steps: [Known; 8] = std::array::from_fn(|torsion| Known::new(random_scalar(rng), torsion));
    let walk = std::iter::successors(Some(steps[1]), |last| {
        let step = steps[rng.random_range(0..steps.len())];
        Some(Known { log: last.log + step.log, point: last.point + step.point })
    });
    walk.take(count).collect()
}

fn log_of_sum(scalars: &[Scalar], points: &[Known]) -> Scalar {
    scalars.iter().zip(points).map(|(scalar, known)| scalar * known.log).sum()
}

fn to_affine(points: &[Known]) -> Vec<Affine> {
    Affine::batch_from_dalek(&points.iter().map(|known| known.point).collect::<Vec<_>>())
}

fn encode(points: &[Known], encoding: Encoding) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(points.len() * encoding.point_bytes());
    for point in to_affine(points) {
        point.encode(encoding, &mut bytes);
    }
    bytes
}

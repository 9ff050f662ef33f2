//! The per-ballot path of AdScale verification, as four stages over a resident batch.
//!
//! The letters are those of `docs/specs/ballots.md`. A ballot is a ciphertext
//! (K, c_0 .. c_{N-1}) and a proof. The kernels know the shape of the proof's equations and none
//! of their meaning: the protocol turns each proof into a [`Claim`].
//!
//! Points may have a small-order part. Every equation is therefore multiplied by 8, and every
//! scalar is the integer below the group order that it encodes.

mod challenges;
mod cpu;
#[cfg(feature = "suite")]
mod reference;
#[cfg(feature = "suite")]
pub mod suite;

use std::sync::Arc;

pub use challenges::{CHALLENGE_LABEL, Digest, challenges};

use crate::KernelError;
use crate::ed25519::{Affine, Encoding, Exponent, Point};

/// The most elements in a ciphertext.
pub const MAX_ELEMENTS: usize = 1 << 20;

/// The most points in a proof, K aside.
pub const MAX_PROOF_POINTS: usize = 2048;

/// The most votes in a ballot.
pub const MAX_VOTES: usize = 64;

/// What two copies of a ballot share: 8·K, compressed.
pub type Id = [u8; 32];

/// What all ballots of one campaign have in common.
#[derive(Clone, Debug)]
pub struct BallotKey {
    /// The public keys p_i. There are N, from 1 to [`MAX_ELEMENTS`].
    pub keys: Vec<Affine>,
    /// The bases g and h.
    pub bases: [Affine; 2],
    /// The bases H, one for each of [`Claim::bits`], or else none at all.
    pub bit_bases: Vec<Affine>,
    /// How ballots encode their points.
    pub encoding: Encoding,
    /// The width of each challenge a_i, from 1 to 252.
    ///
    /// The challenges are read from the extendable output of BLAKE3, keyed by the [`Digest`], of
    /// [`CHALLENGE_LABEL`]. Each takes W = ⌈bits/32⌉ little-endian words and keeps its low bits.
    /// A 64-byte output block gives ⌊16/W⌋ challenges; its remaining words are unused.
    pub challenge_bits: u32,
    /// The number of points in a proof, from 1 to [`MAX_PROOF_POINTS`].
    pub proof_points: usize,
    /// How many of those, from the first, the key equation has. There is at least one.
    pub key_points: usize,
    /// The number of votes m, from 1 to [`MAX_VOTES`].
    pub votes: usize,
    /// The number k of a vote's bits. The first [`Self::index_bits`] choose its element.
    pub vote_bits: usize,
}

impl BallotKey {
    /// The number n of bits in an element's index: the least with 2^n > N.
    pub fn index_bits(&self) -> usize {
        (usize::BITS - self.keys.len().leading_zeros()) as usize
    }

    /// The bases of the key equation, the p_i aside: g, h and then each H.
    pub fn key_bases(&self) -> Vec<Affine> {
        [&self.bases, &self.bit_bases[..]].concat()
    }

    /// Panics unless the claim has the lengths that this key says.
    pub fn assert_fits(&self, claim: &Claim) {
        assert_eq!(claim.own_proof.len(), self.proof_points, "a scalar for each proof point");
        assert_eq!(claim.key_proof.len(), self.key_points, "a scalar for each key point");
        assert_eq!(claim.vote_weights.len(), self.votes, "a weight for each vote");
        assert_eq!(claim.bits.len(), self.votes * self.vote_bits, "the bits of each vote");
    }

    /// The length of K and the N elements, encoded.
    pub fn ciphertext_bytes(&self) -> usize {
        (self.keys.len() + 1) * self.encoding.point_bytes()
    }
}

/// One ballot's points as they arrived. The lengths are right; nothing else is known.
#[derive(Clone, Copy, Debug)]
pub struct BallotPoints<'a> {
    /// Binds all else that the challenges depend on, such as the campaign and the client.
    pub context: [u8; 32],
    /// K, then c_0 to c_{N-1}.
    pub ciphertext: &'a [u8],
    /// The proof's points X_0, X_1 and so on.
    pub proof: &'a [u8],
}

impl BallotPoints<'_> {
    /// `None` if K is not a point.
    pub fn id(&self, encoding: Encoding) -> Option<Id> {
        let k = Affine::decode(self.ciphertext.get(..encoding.point_bytes())?, encoding)?;
        Some(Point::from(k).mul_by_cofactor().to_affine().compress())
    }
}

/// A proof's equations, folded under random weights into two.
///
/// The *own equation* needs no key. In it, F_{v,j}(1) is f_{v,j}, which is the response for bit j
/// of vote v, and F_{v,j}(0) is x − f_{v,j}:
///
/// ```text
/// own_k·K + Σ own_proof[j]·X_j + (own_bases[0] + S)·g + own_bases[1]·h = 0
/// S = Σ_v vote_weights[v] · Σ_{i<N} a_i · Π_{j<n} F_{v,j}(bit j of i)
/// ```
///
/// The *key equation* is checked for many ballots at once, so that they share the terms of the
/// campaign's points. With C = Σ a_i·c_i and P = Σ a_i·p_i, its left side is the ballot's defect:
///
/// ```text
/// key_c·C + Σ key_proof[j]·X_j + key_bases[0]·g + key_bases[1]·h
///         + Σ (key_bits[0]·f_{v,j} + key_bits[1]·f_{v,j}²)·H_{v,j} − key_p·P = 0
/// ```
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the equations above define the fields")]
pub struct Claim<S = Exponent> {
    pub x: S,
    /// The f_{v,j}, vote after vote.
    pub bits: Vec<S>,
    pub vote_weights: Vec<S>,
    pub own_k: S,
    pub own_proof: Vec<S>,
    pub own_bases: [S; 2],
    pub key_c: S,
    pub key_proof: Vec<S>,
    pub key_bases: [S; 2],
    pub key_bits: [S; 2],
    pub key_p: S,
}

impl<S: Copy> Claim<S> {
    /// The same claim, in another type of scalar.
    pub fn convert<T: From<S>>(&self) -> Claim<T> {
        let all = |scalars: &[S]| scalars.iter().copied().map(T::from).collect();
        Claim {
            x: self.x.into(),
            bits: all(&self.bits),
            vote_weights: all(&self.vote_weights),
            own_k: self.own_k.into(),
            own_proof: all(&self.own_proof),
            own_bases: self.own_bases.map(T::from),
            key_c: self.key_c.into(),
            key_proof: all(&self.key_proof),
            key_bases: self.key_bases.map(T::from),
            key_bits: self.key_bits.map(T::from),
            key_p: self.key_p.into(),
        }
    }
}

/// A device that can verify ballots.
pub trait BallotKernels: Send + Sync {
    /// Makes the key resident. A GPU runs its self-test on the first call.
    fn ballot_key(&self, key: &BallotKey) -> Result<Arc<dyn ResidentBallotKey>, KernelError>;
}

/// A campaign's key on one device, shared by that device's workers.
pub trait ResidentBallotKey: Send + Sync {
    /// Makes one thread's scratch space and, on a GPU, its stream. Call it on that thread.
    fn worker(&self) -> Result<Box<dyn BallotWorker>, KernelError>;

    /// The host memory that a worker holds for a batch of this size, the input aside.
    fn worker_bytes(&self, ballots: usize) -> usize;

    /// Hands `sink` the sums that [`BallotBatch::add_groups`] has kept back, on all of this key's
    /// workers. After an error, some of them are lost.
    fn settle(&self, _sink: &mut dyn FnMut(u64, &[Point])) -> Result<(), KernelError> {
        Ok(())
    }
}

/// Verifies one batch after another.
pub trait BallotWorker {
    /// Makes a batch resident, checks its points and hashes its ciphertexts.
    fn load<'a>(
        &'a mut self,
        ballots: &'a [BallotPoints<'a>],
    ) -> Result<Box<dyn BallotBatch + 'a>, KernelError>;
}

/// A resident batch. A row is a ballot's index in the slice that was loaded.
pub trait BallotBatch {
    /// Each row's digest, or `None` if any of its points is not canonical or not on the curve.
    fn digests(&self) -> &[Option<Digest>];

    /// The id of a row that has a digest.
    fn id(&self, row: usize) -> Id;

    /// Says for each row whether it has a claim whose own equation holds, and readies the key
    /// equations of those rows. Only a row with a digest may have a claim.
    fn check_own_equations(&mut self, claims: &[Option<Claim>]) -> Result<Vec<bool>, KernelError>;

    /// For each set of rows that passed their own equations, 8 times the sum of their defects.
    /// A set costs one MSM over the key, a cheaper one if it has a single row.
    fn key_defects(&mut self, sets: &[&[usize]]) -> Result<Vec<Point>, KernelError>;

    /// Sums the ciphertexts of each group of rows, point by point, and hands `sink` the group's
    /// index and its N + 1 sums. The groups are disjoint and not empty, and their rows have
    /// digests. `sink` is first called once nothing can fail, so a retry counts nothing twice.
    fn sum_groups(
        &mut self,
        groups: &[&[usize]],
        sink: &mut dyn FnMut(usize, &[Point]),
    ) -> Result<(), KernelError>;

    /// Adds each group's sum to the total of its name. The names rise.
    ///
    /// Each total reaches `sink` in terms, now, in a later call, or in
    /// [`ResidentBallotKey::settle`]. After an error, either none of these groups has been added
    /// or settling fails too.
    fn add_groups(
        &mut self,
        names: &[u64],
        groups: &[&[usize]],
        sink: &mut dyn FnMut(u64, &[Point]),
    ) -> Result<(), KernelError> {
        self.sum_groups(groups, &mut |group, sum| sink(names[group], sum))
    }
}

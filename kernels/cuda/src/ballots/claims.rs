//! A batch's claims, as the kernels read them. `device/ballots/claims.cuh` has the same layout.

use bytemuck::{Pod, Zeroable};
use hushmill_kernels::ballots::Claim;

use super::layout::{ScalarBytes, Sizes};
use crate::msm::SCALAR_WORDS;
use crate::runtime::{Argument, mirror};

/// x, −key_p, and the two each of `key_bases` and `key_bits`.
const FIXED_SCALARS: usize = 6;

/// The kernels' `Claims`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ClaimsArgument {
    scalars: u64,
    row_scalars: u32,
    row_terms: u32,
    key_bases: u32,
    votes: u32,
    vote_bits: u32,
    index_bits: u32,
}

mirror!(ClaimsArgument, "ballots/claims.cuh", "Claims":
    scalars, row_scalars, row_terms, key_bases, votes, vote_bits, index_bits);

impl Argument for ClaimsArgument {}

impl ClaimsArgument {
    /// `scalars` is the address of [`Claims::scalars`] on the device.
    pub(super) fn new(sizes: Sizes, scalars: u64) -> Self {
        Self {
            scalars,
            row_scalars: row_scalars(sizes) as u32,
            row_terms: sizes.row_terms as u32,
            key_bases: sizes.key_bases as u32,
            votes: sizes.votes as u32,
            vote_bits: sizes.vote_bits as u32,
            index_bits: sizes.index_bits as u32,
        }
    }
}

fn row_scalars(sizes: Sizes) -> usize {
    FIXED_SCALARS + sizes.row_terms + sizes.votes * (1 + sizes.vote_bits)
}

/// The host memory that one row's claim takes on its way to the device, and its results back.
pub(super) fn host_bytes(sizes: Sizes) -> usize {
    const OTHER_BYTES: usize = 512;
    (sizes.own_terms() + row_scalars(sizes)) * size_of::<ScalarBytes>() + OTHER_BYTES
}

/// A worker keeps these, so that no batch pays for new pages.
#[derive(Default)]
pub(super) struct Claims {
    /// The rows that have a claim.
    pub(super) rows: Vec<u32>,
    /// For each of those, word 0 of the own equation's scalars of g, h, the proof's points and K,
    /// then word 1.
    pub(super) own_words: Vec<u32>,
    /// For every row, all its other scalars.
    pub(super) scalars: Vec<ScalarBytes>,
}

impl Claims {
    /// Panics if a claim has other lengths than `sizes` says, on which the kernels' bounds rest.
    pub(super) fn set(&mut self, sizes: Sizes, claims: &[Option<Claim>]) {
        self.rows.clear();
        self.own_words.clear();
        self.scalars.clear();
        self.own_words.reserve_exact(claims.len() * sizes.own_terms() * SCALAR_WORDS);
        self.scalars.reserve_exact(claims.len() * row_scalars(sizes));
        for (row, claim) in claims.iter().enumerate() {
            if let Some(claim) = claim {
                self.rows.push(row as u32);
                self.push_own_words(sizes, claim);
                self.push_scalars(sizes, claim);
            }
            self.scalars.resize((row + 1) * row_scalars(sizes), [0; _]);
        }
    }

    fn push_own_words(&mut self, sizes: Sizes, claim: &Claim) {
        assert_eq!(claim.own_proof.len(), sizes.proof_points, "a scalar for each proof point");
        let (start, terms) = (self.own_words.len(), sizes.own_terms());
        self.own_words.resize(start + SCALAR_WORDS * terms, 0);
        let planes = &mut self.own_words[start..];
        let scalars = claim.own_bases.iter().chain(&claim.own_proof).chain([&claim.own_k]);
        for (term, scalar) in scalars.enumerate() {
            for (word, &bytes) in scalar.to_bytes().as_chunks().0.iter().enumerate() {
                planes[word * terms + term] = u32::from_le_bytes(bytes);
            }
        }
    }

    fn push_scalars(&mut self, sizes: Sizes, claim: &Claim) {
        assert_eq!(1 + claim.key_proof.len(), sizes.row_terms, "a scalar for each key point");
        assert_eq!(claim.vote_weights.len(), sizes.votes, "a weight for each vote");
        assert_eq!(claim.bits.len(), sizes.votes * sizes.vote_bits, "the bits of each vote");
        let runs: [&[_]; _] = [
            &[claim.x, -claim.key_p],
            &claim.key_bases,
            &claim.key_bits,
            &[claim.key_c],
            &claim.key_proof,
            &claim.vote_weights,
            &claim.bits,
        ];
        for run in runs {
            self.scalars.extend(run.iter().map(|scalar| scalar.to_bytes()));
        }
    }
}

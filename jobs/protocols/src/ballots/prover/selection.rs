//! The polynomial whose leading coefficient is the member of the set that a vote selects.

use curve25519_dalek::Scalar;
use rand::CryptoRng;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroizing;

use super::commitments::{Secrets, random};
use super::mark::Mark;
use crate::ballots::Parameters;

/// What the load generator does, and a client never.
#[derive(Clone, Copy)]
pub(in crate::ballots) struct Liberties {
    /// Added to the first vote's member, which makes the proof false.
    pub(in crate::ballots) excess: Scalar,
    /// So many of each index's low bits get no mask. Each halves the prover's work and is given
    /// away. The verifier's work stays the same.
    pub(in crate::ballots) bare_bits: usize,
}

impl Liberties {
    pub(in crate::ballots) const NONE: Self = Self { excess: Scalar::ZERO, bare_bits: 0 };
}

/// The members U.
pub(super) struct Set<'a> {
    pub(super) parameters: &'a Parameters,
    challenges: &'a [Scalar],
    lane_weights: Vec<Scalar>,
    liberties: Liberties,
}

/// One vote's masks α_j, and what follows from them.
pub(super) struct Selection {
    pub(super) masks: Secrets,
    /// The q_j, and then the member itself.
    pub(super) coefficients: Secrets,
}

impl<'a> Set<'a> {
    pub(super) fn new(
        parameters: &'a Parameters,
        challenges: &'a [Scalar],
        liberties: Liberties,
    ) -> Self {
        let lane_weights = parameters.lane_weights().map(Scalar::from).collect();
        Self { parameters, challenges, lane_weights, liberties }
    }

    /// A selection for each mark.
    pub(super) fn select(&self, marks: &[Mark], rng: &mut impl CryptoRng) -> Vec<Selection> {
        let mut all: Vec<_> = marks.iter().map(|&mark| self.select_one(mark, rng)).collect();
        all[0].coefficients[self.parameters.index_bits()] += self.liberties.excess;
        all
    }

    fn select_one(&self, mark: Mark, rng: &mut impl CryptoRng) -> Selection {
        let (n, bare) = (self.parameters.element_index_bits(), self.liberties.bare_bits);
        let mut masks = random(self.parameters.index_bits(), rng);
        masks[..bare].fill(Scalar::ZERO);
        // A bare bit's factor is X for the members that share it, and zero for the others.
        let first = mark.element as usize & ((1 << bare) - 1);
        let members: Vec<_> = self.challenges[first..].iter().step_by(1 << bare).copied().collect();
        let over_elements = selection_polynomial(&members, mark.element >> bare, &masks[bare..n]);
        let over_lanes = selection_polynomial(&self.lane_weights, mark.lane, &masks[n..]);

        let mut coefficients = Zeroizing::new(vec![Scalar::ZERO; masks.len() + 1]);
        for (i, of_elements) in over_elements.iter().enumerate() {
            for (j, of_lanes) in over_lanes.iter().enumerate() {
                coefficients[bare + i + j] += of_elements * of_lanes;
            }
        }
        Selection { masks, coefficients }
    }
}

/// The coefficients of Σ_i set[i]·Π_j f_{j, bit j of i}(X), where f_{j,1} = bit_j·X + mask_j and
/// f_{j,0} = X − f_{j,1}. Members past the end of `set` are zero.
///
/// Each round joins neighbours: u·f_0 + v·f_1 = X·(the one that the bit picks) + mask·(v − u).
/// That is about two products a member in all.
fn selection_polynomial(set: &[Scalar], index: u32, masks: &[Scalar]) -> Secrets {
    let mut polynomials = Zeroizing::new(set.to_vec());
    for (round, mask) in masks.iter().enumerate() {
        let (bit, terms) = (Choice::from((index >> round & 1) as u8), round + 1);
        let pairs = polynomials.chunks(2 * terms);
        let mut joined = Zeroizing::new(Vec::with_capacity(pairs.len() * (terms + 1)));
        for pair in pairs {
            let mut picked = Scalar::ZERO;
            for term in 0..terms {
                let (u, v) = (&pair[term], pair.get(terms + term).unwrap_or(&Scalar::ZERO));
                joined.push(picked + mask * (v - u));
                picked = Scalar::conditional_select(u, v, bit);
            }
            joined.push(picked);
        }
        polynomials = joined;
    }
    polynomials
}

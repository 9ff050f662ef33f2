//! Format 2: one commitment to the bits of all votes, and one E for the sum of their members.

use curve25519_dalek::traits::Identity;
use curve25519_dalek::{EdwardsPoint, Scalar};
use rand::CryptoRng;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroizing;

use super::commitments::{Opening, Secrets, blind_at, blinding, commit, commit_all, random};
use super::mark::Mark;
use super::selection::Set;
use crate::ballots::Campaign;

/// What B holds.
pub(super) struct CommittedBits {
    bits: Secrets,
    blind: Zeroizing<Scalar>,
}

impl CommittedBits {
    /// Also returns B.
    pub(super) fn new(
        campaign: &Campaign,
        marks: &[Mark],
        rng: &mut impl CryptoRng,
    ) -> (Self, EdwardsPoint) {
        let blind = Zeroizing::new(Scalar::random(rng));
        let mut bits = Zeroizing::new(Vec::with_capacity(campaign.bit_bases.len()));
        let mut commitment = blinding(&blind);
        let all = marks.iter().flat_map(|mark| mark.bits(campaign.parameters()));
        for (bit, base) in all.zip(&campaign.bit_bases) {
            bits.push(Scalar::from(bit));
            let is_set = Choice::from(bit);
            commitment += EdwardsPoint::conditional_select(&EdwardsPoint::identity(), base, is_set);
        }
        (Self { bits, blind }, commitment)
    }
}

/// The secrets of the proof that E holds the sum of the members that B selects.
pub(super) struct JointMembership {
    bits: CommittedBits,
    masks: Secrets,
    /// The blinds of A, Q, W and E.
    blinds: Secrets,
    blinds_of_g: Secrets,
}

impl JointMembership {
    /// Also returns A, Q and W, and then E with the G_j. `sum` becomes what E holds.
    pub(super) fn commit(
        campaign: &Campaign,
        set: &Set<'_>,
        marks: &[Mark],
        bits: CommittedBits,
        sum: &mut Opening,
        rng: &mut impl CryptoRng,
    ) -> (Self, [EdwardsPoint; 3], Vec<EdwardsPoint>) {
        let (bases, k) = (&campaign.bit_bases[..], set.parameters.index_bits());
        let mut masks = Zeroizing::new(Vec::with_capacity(bases.len()));
        let mut coefficients = Zeroizing::new(vec![Scalar::ZERO; k + 1]);
        for selection in set.select(marks, rng) {
            masks.extend(selection.masks.iter());
            for (total, coefficient) in coefficients.iter_mut().zip(selection.coefficients.iter()) {
                *total += coefficient;
            }
        }

        let (blinds, blinds_of_g) = (random(4, rng), random(k, rng));
        let signed_mask = |(mask, bit): (&Scalar, &Scalar)| mask * (Scalar::ONE - bit - bit);
        let of_bits = [
            commit_all(bases, masks.iter().copied(), &blinds[0]),
            commit_all(bases, masks.iter().zip(bits.bits.iter()).map(signed_mask), &blinds[1]),
            commit_all(bases, masks.iter().map(|mask| -(mask * mask)), &blinds[2]),
        ];
        (*sum.value, *sum.blind) = (coefficients[k], blinds[3]);
        let mut of_sum = vec![commit(&sum.value, &sum.blind)];
        of_sum.extend((0..k).map(|j| commit(&-coefficients[j], &blinds_of_g[j])));
        (Self { bits, masks, blinds, blinds_of_g }, of_bits, of_sum)
    }

    /// Appends z_d, z_A and z_Q, and then f for each bit of each vote.
    pub(super) fn respond(&self, x: &Scalar, responses: &mut Vec<Scalar>) {
        let Self { bits: CommittedBits { bits, blind }, masks, blinds, blinds_of_g } = self;
        responses.push(blind_at(x, &blinds[3], blinds_of_g));
        responses.extend([**blind * x + blinds[0], blinds[1] * x + blinds[2]]);
        responses.extend(bits.iter().zip(masks.iter()).map(|(bit, mask)| bit * x + mask));
    }
}

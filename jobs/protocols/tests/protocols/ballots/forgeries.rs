//! Ballots of the second client, which can lie in ways that our own prover cannot.

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT as G, EIGHT_TORSION};
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_protocols::ballots::{Campaign, deal};

use super::findings::{Found, by_kernels, examine, verify};
use super::second_client::Draft;
use super::second_verifier::false_equations;
use super::specification::Specification;
use super::{VOTER, of_both_formats, rng};

const D: u64 = 1 << 16;
const R: Scalar = Scalar::ONE;

/// An index is its element plus four times its lane. Elements 2 and 3 and lane 3 are padding.
const LANE: usize = 4;
const BLANK: usize = 2;

/// Two votes, and two elements of three lanes, so that k is 4. In formats 1 and 2.
pub(super) fn two_elements(point_bytes: u32) -> [(Campaign, Specification); 2] {
    of_both_formats(3, 3).map(|mut parameters| {
        (parameters.votes, parameters.point_bytes) = (2, point_bytes);
        let (campaign, _) = deal(&parameters).unwrap();
        let spec = Specification::read(campaign.as_bytes());
        (campaign, spec)
    })
}

pub(super) fn honest(spec: &Specification) -> Draft<'_> {
    let r = Scalar::random(&mut rng(2));
    Draft::new(spec, r, &[Scalar::ONE, (D * D).into()], &[0, 1 + 2 * LANE])
}

/// The kernels refuse the ballot, and would not without this one equation.
#[track_caller]
pub(super) fn assert_breaks_only(equation: u8, campaign: &Campaign, ballot: &[u8]) {
    assert_eq!(examine(campaign, VOTER, ballot).1, [equation]);
}

#[test]
fn unusual_ballots_of_legal_votes_are_valid() {
    for (campaign, spec) in [64, 32].into_iter().flat_map(two_elements) {
        let padding_as_blanks = Draft::new(&spec, R, &[], &[3, 3 * LANE]);
        let in_the_clear = Draft::new(&spec, Scalar::ZERO, &[D.into()], &[LANE, BLANK]);
        for draft in [honest(&spec), padding_as_blanks, in_the_clear] {
            assert_eq!(verify(&campaign, VOTER, &draft.prove()), Found::Valid);
        }
    }
}

#[test]
fn an_index_bit_that_is_no_bit_is_caught() {
    let (b, one, zero) = (Scalar::from(1000u32), Scalar::ONE, Scalar::ZERO);
    let cheats = [
        // With b as its lowest bit a vote is (1 − b)·a_0 + b·a_1, which moves counts between ads.
        (0, b, [one - b, b]),
        // With 1 − b as its next bit, which leads to the blanks, it is b·a_0.
        (1, one - b, [b, zero]),
        // The bits of the lane move counts within an element.
        (2, b, [one - b + b * Scalar::from(D), zero]),
        (3, b, [one - b + b * Scalar::from(D * D), zero]),
    ];
    for (campaign, spec) in two_elements(64) {
        for (vote, indices) in [[0, BLANK], [BLANK, 0]].iter().enumerate() {
            for (j, value, plaintexts) in cheats {
                let mut draft = Draft::new(&spec, R, &plaintexts, indices);
                draft.bits[vote][j] = value;
                assert_breaks_only(5, &campaign, &draft.prove());
            }
        }
    }
}

#[test]
fn two_bits_that_are_no_bits_cannot_cancel() {
    // β·(1 − β) is −6/25 for 6/5 and 6/25 for 2/5, so this would pass if two bits shared a base.
    let [first, second] = [6u8, 2].map(|n| Scalar::from(n) * Scalar::from(5u8).invert());
    for (campaign, spec) in two_elements(64) {
        let plaintexts = [Scalar::from(2u8) - first - second, first + second];
        let mut draft = Draft::new(&spec, R, &plaintexts, &[0, 0]);
        (draft.bits[0][0], draft.bits[1][0]) = (first, second);
        let (_, mut broken) = examine(&campaign, VOTER, &draft.prove());
        broken.dedup();
        assert_eq!(broken, [5]);
    }
}

#[test]
fn padding_carries_no_weight() {
    for (campaign, spec) in two_elements(64) {
        for (index, weight) in [(3 * LANE, D * D * D), (3 * LANE, 1), (BLANK, 1), (3, 1)] {
            let mut draft = Draft::new(&spec, R, &[weight.into()], &[index, BLANK]);
            assert_breaks_only(1, &campaign, &draft.prove());
            draft.excess = weight.into();
            assert_breaks_only(6, &campaign, &draft.prove());
        }
    }
}

#[test]
fn a_plaintext_cannot_be_fitted_to_its_challenges() {
    for (campaign, spec) in two_elements(64) {
        let mut draft = honest(&spec);
        let (ballot, a) = (draft.prove(), spec.challenges(&draft.digest()));
        // This leaves C as it was, for as long as the challenges stay.
        draft.ciphertext[1] += a[1] * G;
        draft.ciphertext[2] -= a[0] * G;
        let mut forged = draft.prove();
        assert_breaks_only(1, &campaign, &forged);

        let (points, scalars) = spec.proof_size();
        let proof = ballot.len() - 64 * points - 32 * scalars;
        forged[proof..].copy_from_slice(&ballot[proof..]);
        assert_eq!(verify(&campaign, VOTER, &forged), Found::FalseOwnEquation);
    }
}

#[test]
fn the_id_of_another_ballot_cannot_be_taken() {
    for (campaign, spec) in two_elements(64) {
        let mut draft = Draft::new(&spec, R, &[], &[BLANK, BLANK]);
        draft.ciphertext[0] = honest(&spec).ciphertext[0];
        assert_breaks_only(2, &campaign, &draft.prove());
    }
}

#[test]
fn a_ballot_of_identities_and_zeros_is_false() {
    for (campaign, spec) in two_elements(64) {
        let blank = Draft::new(&spec, Scalar::ZERO, &[], &[BLANK, BLANK]);
        let mut ballot = blank.prove_changing(|points| points.fill(EdwardsPoint::default()));
        let responses = ballot.len() - 32 * spec.proof_size().1;
        ballot[responses..].fill(0);
        assert_eq!(verify(&campaign, VOTER, &ballot), Found::FalseOwnEquation);
    }
}

#[test]
fn a_campaign_takes_no_ballot_of_the_other_format() {
    for (campaign, mut spec) in [64, 32].into_iter().flat_map(two_elements) {
        let own = honest(&spec).prove();
        // With format 2's short challenges, a proof of format 1 would let votes be chosen late.
        spec.format = 3 - spec.format;
        let other = honest(&spec).prove();
        assert_eq!(false_equations(&spec, VOTER, &other), Some(vec![]));
        assert_eq!(verify(&campaign, VOTER, &other), Found::Malformed);

        for mut relabelled in [own.clone(), other] {
            relabelled[8] = 3 - relabelled[8];
            assert_eq!(verify(&campaign, VOTER, &relabelled), Found::Malformed);
            relabelled.resize(own.len(), 0);
            assert_ne!(verify(&campaign, VOTER, &relabelled), Found::Valid);
        }
    }
}

#[test]
fn small_order_parts_in_every_point_pass_alone_and_in_a_batch() {
    for (campaign, spec) in [64, 32].into_iter().flat_map(two_elements) {
        let mixed = |start: usize| {
            let add_parts = |points: &mut [EdwardsPoint]| {
                for (place, point) in points.iter_mut().enumerate() {
                    *point += EIGHT_TORSION[(start + place) % 8];
                }
            };
            let mut draft = honest(&spec);
            add_parts(&mut draft.ciphertext);
            draft.promise = Some(draft.commitment() + EIGHT_TORSION[start]);
            draft.prove_changing(add_parts)
        };
        let ballots: Vec<_> = (0..8).map(mixed).collect();
        for ballot in &ballots {
            assert_eq!(verify(&campaign, VOTER, ballot), Found::Valid);
        }
        assert_eq!(by_kernels(&campaign, VOTER, &ballots, &mut rng(3)), Found::Valid);
    }
}

//! Ballots of the second client, which can lie in ways that our own prover cannot.

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT as G, EIGHT_TORSION};
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::Cpu;
use hushmill_kernels::ballots::BallotKernels;
use hushmill_protocols::ballots::{Ballot, Campaign, deal};

use super::findings::{Found, by_kernels, verify};
use super::second_client::Draft;
use super::specification::Specification;
use super::{VOTER, WINDOW, of_format_1 as parameters, rng};

const D: u64 = 1 << 16;
const R: Scalar = Scalar::ONE;

/// An index is its element plus four times its lane. Elements 2 and 3 and lane 3 are padding.
const LANE: usize = 4;
const BLANK: usize = 2;

/// Two votes, and two elements of three lanes: k is 4, and the proof has 37 points.
fn two_elements(point_bytes: u32) -> (Campaign, Specification) {
    let mut parameters = parameters(3, 3);
    (parameters.votes, parameters.point_bytes) = (2, point_bytes);
    let (campaign, _) = deal(&parameters).unwrap();
    let spec = Specification::read(campaign.as_bytes());
    (campaign, spec)
}

fn honest(spec: &Specification) -> Draft<'_> {
    let r = Scalar::random(&mut rng(2));
    Draft::new(spec, r, &[Scalar::ONE, (D * D).into()], &[0, 1 + 2 * LANE])
}

#[test]
fn the_second_clients_ballots_are_valid() {
    for point_bytes in [64, 32] {
        let (campaign, spec) = two_elements(point_bytes);
        let padding_as_blanks = Draft::new(&spec, R, &[], &[3, 3 * LANE]);
        let in_the_clear = Draft::new(&spec, Scalar::ZERO, &[D.into()], &[LANE, BLANK]);
        for draft in [honest(&spec), padding_as_blanks, in_the_clear] {
            assert_eq!(verify(&campaign, VOTER, &draft.prove()), Found::Valid);
        }
    }
}

#[test]
fn an_index_bit_that_is_no_bit_is_caught() {
    let (campaign, spec) = two_elements(64);
    // With b as its lowest bit a vote is (1 − b)·a_0 + b·a_1, which moves counts between two ads.
    let b = Scalar::from(1000u32);
    let mut draft = Draft::new(&spec, R, &[Scalar::ONE - b, b], &[0, BLANK]);
    draft.bits[0][0] = b;
    assert_eq!(verify(&campaign, VOTER, &draft.prove()), Found::FalseOwnEquation);

    // With 1 − b as its next bit, which leads to the blanks, it is b·a_0.
    let mut draft = Draft::new(&spec, R, &[b], &[0, BLANK]);
    draft.bits[0][1] = Scalar::ONE - b;
    assert_eq!(verify(&campaign, VOTER, &draft.prove()), Found::FalseOwnEquation);
}

#[test]
fn padding_carries_no_weight() {
    let (campaign, spec) = two_elements(64);
    for (index, weight) in [(3 * LANE, D * D * D), (3 * LANE, 1), (BLANK, 1), (3, 1)] {
        let mut draft = Draft::new(&spec, R, &[weight.into()], &[index, BLANK]);
        assert_eq!(verify(&campaign, VOTER, &draft.prove()), Found::FalseKeyEquation);
        draft.excess = weight.into();
        assert_eq!(verify(&campaign, VOTER, &draft.prove()), Found::FalseOwnEquation);
    }
}

#[test]
fn a_plaintext_cannot_be_fitted_to_its_challenges() {
    let (campaign, spec) = two_elements(64);
    let mut draft = honest(&spec);
    let ballot = draft.prove();
    let ciphertext = Ballot::parse(&campaign, &ballot).unwrap().points(VOTER).ciphertext;
    let a = spec.challenges(&spec.digest(WINDOW.as_bytes(), VOTER, ciphertext));
    // This leaves C as it was, for as long as the challenges stay.
    draft.ciphertext[1] += a[1] * G;
    draft.ciphertext[2] -= a[0] * G;
    let mut forged = draft.prove();
    assert_eq!(verify(&campaign, VOTER, &forged), Found::FalseKeyEquation);

    let proof = 43 + WINDOW.len() + ciphertext.len();
    forged[proof..].copy_from_slice(&ballot[proof..]);
    assert_eq!(verify(&campaign, VOTER, &forged), Found::FalseOwnEquation);
}

#[test]
fn the_id_of_another_ballot_cannot_be_taken() {
    let (campaign, spec) = two_elements(64);
    let mut draft = Draft::new(&spec, R, &[], &[BLANK, BLANK]);
    draft.ciphertext[0] = honest(&spec).ciphertext[0];
    assert_eq!(verify(&campaign, VOTER, &draft.prove()), Found::FalseOwnEquation);
}

#[test]
fn a_ballot_of_identities_and_zeros_is_false() {
    let (campaign, spec) = two_elements(64);
    let blank = Draft::new(&spec, Scalar::ZERO, &[], &[BLANK, BLANK]);
    let mut ballot = blank.prove_changing(|points| points.fill(EdwardsPoint::default()));
    let responses = ballot.len() - 32 * (3 + spec.m * (1 + 3 * spec.k));
    ballot[responses..].fill(0);
    assert_eq!(verify(&campaign, VOTER, &ballot), Found::FalseOwnEquation);
}

#[test]
fn each_equation_is_checked_under_its_own_weight() {
    let (campaign, spec) = two_elements(64);
    let draft = honest(&spec);
    let per_vote = 1 + 4 * spec.k;
    for place in 0..3 + spec.m * per_vote {
        let ballot = draft.prove_changing(|points| points[place] += G);
        assert_ne!(verify(&campaign, VOTER, &ballot), Found::Valid, "point {place}");
    }

    // Each equation has one point with the factor ±1. Two under one weight could be made to cancel.
    let mut lone_points = vec![0, 1, 2];
    for e in [3, 3 + per_vote] {
        let [a_0, b_0, g_0, a_1, b_1] = [2, 3, 4, 6, 7].map(|offset| e + offset);
        lone_points.extend([a_0, b_0, g_0, a_1, b_1]);
    }
    for (count, &first) in lone_points.iter().enumerate() {
        for &second in &lone_points[..count] {
            for error in [G, -G] {
                let ballot = draft.prove_changing(|points| {
                    points[first] += G;
                    points[second] += error;
                });
                let found = by_kernels(&campaign, VOTER, &ballot);
                assert_ne!(found, Found::Valid, "points {first} and {second}");
            }
        }
    }
}

/// Whether the key equations hold when they are folded into one. The own equations must hold.
fn hold_together(campaign: &Campaign, ballots: &[Vec<u8>]) -> bool {
    let ballots: Vec<_> = ballots.iter().map(|it| Ballot::parse(campaign, it).unwrap()).collect();
    let points: Vec<_> = ballots.iter().map(|ballot| ballot.points(VOTER)).collect();
    let mut worker = Cpu::detect().ballot_key(campaign.ballot_key()).unwrap().worker().unwrap();
    let mut batch = worker.load(&points).unwrap();
    let mut rng = rng(3);
    let claims: Vec<_> = (ballots.iter().zip(batch.digests()))
        .map(|(ballot, digest)| Some(ballot.claim(&digest.unwrap(), &mut rng)))
        .collect();
    assert!(!batch.check_own_equations(&claims).unwrap().contains(&false));
    let rows: Vec<usize> = (0..ballots.len()).collect();
    batch.key_defects(&[&rows]).unwrap()[0].is_identity()
}

#[test]
fn two_false_ballots_cannot_cancel_in_a_batch() {
    let (campaign, spec) = two_elements(64);
    let off_by = |error: EdwardsPoint| honest(&spec).prove_changing(|points| points[0] += error);
    assert!(!hold_together(&campaign, &[off_by(G), off_by(-G)]));
}

#[test]
fn small_order_parts_in_every_point_pass_alone_and_in_a_batch() {
    for point_bytes in [64, 32] {
        let (campaign, spec) = two_elements(point_bytes);
        let mixed = |start: usize| {
            let add_parts = |points: &mut [EdwardsPoint]| {
                for (place, point) in points.iter_mut().enumerate() {
                    *point += EIGHT_TORSION[(start + place) % 8];
                }
            };
            let mut draft = honest(&spec);
            add_parts(&mut draft.ciphertext);
            draft.prove_changing(add_parts)
        };
        let ballots: Vec<_> = (0..8).map(mixed).collect();
        for ballot in &ballots {
            assert_eq!(verify(&campaign, VOTER, ballot), Found::Valid);
        }
        assert!(hold_together(&campaign, &ballots));
    }
}

//! Each client's ballots are verified and opened by the other side.

use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::decode_points;
use hushmill_protocols::ballots::{
    Ballot, Campaign, Parameters, Quorum, Trustee, TrusteeKey, Vote, cast, deal,
};
use rand::RngExt;

use super::findings::{Found, verify};
use super::second_client::Draft;
use super::specification::{Bytes, Specification};
use super::{VOTER, WINDOW, of_format_1, parameters, rng, vote};

/// Campaigns, each with the votes of a full ballot and of a partly filled one.
fn cases() -> impl Iterator<Item = (Campaign, TrusteeKey, [Vec<Vote>; 2])> {
    let shaped = |mut parameters: Parameters, shape| {
        (parameters.votes, parameters.soundness, parameters.point_bytes) = shape;
        parameters
    };
    let all = [
        shaped(of_format_1(21, 4), (3, 100, 64)),
        shaped(parameters(21, 4), (1, 80, 64)),
        shaped(parameters(21, 4), (20, 100, 64)),
        shaped(parameters(24, 3), (20, 113, 32)),
        shaped(parameters(15, 2), (64, 128, 64)),
    ];
    all.into_iter().map(|parameters| {
        let (campaign, mut keys) = deal(&parameters).unwrap();
        let mut rng = rng(parameters.votes.into());
        let mut any = |_| vote(rng.random_range(0..parameters.ads), rng.random_range(0..2));
        let votes =
            [parameters.votes, parameters.votes / 2].map(|n| (0..n).map(&mut any).collect());
        (campaign, keys.remove(0), votes)
    })
}

#[test]
fn the_second_clients_ballots_are_valid_and_open_to_its_votes() {
    for (campaign, key, ballots) in cases() {
        let spec = Specification::read(campaign.as_bytes());
        let trustee = Trustee::of(&campaign, 1).unwrap();
        let quorum = Quorum::new(&campaign, &[&trustee]).unwrap();
        for mut votes in ballots {
            let ballot = Draft::of_votes(&spec, Scalar::random(&mut rng(2)), &votes).prove();
            assert_eq!(verify(&campaign, VOTER, &ballot), Found::Valid);

            let ciphertext = Ballot::parse(&campaign, &ballot).unwrap().points(VOTER).ciphertext;
            let sum = decode_points(ciphertext, campaign.ballot_key().encoding).unwrap();
            let part = key.decrypt(&[7; 32], 0, &sum[0], &mut rng(3));
            let opened =
                quorum.open(&sum, &[&trustee.verify(&[7; 32], 0, &sum[0], &part).unwrap()]);
            let mut counted = Vec::new();
            for (element, plaintext) in spec.plaintexts(&votes).into_iter().enumerate() {
                let expected = EdwardsPoint::mul_base(&plaintext.into()).mul_by_cofactor();
                assert_eq!(opened[element].to_affine().to_dalek(), expected);
                for (vote, count) in campaign.unpack(element, plaintext) {
                    counted.extend((0..count).map(|_| vote));
                }
            }
            counted.sort();
            votes.sort();
            assert_eq!(counted, votes);
        }
    }
}

#[test]
fn our_ballots_are_valid_and_hold_the_specified_plaintexts() {
    for (campaign, key, ballots) in cases() {
        let spec = Specification::read(campaign.as_bytes());
        let secrets = Bytes(&key.to_bytes()[46..]).scalars(spec.keys.len()).unwrap();
        for votes in ballots {
            let ballot = cast(&campaign, WINDOW, VOTER, &votes, &mut rng(4)).unwrap();
            assert_eq!(verify(&campaign, VOTER, &ballot), Found::Valid);

            let mut body = Bytes(&ballot[43 + WINDOW.len()..]);
            let (_, points) = body.points(secrets.len() + 1, spec.point_bytes).unwrap();
            for (i, plaintext) in spec.plaintexts(&votes).into_iter().enumerate() {
                let opened = points[1 + i] - secrets[i] * points[0];
                assert_eq!(opened, EdwardsPoint::mul_base(&plaintext.into()));
            }
        }
    }
}

#[test]
fn every_number_of_lanes_is_agreed_on_at_its_widest() {
    // With more than 32, a lane would have one bit, and an aggregate too little room.
    for lanes in 1..=32 {
        let mut parameters = parameters(lanes, lanes);
        (parameters.lane_bits, parameters.votes, parameters.min_clients) =
            ((64 / lanes).min(32), 1, 1);
        let (campaign, _) = deal(&parameters).unwrap();
        let spec = Specification::read(campaign.as_bytes());
        let top_lane = [vote(lanes - 1, 1)];
        let ours = cast(&campaign, WINDOW, VOTER, &top_lane, &mut rng(5)).unwrap();
        for ballot in [ours, Draft::of_votes(&spec, Scalar::ONE, &top_lane).prove()] {
            assert_eq!(verify(&campaign, VOTER, &ballot), Found::Valid, "{lanes} lanes");
        }
    }
}

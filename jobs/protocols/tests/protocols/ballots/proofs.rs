use hushmill_protocols::ballots::{Ballot, CastError, Simulator, Tampering, Voter, cast, deal};

use super::findings::{Found, verify};
use super::{VOTER, WINDOW, of_both_formats, rng, vote};

#[test]
fn every_counter_of_small_campaigns_can_be_voted_for() {
    // N is 1, 2, 3, 4 and 2: on and around a power of two, with and without padded lanes.
    for (ads, lanes, point_bytes) in [(1, 4, 64), (1, 1, 32), (4, 3, 64), (4, 2, 32), (3, 4, 64)] {
        for mut parameters in of_both_formats(ads, lanes) {
            (parameters.votes, parameters.point_bytes) = (1, point_bytes);
            let (campaign, _) = deal(&parameters).unwrap();
            let all = (0..ads).flat_map(|slot| [vec![vote(slot, 0)], vec![vote(slot, 1)]]);
            for votes in all.chain([vec![]]) {
                let ballot = cast(&campaign, WINDOW, VOTER, &votes, &mut rng(1)).unwrap();
                assert_eq!(
                    verify(&campaign, VOTER, &ballot),
                    Found::Valid,
                    "{ads} {lanes} {votes:?}"
                );
            }
        }
    }
}

#[test]
fn full_partial_and_repeated_votes_are_valid_and_of_one_size() {
    for parameters in of_both_formats(40, 4) {
        let (campaign, _) = deal(&parameters).unwrap();
        for votes in
            [vec![vote(39, 1); parameters.votes as usize], vec![vote(0, 0), vote(7, 1)], vec![]]
        {
            let ballot = cast(&campaign, WINDOW, VOTER, &votes, &mut rng(2)).unwrap();
            assert_eq!(verify(&campaign, VOTER, &ballot), Found::Valid);
            assert_eq!(ballot.len(), campaign.ballot_bytes(WINDOW));
        }
    }
}

#[test]
fn the_client_refuses_what_it_could_not_prove() {
    for parameters in of_both_formats(5, 1) {
        let (campaign, _) = deal(&parameters).unwrap();
        let refusal =
            |window, voter, votes: &[_]| cast(&campaign, window, voter, votes, &mut rng(3));
        let most = parameters.votes;
        let too_many = vec![vote(0, 0); most as usize + 1];
        assert_eq!(refusal(WINDOW, VOTER, &too_many), Err(CastError::TooManyVotes { most }));
        assert_eq!(refusal(WINDOW, VOTER, &[vote(5, 0)]), Err(CastError::UnknownCounter));
        assert_eq!(refusal(WINDOW, VOTER, &[vote(0, 2)]), Err(CastError::UnknownCounter));
        assert_eq!(refusal("", VOTER, &[]), Err(CastError::Window));
        assert_eq!(refusal(WINDOW, Voter { client: "", ..VOTER }, &[]), Err(CastError::Voter));
    }
}

#[test]
fn a_cheating_prover_is_caught_whichever_way_it_lies() {
    for parameters in of_both_formats(9, 3) {
        let (campaign, keys) = deal(&parameters).unwrap();
        let mut simulator = Simulator::new(&campaign, &keys, &mut rng(4)).unwrap();
        let (votes, mut rng) = ([vote(8, 1), vote(0, 0), vote(3, 1)], rng(5));
        for cheat in Tampering::CHEATS {
            let mut findings: Vec<Found> = (0..12)
                .map(|try_| {
                    let votes = &votes[..try_ % 4];
                    let ballot =
                        simulator.ballot(WINDOW, VOTER, votes, Some(cheat), &mut rng).unwrap();
                    verify(&campaign, VOTER, &ballot)
                })
                .collect();
            findings.sort();
            findings.dedup();
            let expected = match cheat {
                Tampering::OtherRandomness | Tampering::PedersenPart => {
                    vec![Found::FalseKeyEquation]
                }
                _ => vec![Found::FalseOwnEquation, Found::FalseKeyEquation],
            };
            assert_eq!(findings, expected, "{cheat:?}");
        }
        let honest = simulator.ballot(WINDOW, VOTER, &votes, None, &mut rng).unwrap();
        assert_eq!(verify(&campaign, VOTER, &honest), Found::Valid);
    }
}

#[test]
fn small_order_parts_change_neither_the_verdict_nor_the_id() {
    for parameters in of_both_formats(9, 3) {
        let (campaign, keys) = deal(&parameters).unwrap();
        let make = |tampering| {
            let mut simulator = Simulator::new(&campaign, &keys, &mut rng(6)).unwrap();
            let bytes =
                simulator.ballot(WINDOW, VOTER, &[vote(1, 1)], tampering, &mut rng(7)).unwrap();
            assert_eq!(verify(&campaign, VOTER, &bytes), Found::Valid);
            let points = Ballot::parse(&campaign, &bytes).unwrap().points(VOTER);
            let id = points.id(campaign.ballot_key().encoding);
            (bytes, id.unwrap())
        };
        let (plain, mixed) = (make(None), make(Some(Tampering::SmallOrderParts)));
        assert_ne!(plain.0, mixed.0);
        assert_eq!(plain.1, mixed.1);
    }
}

#[test]
fn a_ballot_is_bound_to_its_client_bucket_window_and_campaign() {
    for parameters in of_both_formats(9, 3) {
        let (campaign, _) = deal(&parameters).unwrap();
        let ballot = cast(&campaign, WINDOW, VOTER, &[vote(1, 1)], &mut rng(8)).unwrap();
        for voter in [
            Voter { client: "device-18", ..VOTER },
            Voter { bucket: "AU", ..VOTER },
            Voter { bucket: "NZd", client: "evice-17" },
        ] {
            assert_eq!(verify(&campaign, voter, &ballot), Found::FalseOwnEquation);
        }
        let mut moved = ballot.clone();
        moved[43..43 + WINDOW.len()].copy_from_slice(b"2026-02-01");
        assert_eq!(verify(&campaign, VOTER, &moved), Found::FalseOwnEquation);

        let (other, _) = deal(&parameters).unwrap();
        let mut relabelled = ballot;
        relabelled[10..42].copy_from_slice(&other.id());
        assert_eq!(verify(&other, VOTER, &relabelled), Found::FalseOwnEquation);
    }
}

#[test]
fn no_field_of_a_ballot_can_be_changed_or_cut_off() {
    for point_bytes in [64, 32] {
        for mut parameters in of_both_formats(2, 2) {
            (parameters.votes, parameters.point_bytes) = (2, point_bytes);
            let (campaign, _) = deal(&parameters).unwrap();
            let ballot = cast(&campaign, WINDOW, VOTER, &[vote(1, 1)], &mut rng(9)).unwrap();
            let body = 43 + WINDOW.len();
            // The low bit of each 32-byte field, and its top bit, which is a point's sign or an excess.
            let fields = (body..ballot.len()).step_by(32).flat_map(|at| [(at, 1), (at + 31, 0x80)]);
            for (at, bit) in (0..body).map(|at| (at, 1)).chain(fields) {
                let mut changed = ballot.clone();
                changed[at] ^= bit;
                assert_ne!(verify(&campaign, VOTER, &changed), Found::Valid, "byte {at}");
                assert_eq!(verify(&campaign, VOTER, &ballot[..at]), Found::Malformed);
            }
            assert_eq!(verify(&campaign, VOTER, &[&ballot[..], &[0]].concat()), Found::Malformed);
        }
    }
}

#[test]
fn a_coordinate_plus_p_is_malformed() {
    for parameters in of_both_formats(2, 2) {
        let (campaign, _) = deal(&parameters).unwrap();
        let mut ballot = cast(&campaign, WINDOW, VOTER, &[], &mut rng(10)).unwrap();
        let x = &mut ballot[43 + WINDOW.len() + 64..][..32];
        let p = (num_bigint::BigUint::from(1u8) << 255u32) - 19u8;
        x.copy_from_slice(&(num_bigint::BigUint::from_bytes_le(x) + p).to_bytes_le());
        assert_eq!(verify(&campaign, VOTER, &ballot), Found::Malformed);
    }
}

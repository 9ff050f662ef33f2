//! Logins and re-ups, alone and in batches.

use blstrs::{G1Affine, G1Projective};
use group::Group;
use hushmill_kernels::Cpu;
use hushmill_kernels::g1::G1Kernels;
use hushmill_protocols::pass::{Batch, Flaw, Kind, MAX_EPOCHS, Need, Rejection, Request, Service};
use num_bigint::BigUint;
use rand::RngExt;

use super::second_client::Client;
use super::*;

/// The first check that a whole batch fails.
fn in_batch(service: &Service, requests: &[&[u8]]) -> Result<(), Rejection> {
    let requests: Vec<_> = requests.iter().map(|it| Request::from_bytes(it).unwrap()).collect();
    let mut worker = Cpu::detect().g1().unwrap().worker().unwrap();
    let all: Vec<_> = requests.iter().collect();
    let mut batch = Batch::load(service, &all, &mut *worker, &mut rand::rng()).unwrap();
    let mut rows: Vec<usize> = (0..requests.len()).collect();
    if !rows.iter().all(|&row| batch.has_valid_points(row)) {
        return Err(Rejection::InvalidPoint);
    }
    if !batch.proof_defects(&[&rows]).unwrap()[0].is_zero() {
        return Err(Rejection::InvalidProof);
    }
    rows.retain(|&row| requests[row].kind() == Kind::Login);
    let is_signed = batch.signature_defects(&[&rows]).unwrap()[0].is_zero();
    if is_signed { Ok(()) } else { Err(Rejection::InvalidSignature) }
}

/// The verdict on which both ways of checking agree.
#[track_caller]
fn verdict(service: &Service, bytes: &[u8]) -> Result<(), Rejection> {
    let request = Request::from_bytes(bytes)?;
    request.check_address(service, Some(request.epoch()))?;
    let alone = request.check_alone(service);
    assert_eq!(in_batch(service, &[bytes]), alone);
    alone
}

#[test]
fn true_requests_of_every_shape_pass_and_show_one_token_an_epoch() {
    let (key, credential, mut rng) = world(1);
    let (service, second) = (key.service(), Client::new(&credential));
    let longest = credential.request(Kind::Login, 7, MAX_EPOCHS, &mut rng);
    assert_eq!(longest.len(), Request::MAX_BYTES);
    let tokens = Request::from_bytes(&longest).unwrap().tokens();
    let mut all = vec![longest];
    for (kind, epoch, epochs) in
        [(Kind::Login, 7, 1), (Kind::Login, 9, 3), (Kind::ReUp, 8, 2), (Kind::ReUp, 7, 16)]
    {
        let theirs = second.request((kind == Kind::Login, epoch, epochs as u8), &mut rng, |_| ());
        for bytes in [credential.request(kind, epoch, epochs, &mut rng), theirs] {
            assert_eq!(verdict(service, &bytes), Ok(()));
            assert_eq!(
                Request::from_bytes(&bytes).unwrap().tokens(),
                tokens[epoch as usize - 7..][..epochs]
            );
            all.push(bytes);
        }
    }
    assert_eq!(in_batch(service, &all.iter().map(Vec::as_slice).collect::<Vec<_>>()), Ok(()));
}

#[test]
fn a_login_needs_new_tokens_and_a_re_up_an_old_one_first() {
    let (_, credential, mut rng) = world(2);
    let mut needs = |kind| -> Vec<Need> {
        Request::from_bytes(&credential.request(kind, 0, 3, &mut rng)).unwrap().needs().collect()
    };
    assert_eq!(needs(Kind::Login), [Need::Unspent; 3]);
    assert_eq!(needs(Kind::ReUp), [Need::Spent, Need::Either, Need::Unspent]);
}

#[test]
fn each_check_has_a_forgery_that_only_it_stops() {
    let (key, credential, mut rng) = world(3);
    let good = credential.request(Kind::Login, 5, 1, &mut rng);
    for kind in [Kind::Login, Kind::ReUp] {
        for &flaw in Flaw::all(kind) {
            let bad = key.simulate_flaw(&credential, (kind, 5, 3), flaw, &mut rng);
            assert_eq!(verdict(key.service(), &bad), Err(flaw.rejection()), "{flaw:?}");
            assert_eq!(in_batch(key.service(), &[&good, &bad, &good]), Err(flaw.rejection()));
        }
    }
}

#[test]
fn every_point_must_be_in_the_subgroup_and_in_an_equation() {
    let (key, credential, mut rng) = world(4);
    let client = Client::new(&credential);
    let of_order_3 = G1Affine::from_raw_unchecked(0.into(), 2.into(), false);
    for (shape, points) in [((true, 5, 2), 10), ((false, 5, 3), 6)] {
        for place in 0..points {
            let shifted = client.request(shape, &mut rng, |all| all[place] += of_order_3);
            assert_eq!(verdict(key.service(), &shifted), Err(Rejection::InvalidPoint));
            let zero = client.request(shape, &mut rng, |all| all[place] = G1Projective::identity());
            assert_eq!(verdict(key.service(), &zero), Err(Rejection::InvalidPoint));
            let other =
                client.request(shape, &mut rng, |all| all[place] += G1Projective::generator());
            assert!(verdict(key.service(), &other).is_err(), "point {place}");
        }
    }
}

#[test]
fn errors_that_add_up_to_nothing_do_not_cancel() {
    let (key, credential, mut rng) = world(5);
    let (service, client, g) = (key.service(), Client::new(&credential), G1Projective::generator());
    // The commitments of a login's three equations, and its C.
    for (place, rejection) in [
        (5, Rejection::InvalidProof),
        (7, Rejection::InvalidProof),
        (3, Rejection::InvalidSignature),
    ] {
        let [more, less] =
            [g, -g].map(|by| client.request((true, 5, 2), &mut rng, |all| all[place] += by));
        assert_eq!(in_batch(service, &[&more, &less]), Err(rejection));
    }
    for (first, second) in [(5, 7), (7, 9)] {
        let cheat = |all: &mut [G1Projective]| {
            (all[first], all[second]) = (all[first] + g, all[second] - g)
        };
        assert_eq!(
            verdict(service, &client.request((true, 5, 2), &mut rng, cheat)),
            Err(Rejection::InvalidProof)
        );
    }
    // With A moved by g, the first equation is off by −y·g and the last by −x·g. Whoever knows
    // the key can move C so that the three errors sum to zero.
    let file: serde_json::Value = serde_json::from_slice(&key.to_bytes()).unwrap();
    let seed = hex::decode(file["seed"].as_str().unwrap()).unwrap();
    let secret = |name: &str| {
        let mut wide = [0; 64];
        let mut hasher = blake3::Hasher::new_derive_key(&format!("hushmill pass key {name} v1"));
        hasher.update(&seed).finalize_xof().fill(&mut wide);
        blstrs::Scalar::from_be_bytes_mod_order(&wide)
    };
    let cheat = |all: &mut [G1Projective]| {
        (all[0], all[3]) = (all[0] + g, all[3] + g * (secret("x") + secret("y")))
    };
    assert_eq!(
        verdict(service, &client.request((true, 5, 1), &mut rng, cheat)),
        Err(Rejection::InvalidSignature)
    );
    // So can the second error cancel the third, or the first. Moving Z_B spoils the proof too, so
    // these go to the batch's check of signatures directly.
    let none = G1Projective::identity();
    for moves in [[none, none, g, -g], [g, none, g * secret("y"), g * secret("x")]] {
        let cheat = |all: &mut [G1Projective]| {
            all.iter_mut().zip(moves).for_each(|(point, by)| *point += by);
        };
        let bytes = client.request((true, 5, 1), &mut rng, cheat);
        let request = Request::from_bytes(&bytes).unwrap();
        let mut worker = Cpu::detect().g1().unwrap().worker().unwrap();
        let mut batch = Batch::load(service, &[&request], &mut *worker, &mut rng).unwrap();
        assert!(!batch.signature_defects(&[&[0]]).unwrap()[0].is_zero());
    }
}

#[test]
fn a_request_is_bound_to_its_service_its_epoch_and_every_byte() {
    let (key, credential, mut rng) = world(6);
    let (other, stranger, _) = world(7);
    let (service, login) = (key.service(), credential.request(Kind::Login, 5, 2, &mut rng));
    let request = Request::from_bytes(&login).unwrap();
    assert_eq!(request.check_address(other.service(), Some(5)), Err(Rejection::WrongService));
    for arrived in [4, 6] {
        assert_eq!(request.check_address(service, Some(arrived)), Err(Rejection::WrongEpoch));
    }
    assert_eq!(request.check_address(service, None), Err(Rejection::Expired));
    for (epoch, epochs, expected) in [
        (EPOCHS - 1, 1, Ok(())),
        (EPOCHS - 1, 2, Err(Rejection::Expired)),
        (u64::MAX, 2, Err(Rejection::Expired)),
    ] {
        assert_eq!(
            verdict(service, &credential.request(Kind::Login, epoch, epochs, &mut rng)),
            expected
        );
    }

    let mut relabelled = stranger.request(Kind::Login, 5, 1, &mut rng);
    relabelled[10..42].copy_from_slice(&login[10..42]);
    assert_eq!(verdict(service, &relabelled), Err(Rejection::InvalidProof));
    let mut impostor = Client::new(&stranger);
    impostor.service = login[10..42].to_vec();
    let proven = impostor.request((true, 5, 1), &mut rng, |_| ());
    assert_eq!(verdict(service, &proven), Err(Rejection::InvalidSignature));

    for bytes in [login.clone(), credential.request(Kind::ReUp, 5, 2, &mut rng)] {
        for place in
            (0..bytes.len()).filter(|&it| it < 52 || it + 64 >= bytes.len() || it % 12 == 3)
        {
            let mut changed = bytes.clone();
            changed[place] ^= 1 << rng.random_range(0..8);
            assert!(verdict(service, &changed).is_err(), "byte {place}");
        }
    }
}

#[test]
fn two_logins_share_nothing_with_each_other_or_with_the_registration() {
    let (key, other, mut rng) = world(8);
    let (application, reply, credential) = register(&key, &mut rng);
    let logins = [5, 6].map(|epoch| credential.request(Kind::Login, epoch, 1, &mut rng));
    // What comes before the points is the same for every subscriber.
    assert_eq!(logins[0][..51], other.request(Kind::Login, 5, 1, &mut rng)[..51]);
    let messages = [&logins[0][51..], &logins[1][51..], &application[42..], &reply[42..]];
    let pieces: Vec<&[u8]> = messages.iter().flat_map(|message| message.windows(8)).collect();
    assert_eq!(pieces.iter().collect::<std::collections::HashSet<_>>().len(), pieces.len());
}

#[test]
fn a_request_shows_neither_too_few_epochs_nor_too_many() {
    let (key, credential, mut rng) = world(9);
    for shape in [(true, 5, 0), (true, 5, 17), (false, 5, 1), (false, 5, 17)] {
        let bytes = Client::new(&credential).request(shape, &mut rng, |_| ());
        assert_eq!(verdict(key.service(), &bytes), Err(Rejection::Malformed), "{shape:?}");
    }
}

#[test]
fn a_token_and_a_response_have_one_encoding() {
    let (key, credential, mut rng) = world(10);
    let good = credential.request(Kind::ReUp, 5, 2, &mut rng);
    // blst reads a compressed point and ignores what follows, which would give a token many names.
    let mut compressed = good.clone();
    let token = G1Affine::from_uncompressed(good[51..147].try_into().unwrap()).unwrap();
    compressed[51..99].copy_from_slice(&token.to_compressed());
    assert_eq!(verdict(key.service(), &compressed), Err(Rejection::InvalidPoint));

    let (signed, response) = good.split_at(good.len() - 32);
    let order = BigUint::from_bytes_le(&(-blstrs::Scalar::from(1u64)).to_bytes_le()) + 1u8;
    let unreduced = [signed, &(BigUint::from_bytes_le(response) + order).to_bytes_le()].concat();
    assert_eq!(verdict(key.service(), &unreduced), Err(Rejection::Malformed));
}

#[test]
fn parts_of_order_3_that_cancel_in_one_bucket_are_still_found() {
    const POINTS: usize = 400;
    let (g, third) =
        (G1Projective::generator(), G1Affine::from_raw_unchecked(0.into(), 2.into(), false));
    let [good, more, less] = [g, g + third, g + third + third].map(|it| it.to_uncompressed());
    // The coins are public, so a cheat can try places until the first round deals both together.
    let pairs = (0..POINTS).flat_map(|i| (0..i).map(move |j| (i, j)));
    let mut tries = pairs.filter_map(|(i, j)| {
        let (mut points, mut dealt) = (vec![good; POINTS], [0; POINTS]);
        (points[i], points[j]) = (more, less);
        let mut coins = blake3::Hasher::new_derive_key("hushmill g1 subgroup v1");
        coins.update(points.as_flattened()).finalize_xof().fill(&mut dealt);
        (dealt[i] == dealt[j]).then_some(points)
    });
    let points = tries.next().unwrap();
    let is_valid = Cpu::detect().g1().unwrap().worker().unwrap().load(&points).unwrap();
    assert_eq!(is_valid, points.iter().map(|point| *point == good).collect::<Vec<_>>());
}

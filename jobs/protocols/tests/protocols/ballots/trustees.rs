use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signature, Signer, SigningKey};
use hushmill_kernels::ed25519::{Affine, Encoding, decode_points};
use hushmill_protocols::ballots::{
    Ballot, Campaign, PartFault, Quorum, Trustee, TrusteeKey, Vote, cast, deal,
};

use super::specification::{Bytes, Specification, fold, hash_to_scalar};
use super::{VOTER, WINDOW, add_group_order, of_both_formats, parameters, reseal, rng, vote};

const RELEASE: [u8; 32] = [7; 32];
const VOTES: [Vote; 3] = [vote(0, 1), vote(2, 0), vote(2, 0)];

/// Six counters in three elements of two lanes, and one ballot as the aggregate.
fn three_of_five() -> (Campaign, Vec<TrusteeKey>, Vec<Affine>) {
    let mut parameters = parameters(3, 2);
    (parameters.trustees, parameters.threshold) = (5, 3);
    let (campaign, keys) = deal(&parameters).unwrap();
    let ballot = cast(&campaign, WINDOW, VOTER, &VOTES, &mut rng(1)).unwrap();
    let ciphertext = Ballot::parse(&campaign, &ballot).unwrap().points(VOTER).ciphertext;
    let aggregate = decode_points(ciphertext, Encoding::Uncompressed).unwrap();
    (campaign, keys, aggregate)
}

#[test]
fn every_quorum_opens_the_same_plaintext() {
    let (campaign, keys, mut aggregate) = three_of_five();
    aggregate[0] = Affine::from_dalek(&(aggregate[0].to_dalek() + EIGHT_TORSION[1]));
    let trustees: Vec<Trustee> = (1..=5).map(|n| Trustee::of(&campaign, n).unwrap()).collect();
    let part = |(key, trustee): (&TrusteeKey, &Trustee)| {
        let bytes = key.decrypt(&RELEASE, 0, &aggregate[0], &mut rng(2));
        let points = decode_points(&bytes[..96], Encoding::Compressed).unwrap();
        assert!(points.iter().all(|point| point.to_dalek().is_torsion_free()));
        trustee.verify(&RELEASE, 0, &aggregate[0], &bytes).unwrap()
    };
    let parts: Vec<_> = keys.iter().zip(&trustees).map(part).collect();
    let mut plaintexts = [0u64; 3];
    for (element, lane) in VOTES.map(|vote| campaign.place_of(vote)) {
        plaintexts[element as usize] += 1 << (16 * lane);
    }
    let expected = plaintexts.map(|e| EdwardsPoint::mul_base(&Scalar::from(8 * e)));
    for members in (0u32..32).filter(|members| members.count_ones() == 3) {
        let chosen = || (0..5).filter(move |n| members >> n & 1 == 1);
        let quorum = Quorum::new(&campaign, &chosen().map(|n| &trustees[n]).collect::<Vec<_>>());
        let opened =
            quorum.unwrap().open(&aggregate, &chosen().map(|n| &parts[n]).collect::<Vec<_>>());
        assert_eq!(opened.iter().map(|it| it.to_affine().to_dalek()).collect::<Vec<_>>(), expected);
    }
    let mut counts: Vec<_> = (0..3).flat_map(|i| campaign.unpack(i, plaintexts[i])).collect();
    counts.sort();
    assert_eq!(counts, [(vote(0, 1), 1), (vote(2, 0), 2)]);
    assert!(Quorum::new(&campaign, &[&trustees[0], &trustees[1]]).is_none());
    assert!(Quorum::new(&campaign, &[&trustees[0], &trustees[1], &trustees[1]]).is_none());
    assert!(Quorum::new(&campaign, &trustees.iter().take(4).collect::<Vec<_>>()).is_none());
}

#[test]
fn the_largest_weights_of_the_most_trustees_open_a_sum() {
    let odd: Vec<usize> = (1..=32).step_by(2).collect();
    let quorums = [vec![32], vec![32, 1], odd, (16..=32).collect(), (1..=32).rev().collect()];
    for numbers in quorums {
        for mut parameters in of_both_formats(1, 2) {
            (parameters.trustees, parameters.threshold) = (32, numbers.len() as u32);
            let (campaign, keys) = deal(&parameters).unwrap();
            let ballot = cast(&campaign, WINDOW, VOTER, &[vote(0, 1)], &mut rng(6)).unwrap();
            let ciphertext = Ballot::parse(&campaign, &ballot).unwrap().points(VOTER).ciphertext;
            let sum = decode_points(ciphertext, Encoding::Uncompressed).unwrap();
            let with_part = |&number: &usize| {
                let trustee = Trustee::of(&campaign, number as u32).unwrap();
                let bytes = keys[number - 1].decrypt(&RELEASE, 0, &sum[0], &mut rng(7));
                (trustee.verify(&RELEASE, 0, &sum[0], &bytes).unwrap(), trustee)
            };
            let members: Vec<_> = numbers.iter().map(with_part).collect();
            let (parts, trustees): (Vec<_>, Vec<_>) =
                members.iter().map(|it| (&it.0, &it.1)).unzip();
            let opened = Quorum::new(&campaign, &trustees).unwrap().open(&sum, &parts);
            let expected = EdwardsPoint::mul_base(&Scalar::from(8u64 << 16));
            assert_eq!(opened[0].to_affine().to_dalek(), expected, "{numbers:?}");
        }
    }
}

fn part_message(release: &[u8; 32], place: u32, trustee: u32, part: &[u8]) -> [u8; 32] {
    let bound = [&release[..], &place.to_le_bytes(), &trustee.to_le_bytes(), part].concat();
    blake3::derive_key("hushmill share v2 signature", &bound)
}

/// Signs anything, as a cheating trustee would, so that only the proof stands in the way.
fn signed(key: &TrusteeKey, release: &[u8; 32], place: u32, part: &[u8]) -> Vec<u8> {
    let file = key.to_bytes();
    let signer = SigningKey::try_from(&file[file.len() - 64..][..32]).unwrap();
    let signature = signer.sign(&part_message(release, place, key.trustee(), part));
    [part, &signature.to_bytes()].concat()
}

#[test]
fn a_partial_decryption_holds_only_unchanged_and_in_its_place() {
    let (campaign, keys, aggregate) = three_of_five();
    let (k, whole) = (&aggregate[0], keys[0].decrypt(&RELEASE, 0, &aggregate[0], &mut rng(3)));
    let part = &whole[..whole.len() - 64];
    let fault = |key: &TrusteeKey, release, place, k, part: &[u8]| {
        let trustee = Trustee::of(&campaign, key.trustee()).unwrap();
        trustee.verify(release, place, k, &signed(key, release, place, part)).err()
    };
    let false_proof = Some(PartFault::FalseProof);
    assert_eq!(fault(&keys[0], &RELEASE, 0, k, part), None);
    assert_eq!(fault(&keys[0], &[8; 32], 0, k, part), false_proof);
    assert_eq!(fault(&keys[0], &RELEASE, 1, k, part), false_proof);
    assert_eq!(fault(&keys[0], &RELEASE, 0, &aggregate[1], part), false_proof);
    assert_eq!(fault(&keys[1], &RELEASE, 0, k, part), false_proof);
    for at in (0..part.len()).step_by(32) {
        let mut changed = part.to_vec();
        changed[at + 31] ^= 0x80;
        assert_eq!(fault(&keys[0], &RELEASE, 0, k, &changed), false_proof, "byte {at}");
        assert_eq!(fault(&keys[0], &RELEASE, 0, k, &part[..at]), false_proof);
    }
    for scalar in [96..128, 128..160] {
        let mut changed = part.to_vec();
        add_group_order(&mut changed[scalar]);
        assert_eq!(fault(&keys[0], &RELEASE, 0, k, &changed), false_proof);
    }
}

#[test]
fn nobody_else_can_make_a_trustee_look_like_a_cheat() {
    let (campaign, keys, aggregate) = three_of_five();
    let (trustee, k) = (Trustee::of(&campaign, 1).unwrap(), &aggregate[0]);
    let whole = keys[0].decrypt(&RELEASE, 0, k, &mut rng(3));
    let fault = |release, place, bytes: &[u8]| trustee.verify(release, place, k, bytes).err();
    let unsigned = Some(PartFault::Unsigned);
    assert_eq!(fault(&[8; 32], 0, &whole), unsigned);
    assert_eq!(fault(&RELEASE, 1, &whole), unsigned);
    assert_eq!(fault(&RELEASE, 0, &keys[1].decrypt(&RELEASE, 0, k, &mut rng(3))), unsigned);
    for at in (0..whole.len()).step_by(16) {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        assert_eq!(fault(&RELEASE, 0, &changed), unsigned, "byte {at}");
        assert_eq!(fault(&RELEASE, 0, &whole[..at]), unsigned);
    }
}

#[test]
fn a_share_file_is_as_specified() {
    let (campaign, keys, aggregate) = three_of_five();
    let spec = Specification::read(campaign.as_bytes());
    let (place, trustee) = (7u32.to_le_bytes(), 2u32.to_le_bytes());
    let header = [&b"HUSHSHAR\x02\x00"[..], &spec.id, &RELEASE, &trustee].concat();
    assert_eq!(keys[1].share_header(&campaign, &RELEASE), header);

    let whole = keys[1].decrypt(&RELEASE, 7, &aggregate[0], &mut rng(5));
    let (part, signature) = whole.split_last_chunk().unwrap();
    let message = part_message(&RELEASE, 7, 2, part);
    spec.signers[2].verify_strict(&message, &Signature::from_bytes(signature)).unwrap();
    let mut part = Bytes(part);
    let (encoded, points) = part.points(3, 32).unwrap();
    let (y, z) = (part.scalar().unwrap(), part.scalar().unwrap());
    assert!(part.0.is_empty());

    let bound = [&RELEASE[..], &place, &trustee, encoded].concat();
    let digest = blake3::derive_key("hushmill share v1 points", &bound);
    let mut weights = [0; 3 * 16];
    let mut hasher = blake3::Hasher::new_derive_key("hushmill share v1 weights");
    hasher.update(&digest).finalize_xof().fill(&mut weights);
    let weights: Vec<Scalar> =
        weights.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes).into()).collect();
    let commitments = [
        EdwardsPoint::mul_base(&z) - y * fold(&weights, &spec.verification_keys[1]),
        z * Scalar::from(4 * 3 * 2u8).invert() * aggregate[0].to_dalek()
            - y * fold(&weights, &points),
    ];
    let [first, second] = commitments.map(|point| point.mul_by_cofactor().compress().to_bytes());
    assert_eq!(hash_to_scalar("hushmill share v1 proof", &[digest, first, second].concat()), y);
}

#[test]
fn a_trustee_that_proves_with_other_shares_is_caught() {
    let (campaign, keys, aggregate) = three_of_five();
    // Swapping two shares keeps their plain sum, so only the random weights catch it.
    let mut file = keys[0].to_bytes();
    file[46..110].rotate_left(32);
    reseal(&mut file);
    let cheat = TrusteeKey::from_bytes(&campaign, &file).unwrap();
    let bytes = cheat.decrypt(&RELEASE, 0, &aggregate[0], &mut rng(4));
    let checked = Trustee::of(&campaign, 1).unwrap().verify(&RELEASE, 0, &aggregate[0], &bytes);
    assert_eq!(checked.err(), Some(PartFault::FalseProof));
}

#[test]
fn verification_keys_that_do_not_interpolate_make_no_quorum() {
    let (campaign, ..) = three_of_five();
    let mut file = campaign.as_bytes().to_vec();
    let sign_of_the_last_key = file.len() - 33;
    file[sign_of_the_last_key] ^= 0x80;
    reseal(&mut file);
    let campaign = Campaign::from_bytes(file).unwrap();
    let [one, two, three, five] = [1, 2, 3, 5].map(|n| Trustee::of(&campaign, n).unwrap());
    assert!(Quorum::new(&campaign, &[&one, &two, &three]).is_some());
    assert!(Quorum::new(&campaign, &[&one, &two, &five]).is_none());
}

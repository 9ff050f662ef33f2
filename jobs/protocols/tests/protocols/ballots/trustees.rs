use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use hushmill_kernels::ed25519::{Affine, Encoding, decode_points};
use hushmill_protocols::ballots::{Ballot, Campaign, Quorum, Trustee, TrusteeKey, cast, deal};

use super::specification::{Bytes, Specification, fold, hash_to_scalar};
use super::{VOTER, WINDOW, add_group_order, parameters, reseal, rng, vote};

const RELEASE: [u8; 32] = [7; 32];

/// Six counters in three elements of two lanes, and one ballot as the aggregate.
fn three_of_five() -> (Campaign, Vec<TrusteeKey>, Vec<Affine>) {
    let mut parameters = parameters(3, 2);
    (parameters.trustees, parameters.threshold) = (5, 3);
    let (campaign, keys) = deal(&parameters).unwrap();
    let votes = [vote(0, 1), vote(2, 0), vote(2, 0)];
    let ballot = cast(&campaign, WINDOW, VOTER, &votes, &mut rng(1)).unwrap();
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
    let plaintexts = [0, 1 + (2 << 16), 0u64];
    let expected = plaintexts.map(|e| EdwardsPoint::mul_base(&Scalar::from(8 * e)));
    for members in (0u32..32).filter(|members| members.count_ones() == 3) {
        let chosen = || (0..5).filter(move |n| members >> n & 1 == 1);
        let quorum = Quorum::new(&campaign, &chosen().map(|n| &trustees[n]).collect::<Vec<_>>());
        let opened =
            quorum.unwrap().open(&aggregate, &chosen().map(|n| &parts[n]).collect::<Vec<_>>());
        assert_eq!(opened.iter().map(|it| it.to_affine().to_dalek()).collect::<Vec<_>>(), expected);
    }
    let counts: Vec<_> = campaign.parameters().unpack(1, plaintexts[1]).collect();
    assert_eq!(counts, [(vote(0, 1), 1), (vote(2, 0), 2)]);
    assert!(Quorum::new(&campaign, &[&trustees[0], &trustees[1]]).is_none());
    assert!(Quorum::new(&campaign, &[&trustees[0], &trustees[1], &trustees[1]]).is_none());
    assert!(Quorum::new(&campaign, &trustees.iter().take(4).collect::<Vec<_>>()).is_none());
}

#[test]
fn a_partial_decryption_holds_only_unchanged_and_in_its_place() {
    let (campaign, keys, aggregate) = three_of_five();
    let (trustee, k) = (Trustee::of(&campaign, 1).unwrap(), &aggregate[0]);
    let bytes = keys[0].decrypt(&RELEASE, 0, k, &mut rng(3));
    assert!(trustee.verify(&RELEASE, 0, k, &bytes).is_some());
    assert!(trustee.verify(&[8; 32], 0, k, &bytes).is_none());
    assert!(trustee.verify(&RELEASE, 1, k, &bytes).is_none());
    assert!(trustee.verify(&RELEASE, 0, &aggregate[1], &bytes).is_none());
    assert!(Trustee::of(&campaign, 2).unwrap().verify(&RELEASE, 0, k, &bytes).is_none());
    for at in (0..bytes.len()).step_by(32) {
        let mut changed = bytes.clone();
        changed[at + 31] ^= 0x80;
        assert!(trustee.verify(&RELEASE, 0, k, &changed).is_none(), "byte {at}");
        assert!(trustee.verify(&RELEASE, 0, k, &bytes[..at]).is_none());
    }
    for scalar in [96..128, 128..160] {
        let mut changed = bytes.clone();
        add_group_order(&mut changed[scalar]);
        assert!(trustee.verify(&RELEASE, 0, k, &changed).is_none());
    }
}

#[test]
fn a_share_file_is_as_specified() {
    let (campaign, keys, aggregate) = three_of_five();
    let spec = Specification::read(campaign.as_bytes());
    let (place, trustee) = (7u32.to_le_bytes(), 2u32.to_le_bytes());
    let header = [&b"HUSHSHAR\x01\x00"[..], &spec.id, &RELEASE, &trustee].concat();
    assert_eq!(keys[1].share_header(&campaign, &RELEASE), header);

    let part = keys[1].decrypt(&RELEASE, 7, &aggregate[0], &mut rng(5));
    let mut part = Bytes(&part);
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
        z * aggregate[0].to_dalek() - y * fold(&weights, &points),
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
    assert!(
        Trustee::of(&campaign, 1).unwrap().verify(&RELEASE, 0, &aggregate[0], &bytes).is_none()
    );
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

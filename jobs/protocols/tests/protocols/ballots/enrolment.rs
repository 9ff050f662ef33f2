//! Certificates, stubs and endorsements, against a client and a checker that follow
//! `docs/specs/ballots-checks.md` with dalek's arithmetic.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signature, VerifyingKey};
use hushmill_kernels::ed25519::{Affine, Encoding};
use hushmill_protocols::ballots::*;
use rand::RngExt;
use rand::rngs::ChaCha20Rng;
use sha2::{Digest, Sha512};

use super::{VOTER, WINDOW, add_group_order, of_format_1, parameters, rng, vote};

const BUCKET: &str = "NZ";

struct Enrolled {
    enroller: EnrollerKey,
    campaign: Campaign,
    keys: Vec<TrusteeKey>,
}

fn enrolled(point_bytes: u32) -> Enrolled {
    let (enroller, mut parameters) = (EnrollerKey::generate(), parameters(3, 1));
    (parameters.enroller, parameters.point_bytes) = (Some(enroller.public()), point_bytes);
    (parameters.trustees, parameters.threshold, parameters.votes) = (3, 2, 2);
    let (campaign, keys) = deal(&parameters).unwrap();
    Enrolled { enroller, campaign, keys }
}

fn uncompressed(point: &EdwardsPoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    Affine::from_dalek(point).encode(Encoding::Uncompressed, &mut bytes);
    bytes
}

fn compressed(point: &[u8]) -> [u8; 32] {
    let mut y: [u8; 32] = point[32..64].try_into().unwrap();
    y[31] |= point[0] << 7;
    y
}

impl Enrolled {
    fn credential(&self, rng: &mut ChaCha20Rng) -> Credential {
        let key = ClientKey::generate(rng);
        let certificate = self.enroller.certify(&self.campaign, &key.public()).unwrap();
        Credential::new(key, certificate).unwrap()
    }

    fn message(&self, tag: &[u8], k: &[u8; 32], key: &[u8; 32]) -> [u8; 32] {
        let text = |it: &str| [&(it.len() as u64).to_le_bytes(), it.as_bytes()].concat();
        let scope = [&self.campaign.id()[..], &text(WINDOW), &text(BUCKET)].concat();
        let scope = blake3::derive_key("hushmill stub v1 scope", &scope);
        blake3::derive_key("hushmill stub v1 message", &[&scope, tag, k, key].concat())
    }

    /// A stub whose K, key and both commitments of the client have the small-order part `twist`.
    fn second_stub(&self, r: Scalar, twist: EdwardsPoint, rng: &mut ChaCha20Rng) -> Stub {
        let [secret, nonce, mask] = [(); 3].map(|()| Scalar::random(rng));
        let [k, key, big_r, t] =
            [r, secret, nonce, mask].map(|it| EdwardsPoint::mul_base(&it) + twist);
        let [k_bytes, key_bytes, r_bytes, t_bytes] = [k, key, big_r, t].map(|it| it.compress().0);
        let certificate = self.enroller.certify(&self.campaign, &key_bytes).unwrap().to_bytes();
        let (of_enroller, response) = certificate[74..].split_at(32);
        let of_enroller = Affine::decode(of_enroller, Encoding::Compressed).unwrap().to_dalek();

        let tag: Tag = rng.random();
        let message = self.message(&tag, &k_bytes, &key_bytes);
        let hash = Sha512::digest([r_bytes, key_bytes, message].concat());
        let s = nonce + Scalar::from_bytes_mod_order_wide(&hash.into()) * secret;
        let mut wide = [0; 64];
        let mut hasher = blake3::Hasher::new_derive_key("hushmill stub v1 proof");
        hasher.update(&message).update(&t_bytes).finalize_xof().fill(&mut wide);
        let z = mask + Scalar::from_bytes_mod_order_wide(&wide) * r;
        let [k, key, of_enroller, big_r, t] =
            [k, key, of_enroller, big_r, t].map(|it| uncompressed(&it));
        let fields: [&[u8]; 9] =
            [&tag, &k, &key, &of_enroller, response, &big_r, s.as_bytes(), &t, z.as_bytes()];
        fields.concat().try_into().unwrap()
    }

    fn faults(&self, stubs: &[Stub]) -> Vec<Option<StubFault>> {
        let scope = Scope::new(&self.campaign, WINDOW, BUCKET);
        let stubs: Vec<_> = stubs.iter().map(|stub| (scope, stub)).collect();
        check_stubs(&self.campaign, &stubs, &mut rng(9)).into_iter().map(Result::err).collect()
    }
}

#[test]
fn a_ballot_names_its_client_and_has_the_signatures_of_rfc_8032() {
    for point_bytes in [32, 64] {
        let (it, rng) = (enrolled(point_bytes), &mut rng(1));
        let (campaign, credential) = (&it.campaign, it.credential(rng));
        let credential = Credential::from_bytes(campaign, &credential.to_bytes()).unwrap();
        let bytes =
            cast_enrolled(campaign, WINDOW, BUCKET, &credential, &[vote(1, 0)], rng).unwrap();
        let (ballot, client) = (Ballot::parse(campaign, &bytes).unwrap(), credential.client());
        assert_eq!(ballot.enrolled_client(BUCKET, rng), Ok(client.clone()));
        assert_eq!(ballot.enrolled_client("AU", rng), Err(StubFault::Signature));

        let stub = ballot.stub(&ballot.tag_for(Voter { client: &client, bucket: BUCKET })).unwrap();
        let (k, key) = (compressed(&stub[32..]), compressed(&stub[96..]));
        assert_eq!(client, hex::encode(blake3::derive_key("hushmill client v1 id", &key)));
        let certified =
            blake3::derive_key("hushmill certificate v1", &[campaign.id(), key].concat());
        let enroller = it.enroller.public().to_bytes()[10..42].try_into().unwrap();
        for (signer, message, at) in
            [(enroller, certified, 160), (key, it.message(&stub[..32], &k, &key), 256)]
        {
            let signature = [&compressed(&stub[at..]), &stub[at + 64..at + 96]].concat();
            let signer = VerifyingKey::from_bytes(&signer).unwrap();
            signer.verify_strict(&message, &Signature::from_slice(&signature).unwrap()).unwrap();
        }

        // The client's signature covers every point, and all of the trailer must hold.
        let responses = bytes.len() - 352 - 32 * (6 + campaign.parameters().vote_bits());
        for place in (0..responses).chain(bytes.len() - 352..bytes.len()).step_by(17) {
            let mut changed = bytes.clone();
            changed[place] ^= 1;
            let ballot = Ballot::parse(campaign, &changed);
            assert!(!ballot.is_ok_and(|it| it.enrolled_client(BUCKET, rng).is_ok()), "{place}");
        }
    }
}

#[test]
fn a_stub_has_one_verdict_alone_and_in_any_batch() {
    let (it, rng) = (enrolled(64), &mut rng(2));
    let (mut stubs, mut expected) = (Vec::new(), Vec::new());
    for case in 0..64 {
        let r = if case % 11 == 1 { Scalar::ZERO } else { Scalar::random(rng) };
        let mut stub = it.second_stub(r, EIGHT_TORSION[case % 8], rng);
        let other = uncompressed(&EdwardsPoint::mul_base(&Scalar::random(rng)));
        let mut replace = |at: usize, point: &[u8], fault| {
            stub[at..at + 64].copy_from_slice(point);
            Some(fault)
        };
        let fault = match case % 11 {
            1 => Some(StubFault::Malformed),
            2 => replace(160, &other, StubFault::Certificate),
            3 => replace(256, &other, StubFault::Signature),
            4 => replace(352, &other, StubFault::Proof),
            5 => replace(32, &other, StubFault::Signature),
            6 => replace(96, &uncompressed(&EIGHT_TORSION[1]), StubFault::Malformed),
            7 => {
                add_group_order(&mut stub[416..]);
                Some(StubFault::Malformed)
            }
            _ => None,
        };
        stubs.push(stub);
        expected.push(fault);
    }
    assert_eq!(it.faults(&stubs), expected);
    assert_eq!(stubs.iter().flat_map(|stub| it.faults(&[*stub])).collect::<Vec<_>>(), expected);
    assert_eq!(it.faults(&[]), []);
}

#[test]
fn errors_that_would_cancel_under_one_weight_are_both_found() {
    let (it, rng) = (enrolled(64), &mut rng(3));
    let mut stubs = [(); 3].map(|()| it.second_stub(Scalar::random(rng), EIGHT_TORSION[0], rng));
    let one = Scalar::ONE;
    for (place, at, change) in [(0, 320, one), (0, 416, -one), (1, 416, one), (2, 416, -one)] {
        let response = &mut stubs[place][at..at + 32];
        let changed = Scalar::from_bytes_mod_order((*response).try_into().unwrap()) + change;
        response.copy_from_slice(changed.as_bytes());
    }
    let expected = [StubFault::Signature, StubFault::Proof, StubFault::Proof].map(Some);
    assert_eq!(it.faults(&stubs), expected);
}

#[test]
fn keys_and_certificates_serve_their_own_campaign_only() {
    let ([ours, theirs], rng) = ([64, 64].map(enrolled), &mut rng(4));
    let (campaign, foreign) = (&ours.campaign, theirs.credential(rng));
    assert_eq!(cast(campaign, WINDOW, VOTER, &[], rng), Err(CastError::NoCredential));
    let cast = cast_enrolled(campaign, WINDOW, BUCKET, &foreign, &[], rng);
    assert_eq!(cast, Err(CastError::OtherCampaign));
    let read = Credential::from_bytes(campaign, &foreign.to_bytes());
    assert_eq!(read.err(), Some(FileError::OtherCampaign));
    let stub = theirs.second_stub(Scalar::ONE, EIGHT_TORSION[0], rng);
    assert_eq!(ours.faults(&[stub]), [Some(StubFault::Certificate)]);

    let key = ClientKey::from_bytes(&ClientKey::generate(rng).to_bytes()).unwrap();
    assert_eq!(theirs.enroller.certify(campaign, &key.public()), Err(EnrolError::OtherEnroller));
    for weak in EIGHT_TORSION {
        assert_eq!(ours.enroller.certify(campaign, &weak.compress().0), Err(EnrolError::BadKey));
    }
    let certificate = ours.enroller.certify(campaign, &key.public()).unwrap();
    let mut bytes = certificate.to_bytes();
    assert_eq!(Certificate::from_bytes(campaign, &bytes).as_ref(), Ok(&certificate));
    bytes[110] ^= 1;
    assert!(Certificate::from_bytes(campaign, &bytes).is_err());
    assert!(Credential::new(ClientKey::generate(rng), certificate).is_none());

    let mut old = of_format_1(3, 1);
    old.enroller = Some(ours.enroller.public());
    assert_eq!(old.check(), Err(ParameterError::Enroller));
}

#[test]
fn an_endorsement_is_one_trustees_word_on_one_release() {
    let it = enrolled(64);
    let file = it.keys[1].endorse(&it.campaign, &[7; 32]).unwrap().to_bytes();
    let read = Endorsement::from_bytes(&it.campaign, &file).unwrap();
    assert_eq!((read.release, read.trustee, file.len()), ([7; 32], 2, Endorsement::BYTES));
    for place in 0..file.len() {
        let mut changed = file.clone();
        changed[place] ^= 1;
        assert!(Endorsement::from_bytes(&it.campaign, &changed).is_err(), "{place}");
    }
    let mut parameters = parameters(3, 1);
    for (trustees, threshold, needed) in [(1, 1, 1), (3, 2, 3), (5, 3, 4), (4, 2, 3), (7, 4, 6)] {
        (parameters.trustees, parameters.threshold) = (trustees, threshold);
        assert_eq!(parameters.endorsements_needed(), needed);
    }
}

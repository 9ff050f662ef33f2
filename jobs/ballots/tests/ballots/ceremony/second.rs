//! A second party, written from `docs/specs/ceremony.md`. It shares no protocol code with the
//! product, and it can cheat.

use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signer, SigningKey};
use hpke::aead::AesGcm256;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256 as X25519;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use rand::SeedableRng;
use rand::rngs::ChaCha20Rng;

use crate::testing::sandbox::Sandbox;

/// Each round's code is its place here.
const ROUNDS: [&str; 8] =
    ["proposal", "hello", "dealing", "acceptance", "approval", "complaint", "masks", "sum"];

/// The keys of the small campaign, and the length of a row of them.
pub(super) const KEYS: usize = 6;
pub(super) const ROW: usize = 32 * KEYS;

fn code_of(round: &str) -> u8 {
    ROUNDS.iter().position(|name| *name == round).unwrap() as u8
}

pub(super) fn file_of(round: &str, sender: u32) -> String {
    match round {
        "proposal" => "board/proposal".to_owned(),
        _ => format!("board/trustee-{sender}.{round}"),
    }
}

pub(super) fn body_of(sandbox: &Sandbox, round: &str, sender: u32) -> Vec<u8> {
    let message = sandbox.read(&file_of(round, sender));
    message[47..message.len() - 64].to_vec()
}

pub(super) fn scalars_in(bytes: &[u8]) -> Vec<Scalar> {
    bytes.as_chunks().0.iter().map(|&it| Scalar::from_canonical_bytes(it).unwrap()).collect()
}

pub(super) fn bytes_of(scalars: &[Scalar]) -> Vec<u8> {
    scalars.iter().flat_map(Scalar::to_bytes).collect()
}

pub(super) fn points_in(bytes: &[u8]) -> Vec<EdwardsPoint> {
    bytes.as_chunks().0.iter().map(|&it| CompressedEdwardsY(it).decompress().unwrap()).collect()
}

pub(super) fn derive_scalars(label: &str, data: &[u8], count: usize) -> Vec<Scalar> {
    let mut wide = vec![0; 64 * count];
    blake3::Hasher::new_derive_key(label).update(data).finalize_xof().fill(&mut wide);
    wide.as_chunks().0.iter().map(Scalar::from_bytes_mod_order_wide).collect()
}

fn proposal_id(sandbox: &Sandbox) -> [u8; 32] {
    blake3::hash(&sandbox.read("board/proposal")).into()
}

/// That of the board as it is.
fn fingerprint(sandbox: &Sandbox) -> [u8; 32] {
    let mut data = proposal_id(sandbox).to_vec();
    let has_joined = |&trustee: &u32| sandbox.path(&file_of("hello", trustee)).exists();
    data.extend((1..=9).filter(has_joined).flat_map(|trustee| body_of(sandbox, "hello", trustee)));
    blake3::derive_key("hushmill ceremony v1 fingerprint", &data)
}

pub(super) fn fingerprint_text(sandbox: &Sandbox) -> String {
    let hash = fingerprint(sandbox);
    let bytes = [&hash[..], &blake3::hash(&hash).as_bytes()[..2]].concat();
    bytes.chunks(2).map(hex::encode).collect::<Vec<_>>().join("-")
}

pub(super) struct Second<'a> {
    sandbox: &'a Sandbox,
    number: u32,
    signer: SigningKey,
    seed: [u8; 32],
}

/// A dealing before it is sealed and signed.
pub(super) struct Draft {
    pub(super) commitments: Vec<Vec<EdwardsPoint>>,
    pub(super) nonces: Vec<EdwardsPoint>,
    pub(super) responses: Vec<Scalar>,
    /// For each of three trustees.
    pub(super) shares: Vec<Vec<Scalar>>,
}

impl<'a> Second<'a> {
    /// Someone with keys of its own.
    pub(super) fn stranger(sandbox: &'a Sandbox, number: u32) -> Self {
        Self { sandbox, number, signer: SigningKey::from_bytes(&[7; 32]), seed: [8; 32] }
    }

    /// Takes over from a trustee that has joined.
    pub(super) fn in_place_of(sandbox: &'a Sandbox, number: u32) -> Self {
        let id = hex::encode(&proposal_id(sandbox)[..8]);
        let file =
            sandbox.read(&format!("of-{number}/ceremony-{id}-trustee-{number}/private/secret"));
        assert_eq!(file[..14], [&b"HUSHCSEC\x01\0"[..], &number.to_le_bytes()].concat());
        let [signer, seed, _] = file[14..].as_chunks().0 else { panic!("it has another length") };
        Self { sandbox, number, signer: SigningKey::from_bytes(signer), seed: *seed }
    }

    pub(super) fn public_keys(&self) -> Vec<u8> {
        let sealing = X25519::derive_keypair(&self.seed).1.to_bytes();
        [self.signer.verifying_key().as_bytes(), sealing.as_slice()].concat()
    }

    pub(super) fn post(&self, round: &str, body: &[u8]) {
        let context = match round {
            "proposal" => [0; 32],
            "hello" => proposal_id(self.sandbox),
            _ => fingerprint(self.sandbox),
        };
        let sender = self.number.to_le_bytes();
        let mut message =
            [&b"HUSHCMSG\x01\0"[..], &[code_of(round)], &sender, &context, body].concat();
        let digest = blake3::derive_key("hushmill ceremony v1 signature", &message);
        message.extend(self.signer.sign(&digest).to_bytes());
        self.sandbox.write(&file_of(round, self.number), message);
    }

    pub(super) fn propose(&self, terms: &serde_json::Value) {
        self.post("proposal", &[self.public_keys(), terms.to_string().into_bytes()].concat());
    }

    fn info(&self, round: &str, from: u32, to: u32) -> [u8; 32] {
        let (from, to) = (from.to_le_bytes(), to.to_le_bytes());
        let data = [&fingerprint(self.sandbox)[..], &[code_of(round)], &from, &to].concat();
        blake3::derive_key("hushmill ceremony v1 letter", &data)
    }

    pub(super) fn seal(&self, round: &str, to: u32, letter: &[u8]) -> Vec<u8> {
        let keys = body_of(self.sandbox, if round == "sum" { "proposal" } else { "hello" }, to);
        let key = <X25519 as Kem>::PublicKey::from_bytes(&keys[32..64]).unwrap();
        let info = self.info(round, self.number, to);
        let (encapsulated, ciphertext) =
            hpke::single_shot_seal_with_rng::<AesGcm256, HkdfSha256, X25519>(
                &OpModeS::Base,
                &key,
                &info,
                letter,
                &[],
                &mut ChaCha20Rng::from_seed(blake3::hash(letter).into()),
            )
            .unwrap();
        [encapsulated.to_bytes().as_slice(), &ciphertext].concat()
    }

    /// Opens the letter at `place` of the `count` that end a message.
    pub(super) fn open(&self, round: &str, from: u32, (place, count): (usize, usize)) -> Vec<u8> {
        let body = body_of(self.sandbox, round, from);
        let letters = if round == "dealing" { &body[4 * ROW..] } else { &body };
        let (encapsulated, ciphertext) =
            letters.chunks(letters.len() / count).nth(place).unwrap().split_at(32);
        hpke::single_shot_open::<AesGcm256, HkdfSha256, X25519>(
            &OpModeR::Base,
            &X25519::derive_keypair(&self.seed).0,
            &<X25519 as Kem>::EncappedKey::from_bytes(encapsulated).unwrap(),
            &self.info(round, from, self.number),
            ciphertext,
            &[],
        )
        .unwrap()
    }

    /// A sound dealing of polynomials with this many terms, with `extra` added to every point.
    pub(super) fn draft(&self, terms: usize, extra: EdwardsPoint, seed: u64) -> Draft {
        let mut rng = ChaCha20Rng::seed_from_u64(seed);
        let mut row = || (0..KEYS).map(|_| Scalar::random(&mut rng)).collect::<Vec<_>>();
        let (rho, alpha) = (row(), (0..terms).map(|_| row()).collect::<Vec<_>>());
        let commit = |row: &Vec<Scalar>| -> Vec<_> {
            row.iter().map(|secret| EdwardsPoint::mul_base(secret) + extra).collect()
        };
        let (nonces, commitments) = (commit(&rho), alpha.iter().map(commit).collect::<Vec<_>>());
        let eight = Scalar::from(8u8);
        let response = |i: usize| {
            let data = [
                &fingerprint(self.sandbox)[..],
                &self.number.to_le_bytes(),
                &(i as u32).to_le_bytes(),
                commitments[0][i].compress().as_bytes(),
                nonces[i].compress().as_bytes(),
            ]
            .concat();
            eight
                * (rho[i] + derive_scalars("hushmill ceremony v1 proof", &data, 1)[0] * alpha[0][i])
        };
        let share = |x: u64, i: usize| {
            eight * (0..terms).map(|k| alpha[k][i] * Scalar::from(x.pow(k as u32))).sum::<Scalar>()
        };
        Draft {
            responses: (0..KEYS).map(response).collect(),
            shares: (1..=3).map(|x| (0..KEYS).map(|i| share(x, i)).collect()).collect(),
            commitments,
            nonces,
        }
    }

    pub(super) fn dealing(&self, draft: &Draft) -> Vec<u8> {
        let points = draft.commitments.iter().chain([&draft.nonces]).flatten();
        let mut body: Vec<u8> = points.flat_map(|point| point.compress().to_bytes()).collect();
        body.extend(bytes_of(&draft.responses));
        for (to, shares) in (1..).zip(&draft.shares) {
            body.extend(self.seal("dealing", to, &bytes_of(shares)));
        }
        body
    }

    /// Its share of each key, from the three dealings on the board.
    pub(super) fn shares(&self) -> Vec<Scalar> {
        let place = (self.number as usize - 1, 3);
        let dealt = [1, 2, 3].map(|dealer| scalars_in(&self.open("dealing", dealer, place)));
        (0..KEYS).map(|i| dealt.iter().map(|shares| shares[i]).sum()).collect()
    }

    pub(super) fn acceptance(&self) -> Vec<u8> {
        let hash =
            |dealer| *blake3::hash(&self.sandbox.read(&file_of("dealing", dealer))).as_bytes();
        let transcript = blake3::derive_key(
            "hushmill ceremony v1 transcript",
            [1, 2, 3].map(hash).as_flattened(),
        );
        let secret = [&self.number.to_le_bytes()[..], &bytes_of(&self.shares())].concat();
        let key =
            SigningKey::from_bytes(&blake3::derive_key("hushmill trustee v2 signer", &secret));
        [transcript, key.verifying_key().to_bytes()].concat()
    }
}

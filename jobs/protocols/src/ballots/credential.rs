//! An enrolled client's key, and what it adds to a ballot.

use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signature, Signer, SigningKey};
use hushmill_kernels::ed25519::{Affine, Encoding};
use rand::{CryptoRng, RngExt};
use zeroize::Zeroizing;

use super::stub::{self, Scope, Stub, TRAILER_BYTES, Tag};
use super::{Ballot, Campaign, CastError, Certificate, FileError, Voter};
use crate::format::{Binary, FormatError};

const KEY: Binary = Binary::new(b"HUSHCKEY", "a client's key");
const CREDENTIAL: Binary = Binary::new(b"HUSHCRED", "a client's credential");

/// A client's secret signing key.
pub struct ClientKey(SigningKey);

/// A client's key with its certificate: all that it needs to cast in an enrolled campaign.
pub struct Credential {
    key: ClientKey,
    certificate: Certificate,
}

impl ClientKey {
    /// A new key. Use one for each campaign, or its campaigns can be linked.
    pub fn generate(rng: &mut impl CryptoRng) -> Self {
        Self::from_seed(&Zeroizing::new(rng.random()))
    }

    pub(super) fn from_seed(seed: &[u8; 32]) -> Self {
        Self(SigningKey::from_bytes(seed))
    }

    /// The Ed25519 public key, which the client sends to the enroller.
    pub fn public(&self) -> [u8; 32] {
        self.0.verifying_key().to_bytes()
    }

    /// What the client keeps while it waits for its certificate.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(KEY.begin(32));
        bytes.extend(self.0.as_bytes());
        bytes
    }

    /// Reads a stored key.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        let mut reader = KEY.open(bytes)?;
        let key = Self::from_seed(&Zeroizing::new(reader.array()?));
        reader.end()?;
        Ok(key)
    }
}

impl Credential {
    /// `None` if the certificate is for another key.
    pub fn new(key: ClientKey, certificate: Certificate) -> Option<Self> {
        (key.public() == certificate.key).then_some(Self { key, certificate })
    }

    /// The client's id.
    pub fn client(&self) -> String {
        self.certificate.client()
    }

    /// What the client keeps. It is secret.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(CREDENTIAL.begin(32 + Certificate::BODY_BYTES));
        bytes.extend(self.key.0.as_bytes());
        self.certificate.write(&mut bytes);
        bytes
    }

    /// Reads a credential of this campaign, and checks its certificate.
    pub fn from_bytes(campaign: &Campaign, bytes: &[u8]) -> Result<Self, FileError> {
        let mut reader = CREDENTIAL.open(bytes)?;
        let key = ClientKey::from_seed(&Zeroizing::new(reader.array()?));
        let certificate = Certificate::read(campaign, &mut reader)?;
        reader.end()?;
        Self::new(key, certificate).ok_or(FormatError::Damaged.into())
    }

    pub(super) fn require_for(&self, campaign: &Campaign) -> Result<(), CastError> {
        if self.certificate.is_of(campaign) { Ok(()) } else { Err(CastError::OtherCampaign) }
    }

    /// Ends a ballot, which `r` encrypted, with the certificate, a signature and a proof of r.
    pub(super) fn sign(
        &self,
        campaign: &Campaign,
        mut ballot: Vec<u8>,
        voter: Voter<'_>,
        r: &Scalar,
        rng: &mut impl CryptoRng,
    ) -> Vec<u8> {
        let trailer_start = ballot.len();
        ballot.resize(trailer_start + TRAILER_BYTES, 0);
        let unsigned = Ballot::parse(campaign, &ballot).expect("it was just made");
        let scope = Scope::new(campaign, unsigned.window(), voter.bucket);
        let k = unsigned.k().expect("it was just made");
        let stub = self.stub_with(&scope, &unsigned.tag_for(voter), (k, r), rng);
        ballot[trailer_start..].copy_from_slice(&stub[stub.len() - TRAILER_BYTES..]);
        ballot
    }

    /// The stub of the ballot that has this tag, and that `r` encrypted.
    pub fn stub(&self, scope: &Scope, tag: &Tag, r: &Scalar, rng: &mut impl CryptoRng) -> Stub {
        self.stub_with(scope, tag, (Affine::from_dalek(&EdwardsPoint::mul_base(r)), r), rng)
    }

    /// `k` is r·g, to which the simulator may have added a point of small order.
    fn stub_with(
        &self,
        scope: &Scope,
        tag: &Tag,
        (k, r): (Affine, &Scalar),
        rng: &mut impl CryptoRng,
    ) -> Stub {
        let mask = Zeroizing::new(Scalar::random(rng));
        let t = Affine::from_dalek(&EdwardsPoint::mul_base(&mask));
        let key = decompress(&self.certificate.key);
        let message = scope.message(tag, &k, &key);
        let z = *mask + stub::proof_challenge(&message, &t) * r;

        let mut stub = tag.to_vec();
        k.encode(Encoding::Uncompressed, &mut stub);
        key.encode(Encoding::Uncompressed, &mut stub);
        write_signature(&self.certificate.signature, &mut stub);
        write_signature(&self.key.0.sign(&message), &mut stub);
        t.encode(Encoding::Uncompressed, &mut stub);
        stub.extend(z.as_bytes());
        stub.try_into().expect("those are its fields")
    }
}

fn decompress(point: &[u8; 32]) -> Affine {
    Affine::decode(point, Encoding::Compressed).expect("it was made or checked here")
}

fn write_signature(signature: &Signature, stub: &mut Vec<u8>) {
    decompress(signature.r_bytes()).encode(Encoding::Uncompressed, stub);
    stub.extend(signature.s_bytes());
}

//! The enroller, who certifies one key for each real client of a campaign.

use std::fmt;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hushmill_kernels::ed25519::{Affine, Encoding, Point};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use zeroize::Zeroizing;

use super::signatures::{is_signed_by, new_signing_key};
use super::{Campaign, ClientKey, FileError};
use crate::format::{Binary, FormatError, Reader, seal};

const PUBLIC: Binary = Binary::new(b"HUSHENRP", "an enroller's public file");
const KEY: Binary = Binary::new(b"HUSHENRK", "an enroller's key");
const CERTIFICATE: Binary = Binary::new(b"HUSHCERT", "a client's certificate");

/// `enroller.pub`, which a campaign pins in its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Enroller(pub(super) Affine);

/// `enroller.key`.
pub struct EnrollerKey(SigningKey);

/// The enroller's word that a key belongs to a real client of a campaign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    campaign: [u8; 32],
    pub(super) key: [u8; 32],
    pub(super) signature: Signature,
}

/// Why a key gets no certificate.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum EnrolError {
    #[error("the campaign does not name this enroller")]
    OtherEnroller,
    #[error("it is not an Ed25519 public key")]
    BadKey,
}

/// An Ed25519 public key that is canonical, and not of small order.
fn strong_key(key: &[u8; 32]) -> Option<Affine> {
    let point = Affine::decode(key, Encoding::Compressed)?;
    (!Point::from(point).mul_by_cofactor().is_identity()).then_some(point)
}

pub(super) fn certificate_message(campaign: &[u8; 32], key: &[u8; 32]) -> [u8; 32] {
    blake3::derive_key("hushmill certificate v1", [*campaign, *key].as_flattened())
}

/// The id, in an enrolled campaign, of the client with this public key.
pub fn client_id(key: &[u8; 32]) -> String {
    hex::encode(blake3::derive_key("hushmill client v1 id", key))
}

impl Enroller {
    /// The public file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = PUBLIC.begin(32 + 32);
        file.extend(self.0.compress());
        seal(&mut file);
        file
    }

    /// Reads a public file.
    pub fn from_bytes(file: &[u8]) -> Result<Self, FileError> {
        let (mut reader, _) = PUBLIC.open_sealed(file)?;
        let key = strong_key(&reader.array()?).ok_or(FormatError::Damaged)?;
        reader.end()?;
        Ok(Self(key))
    }
}

/// The key in hex, as a campaign's parameters have it.
impl fmt::Display for Enroller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0.compress()))
    }
}

impl Serialize for Enroller {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Enroller {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let key = strong_key(&hex::deserialize(from)?);
        key.map(Self).ok_or_else(|| de::Error::custom(EnrolError::BadKey))
    }
}

impl EnrollerKey {
    /// A new key, from the system's randomness.
    pub fn generate() -> Self {
        Self(new_signing_key())
    }

    /// What a campaign pins.
    pub fn public(&self) -> Enroller {
        Enroller(strong_key(self.0.verifying_key().as_bytes()).expect("it has the order ℓ"))
    }

    /// The key file.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let mut file = Zeroizing::new(KEY.begin(32 + 32));
        file.extend(self.0.as_bytes());
        seal(&mut file);
        file
    }

    /// Reads a key file.
    pub fn from_bytes(file: &[u8]) -> Result<Self, FileError> {
        let (mut reader, _) = KEY.open_sealed(file)?;
        let key = SigningKey::from_bytes(&Zeroizing::new(reader.array()?));
        reader.end()?;
        Ok(Self(key))
    }

    /// Whether the campaign pins this key.
    pub fn serves(&self, campaign: &Campaign) -> bool {
        let pinned = campaign.parameters().enroller;
        pinned.is_some_and(|it| it.0.compress() == self.0.verifying_key().to_bytes())
    }

    /// Certifies a client's public key. The caller must see to it that no client gets two.
    pub fn certify(&self, campaign: &Campaign, key: &[u8; 32]) -> Result<Certificate, EnrolError> {
        if !self.serves(campaign) {
            return Err(EnrolError::OtherEnroller);
        }
        strong_key(key).ok_or(EnrolError::BadKey)?;
        let signature = self.0.sign(&certificate_message(&campaign.id(), key));
        Ok(Certificate { campaign: campaign.id(), key: *key, signature })
    }

    /// The key for a client that brings none. The same name always gets the same one.
    pub fn key_for(&self, campaign: &Campaign, name: &str) -> ClientKey {
        let mut hasher = blake3::Hasher::new_derive_key("hushmill enroller v1 client key");
        hasher.update(self.0.as_bytes()).update(&campaign.id()).update(name.as_bytes());
        ClientKey::from_seed(&Zeroizing::new(hasher.finalize().into()))
    }
}

impl Certificate {
    pub(super) const BODY_BYTES: usize = 32 + 32 + Signature::BYTE_SIZE;

    /// The id of its client.
    pub fn client(&self) -> String {
        client_id(&self.key)
    }

    /// What the enroller sends to the client.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = CERTIFICATE.begin(Self::BODY_BYTES);
        self.write(&mut bytes);
        bytes
    }

    /// Reads a certificate, and checks that this campaign's enroller made it.
    pub fn from_bytes(campaign: &Campaign, bytes: &[u8]) -> Result<Self, FileError> {
        let mut reader = CERTIFICATE.open(bytes)?;
        let certificate = Self::read(campaign, &mut reader)?;
        reader.end()?;
        Ok(certificate)
    }

    pub(super) fn is_of(&self, campaign: &Campaign) -> bool {
        self.campaign == campaign.id()
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.campaign);
        bytes.extend(self.key);
        bytes.extend(self.signature.to_bytes());
    }

    pub(super) fn read(campaign: &Campaign, reader: &mut Reader<'_>) -> Result<Self, FileError> {
        let (id, key, signature) = (reader.array()?, reader.array()?, reader.array()?);
        let enroller = campaign.parameters().enroller.filter(|_| id == campaign.id());
        let enroller = enroller.ok_or(FileError::OtherCampaign)?.0.compress();
        let enroller = VerifyingKey::from_bytes(&enroller).expect("an enroller is a point");
        strong_key(&key).ok_or(FormatError::Damaged)?;
        if !is_signed_by(&enroller, &certificate_message(&id, &key), &signature) {
            return Err(FormatError::Damaged.into());
        }
        Ok(Self { campaign: id, key, signature: Signature::from_bytes(&signature) })
    }
}

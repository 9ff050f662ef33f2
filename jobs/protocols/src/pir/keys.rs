//! The publisher's signing key, the key server's OPRF key, and each object's key.

use aes_gcm::{Aes256Gcm, KeyInit};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hkdf::Hkdf;
use rand::CryptoRng;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use zeroize::{Zeroize, Zeroizing};

use super::DocumentError;
use crate::format::Json;
use crate::oprf;

const PUBLISHER_FORMAT: Json = Json::new("hushmill-pir-publisher", "a publisher.pub file");
const SIGNING_FORMAT: Json = Json::new("hushmill-pir-signing-key", "a publisher.key file");
const OPRF_FORMAT: Json = Json::new("hushmill-pir-oprf-key", "an oprf.key file");

const SIGNATURE_LABEL: &[u8] = b"hushmill pir v1 manifest\n";
const OPRF_LABEL: &[u8] = b"hushmill pir v1 object id";
const KEY_LABEL: &[u8] = b"hushmill pir v1 object key";

/// An Ed25519 public key, which signs a library's manifests and so names the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Publisher(#[serde(with = "hex")] [u8; 32]);

#[derive(Serialize, Deserialize)]
struct PublisherFile {
    publisher: Publisher,
}

impl Publisher {
    /// The key in its standard encoding.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The contents of `publisher.pub`.
    pub fn to_file(self) -> Vec<u8> {
        PUBLISHER_FORMAT.write_line(&PublisherFile { publisher: self })
    }

    /// Reads `publisher.pub`.
    pub fn from_file(bytes: &[u8]) -> Result<Self, DocumentError> {
        let file: PublisherFile = PUBLISHER_FORMAT.read(bytes)?;
        Ok(file.publisher)
    }

    /// Checks the signature on the first `body` bytes of `file`, which it leaves as it was.
    pub(super) fn verify(
        self,
        file: &mut Vec<u8>,
        body: usize,
        signature: &[u8; 64],
    ) -> Result<(), DocumentError> {
        let verified = with_label(file, body, |message| {
            let key = VerifyingKey::from_bytes(&self.0)?;
            key.verify_strict(message, &Signature::from_bytes(signature))
        });
        verified.map_err(|_| DocumentError::Signature)
    }
}

/// Lends out the signed message. A manifest can be too long to copy, so it makes way for the label.
fn with_label<T>(file: &mut Vec<u8>, body: usize, apply: impl FnOnce(&[u8]) -> T) -> T {
    file.reserve_exact(SIGNATURE_LABEL.len());
    file.splice(..0, SIGNATURE_LABEL.iter().copied());
    let outcome = apply(&file[..SIGNATURE_LABEL.len() + body]);
    file.drain(..SIGNATURE_LABEL.len());
    outcome
}

#[derive(Serialize, Deserialize)]
struct SecretFile {
    publisher: Publisher,
    #[serde(with = "hex")]
    secret: [u8; 32],
}

impl Drop for SecretFile {
    fn drop(&mut self) {
        self.secret.zeroize();
    }
}

/// The secret that signs manifests. Only `pack` needs it.
pub struct PublisherKey(SigningKey);

impl PublisherKey {
    /// Draws the key of a new library.
    pub fn generate(rng: &mut impl CryptoRng) -> Self {
        let mut seed = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut *seed);
        Self(SigningKey::from_bytes(&seed))
    }

    /// The public half.
    pub fn publisher(&self) -> Publisher {
        Publisher(self.0.verifying_key().to_bytes())
    }

    /// The contents of `publisher.key`.
    pub fn to_file(&self) -> Zeroizing<Vec<u8>> {
        let file = SecretFile { publisher: self.publisher(), secret: self.0.to_bytes() };
        Zeroizing::new(SIGNING_FORMAT.write_line(&file))
    }

    /// Reads `publisher.key`.
    pub fn from_file(bytes: &[u8]) -> Result<Self, DocumentError> {
        let file: SecretFile = SIGNING_FORMAT.read(bytes)?;
        Ok(Self(SigningKey::from_bytes(&file.secret)))
    }

    pub(super) fn sign(&self, body: &mut Vec<u8>) -> [u8; 64] {
        with_label(body, body.len(), |message| self.0.sign(message).to_bytes())
    }

    /// A secret for another purpose, which only the publisher can derive.
    pub(super) fn derive(&self, context: &str) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(blake3::derive_key(context, self.0.as_bytes()))
    }
}

/// The secret from which every object's key derives. `pack` and the key server need it.
pub struct KeyServerKey(oprf::SecretKey);

impl KeyServerKey {
    /// Draws the key of a new library.
    pub fn generate(rng: &mut impl CryptoRng) -> Self {
        Self(oprf::SecretKey::generate(rng))
    }

    /// The OPRF that the key server evaluates.
    pub fn oprf(&self) -> &oprf::SecretKey {
        &self.0
    }

    /// The key of an object, without blinding.
    pub fn object_key(&self, id: ObjectId) -> ObjectKey {
        ObjectKey::derive(&self.0.evaluate(&id.oprf_input()).expect("the input is short"))
    }

    /// The contents of `oprf.key`.
    pub fn to_file(&self, publisher: Publisher) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(
            OPRF_FORMAT.write_line(&SecretFile { publisher, secret: *self.0.to_bytes() }),
        )
    }

    /// Reads `oprf.key`.
    pub fn from_file(bytes: &[u8]) -> Result<Self, DocumentError> {
        let file: SecretFile = OPRF_FORMAT.read(bytes)?;
        let key = oprf::SecretKey::from_bytes(&file.secret);
        key.map(Self).map_err(|_| DocumentError::Rule("the secret is a canonical, non-zero scalar"))
    }
}

/// Names one encryption of one object. Other contents always get another id, and so another key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectId(#[serde(with = "hex")] [u8; 16]);

impl ObjectId {
    /// Draws a new id.
    pub fn generate(rng: &mut impl CryptoRng) -> Self {
        let mut id = [0; 16];
        rng.fill_bytes(&mut id);
        Self(id)
    }

    /// What a client blinds to get this object's key.
    pub fn oprf_input(self) -> Vec<u8> {
        [OPRF_LABEL, &self.0].concat()
    }
}

/// The AES-256-GCM key of one object.
#[derive(Clone)]
pub struct ObjectKey(pub(super) Aes256Gcm);

impl ObjectKey {
    /// From the OPRF's output at [`ObjectId::oprf_input`].
    pub fn derive(output: &oprf::Output) -> Self {
        let mut key = Zeroizing::new([0; 32]);
        Hkdf::<Sha256>::new(None, &**output).expand(KEY_LABEL, &mut *key).expect("one block");
        Self(Aes256Gcm::new((&*key).into()))
    }
}

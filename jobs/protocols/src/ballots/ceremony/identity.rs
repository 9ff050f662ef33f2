//! A party's keys for one ceremony: one that signs its messages, and one that opens its letters.

use ed25519_dalek::{SigningKey, VerifyingKey};
use hpke::aead::AesGcm256;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256 as X25519;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use zeroize::Zeroizing;

use super::party::Party;
use crate::ballots::keys::TrusteeKey;
use crate::ballots::signatures::{OperatorKey, new_signing_key};
use crate::format::{Binary, FormatError, Reader, seal};

const KIND: Binary = Binary::new(b"HUSHCSEC", "a ceremony's secret");

const ENCAPSULATED_BYTES: usize = 32;

/// What sealing adds to a letter: the encapsulated key, and the tag.
pub(super) const SEALING_BYTES: usize = ENCAPSULATED_BYTES + 16;

/// A party's secrets.
pub struct Identity {
    party: Party,
    pub(super) signer: SigningKey,
    pub(super) seed: Zeroizing<[u8; 32]>,
}

impl Identity {
    /// Fresh keys, from the system's randomness.
    pub fn generate(party: Party) -> Self {
        Self { party, signer: new_signing_key(), seed: Zeroizing::new(rand::random()) }
    }

    /// Those of a trustee who helps with a repair. It signs with the key that the campaign pins,
    /// if there is one, so that no stranger can take its place.
    pub fn of_helper(key: &TrusteeKey) -> Self {
        let fresh = Self::generate(Party(key.trustee()));
        Self { signer: key.signer.clone().unwrap_or(fresh.signer), ..fresh }
    }

    /// Whose they are.
    pub fn party(&self) -> Party {
        self.party
    }

    /// The operator goes on to sign releases with the key that signed its proposal.
    pub fn operator_key(&self) -> OperatorKey {
        OperatorKey(self.signer.clone())
    }

    /// The file.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let mut file = Zeroizing::new(KIND.begin(4 + 32 + 32 + 32));
        file.extend(self.party.0.to_le_bytes());
        file.extend(self.signer.as_bytes());
        file.extend(self.seed.as_slice());
        seal(&mut file);
        file
    }

    /// Reads the file.
    pub fn from_bytes(file: &[u8]) -> Result<Self, FormatError> {
        let (mut reader, _) = KIND.open_sealed(file)?;
        let party = Party(reader.u32()?);
        let signer = SigningKey::from_bytes(&Zeroizing::new(reader.array()?));
        let seed = Zeroizing::new(reader.array()?);
        reader.end()?;
        Ok(Self { party, signer, seed })
    }

    pub(super) fn public_keys(&self) -> PublicKeys {
        let (_, sealing) = X25519::derive_keypair(self.seed.as_slice());
        PublicKeys { signing: self.signer.verifying_key(), sealing }
    }

    /// Opens what [`PublicKeys::seal`] made with the same `info`.
    pub(super) fn unseal(&self, info: &[u8], sealed: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let (encapsulated, ciphertext) = sealed.split_at_checked(ENCAPSULATED_BYTES)?;
        let encapsulated = <X25519 as Kem>::EncappedKey::from_bytes(encapsulated).ok()?;
        let (key, _) = X25519::derive_keypair(self.seed.as_slice());
        let letter = hpke::single_shot_open::<AesGcm256, HkdfSha256, X25519>(
            &OpModeR::Base,
            &key,
            &encapsulated,
            info,
            ciphertext,
            &[],
        );
        letter.ok().map(Zeroizing::new)
    }
}

/// What the others know of a party.
#[derive(Clone)]
pub(super) struct PublicKeys {
    pub(super) signing: VerifyingKey,
    sealing: <X25519 as Kem>::PublicKey,
}

impl PublicKeys {
    pub(super) const BYTES: usize = 64;

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        [self.signing.as_bytes(), self.sealing.to_bytes().as_slice()].concat()
    }

    /// Refuses either key if it has small order.
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, FormatError> {
        let signing = read_verifying_key(&reader.array()?).ok_or(FormatError::Damaged)?;
        let sealing = Deserializable::from_bytes(reader.take(32)?);
        let keys = Self { signing, sealing: sealing.map_err(|_| FormatError::Damaged)? };
        keys.try_seal(&[], &[]).ok_or(FormatError::Damaged)?;
        Ok(keys)
    }

    /// Encrypts a letter that only this party can read.
    pub(super) fn seal(&self, info: &[u8], letter: &[u8]) -> Vec<u8> {
        self.try_seal(info, letter).expect("only a key of small order fails")
    }

    fn try_seal(&self, info: &[u8], letter: &[u8]) -> Option<Vec<u8>> {
        let sealed = hpke::single_shot_seal_with_rng::<AesGcm256, HkdfSha256, X25519>(
            &OpModeS::Base,
            &self.sealing,
            info,
            letter,
            &[],
            &mut rand::rng(),
        );
        let (encapsulated, ciphertext) = sealed.ok()?;
        Some([encapsulated.to_bytes().as_slice(), &ciphertext].concat())
    }
}

pub(super) fn read_verifying_key(bytes: &[u8; 32]) -> Option<VerifyingKey> {
    VerifyingKey::from_bytes(bytes).ok().filter(|key| !key.is_weak())
}

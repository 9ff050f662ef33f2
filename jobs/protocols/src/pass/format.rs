//! The envelopes of files, which are JSON, and of messages, which are binary.

use std::cmp::Ordering;

use blstrs::{G1Affine, G1Projective, Scalar};
use group::CurveAffine;
use hushmill_kernels::g1::Encoded;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::ServiceId;
use crate::document::{self, Document, Mismatch};

const VERSION: u16 = 1;

/// Why a file or message cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum FormatError {
    #[error("it is not {expected}")]
    OtherKind { expected: &'static str },
    #[error("its format version is {found}, newer than this hushmill reads; upgrade it")]
    NewerVersion { found: u64 },
    #[error("it is cut short or damaged; copy it again")]
    Damaged,
    #[error("it belongs to another service key")]
    OtherService,
    #[error("it is not signed by the service")]
    Signature,
}

fn check_version(found: u64) -> Result<(), FormatError> {
    match found.cmp(&VERSION.into()) {
        Ordering::Less => Err(FormatError::Damaged),
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(FormatError::NewerVersion { found }),
    }
}

/// One kind of file or message.
pub(super) struct Format {
    /// A file's `format`, or the eight bytes with which a message begins.
    pub(super) tag: &'static str,
    /// Completes "it is not …".
    pub(super) name: &'static str,
}

impl Format {
    /// A message's tag, version and service.
    pub(super) const HEADER_BYTES: usize = 8 + 2 + 32;

    pub(super) fn write_file(&self, fields: &impl Serialize) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(Document { format: self.tag, version: VERSION.into(), fields }.to_pretty())
    }

    pub(super) fn read_file<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, FormatError> {
        match document::check(json, self.tag, VERSION.into()) {
            // serde's own message could quote a secret.
            Ok(()) => serde_json::from_slice(json).map_err(|_| FormatError::Damaged),
            Err(Mismatch::Newer(found)) => Err(FormatError::NewerVersion { found }),
            Err(Mismatch::VersionZero) => Err(FormatError::Damaged),
            Err(Mismatch::Unreadable(error)) if error.is_eof() => Err(FormatError::Damaged),
            Err(_) => Err(FormatError::OtherKind { expected: self.name }),
        }
    }

    pub(super) fn begin_message(&self, service: ServiceId) -> Vec<u8> {
        [self.tag.as_bytes(), &VERSION.to_le_bytes(), &service.0].concat()
    }

    pub(super) fn open_message<'a>(
        &self,
        bytes: &'a [u8],
    ) -> Result<(ServiceId, Reader<'a>), FormatError> {
        let rest = bytes.strip_prefix(self.tag.as_bytes());
        let mut reader = Reader(rest.ok_or(FormatError::OtherKind { expected: self.name })?);
        check_version(u16::from_le_bytes(*reader.array()?).into())?;
        Ok((ServiceId(*reader.array()?), reader))
    }
}

/// The bytes of a message that are not yet read.
pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn arrays<const N: usize>(
        &mut self,
        count: usize,
    ) -> Result<&'a [[u8; N]], FormatError> {
        Ok(self.0.split_off(..count * N).ok_or(FormatError::Damaged)?.as_chunks().0)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<&'a [u8; N], FormatError> {
        Ok(&self.arrays(1)?[0])
    }

    pub(super) fn scalar(&mut self) -> Result<Scalar, FormatError> {
        read_scalar(self.array()?)
    }

    pub(super) fn point(&mut self) -> Result<G1Affine, FormatError> {
        read_point(self.array()?).ok_or(FormatError::Damaged)
    }

    pub(super) fn end(self) -> Result<(), FormatError> {
        if self.0.is_empty() { Ok(()) } else { Err(FormatError::Damaged) }
    }
}

pub(super) fn read_scalar(bytes: &[u8; 32]) -> Result<Scalar, FormatError> {
    Scalar::from_bytes_le(bytes).into_option().ok_or(FormatError::Damaged)
}

/// A point of G1 other than the identity, in its one encoding.
pub(super) fn read_point(bytes: &Encoded) -> Option<G1Affine> {
    let point = G1Affine::from_uncompressed(bytes).into_option()?;
    (!bool::from(point.is_identity()) && point.to_uncompressed() == *bytes).then_some(point)
}

pub(super) fn write_points(message: &mut Vec<u8>, points: &[G1Projective]) {
    message.extend(points.iter().flat_map(G1Projective::to_uncompressed));
}

/// A hash of the bytes, as a scalar. Each use has its own context.
pub(super) fn hash_to_scalar(context: &str, bytes: &[u8]) -> Scalar {
    let mut wide = Zeroizing::new([0; 64]);
    blake3::Hasher::new_derive_key(context).update(bytes).finalize_xof().fill(&mut *wide);
    Scalar::from_be_bytes_mod_order(&*wide)
}

/// A secret of 32 bytes in a file, whose hex is wiped too.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct SecretHex(String);

impl SecretHex {
    pub(super) fn new(bytes: &[u8; 32]) -> Self {
        Self(hex::encode(bytes))
    }

    pub(super) fn bytes(&self) -> Result<Zeroizing<[u8; 32]>, FormatError> {
        let mut bytes = Zeroizing::new([0; 32]);
        hex::decode_to_slice(&self.0, &mut *bytes).map_err(|_| FormatError::Damaged)?;
        Ok(bytes)
    }
}

impl Drop for SecretHex {
    fn drop(&mut self) {
        zeroize::Zeroize::zeroize(&mut self.0);
    }
}

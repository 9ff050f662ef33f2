//! The public vectors, and the file of their answers that a client needs once a generation.

use super::DIMENSION;
use crate::format::Binary;
use crate::pir::{Digest, Manifest};

const FORMAT: Binary = Binary::new(b"hushmillhint", "a hint").with_version_bytes(4);
const VECTOR_CONTEXT: &str = "hushmill pir v1 lwe public vector";

/// What a manifest says of its hint: a header, and then the answer to each public vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    header: Vec<u8>,
    rows: usize,
    row_bytes: usize,
    digest: Digest,
}

impl Hint {
    /// The length of the header.
    pub const HEADER_BYTES: usize = 64;

    /// The manifest's shape has been checked.
    pub(in crate::pir) fn new(manifest: &Manifest, rows: usize, digest: Digest) -> Self {
        let row_bytes = manifest.layout.row_bytes();
        let mut header = FORMAT.begin(Self::HEADER_BYTES - FORMAT.header_bytes());
        header.extend(manifest.publisher.as_bytes());
        header.extend(manifest.number.to_le_bytes());
        header.extend(row_bytes.to_le_bytes());
        Self { header, rows, row_bytes: row_bytes as usize, digest }
    }

    /// How the file begins: its format, its library, and its generation's number.
    pub fn header(&self) -> &[u8] {
        &self.header
    }

    /// The length of one vector's answer.
    pub fn answer_bytes(&self) -> usize {
        4 * self.row_bytes
    }

    /// The length of the file.
    pub fn bytes(&self) -> u64 {
        Self::HEADER_BYTES as u64 + DIMENSION as u64 * self.answer_bytes() as u64
    }

    /// The file's hash, as the publisher signed it.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Vector a_j, as a query. It is a hash, since whoever could choose it could read queries.
    pub fn public_vector(&self, j: usize) -> Vec<u8> {
        let mut hasher = blake3::Hasher::new_derive_key(VECTOR_CONTEXT);
        hasher.update(&self.header).update(&(j as u32).to_le_bytes());
        let mut vector = vec![0; 4 * self.rows];
        hasher.finalize_xof().fill(&mut vector);
        vector
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }
}

//! An object's part as a row: a chain of chunks that can be checked as it arrives.
//!
//! ```text
//! row   = chunk_0 ‖ … ‖ chunk_last ‖ zeros
//! chunk = content ‖ GCM tag, unless plain ‖ SHA-256 of the next chunk, unless last
//! ```
//!
//! The manifest signs the hash of the first chunk. A tag alone would not do: any subscriber, and
//! so any node, can get an object's key.

use std::ops::Range;

use aes_gcm::{AeadInOut, Nonce, Tag};
use serde::{Deserialize, Serialize};

use super::{Digest, ObjectKey};

const LINK_BYTES: usize = 32;
const TAG_BYTES: usize = 16;

/// The most of a chunk that is not content.
pub(super) const MAX_CHUNK_OVERHEAD: usize = LINK_BYTES + TAG_BYTES;

/// What one row holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// The length of its content.
    pub bytes: u64,
    /// The hash of its first chunk, which vouches for the rest.
    pub root: Digest,
}

/// How one library cuts content into chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    chunk_bytes: usize,
    tag_bytes: usize,
}

impl Framing {
    /// `chunk_bytes` is that of a valid [`super::Layout`].
    pub fn new(chunk_bytes: usize, encrypted: bool) -> Self {
        assert!(chunk_bytes > MAX_CHUNK_OVERHEAD);
        Self { chunk_bytes, tag_bytes: if encrypted { TAG_BYTES } else { 0 } }
    }

    /// The chunks that hold this much content. Even none takes one.
    pub fn chunks(self, content_bytes: u64) -> u64 {
        content_bytes.div_ceil(self.capacity()).max(1)
    }

    /// The length of a row with this much content, before its padding.
    pub fn sealed_bytes(self, content_bytes: u64) -> u64 {
        let overhead = self.chunks(content_bytes) * (self.tag_bytes + LINK_BYTES) as u64;
        content_bytes + overhead - LINK_BYTES as u64
    }

    /// The part of the content that a chunk holds.
    pub fn content_of(self, chunk: u64, content_bytes: u64) -> Range<u64> {
        let offset = |chunk| u64::min(chunk * self.capacity(), content_bytes);
        offset(chunk)..offset(chunk + 1)
    }

    /// Turns a chunk's content into the chunk, and gives its hash. Chunks are sealed from last to
    /// first, since each needs the hash of the `next`. `key` comes with the part's number.
    pub fn seal(
        self,
        chunk: u64,
        bytes: &mut Vec<u8>,
        key: Option<(&ObjectKey, u32)>,
        next: Option<Digest>,
    ) -> Digest {
        assert_eq!(key.is_some(), self.tag_bytes > 0);
        if let Some((key, part)) = key {
            let tag =
                key.0.encrypt_inout_detached(&nonce(part, chunk), &[], bytes.as_mut_slice().into());
            bytes.extend(tag.expect("a chunk is far below GCM's limit"));
        }
        bytes.extend(next.iter().flat_map(|next| next.0));
        Digest::of(bytes)
    }

    fn capacity(self) -> u64 {
        (self.chunk_bytes - self.tag_bytes - LINK_BYTES) as u64
    }
}

fn nonce(part: u32, chunk: u64) -> Nonce<aes_gcm::aead::consts::U12> {
    let mut nonce = [0; 12];
    nonce[..4].copy_from_slice(&part.to_be_bytes());
    nonce[4..].copy_from_slice(&chunk.to_be_bytes());
    nonce.into()
}

/// A row that is not what the publisher signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Corruption {
    #[error("chunk {chunk} is corrupt: it does not match what the publisher signed")]
    Chunk { chunk: u64 },
    #[error("chunk {chunk} is as the publisher signed it, but the object's key does not open it")]
    Key { chunk: u64 },
    #[error("a row of the table does not match what the publisher signed")]
    Row,
}

/// Checks one row, chunk by chunk from the first.
///
/// Padding is checked too. Were it not, a node could change a late chunk, and learn from a
/// complaint that the object is long.
pub struct Opener {
    framing: Framing,
    content_bytes: u64,
    key: Option<(ObjectKey, u32)>,
    chunk: u64,
    expected: Digest,
    failure: Option<Corruption>,
}

impl Opener {
    /// `key` comes with the part's number. Without it, content is checked but left as it is.
    pub fn new(framing: Framing, part: Part, key: Option<(ObjectKey, u32)>) -> Self {
        let (content_bytes, expected) = (part.bytes, part.root);
        Self { framing, content_bytes, key, chunk: 0, expected, failure: None }
    }

    /// Checks the row's next chunk and gives its content, which padding has none of. Once it has
    /// failed, it always does.
    pub fn open<'a>(&mut self, bytes: &'a mut [u8]) -> Result<&'a [u8], Corruption> {
        self.failure.map_or(Ok(()), Err)?;
        let opened = self.open_next(bytes);
        self.chunk += 1;
        self.failure = opened.err();
        opened
    }

    fn open_next<'a>(&mut self, bytes: &'a mut [u8]) -> Result<&'a [u8], Corruption> {
        let (chunk, chunks) = (self.chunk, self.framing.chunks(self.content_bytes));
        let corrupt = Corruption::Chunk { chunk };
        let is_zero = |bytes: &[u8]| bytes.iter().fold(0, |all, byte| all | byte) == 0;
        if chunk >= chunks {
            return if is_zero(bytes) { Ok(&[]) } else { Err(corrupt) };
        }

        let content = self.framing.content_of(chunk, self.content_bytes);
        let content_len = (content.end - content.start) as usize;
        let link_len = if chunk + 1 < chunks { LINK_BYTES } else { 0 };
        let sealed_len = content_len + self.framing.tag_bytes + link_len;
        let (sealed, padding) = bytes.split_at_mut_checked(sealed_len).ok_or(corrupt)?;
        if Digest::of(sealed) != self.expected || !is_zero(padding) {
            return Err(corrupt);
        }

        let (content, rest) = sealed.split_at_mut(content_len);
        let (tag, link) = rest.split_at(self.framing.tag_bytes);
        if let Ok(link) = link.try_into() {
            self.expected = Digest(link);
        }
        if let Some((key, part)) = &self.key {
            let tag = Tag::try_from(tag).map_err(|_| Corruption::Key { chunk })?;
            key.0
                .decrypt_inout_detached(&nonce(*part, chunk), &[], (&mut *content).into(), &tag)
                .map_err(|_| Corruption::Key { chunk })?;
        }
        Ok(content)
    }
}

//! Turns one file into its rows, a few megabytes at a time.

use std::cell::Cell;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use hushmill_engine::{Engine, IoContext};
use hushmill_protocols::pir::{Framing, KeyServerKey, Object, ObjectId, ObjectKey, Part};

use super::sources::Source;
use super::store::{Store, Stored};
use crate::PirError;

/// A row is sealed from its end, which defeats read-ahead. So read and write this much at once.
const BLOCK_BYTES: usize = 4 << 20;

pub(super) struct Sealer<'a> {
    pub(super) framing: Framing,
    pub(super) chunk_bytes: usize,
    /// The most content in a row.
    pub(super) row_size: u64,
    pub(super) key: Option<&'a KeyServerKey>,
    /// The one that is packed.
    pub(super) folder: &'a Path,
    pub(super) engine: &'a Engine,
}

/// One row's part of a file.
struct Piece<'a> {
    path: &'a Path,
    file: &'a File,
    number: usize,
    content: Range<u64>,
    key: Option<&'a ObjectKey>,
}

impl Sealer<'_> {
    /// Writes the rows of a new or changed object to their places, under a new id.
    pub(super) fn write(
        &self,
        source: &Source,
        store: &Store,
        rows: &[Stored],
    ) -> Result<Object, PirError> {
        let id = self.key.map(|_| ObjectId::generate(&mut rand::rng()));
        let parts = self.seal_parts(source, id, |piece| {
            if let Stored::Packed(place) = rows[piece.number] {
                return self.seal(piece, |bytes, offset| store.write(place, offset, bytes));
            }
            let aside = store.folder.join(format!("{:032x}.partial", rand::random::<u128>()));
            let row = File::create_new(&aside).or_cannot("create", &aside)?;
            let part = self.seal(piece, |bytes, offset| {
                Ok(row.write_all_at(bytes, offset).or_cannot("write", &aside)?)
            })?;
            let path = store.folder.join(part.root.to_string());
            fs::rename(&aside, &path).or_cannot("create", &path)?;
            Ok(part)
        })?;
        Ok(Object { name: source.name.to_string(), id, parts })
    }

    /// Whether the file would seal to just what the earlier generation stores from `first_row`
    /// on. So a damaged row is written anew.
    ///
    /// What is sealed to find that out is never stored: if the file has changed, it repeats the
    /// old key and nonces.
    pub(super) fn is_unchanged(
        &self,
        source: &Source,
        store: &Store,
        (old, first_row): &(Object, usize),
    ) -> Result<bool, PirError> {
        let lengths = self.cut(source).map(|content| content.end - content.start);
        if !lengths.eq(old.parts.iter().map(|part| part.bytes)) {
            return Ok(false);
        }
        let is_stored = Cell::new(true);
        let parts = self.seal_parts(source, old.id, |piece| {
            let row = first_row + piece.number;
            self.seal(piece, |bytes, offset| {
                is_stored.set(is_stored.get() && store.earlier_holds(row, offset, bytes));
                Ok(())
            })
        })?;
        Ok(parts == old.parts && is_stored.get())
    }

    /// The bytes of the file that each row holds.
    pub(super) fn cut(&self, source: &Source) -> impl Iterator<Item = Range<u64>> + use<> {
        let (bytes, size) = (source.bytes, self.row_size);
        (0..bytes.div_ceil(size).max(1)).map(move |part| part * size..bytes.min((part + 1) * size))
    }

    fn seal_parts(
        &self,
        source: &Source,
        id: Option<ObjectId>,
        seal: impl Fn(Piece) -> Result<Part, PirError>,
    ) -> Result<Vec<Part>, PirError> {
        let key = self.key.zip(id).map(|(key, id)| key.object_key(id));
        let path = &self.folder.join(&*source.name);
        let file = &File::open(path).or_cannot("open", path)?;
        let piece = |(number, content)| Piece { path, file, number, content, key: key.as_ref() };
        let parts = self.cut(source).enumerate().map(piece).map(seal).collect();

        if !source.is_still(&file.metadata().or_cannot("read", path)?) {
            let reason = "it changed while it was being packed";
            return Err(PirError::Source { path: path.clone(), reason });
        }
        parts
    }

    /// Gives `store` the row's bytes, with their offsets.
    fn seal(
        &self,
        Piece { path, file, number, content, key }: Piece,
        store: impl Fn(&[u8], u64) -> Result<(), PirError>,
    ) -> Result<Part, PirError> {
        let (bytes, key) = (content.end - content.start, key.zip(Some(number as u32)));
        let block_chunks = BLOCK_BYTES.div_ceil(self.chunk_bytes) as u64;
        let chunks = self.framing.chunks(bytes);
        let (mut block, mut chunk, mut next) = (Vec::new(), Vec::new(), None);
        for first in (0..chunks.div_ceil(block_chunks)).rev().map(|block| block * block_chunks) {
            self.engine.check_cancelled()?;
            let end = chunks.min(first + block_chunks);
            let start = self.framing.content_of(first, bytes).start;
            block.resize((self.framing.content_of(end, bytes).start - start) as usize, 0);
            file.read_exact_at(&mut block, content.start + start).or_cannot("read", path)?;

            // Sealing in place is safe from the end: a chunk lands at or after its own content.
            for index in (first..end).rev() {
                let own = self.framing.content_of(index, bytes);
                chunk.clear();
                chunk.extend(&block[(own.start - start) as usize..(own.end - start) as usize]);
                next = Some(self.framing.seal(index, &mut chunk, key, next));
                let at = (index - first) as usize * self.chunk_bytes;
                block.resize(block.len().max(at + chunk.len()), 0);
                block[at..][..chunk.len()].copy_from_slice(&chunk);
            }
            store(&block, first * self.chunk_bytes as u64)?;
        }
        Ok(Part { bytes, root: next.expect("a row has a chunk") })
    }
}

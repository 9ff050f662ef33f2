//! The files that hold a generation's rows, and reading them in order.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use hushmill_engine::IoContext;
use hushmill_protocols::pir::{Digest, Generation, Hasher, Index, Pack, Place};
use rustix::fs::{Mode, OFlags};

use super::documents::blame;
use crate::PirError;

/// Shorter pieces that lie end to end are read together, since a call costs more than their bytes.
const SHORT_BYTES: u64 = 8 << 10;
const TOGETHER_BYTES: u64 = 128 << 10;

/// One file of `public/rows`, which displays as its name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RowFile {
    /// The row with this root.
    Own(Digest),
    Pack(Pack),
}

impl fmt::Display for RowFile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Own(root) => write!(out, "{root}"),
            Self::Pack(pack) => write!(out, "{}.pack", pack.digest),
        }
    }
}

/// It names its generation, so that one folder can hold the files of several.
pub(crate) fn index_name(generation: &Generation) -> String {
    format!("{}.index", generation.id())
}

/// What is stored of each row.
pub(crate) fn row_lengths(generation: &Generation) -> Vec<u64> {
    let framing = generation.manifest().framing();
    match generation.table() {
        Some(table) => vec![table.shape.body_bytes() as u64; generation.rows()],
        None => generation.objects().parts().map(|part| framing.sealed_bytes(part.bytes)).collect(),
    }
}

/// The hash of all that is left to read.
pub(crate) fn hash_file(mut file: impl Read) -> io::Result<Digest> {
    let (mut hasher, mut piece) = (Hasher::default(), vec![0; TOGETHER_BYTES as usize]);
    loop {
        match file.read(&mut piece) {
            Ok(0) => return Ok(hasher.finish()),
            Ok(read) => hasher.update(&piece[..read]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// Some bytes of one of a generation's files.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) file: u32,
    pub(crate) offset: u64,
    pub(crate) bytes: u64,
}

impl Span {
    /// What it has of these bytes of its row.
    pub(crate) fn part(self, bytes: &Range<u64>) -> Self {
        let [start, end] = [bytes.start, bytes.end].map(|at| at.min(self.bytes));
        Self { offset: self.offset + start, bytes: end - start, ..self }
    }
}

/// A generation's `public/rows`.
pub(crate) struct Rows {
    pub(crate) path: PathBuf,
    /// Held open, so that the folder can be renamed or its link moved while this is in use.
    folder: File,
    /// The packs come first.
    pub(crate) files: Vec<RowFile>,
    /// By row.
    pub(crate) spans: Vec<Span>,
}

impl Rows {
    /// Without an `index`, the stored one is read. A folder's library whose rows all have files of
    /// their own has none.
    pub(super) fn open(
        path: PathBuf,
        generation: &Generation,
        index: Option<Index>,
    ) -> Result<Self, PirError> {
        let folder = File::open(&path).or_cannot("open", &path)?;
        let lengths = row_lengths(generation);
        let stored = || read_index(&path.join(index_name(generation)), generation, &lengths);
        let Index { packs, places } = index.map_or_else(stored, Ok)?;

        let mut files: Vec<_> = packs.into_iter().map(RowFile::Pack).collect();
        let mut roots = generation.objects().parts().map(|part| part.root);
        let span = |(place, bytes): (Option<Place>, u64)| match (place, roots.next()) {
            (Some(place), _) => Span { file: place.pack, offset: place.offset, bytes },
            (None, root) => {
                files.push(RowFile::Own(root.expect("a table's rows are all in packs")));
                Span { file: files.len() as u32 - 1, offset: 0, bytes }
            }
        };
        let spans = places.into_iter().zip(lengths).map(span).collect();
        Ok(Self { path, folder, files, spans })
    }

    pub(super) fn is_same_folder(&self, other: &Self) -> bool {
        let inode = |rows: &Self| rows.folder.metadata().ok().map(|it| (it.dev(), it.ino()));
        inode(self) == inode(other)
    }

    pub(crate) fn path_of(&self, file: u32) -> PathBuf {
        self.path.join(self.files[file as usize].to_string())
    }

    /// Opening costs little beside the read, and a library can have more files than a process.
    pub(super) fn open_file(&self, file: u32) -> io::Result<File> {
        let (name, flags) =
            (self.files[file as usize].to_string(), OFlags::RDONLY | OFlags::CLOEXEC);
        Ok(rustix::fs::openat(&self.folder, name, flags, Mode::empty())?.into())
    }

    /// Reads these spans in turn, and no other bytes.
    pub(crate) fn cursor<I: Iterator<Item = Span> + Clone>(&self, spans: I) -> Cursor<'_, I> {
        Cursor { rows: self, spans, open: None, ahead: Vec::new(), taken: 0 }
    }

    /// Fills `bytes`, which is as long as the span.
    pub(crate) fn read(&self, span: Span, bytes: &mut [u8]) -> io::Result<()> {
        self.open_file(span.file)?.read_exact_at(bytes, span.offset)
    }
}

fn read_index(path: &Path, generation: &Generation, lengths: &[u64]) -> Result<Index, PirError> {
    let damaged = |reason: String| PirError::DamagedPack { path: path.to_owned(), reason };
    let (mut file, limit) = (Vec::new(), Index::MAX_BYTES as u64);
    match File::open(path).and_then(|opened| opened.take(limit).read_to_end(&mut file)) {
        Err(error) if error.kind() == ErrorKind::NotFound && generation.table().is_none() => {
            return Ok(Index { packs: Vec::new(), places: vec![None; lengths.len()] });
        }
        outcome => outcome.map_err(|error| damaged(error.to_string()))?,
    };
    let index = Index::decode(&file, lengths).map_err(blame(path))?;
    let is_in_a_slot =
        |place: &Option<Place>| place.is_some_and(|place| place.offset.is_multiple_of(lengths[0]));
    if generation.table().is_some() && !index.places.iter().all(is_in_a_slot) {
        return Err(damaged("it is not the index of a table".to_owned()));
    }
    Ok(index)
}

/// See [`Rows::cursor`].
pub(crate) struct Cursor<'a, I> {
    rows: &'a Rows,
    spans: I,
    open: Option<(u32, File)>,
    /// Short spans that were read together, of which `taken` bytes have been given out.
    ahead: Vec<u8>,
    taken: usize,
}

impl<I: Iterator<Item = Span> + Clone> Cursor<'_, I> {
    /// Reads the next span into `bytes`, with zeros after it, and returns it without those.
    pub(crate) fn read<'a>(&mut self, bytes: &'a mut [u8]) -> io::Result<&'a mut [u8]> {
        let span = self.spans.next().expect("there is a span for each read");
        let (stored, padding) = bytes.split_at_mut(span.bytes as usize);
        padding.fill(0);
        if stored.is_empty() {
            return Ok(stored);
        }
        if self.taken == self.ahead.len() {
            let together = self.bytes_together(span);
            let kept = self.open.take().filter(|(file, _)| *file == span.file).map(|it| it.1);
            let file = kept.map_or_else(|| self.rows.open_file(span.file), Ok)?;
            let (_, file) = self.open.insert((span.file, file));
            if together == span.bytes {
                return file.read_exact_at(stored, span.offset).map(|()| stored);
            }
            self.ahead.resize(together as usize, 0);
            self.taken = 0;
            file.read_exact_at(&mut self.ahead, span.offset)?;
        }
        stored.copy_from_slice(&self.ahead[self.taken..][..stored.len()]);
        self.taken += stored.len();
        Ok(stored)
    }

    fn bytes_together(&self, first: Span) -> u64 {
        let mut bytes = first.bytes;
        for next in self.spans.clone() {
            let follows = next.file == first.file && next.offset == first.offset + bytes;
            if !follows || first.bytes.max(next.bytes) > SHORT_BYTES || bytes > TOGETHER_BYTES {
                break;
            }
            bytes += next.bytes;
        }
        bytes
    }
}

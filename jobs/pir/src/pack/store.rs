//! The files of a new generation's `public/rows`.
//!
//! Rows that an earlier generation has stay in its files, which are linked, and only the others
//! are written. A pack that has lost too many of its rows, or is one of many small ones, gives the
//! rest to a new pack. So the files stay few, and a node copies little more than what changed.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use hushmill_engine::{Engine, IoContext, sync_folder};
use hushmill_protocols::pir::{Index, Pack, Place};
use rayon::prelude::*;
use serde::Serialize;

use crate::PirError;
use crate::library::{Library, RowFile, Span, hash_file};

const PACK_BYTES: u64 = 1 << 30;

/// A pack is kept while this share of it is in use.
const LEAST_IN_USE: f64 = 0.75;

/// A generation keeps no more packs that are under half full.
const MOST_SMALL_PACKS: usize = 8;

/// Where a row of the new generation is.
#[derive(Clone, Copy)]
pub(super) enum Stored {
    /// In a new file of its own.
    Alone,
    /// In a new pack, where [`Store::reserve`] put it.
    Packed(Place),
    /// It is this row of the earlier generation.
    Earlier(usize),
}

/// What a generation's rows take on disk.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Storage {
    /// The files of `public/rows` that hold rows.
    pub files: usize,
    /// Their length.
    pub stored_bytes: u64,
    /// That of the files which the earlier generation lacks, and so a node must copy.
    pub new_bytes: u64,
}

pub(super) struct Store<'a> {
    pub(super) folder: PathBuf,
    earlier: Option<&'a Library>,
    /// The earlier generation's rows that are shorter move from files of their own to a pack.
    packed_below: u64,
    /// The length of each new pack.
    packs: Vec<u64>,
    /// By row.
    pub(super) rows: Vec<Stored>,
}

impl<'a> Store<'a> {
    pub(super) fn create(
        folder: PathBuf,
        earlier: Option<&'a Library>,
        packed_below: u64,
    ) -> Result<Self, PirError> {
        fs::create_dir_all(&folder).or_cannot("create", &folder)?;
        Ok(Self { folder, earlier, packed_below, packs: Vec::new(), rows: Vec::new() })
    }

    /// Makes room for a row after the last. Any thread can then [`Self::write`] it.
    pub(super) fn reserve(&mut self, bytes: u64) -> Result<Place, PirError> {
        if self.packs.last().is_none_or(|length| length + bytes > PACK_BYTES) {
            let path = self.path_of(self.packs.len());
            File::create_new(&path).or_cannot("create", &path)?;
            self.packs.push(0);
        }
        let pack = self.packs.len() - 1;
        self.packs[pack] += bytes;
        Ok(Place { pack: pack as u32, offset: self.packs[pack] - bytes })
    }

    pub(super) fn write(&self, place: Place, offset: u64, bytes: &[u8]) -> Result<(), PirError> {
        let path = self.path_of(place.pack as usize);
        let file = File::options().write(true).open(&path);
        Ok(file
            .and_then(|it| it.write_all_at(bytes, place.offset + offset))
            .or_cannot("write", &path)?)
    }

    /// Whether the earlier generation's `row` has just these bytes at `offset`.
    pub(super) fn earlier_holds(&self, row: usize, offset: u64, bytes: &[u8]) -> bool {
        self.earlier.is_some_and(|earlier| {
            let span = earlier.rows.spans[row].part(&(offset..offset + bytes.len() as u64));
            let mut stored = vec![0; span.bytes as usize];
            earlier.rows.read(span, &mut stored).is_ok() && stored == bytes
        })
    }

    fn path_of(&self, pack: usize) -> PathBuf {
        self.folder.join(format!("{pack}.partial"))
    }

    /// Links or moves the earlier generation's rows, names the new packs, and syncs it all.
    pub(super) fn finish(mut self, engine: &Engine) -> Result<(Index, Storage), PirError> {
        let linked = self.earlier.map_or(Ok(Vec::new()), |it| self.move_rows(engine, it))?;
        let name = |pack| self.name_pack(pack);
        let packs: Result<_, _> =
            engine.install(|| (0..self.packs.len()).into_par_iter().map(name).collect());
        let mut index = Index { packs: packs?, places: Vec::with_capacity(self.rows.len()) };
        let (_, new_bytes) = sync_files(engine, &self.folder)?;

        let mut numbers = vec![None; self.earlier.map_or(0, |earlier| earlier.rows.files.len())];
        if let Some(earlier) = self.earlier {
            for file in linked {
                let kept = earlier.rows.files[file as usize];
                link(&earlier.rows.path_of(file), &self.folder.join(kept.to_string()))?;
                if let RowFile::Pack(pack) = kept {
                    numbers[file as usize] = Some(index.packs.len() as u32);
                    index.packs.push(pack);
                }
            }
        }
        index.places.extend(self.rows.iter().map(|&row| match row {
            Stored::Alone => None,
            Stored::Packed(place) => Some(place),
            Stored::Earlier(row) => {
                let Span { file, offset, .. } = self.earlier?.rows.spans[row];
                Some(Place { pack: numbers[file as usize]?, offset })
            }
        }));
        let (files, stored_bytes) = sync_files(engine, &self.folder)?;
        Ok((index, Storage { files, stored_bytes, new_bytes }))
    }

    /// Copies rows out of the earlier files that are not worth keeping, and returns the others.
    fn move_rows(&mut self, engine: &Engine, earlier: &Library) -> Result<Vec<u32>, PirError> {
        let (kept, mut bytes) = (self.files_to_keep(earlier), Vec::new());
        for row in 0..self.rows.len() {
            let Stored::Earlier(old) = self.rows[row] else { continue };
            let span = earlier.rows.spans[old];
            if kept.binary_search(&span.file).is_err() {
                engine.check_cancelled()?;
                bytes.resize(span.bytes as usize, 0);
                let path = earlier.rows.path_of(span.file);
                earlier.rows.read(span, &mut bytes).or_cannot("read", &path)?;
                let place = self.reserve(span.bytes)?;
                self.write(place, 0, &bytes)?;
                self.rows[row] = Stored::Packed(place);
            }
        }
        Ok(kept)
    }

    /// In order.
    fn files_to_keep(&self, earlier: &Library) -> Vec<u32> {
        let mut in_use = vec![None; earlier.rows.files.len()];
        for &row in &self.rows {
            if let Stored::Earlier(row) = row {
                let span = earlier.rows.spans[row];
                *in_use[span.file as usize].get_or_insert(0) += span.bytes;
            }
        }
        let (mut kept, mut small) = (Vec::new(), Vec::new());
        for ((file, used), number) in earlier.rows.files.iter().zip(in_use).zip(0..) {
            match (file, used) {
                (RowFile::Own(_), Some(used)) if used >= self.packed_below => kept.push(number),
                (RowFile::Pack(pack), Some(used))
                    if used as f64 >= LEAST_IN_USE * pack.bytes as f64 =>
                {
                    match pack.bytes < PACK_BYTES / 2 {
                        true => small.push((used, number)),
                        false => kept.push(number),
                    }
                }
                _ => {}
            }
        }
        // The smallest are merged with all that are no larger than their sum, as the digits of a
        // counter carry. So a row moves again only once its pack has doubled.
        small.sort_unstable();
        let (mut merged, crowded) = (0, small.len() >= MOST_SMALL_PACKS);
        for (rank, (used, number)) in small.into_iter().enumerate() {
            match crowded && (rank < 2 || used <= merged) {
                true => merged += used,
                false => kept.push(number),
            }
        }
        kept.sort_unstable();
        kept
    }

    fn name_pack(&self, number: usize) -> Result<Pack, PirError> {
        let aside = self.path_of(number);
        let digest = File::open(&aside).and_then(hash_file).or_cannot("read", &aside)?;
        let pack = Pack { digest, bytes: self.packs[number] };
        let path = self.folder.join(RowFile::Pack(pack).to_string());
        fs::rename(&aside, &path).or_cannot("create", &path)?;
        Ok(pack)
    }
}

fn link(from: &Path, to: &Path) -> Result<(), PirError> {
    match fs::hard_link(from, to) {
        // Two plain objects may be the same.
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Ok(fs::copy(from, to).map(drop).or_cannot("copy", from)?)
        }
        _ => Ok(()),
    }
}

/// Gives their number and length. Syncing after all are written lets the file system commit many
/// at once.
fn sync_files(engine: &Engine, folder: &Path) -> Result<(usize, u64), PirError> {
    let sync = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.or_cannot("list", folder)?.path();
        let synced = File::open(&path).and_then(|file| file.sync_all().and(file.metadata()));
        Ok::<_, PirError>((1, synced.or_cannot("sync", &path)?.len()))
    };
    let entries = fs::read_dir(folder).or_cannot("list", folder)?.par_bridge();
    let add = |a: (usize, u64), b: (usize, u64)| Ok((a.0 + b.0, a.1 + b.1));
    let totals = engine.install(|| entries.map(sync).try_reduce(|| (0, 0), add))?;
    sync_folder(folder)?;
    Ok(totals)
}

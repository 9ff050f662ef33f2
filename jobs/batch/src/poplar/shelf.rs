//! A long array of secrets: in memory as far as a budget goes, and on disk after that.

use std::fs::{File, Permissions};
use std::io;
use std::ops::{Deref, Range};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use hushmill_engine::{EngineError, IoContext};

const ACTION: &str = "spill shares to";

/// Some items of a shelf. Those that are in one held piece are not copied.
pub(super) struct Part<T> {
    items: Arc<Vec<T>>,
    range: Range<usize>,
}

impl<T> Deref for Part<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[self.range.clone()]
    }
}

/// Its file has mode 0600 and no name, so it is gone when the process ends, however that happens.
pub(super) struct Shelf<T> {
    folder: PathBuf,
    most_held: usize,
    /// The first `held` items, in pieces, each with the index at which it ends.
    pieces: Vec<(usize, Arc<Vec<T>>)>,
    held: usize,
    /// The pieces before this one have been given up.
    released: usize,
    file: Option<File>,
    spilled: usize,
}

impl<T: Pod> Shelf<T> {
    pub(super) fn new(folder: &Path, bytes: usize) -> Self {
        Self {
            folder: folder.to_owned(),
            most_held: bytes / size_of::<T>(),
            pieces: Vec::new(),
            held: 0,
            released: 0,
            file: None,
            spilled: 0,
        }
    }

    pub(super) fn has_spilled(&self) -> bool {
        self.file.is_some()
    }

    /// Keeps the file, whose pages are quicker to overwrite than to make again.
    pub(super) fn clear(&mut self) {
        self.pieces.clear();
        (self.held, self.released, self.spilled) = (0, 0, 0);
    }

    pub(super) fn push(&mut self, piece: Vec<T>) -> Result<(), EngineError> {
        if self.spilled == 0 && self.held + piece.len() <= self.most_held {
            self.held += piece.len();
            self.pieces.push((self.held, Arc::new(piece)));
            return Ok(());
        }
        self.spill(&piece).or_cannot(ACTION, &self.folder)
    }

    fn spill(&mut self, piece: &[T]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = tempfile::tempfile_in(&self.folder)?;
                file.set_permissions(Permissions::from_mode(0o600))?;
                self.file.insert(file)
            }
        };
        file.write_all_at(bytemuck::cast_slice(piece), (self.spilled * size_of::<T>()) as u64)?;
        self.spilled += piece.len();
        Ok(())
    }

    pub(super) fn get(&self, range: Range<usize>) -> Result<Part<T>, EngineError> {
        let first = self.pieces.partition_point(|&(end, _)| end <= range.start);
        if let Some((end, piece)) = self.pieces.get(first).filter(|(end, _)| range.end <= *end) {
            let start = end - piece.len();
            let range = range.start - start..range.end - start;
            return Ok(Part { items: Arc::clone(piece), range });
        }

        let mut items = bytemuck::zeroed_vec(range.len());
        let mut next = range.start;
        for (end, piece) in self.pieces[first..].iter() {
            let (start, until) = (end - piece.len(), range.end.min(*end));
            if next == until {
                break;
            }
            let wanted = &piece[next - start..until - start];
            items[next - range.start..][..wanted.len()].copy_from_slice(wanted);
            next = until;
        }
        if next < range.end {
            let file = self.file.as_ref().expect("what is not held was spilled");
            let offset = ((next - self.held) * size_of::<T>()) as u64;
            let rest = bytemuck::cast_slice_mut(&mut items[next - range.start..]);
            file.read_exact_at(rest, offset).or_cannot(ACTION, &self.folder)?;
        }
        Ok(Part { range: 0..items.len(), items: Arc::new(items) })
    }

    /// Frees the items before `index`, which are not asked for again, for the next level to use.
    pub(super) fn release(&mut self, index: usize) {
        for (_, piece) in self.pieces[self.released..].iter_mut().take_while(|it| it.0 <= index) {
            *piece = Arc::default();
            self.released += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_reads_back_wherever_the_budget_ends() {
        let folder = tempfile::tempdir().unwrap();
        let items: Vec<u32> = (0..20).collect();
        for most_held in 0..=items.len() {
            let mut shelf = Shelf::new(folder.path(), 4 * most_held);
            for piece_length in [7, 3] {
                shelf.clear();
                items.chunks(piece_length).for_each(|piece| shelf.push(piece.to_vec()).unwrap());
                for start in 0..items.len() {
                    shelf.release(start);
                    for end in start + 1..=items.len() {
                        assert_eq!(*shelf.get(start..end).unwrap(), items[start..end]);
                    }
                }
            }
            let mode = shelf.file.as_ref().map(|it| it.metadata().unwrap().permissions().mode());
            assert_eq!(mode.map(|mode| mode & 0o777), (most_held < 20).then_some(0o600));
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        }
    }
}

//! Reading, writing, listing and removing whole files at a [`Location`].

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use crate::blob::{BlobReader, BlobWriter};
use crate::error::{Cause, Result, TableError};
use crate::in_flight::{REQUESTS_IN_FLIGHT, in_flight};
use crate::location::{Location, Place};
use crate::memory::not_a_file;
use crate::store::{Sink, Source, local};
use crate::text::Encoding;

impl Location {
    /// Whether there is a file or folder here. In S3 a folder exists while it has a file.
    pub fn exists(&self) -> Result<bool, TableError> {
        self.naming(|| match &self.0 {
            Place::Local(path) => Ok(path.try_exists()?),
            Place::S3(object) => Ok(object.head()?.is_some() || object.is_folder()?),
            Place::Memory(_) => Err(not_a_file()),
        })
    }

    /// The whole file, which is refused if it has more than `limit` bytes.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>, TableError> {
        let check =
            |size| if size > limit { Err(Cause::FileTooLarge { size, limit }) } else { Ok(()) };
        self.naming(|| match &self.0 {
            Place::Local(path) => {
                let file = File::open(path)?;
                check(file.metadata()?.len())?;
                // A pipe reports no size, so the read is bounded too.
                let mut bytes = Vec::new();
                check(file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64)?;
                Ok(bytes)
            }
            Place::S3(object) => {
                let whole = Source::get(object)?.whole();
                check(whole.len())?;
                whole.to_vec()
            }
            Place::Memory(_) => Err(not_a_file()),
        })
    }

    /// The text of a small file.
    pub fn read_text(&self, limit: u64, encoding: Encoding) -> Result<String, TableError> {
        let bytes = self.read(limit)?;
        self.naming(|| encoding.decode(&bytes))
    }

    /// Stores a file durably, whole or not at all, and makes the folders above it.
    pub fn write(&self, bytes: &[u8]) -> Result<(), TableError> {
        self.naming(|| {
            let mut sink = Sink::create(self)?;
            sink.write_all(bytes)?;
            sink.commit()
        })
    }

    /// The same, but a file with other content is refused, not replaced.
    pub fn write_new(&self, bytes: &[u8]) -> Result<(), TableError> {
        self.naming(|| {
            let mut sink = Sink::sparing(self, Sink::USUAL_MODE)?;
            sink.write_all(bytes)?;
            sink.commit()
        })
    }

    /// Stores a small file in S3 unless one is there, whoever else is writing. Read it to see who won.
    pub fn claim(&self, bytes: &[u8]) -> Result<(), TableError> {
        self.naming(|| match &self.0 {
            Place::S3(object) => object.put_if_absent(bytes),
            Place::Local(_) | Place::Memory(_) => Err(Cause::BadLocation("it is not in S3".into())),
        })
    }

    /// Copies a local file here, in bounded memory and with the guarantees of [`Self::write`].
    pub fn upload(&self, from: &Path) -> Result<(), TableError> {
        let file = File::open(from).map_err(|error| Cause::from(error).at(from.display()))?;
        self.naming(|| {
            let mut sink = Sink::create(self)?;
            io::copy(&mut BufReader::with_capacity(1 << 20, file), &mut sink)?;
            sink.commit()
        })
    }

    /// Copies this file to a local path, in bounded memory and whole or not at all.
    pub fn download(&self, to: &Path) -> Result<(), TableError> {
        const PIECE_BYTES: u64 = 2 << 20;
        let (from, mut to) = (BlobReader::open_for_all(self)?, BlobWriter::create(&to.into())?);
        for offset in (0..from.size()).step_by(PIECE_BYTES as usize) {
            to.write(&from.read(offset, PIECE_BYTES.min(from.size() - offset) as usize)?)?;
        }
        to.finish()
    }

    /// The sorted, relative names of all files below this folder; none if it is absent.
    /// Files that a writer has not finished are left out.
    pub fn list(&self) -> Result<Vec<String>, TableError> {
        let mut names: Vec<String> = match &self.0 {
            Place::Local(path) if !self.exists()? || !path.is_dir() => Vec::new(),
            Place::Local(path) => local::walk(path, &|name, _| !local::is_aside(name))?,
            Place::S3(object) => {
                let found = self.naming(|| object.list())?;
                found.into_iter().map(|(name, _)| name).collect()
            }
            Place::Memory(_) => return Err(not_a_file().at(self)),
        };
        names.sort_unstable();
        Ok(names)
    }

    /// Removes this file, if it is there.
    pub fn remove(&self) -> Result<(), TableError> {
        self.naming(|| match &self.0 {
            Place::Local(path) => match fs::remove_file(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                removed => Ok(removed.and_then(|()| local::sync_parent(path))?),
            },
            Place::S3(object) => object.remove(),
            Place::Memory(_) => Err(not_a_file()),
        })
    }

    /// Removes these files of this folder. On disk, they may come back after a power cut.
    pub fn remove_each(&self, names: &[String]) -> Result<(), TableError> {
        let Place::Local(folder) = &self.0 else {
            return in_flight(names, REQUESTS_IN_FLIGHT, |name| self.join(name).remove()).map(drop);
        };
        self.naming(|| Ok(names.iter().try_for_each(|name| local::remove(&folder.join(name)))?))
    }

    /// Removes the unfinished files that killed writers have left in this folder on disk.
    pub fn remove_abandoned(&self) -> Result<(), TableError> {
        self.naming(|| Ok(self.as_path().map_or(Ok(()), local::remove_abandoned)?))
    }

    fn naming<T>(&self, action: impl FnOnce() -> Result<T>) -> Result<T, TableError> {
        action().map_err(|cause| cause.at(self))
    }
}

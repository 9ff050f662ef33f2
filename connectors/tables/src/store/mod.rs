//! Bytes in and out of files, the same way on disk and in S3.

pub(crate) mod local;
pub(crate) mod s3;
mod span;

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

pub(crate) use span::Span;

use crate::error::{Cause, Result};
use crate::location::{Location, Place};
use crate::memory::not_a_file;

/// What tells one state of a file from the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) version: String,
}

enum Handle {
    Local(File),
    S3(s3::Object),
}

/// One state of a file, open for reading.
pub(crate) struct Source {
    handle: Handle,
    stamp: Stamp,
}

impl Source {
    pub(crate) fn open(location: &Location, stamp: &Stamp) -> Result<Arc<Self>> {
        let handle = match &location.0 {
            Place::Local(path) => Handle::Local(File::open(path)?),
            Place::S3(object) => Handle::S3(object.clone()),
            Place::Memory(_) => return Err(not_a_file()),
        };
        let source = Self { handle, stamp: stamp.clone() };
        source.check_unchanged()?;
        Ok(Arc::new(source))
    }

    /// S3 needs no call here, because every request names the ETag.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        match &self.handle {
            Handle::Local(file) if local::stamp(&file.metadata()?) != self.stamp => {
                Err(Cause::Changed)
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn whole(self: &Arc<Self>) -> Span {
        Span::new(self.clone(), 0, self.stamp.size)
    }
}

/// A file being written. It appears on `commit`; if dropped, it leaves nothing.
pub(crate) enum Sink {
    Local(local::Aside),
    S3(s3::Upload),
}

impl Sink {
    /// Whatever the umask allows.
    pub(crate) const USUAL_MODE: u32 = 0o666;

    pub(crate) fn create(location: &Location) -> Result<Self> {
        Self::with_mode(location, Self::USUAL_MODE)
    }

    pub(crate) fn with_mode(location: &Location, mode: u32) -> Result<Self> {
        Ok(match &location.0 {
            Place::Local(path) => Self::Local(local::Aside::create(path, mode)?),
            Place::S3(object) => Self::S3(s3::Upload::new(object)?),
            Place::Memory(_) => return Err(not_a_file()),
        })
    }

    pub(crate) fn commit(self) -> Result<()> {
        match self {
            Self::Local(aside) => Ok(aside.commit()?),
            Self::S3(upload) => upload.commit(),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Local(aside) => aside.write(bytes),
            Self::S3(upload) => Ok(upload.write(bytes)?),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

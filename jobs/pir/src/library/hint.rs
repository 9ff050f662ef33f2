//! The hint of an `lwe` library, as a node has it.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use hushmill_engine::Engine;
use hushmill_protocols::pir::Hasher;
use hushmill_protocols::pir::lwe::Hint;

use crate::PirError;

const PIECE_BYTES: u64 = 1 << 20;

pub(crate) struct HintFile {
    hint: Hint,
    path: PathBuf,
    file: File,
}

fn damaged(path: &Path, reason: impl ToString) -> PirError {
    PirError::DamagedHint { path: path.to_owned(), reason: reason.to_string() }
}

impl HintFile {
    /// Checks only its length.
    pub(super) fn open(path: PathBuf, hint: &Hint) -> Result<Self, PirError> {
        let file = File::open(&path).map_err(|error| damaged(&path, error))?;
        let found = file.metadata().map_err(|error| damaged(&path, error))?.len();
        if found != hint.bytes() {
            return Err(damaged(&path, format!("it has {found} bytes, not {}", hint.bytes())));
        }
        Ok(Self { hint: hint.clone(), path, file })
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.hint.bytes()
    }

    /// Checks it against the manifest.
    pub(crate) fn check(&self, engine: &Engine) -> Result<(), PirError> {
        let (mut hasher, mut piece) = (Hasher::default(), Vec::new());
        for offset in (0..self.bytes()).step_by(PIECE_BYTES as usize) {
            engine.check_cancelled()?;
            piece.resize(PIECE_BYTES.min(self.bytes() - offset) as usize, 0);
            self.read(offset, &mut piece)?;
            hasher.update(&piece);
        }
        if hasher.finish() != self.hint.digest() {
            return Err(damaged(&self.path, "it does not match what the publisher signed"));
        }
        Ok(())
    }

    pub(crate) fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), PirError> {
        self.file.read_exact_at(bytes, offset).map_err(|error| damaged(&self.path, error))
    }
}

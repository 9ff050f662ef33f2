//! A library's manifest and keys.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use hushmill_engine::IoContext;
use hushmill_protocols::pir::{
    DocumentError, Generation, KeyServerKey, Manifest, Publisher, PublisherKey,
};
use hushmill_run::read_secret;

use crate::PirError;

pub(crate) const PUBLIC: &str = "public";
pub(crate) const SECRET: &str = "secret";
pub(crate) const ROWS: &str = "rows";
pub(crate) const MANIFEST: &str = "manifest";
pub(crate) const HINT: &str = "hint";
pub(crate) const PUBLISHER: &str = "publisher.pub";
pub(crate) const SIGNING_KEY: &str = "publisher.key";
pub(crate) const OPRF_KEY: &str = "oprf.key";

const MAX_KEY_FILE_BYTES: u64 = 4096;

/// Reads a `publisher.pub`.
pub fn read_publisher(path: &Path) -> Result<Publisher, PirError> {
    Publisher::from_file(&read_secret(path, MAX_KEY_FILE_BYTES)?).map_err(blame(path))
}

/// Reads the key server's key from a library's secret folder.
pub fn read_key_server_key(secret: &Path) -> Result<KeyServerKey, PirError> {
    let path = secret.join(OPRF_KEY);
    KeyServerKey::from_file(&read_secret(&path, MAX_KEY_FILE_BYTES)?).map_err(blame(&path))
}

pub(crate) fn read_publisher_key(secret: &Path) -> Result<PublisherKey, PirError> {
    let path = secret.join(SIGNING_KEY);
    PublisherKey::from_file(&read_secret(&path, MAX_KEY_FILE_BYTES)?).map_err(blame(&path))
}

/// Reads and checks the manifest in a library's public folder. The rows need not be there.
pub fn read_generation(public: &Path) -> Result<Generation, PirError> {
    let path = public.join(MANIFEST);
    if matches!(path.try_exists(), Ok(false)) {
        return Err(PirError::NotALibrary { path: public.to_owned() });
    }
    let mut file = Vec::new();
    let limit = Manifest::MAX_BYTES as u64 + 1;
    let read = File::open(&path).and_then(|opened| opened.take(limit).read_to_end(&mut file));
    read.or_cannot("read", &path)?;
    Generation::verify(file, read_publisher(&public.join(PUBLISHER))?).map_err(blame(&path))
}

pub(super) fn blame(path: &Path) -> impl FnOnce(DocumentError) -> PirError {
    |cause| PirError::Format { path: path.to_owned(), cause }
}

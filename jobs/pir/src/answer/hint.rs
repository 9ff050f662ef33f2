//! The hint of an `lwe` library, which is the answers to its public vectors.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use hushmill_engine::{Engine, IoContext};
use hushmill_protocols::pir::lwe::{DIMENSION, Hint};
use hushmill_protocols::pir::{Digest, Hasher};

use super::batches::Batches;
use super::table::{Asked, Request};
use crate::PirError;
use crate::library::Library;

/// Several batches keep all threads busy to the end, and a larger one is no faster.
const BATCH: usize = 128;

/// Writes the hint's file, syncs it, and gives its hash.
pub(crate) fn write_hint(
    engine: &Engine,
    library: Library,
    hint: &Hint,
    path: &Path,
) -> Result<Digest, PirError> {
    engine.require_memory("the hint of this library", 8 * hint.answer_bytes() as u64)?;
    let batches = Batches::new(engine, library, BATCH)?;
    let request = |j| {
        let library = batches.library();
        let query = library.query(&hint.public_vector(j)).expect("a public vector is a query");
        let columns = 0..library.generation().layout().columns();
        Ok(Request { id: None, asked: Ok(Asked::new(library, query, columns)) })
    };

    let mut file = File::create_new(path).or_cannot("create", path)?;
    let mut hasher = Hasher::default();
    let mut append = |bytes: &[u8]| -> Result<(), PirError> {
        hasher.update(bytes);
        Ok(file.write_all(bytes).or_cannot("write", path)?)
    };
    append(hint.header())?;
    batches.run("hint", (0..DIMENSION).map(request), |_, answers| append(&answers))?;
    file.sync_all().or_cannot("sync", path)?;
    Ok(hasher.finish())
}

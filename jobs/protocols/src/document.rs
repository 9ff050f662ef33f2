//! The envelope of every protocol's JSON files: a `format`, a `version`, and then the fields.

use serde::{Deserialize, Serialize};

/// What is written.
#[derive(Serialize)]
pub(crate) struct Document<'a, T> {
    pub(crate) format: &'static str,
    pub(crate) version: u64,
    #[serde(flatten)]
    pub(crate) fields: &'a T,
}

#[cfg(any(feature = "blst", feature = "prio"))]
impl<T: Serialize> Document<'_, T> {
    /// As a file that people may open.
    pub(crate) fn to_pretty(&self) -> Vec<u8> {
        // No file with a secret is longer, so the buffer never moves and leaves a copy behind.
        let mut json = Vec::with_capacity(4096);
        serde_json::to_writer_pretty(&mut json, self).expect("the fields are plain data");
        json.push(b'\n');
        json
    }
}

/// Why some JSON is not a document of the format that was wanted.
pub(crate) enum Mismatch {
    /// The error may quote the input.
    Unreadable(serde_json::Error),
    OtherFormat(String),
    VersionZero,
    Newer(u64),
}

/// Checks the format and the version alone, since a newer version may change any other field.
pub(crate) fn check(json: &[u8], format: &str, newest: u64) -> Result<(), Mismatch> {
    #[derive(Deserialize)]
    struct Envelope {
        format: String,
        version: u64,
    }
    let envelope: Envelope = serde_json::from_slice(json).map_err(Mismatch::Unreadable)?;
    match envelope.version {
        _ if envelope.format != format => Err(Mismatch::OtherFormat(envelope.format)),
        0 => Err(Mismatch::VersionZero),
        found if found > newest => Err(Mismatch::Newer(found)),
        _ => Ok(()),
    }
}

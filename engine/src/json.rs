//! Small state files: versioned JSON, replaced whole.

use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{EngineError, IoContext, write_durably};

/// How an object begins whose first field is the hash, in hex, of all that follows that field.
const CHECKSUM_FIELD: &str = "{\n  \"blake3\": \"";

/// Replaces a JSON file, whole or not at all. The caller holds a lock that covers it.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), EngineError> {
    write_durably(path, to_json(path, value)?.as_bytes())
}

/// Like [`write_json`], for an object with fields. [`parse_versioned`] refuses it once changed.
pub(crate) fn write_checked_json(path: &Path, object: &impl Serialize) -> Result<(), EngineError> {
    let json = to_json(path, object)?;
    let fields = json.strip_prefix('{').expect("it is an object");
    let checksum = blake3::hash(fields.as_bytes());
    write_durably(path, format!("{CHECKSUM_FIELD}{checksum}\",{fields}").as_bytes())
}

fn to_json(path: &Path, value: &impl Serialize) -> Result<String, EngineError> {
    let json = serde_json::to_string_pretty(value).map_err(io::Error::from);
    Ok(json.or_cannot("write", path)? + "\n")
}

fn has_wrong_checksum(json: &[u8]) -> bool {
    let Some(rest) = json.strip_prefix(CHECKSUM_FIELD.as_bytes()) else { return false };
    rest.split_at_checked(2 * blake3::OUT_LEN + 2)
        .is_none_or(|(field, fields)| field != format!("{}\",", blake3::hash(fields)).as_bytes())
}

/// Reads a JSON object whose `version` is at most `known`, and refuses a newer one by name.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, known: u64) -> Result<T, EngineError> {
    parse_versioned(&fs::read(path).or_cannot("read", path)?, path, known)
}

/// Like [`read_versioned`], for the contents of the file called `path`.
pub fn parse_versioned<T: DeserializeOwned>(
    json: &[u8],
    path: &Path,
    known: u64,
) -> Result<T, EngineError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let damaged = |error: serde_json::Error| EngineError::Damaged {
        path: path.to_owned(),
        reason: error.to_string(),
    };
    let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?;
    if version > known {
        return Err(EngineError::NewerVersion { path: path.to_owned(), found: version });
    }
    if has_wrong_checksum(json) {
        return Err(EngineError::wrong_checksum(path));
    }
    serde_json::from_slice(json).map_err(damaged)
}

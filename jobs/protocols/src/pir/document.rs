//! The JSON envelope of every PIR file and message: its `format`, its `version`, and its fields.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::document::{self, Document, Mismatch};

const VERSION: u64 = 1;

/// Why a file or message was refused. Each text completes a sentence that begins with its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum FormatError {
    #[error("is not a {format} document: {reason}")]
    Malformed { format: &'static str, reason: String },
    #[error("has format version {found}, newer than this hushmill reads; upgrade it")]
    NewerVersion { found: u64 },
    #[error("uses the scheme {name:?}, which this hushmill does not know; upgrade it")]
    UnknownScheme { name: String },
    #[error("is not signed by this publisher")]
    Signature,
    #[error("breaks a rule of the format: {0}")]
    Rule(&'static str),
}

/// Fails with `rule` unless it `holds`.
pub(super) fn require(holds: bool, rule: &'static str) -> Result<(), FormatError> {
    if holds { Ok(()) } else { Err(FormatError::Rule(rule)) }
}

/// One line of JSON, with its line feed.
pub(super) fn encode(format: &'static str, fields: &impl Serialize) -> Vec<u8> {
    // A key file fits, so growing leaves no copy of a secret behind.
    let mut line = Vec::with_capacity(256);
    serde_json::to_writer(&mut line, &Document { format, version: VERSION, fields })
        .expect("the fields are plain data");
    line.push(b'\n');
    line
}

pub(super) fn check_envelope(format: &'static str, json: &[u8]) -> Result<(), FormatError> {
    let reason = match document::check(json, format, VERSION) {
        Ok(()) => return Ok(()),
        Err(Mismatch::Newer(found)) => return Err(FormatError::NewerVersion { found }),
        Err(Mismatch::Unreadable(error)) => reason_of(&error),
        Err(Mismatch::OtherFormat(found)) => format!("its format is {found:.60?}"),
        Err(Mismatch::VersionZero) => "there is no version 0".to_owned(),
    };
    Err(FormatError::Malformed { format, reason })
}

pub(super) fn decode<T: DeserializeOwned>(
    format: &'static str,
    json: &[u8],
) -> Result<T, FormatError> {
    check_envelope(format, json)?;
    parse(format, json)
}

pub(super) fn parse<T: DeserializeOwned>(
    format: &'static str,
    json: &[u8],
) -> Result<T, FormatError> {
    serde_json::from_slice(json)
        .map_err(|error| FormatError::Malformed { format, reason: reason_of(&error) })
}

/// The error may quote the input, which may come from a server.
fn reason_of(error: &serde_json::Error) -> String {
    error.to_string().chars().filter(|c| !c.is_control()).take(200).collect()
}

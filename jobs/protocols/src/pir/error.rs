//! Why a PIR file or message is refused.

use serde::Deserialize;

use crate::format::FormatError;

/// Why a file or message was refused. Each text completes a sentence that begins with its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DocumentError {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error("is malformed: {reason}")]
    Malformed { reason: String },
    #[error("uses the scheme {name:?}, which this hushmill does not know; upgrade it")]
    UnknownScheme { name: String },
    #[error("is not signed by this publisher")]
    Signature,
    #[error("breaks a rule of the format: {0}")]
    Rule(&'static str),
}

/// Fails with `rule` unless it `holds`.
pub(super) fn require(holds: bool, rule: &'static str) -> Result<(), DocumentError> {
    if holds { Ok(()) } else { Err(DocumentError::Rule(rule)) }
}

/// Reads the fields of a document whose envelope shows it to be public, so the error may quote it.
pub(super) fn parse_public<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, DocumentError> {
    serde_json::from_slice(json).map_err(|error| {
        // The text may come from a server.
        let reason = error.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
        DocumentError::Malformed { reason }
    })
}

//! Why a request is refused.

/// Why a login or a re-up is refused, in the order of the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Rejection {
    #[error("it is not a login or a re-up, or is cut short or damaged")]
    Malformed,
    #[error("its format version is newer than this hushmill reads")]
    NewerVersion,
    #[error("its credential is of another service key")]
    WrongService,
    #[error("it is outside the period in which the subscription is valid")]
    Expired,
    #[error("it was made for another epoch")]
    WrongEpoch,
    #[error("one of its points is off the curve, outside the subgroup, or the identity")]
    InvalidPoint,
    #[error("its proof is false")]
    InvalidProof,
    #[error("the service did not sign its credential")]
    InvalidSignature,
    #[error("its credential is not logged in for the epoch that it would extend")]
    NotLoggedIn,
    #[error("its credential is already in use in one of these epochs")]
    Duplicate,
}

impl Rejection {
    /// Its name in tables and in a server's refusals.
    pub fn verdict(self) -> &'static str {
        match self {
            Self::Malformed | Self::NewerVersion => "malformed",
            Self::WrongService => "wrong_service",
            Self::Expired => "expired",
            Self::WrongEpoch => "wrong_epoch",
            Self::InvalidPoint => "invalid_point",
            Self::InvalidProof => "invalid_proof",
            Self::InvalidSignature => "invalid_signature",
            Self::NotLoggedIn => "not_logged_in",
            Self::Duplicate => "duplicate",
        }
    }
}

//! Where spent tokens and vouchers are recorded.

mod embedded;
#[cfg(test)]
mod frozen;
mod redis;

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use hushmill_protocols::pass::{Application, Need, Rejection, Request, Service, Token};

use super::SetupError;

/// A record outlives its epoch by this much, for servers whose clocks differ or are set back.
const GRACE_MILLIS: u64 = 60_000;

/// Which store an authentication server uses.
#[derive(Clone, Default)]
pub enum StoreChoice {
    /// A file for each key, in that key's folder.
    #[default]
    BesideKey,
    /// A file for each key, in this folder.
    Folder(PathBuf),
    /// The URL of a Redis or Valkey server, which several servers may share.
    Redis(String),
}

impl FromStr for StoreChoice {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(if text.contains("://") { Self::Redis(text.into()) } else { Self::Folder(text.into()) })
    }
}

impl StoreChoice {
    pub(super) fn open(
        &self,
        key_file: &Path,
        service: &Service,
    ) -> Result<Box<dyn Store>, SetupError> {
        let folder = match self {
            Self::Redis(url) => return Ok(Box::new(redis::Shared::open(url)?)),
            Self::Folder(folder) => folder,
            Self::BesideKey => key_file.parent().unwrap_or(key_file),
        };
        let file = folder.join(format!("spent-{:.16}.redb", service.id()));
        Ok(Box::new(embedded::Embedded::open(&file)?))
    }
}

/// One token of a request whose proof holds.
pub(super) struct Claim {
    token: Token,
    need: Need,
    keep_until: u64,
}

impl Claim {
    pub(super) fn all_of(request: &Request<'_>, service: &Service) -> Vec<Self> {
        let ends = (request.epoch() + 1..).map(|epoch| service.period().start_of(epoch));
        let claim = |((token, need), end)| Self { token, need, keep_until: end + GRACE_MILLIS };
        request.tokens().into_iter().zip(request.needs()).zip(ends).map(claim).collect()
    }
}

/// What became of each request.
pub(super) type Outcomes = Vec<Result<(), Rejection>>;

/// Calls block, are atomic, and return only once their changes are recorded.
pub(super) trait Store: Send + Sync {
    /// Takes the requests in order. Each spends all of its tokens, or none.
    fn spend(&self, requests: &[Vec<Claim>], now: u64) -> Result<Outcomes, SetupError>;

    /// Records a voucher as spent. False if it was spent on another applicant.
    fn redeem(&self, application: &Application<'_>, now: u64) -> Result<bool, SetupError>;
}

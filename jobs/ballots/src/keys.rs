//! Reads a campaign's public file and its keys.

use std::path::Path;

use hushmill_protocols::ballots::{
    Campaign, EnrolError, Enroller, EnrollerKey, OperatorKey, TrusteeKey,
};
use hushmill_run::read_secret;
use hushmill_tables::Location;

use crate::BallotsError;

/// Beside the campaign file, and in the ledger.
pub(crate) const OPERATOR_KEY: &str = "operator.key";

/// Over the length of the largest campaign's key.
const KEY_LIMIT: u64 = 64 << 20;

pub(crate) fn read_campaign(file: &Location) -> Result<Campaign, BallotsError> {
    Campaign::from_bytes(file.read(Campaign::MAX_BYTES)?).map_err(BallotsError::format(file))
}

pub(crate) fn read_key(campaign: &Campaign, file: &Path) -> Result<TrusteeKey, BallotsError> {
    let bytes = read_secret(file, KEY_LIMIT)?;
    TrusteeKey::from_bytes(campaign, &bytes).map_err(BallotsError::format(file.display()))
}

pub(crate) fn read_enroller(file: &Location) -> Result<Enroller, BallotsError> {
    Enroller::from_bytes(&file.read(KEY_LIMIT)?).map_err(BallotsError::format(file))
}

pub(crate) fn read_enroller_key(
    campaign: &Campaign,
    file: &Path,
) -> Result<EnrollerKey, BallotsError> {
    let bytes = read_secret(file, KEY_LIMIT)?;
    let key = EnrollerKey::from_bytes(&bytes).map_err(BallotsError::format(file.display()))?;
    if !key.serves(campaign) {
        let problem = format!("{}; a campaign is made with --enroller", EnrolError::OtherEnroller);
        return Err(BallotsError::BadFile { file: file.display().to_string(), problem });
    }
    Ok(key)
}

pub(crate) fn read_operator_key(
    campaign: &Campaign,
    file: &Path,
) -> Result<OperatorKey, BallotsError> {
    let bytes = read_secret(file, KEY_LIMIT)?;
    OperatorKey::from_bytes(campaign, &bytes).map_err(BallotsError::format(file.display()))
}

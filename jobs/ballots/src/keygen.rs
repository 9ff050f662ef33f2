//! `ballots keygen`.

use std::path::{Path, PathBuf};

use hushmill_engine::{Engine, create_private_folder};
use hushmill_protocols::ballots::{OperatorKey, Parameters};
use hushmill_run::{RunError, write_secret};
use hushmill_tables::Location;
use serde::Serialize;

use crate::BallotsError;
use crate::history::History;
use crate::keys::OPERATOR_KEY;
use crate::ledger::Ledger;

/// What `ballots keygen` made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KeygenSummary {
    /// The campaign's id, in hex.
    pub campaign: String,
    /// The public file.
    pub campaign_file: PathBuf,
    /// One key for each trustee.
    pub key_files: Vec<PathBuf>,
    /// The campaign's empty ledger.
    pub ledger: PathBuf,
    /// What the campaign fixes.
    pub parameters: Parameters,
    /// The length of a ballot, without its window's name.
    pub ballot_bytes: usize,
    /// The most ballots in an aggregate.
    pub capacity: u64,
}

/// Deals a campaign into `out`, with its ledger and its trustees' histories. It never replaces one.
pub fn keygen(
    engine: &Engine,
    parameters: &Parameters,
    out: &Path,
) -> Result<KeygenSummary, BallotsError> {
    parameters.check()?;
    let campaign_file = out.join("campaign.pub");
    let key_file = |trustee| out.join(format!("trustee-{trustee}.key"));
    let key_files: Vec<PathBuf> = (1..=parameters.trustees).map(key_file).collect();
    let (operator_file, ledger) = (out.join(OPERATOR_KEY), out.join("ledger"));
    let histories: Vec<PathBuf> = key_files.iter().map(|key| History::beside(key)).collect();
    let files =
        [&key_files[..], &[campaign_file.clone(), operator_file.clone()], &histories].concat();
    if let Some(path) = files.iter().find(|path| path.exists()) {
        return Err(RunError::KeyExists { path: path.display().to_string() }.into());
    } else if Ledger::is_in(&ledger) {
        return Err(BallotsError::LedgerExists { ledger: ledger.display().to_string() });
    }
    engine.require_memory("dealing these keys", dealing_bytes(parameters))?;
    create_private_folder(out)?;
    warn_of_minority(engine, parameters);

    let operator = OperatorKey::generate();
    let (campaign, keys) = engine.install(|| operator.deal(parameters))?;
    for ((key, path), history) in keys.iter().zip(&key_files).zip(&histories) {
        write_secret(path, &key.to_bytes())?;
        History::create(&campaign, history)?;
    }
    write_secret(&operator_file, &operator.to_bytes())?;
    Ledger::create(&ledger, &campaign, Some(&operator))?;
    // The campaign comes last, so that there is never one whose keys were lost.
    Location::from(campaign_file.as_path()).write(campaign.as_bytes())?;
    Ok(KeygenSummary {
        campaign: hex::encode(campaign.id()),
        campaign_file,
        key_files,
        ledger,
        parameters: parameters.clone(),
        ballot_bytes: campaign.ballot_bytes(""),
        capacity: parameters.capacity(),
    })
}

pub(crate) fn warn_of_minority(engine: &Engine, parameters: &Parameters) {
    if 2 * parameters.threshold <= parameters.trustees {
        engine.say(
            "warning: --threshold is not a majority, so two sets of trustees could each open one \
             side of a forked ledger",
        );
    }
}

/// For each element: its polynomial, each trustee's share and verification key, and the public key
/// as dealt, as written and as read back, with room for the points on their way.
fn dealing_bytes(parameters: &Parameters) -> u64 {
    let scalars = u64::from(parameters.threshold + 2 * parameters.trustees);
    parameters.elements() as u64 * (32 * scalars + 6 * 64)
}

//! `ballots init`: starts a ledger or a history, on purpose.

use std::path::{Path, PathBuf};

use hushmill_tables::Location;

use crate::BallotsError;
use crate::history::History;
use crate::keys::{OPERATOR_KEY, read_campaign, read_key, read_operator_key};
use crate::ledger::Ledger;

/// What signs the releases of a new ledger.
#[derive(Clone, Copy, Debug)]
pub enum Signing<'a> {
    /// `operator.key` beside the campaign file, if the campaign pins a key.
    Usual,
    /// This key file.
    Key(&'a Path),
    /// Nothing, so that trustees refuse them. It is for rehearsals and for second opinions.
    Unsigned,
}

/// Starts an empty ledger, and returns its folder. Ballots that have counted will count again.
pub fn init_ledger(
    campaign_file: &Location,
    ledger: Option<&Path>,
    signing: Signing<'_>,
) -> Result<PathBuf, BallotsError> {
    let campaign = read_campaign(campaign_file)?;
    let folder = Ledger::folder_of(ledger, campaign_file)?;
    let beside = |name| campaign_file.as_path().map(|file| file.with_file_name(name));
    let refuse =
        |option, problem: &str| BallotsError::BadOption { option, problem: problem.into() };
    let is_unsigned = matches!(signing, Signing::Unsigned);
    if is_unsigned && !campaign.is_signed() {
        let problem = "would not stop this campaign's trustees, since it pins no operator's key";
        return Err(refuse("unsigned", problem));
    }
    if let Some(usual) =
        beside("ledger").filter(|it| !is_unsigned && Ledger::read(it, &campaign).is_ok())
    {
        return Err(BallotsError::LedgerExists { ledger: usual.display().to_string() });
    }
    let key_file = match signing {
        Signing::Key(file) => Some(file.to_owned()),
        Signing::Usual if campaign.is_signed() => {
            let problem = "must name the operator.key that keygen made, or trustees would refuse \
                           this ledger's releases; for a rehearsal, give --unsigned";
            let usual = beside(OPERATOR_KEY).filter(|file| file.exists());
            Some(usual.ok_or_else(|| refuse("operator-key", problem))?)
        }
        Signing::Usual | Signing::Unsigned => None,
    };
    let key = key_file.map(|file| read_operator_key(&campaign, &file)).transpose()?;
    Ledger::create(&folder, &campaign, key.as_ref())?;
    Ok(folder)
}

/// Starts an empty history for a trustee's key, and returns its file. It knows no earlier release,
/// so it cannot tell a fork of one.
pub(crate) fn init_history(
    campaign: &Location,
    key: &Path,
    history: Option<&Path>,
) -> Result<PathBuf, BallotsError> {
    let campaign = read_campaign(campaign)?;
    read_key(&campaign, key)?;
    let usual = History::beside(key);
    if usual.exists() {
        return Err(BallotsError::HistoryExists { history: usual.display().to_string() });
    }
    let file = history.map_or(usual.clone(), Path::to_owned);
    let stubs = [usual, file.clone()].map(|history| History::stubs_of(&history));
    if let Some(stubs) = stubs.iter().find(|stubs| stubs.exists() && !file.exists()) {
        let problem = "it shows that this key has checked releases, and a new history could endorse \
                       their ballots again; restore the history, or have the key rebuilt with \
                       `hushmill ballots ceremony repair`";
        return Err(BallotsError::BadFile {
            file: stubs.display().to_string(),
            problem: problem.into(),
        });
    }
    History::create(&campaign, &file)?;
    Ok(file)
}

//! `billed-empty.json` in a ledger: the nights before the campaign's first that a final invoice
//! has covered. Their windows never closed, so only this keeps late input from adding to it.

use std::path::{Path, PathBuf};

use hushmill_engine::read_versioned;
use hushmill_tables::Location;
use serde::{Deserialize, Serialize};

use super::job_file::{Job, Night};
use crate::BallotsError;
use crate::ledger::Ledger;

const VERSION: u64 = 1;

/// The dates are in the form YYYY-MM-DD, so they compare as text.
#[derive(PartialEq, Serialize, Deserialize)]
struct BilledEmpty {
    version: u64,
    from: String,
    /// The first night that had input, which is not among them.
    first: String,
    /// That of the job file, at the time.
    first_date: Option<String>,
}

fn file_in(ledger: &Path) -> PathBuf {
    ledger.join("billed-empty.json")
}

fn read(file: &Path) -> Result<Option<BilledEmpty>, BallotsError> {
    Ok(file.exists().then(|| read_versioned(file, VERSION)).transpose()?)
}

/// Records that a final invoice began at `from`, before the campaign's `first` night.
pub(super) fn record(job: &Job, last: &Night, from: &str, first: &str) -> Result<(), BallotsError> {
    let first_date = first_date_of(job, last);
    if from >= first || first_date.as_deref() >= Some(first) {
        return Ok(());
    }
    let file = file_in(&Ledger::folder_of(last.verify.ledger.as_deref(), &last.verify.campaign)?);
    let old = read(&file)?;
    let from = old.as_ref().map_or(from, |old| from.min(&old.from)).to_owned();
    let new = BilledEmpty { version: VERSION, from, first: first.to_owned(), first_date };
    if old.as_ref() != Some(&new) {
        Location::from(file).write(&serde_json::to_vec(&new).expect("it is plain data"))?;
    }
    Ok(())
}

/// Refuses to count a night that has been billed as empty, unless `first_date` has since been moved
/// to take it in.
pub(super) fn require_unbilled(
    job: &Job,
    night: &Night,
    ledger: &Ledger,
) -> Result<(), BallotsError> {
    let Some(BilledEmpty { from, first, first_date, .. }) = read(&file_in(ledger.folder()))? else {
        return Ok(());
    };
    let date = night.date.to_string();
    let is_moved = first_date_of(job, night).is_some_and(|now| Some(now) != first_date);
    if date < from || date >= first || is_moved {
        return Ok(());
    }
    Err(job.refuse(format!(
        "{date} now has input, but a final invoice has billed it as empty; to count it, move \
         first_date to that night or earlier and make the invoice again; to leave it, set \
         first_date = {first}"
    )))
}

fn first_date_of(job: &Job, night: &Night) -> Option<String> {
    job.first_date(night.date).map(|date| date.to_string())
}

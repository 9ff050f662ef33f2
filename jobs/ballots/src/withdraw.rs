//! `ballots withdraw`: takes the ledger's latest run back.

use std::fs;
use std::path::{Path, PathBuf};

use hushmill_protocols::ballots::Campaign;
use hushmill_run::{RunError, RunFolder};
use hushmill_tables::Location;
use serde::Serialize;

use crate::history::{self, History};
use crate::keys::read_campaign;
use crate::ledger::{Entry, Ledger, State};
use crate::shares::{self, Arrival};
use crate::{BallotsError, VerifyDetails, endorsements, nights, pin, release};

/// What was taken from the ledger.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct WithdrawSummary {
    /// The run's id.
    pub run: String,
    /// The windows that it had closed, which are open again.
    pub closed: Vec<String>,
    /// The ballots that may now count again.
    pub forgotten: u64,
    /// Whether it had a release that was not found in this deployment, and so not deleted.
    pub stray_release: bool,
}

/// Takes back the ledger's latest run, named by its folder or its id, and deletes its release.
///
/// It refuses if it can see that a trustee has opened the release. If one did so unseen, that
/// trustee refuses every later release, as a fork.
pub(crate) fn withdraw(
    run: &str,
    campaign_file: &Location,
    ledger: Option<&Path>,
) -> Result<WithdrawSummary, BallotsError> {
    let refuse = |reason: String| Err(BallotsError::CannotWithdraw { run: run.to_owned(), reason });
    let (folder, campaign) =
        (Ledger::folder_of(ledger, campaign_file)?, read_campaign(campaign_file)?);
    let mut ledger = Ledger::lock(&folder, &campaign)?;
    let mut places = Vec::new();
    let mut id = Some(run.to_owned());
    if !ledger.entries().iter().any(|entry| entry.run == run) {
        places.push(Location::parse(run)?);
        id = open_output(&places[0], &ledger)?.map(|it| it.run()).transpose()?.flatten();
    }
    let entry = ledger.entries().iter().find(|entry| Some(&entry.run) == id.as_ref()).cloned();
    let (Some(entry), Some(latest)) = (entry, ledger.entries().last()) else {
        return refuse(format!("the ledger {} has no such run", folder.display()));
    };
    if entry.run != latest.run {
        return refuse(format!("later runs build on it; withdraw {} first", latest.run));
    } else if entry.state == State::Sealed {
        return refuse("it closed a window whose records have since been deleted".to_owned());
    } else if let Some(owner) = ledger.other_owner(&entry) {
        return refuse(format!(
            "its output belongs to the ledger {owner}, of which this one is a copy; withdraw it \
             there, or remove that ledger if this one has taken its place"
        ));
    }

    // The folder that was named may be a copy of the one that the run wrote.
    let is_own = entry.home.is_some();
    places.extend(entry.out.as_deref().filter(|_| is_own).map(Location::parse).transpose()?);
    places.dedup_by_key(|it| true_name(it));
    let mut outputs = Vec::new();
    for place in places {
        // A folder may hold another run by now, which must be left alone.
        if let Some(output) = open_output(&place, &ledger)?
            && output.run()? == id
        {
            outputs.push((output, place));
        }
    }
    // A ledger of version 1 may not delete the folder that it names, but it can look there.
    let recorded = entry.out.as_deref().map(Location::parse).transpose()?;
    let recorded = recorded.filter(|out| {
        RunFolder::summary_in::<VerifyDetails>(out).is_ok_and(|it| it.map(|it| it.run) == id)
    });
    let folders: Vec<&Location> = outputs.iter().map(|(_, out)| out).chain(&recorded).collect();
    if let Some(sign) = sign_of_opening(&entry, &campaign, campaign_file, &folders)? {
        return refuse(format!("a trustee has opened its release or endorsed it, as {sign} shows"));
    } else if entry.night.as_ref().is_some_and(|night| night.tallied && !entry.closed.is_empty()) {
        return refuse("it closed a window, whose night may have been billed as final".to_owned());
    }
    for out in folders.iter().filter(|_| entry.night.is_none() && entry.release.is_some()) {
        if nights::reports_counts(out, &entry.run)?.is_some() {
            let cure = "run its job file once, so that the ledger learns where its shares arrive";
            return refuse(format!("an earlier hushmill made it as a night; {cure}"));
        }
    }

    ledger.mark_latest(State::Withdrawing)?;
    for (output, _) in &outputs {
        output.unpublish(release::FOLDER)?;
        output.mark_withdrawn()?;
        output.discard_work()?;
    }
    // It has no release, so its table has no rows, and would be in the way of the next one.
    if let Some(night) = entry.night.as_ref().filter(|night| night.tallied && !outputs.is_empty()) {
        Location::parse(&night.counts)?.remove()?;
    }
    ledger.forget_latest()?;
    let (forgotten, stray_release) =
        (entry.accepted(), entry.release.is_some() && outputs.is_empty());
    Ok(WithdrawSummary { run: entry.run, closed: entry.closed, forgotten, stray_release })
}

fn true_name(place: &Location) -> Result<PathBuf, String> {
    place.as_path().and_then(|path| path.canonicalize().ok()).ok_or(place.to_string())
}

/// Locks a run's folder, if it is there.
fn open_output(out: &Location, ledger: &Ledger) -> Result<Option<RunFolder>, RunError> {
    let is_there = out.as_path().is_none_or(Path::is_dir);
    is_there.then(|| RunFolder::open(out, &ledger.scratch())).transpose()
}

/// Counts, a share or an endorsement where the job looks for one, or a trustee's history beside the campaign file.
fn sign_of_opening(
    entry: &Entry,
    campaign: &Campaign,
    campaign_file: &Location,
    folders: &[&Location],
) -> Result<Option<String>, BallotsError> {
    let Some(digest) = &entry.release else { return Ok(None) };
    if let Some(night) = &entry.night {
        if night.tallied {
            return Ok(Some(night.counts.clone()));
        }
        let inboxes = night.inboxes.iter().map(|inbox| Location::parse(inbox));
        let arrivals = Arrival::all_in(campaign, &inboxes.collect::<Result<Vec<_>, _>>()?)?;
        if let Some(share) = arrivals.iter().find(|share| share.is_of(digest)) {
            return Ok(Some(share.file.to_string()));
        }
    }
    for out in folders {
        let (shares, pin) = (out.join(shares::FOLDER), out.join(release::FOLDER).join(pin::FILE));
        for folder in [shares, out.join(release::FOLDER).join(endorsements::FOLDER)] {
            if let Some(name) = folder.list()?.first() {
                return Ok(Some(folder.join(name).to_string()));
            }
        }
        if pin.exists()? {
            return Ok(Some(pin.to_string()));
        } else if nights::reports_counts(out, &entry.run)? == Some(true) {
            return Ok(Some(out.join(nights::REPORT).to_string()));
        }
    }
    let beside = campaign_file.as_path().and_then(|it| fs::read_dir(it.with_file_name(".")).ok());
    let files = beside.into_iter().flatten().flatten().map(|found| found.path());
    let mut histories =
        files.filter(|file| file.extension().is_some_and(|it| it == history::EXTENSION));
    let opened =
        histories.find(|file| History::read(file).is_ok_and(|it| it.releases.contains(digest)));
    Ok(opened.map(|file| file.display().to_string()))
}

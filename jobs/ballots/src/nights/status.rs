//! `ballots status`: each night's state, and what is awaited, held and expired. It changes nothing.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use chrono::NaiveDate;
use hushmill_protocols::ballots::Campaign;
use hushmill_run::RunFolder;

use super::calendar::{Calendar, adopt_runs, intake_of, record_at, runs_of};
use super::campaign_status::{CampaignStatus, NightState, NightStatus, OtherRelease, RunStatus};
use super::dates::date_of;
use super::job_file::{Job, Night};
use super::opening::{arrivals, places_of};
use super::report_text::bucket_lines;
use super::run_report::RunReport;
use super::{belonging, metrics};
use crate::endorsements::Endorsements;
use crate::keys::read_campaign;
use crate::ledger::Ledger;
use crate::{BallotsError, VerifyDetails, release};

/// Shows the nights up to `date`, or else up to the latest that has input or a run, and writes
/// `metrics` for Prometheus.
pub(crate) fn status(
    job: &Job,
    date: Option<&str>,
    metrics: Option<&Path>,
) -> Result<CampaignStatus, BallotsError> {
    let mut status = of_job(job, date_of("date", date)?)?;
    while date.is_none() && status.nights.pop_if(|it| it.state == NightState::NoInput).is_some() {}
    if let Some(file) = metrics {
        metrics::write(file, &status, None)?;
    }
    Ok(status)
}

pub(super) fn of_job(job: &Job, until: NaiveDate) -> Result<CampaignStatus, BallotsError> {
    let night = job.night(until)?.verify;
    let campaign = read_campaign(&night.campaign)?;
    let folder = Ledger::folder_of(night.ledger.as_deref(), &night.campaign)?;
    let mut ledger = Ledger::read(&folder, &campaign)?;
    adopt_runs(job, &mut ledger)?;
    // A night's patience runs out by the latest night of all, not of those that are asked about.
    let recorded = ledger.entries().iter().filter_map(|it| it.night.as_ref()?.date.parse().ok());
    let latest = recorded.fold(until, NaiveDate::max);
    let calendar = Calendar::survey(job, &ledger, latest, false)?;
    // A run beside this one records before it publishes, so a second look at the ledger has it.
    if belonging::require_every_run(&calendar, &ledger).is_err() {
        ledger = Ledger::read(&folder, &campaign)?;
        adopt_runs(job, &mut ledger)?;
        belonging::require_every_run(&calendar, &ledger)?;
    }
    of_calendar(&calendar, &campaign, &ledger)
}

pub(super) fn of_calendar(
    calendar: &Calendar<'_>,
    campaign: &Campaign,
    ledger: &Ledger,
) -> Result<CampaignStatus, BallotsError> {
    let nights = calendar.nights.values().map(|night| of_night(calendar, campaign, ledger, night));
    let (mut held, mut expired, mut other_releases) = (Vec::new(), Vec::new(), Vec::new());
    for window in ledger.open_windows() {
        held.extend(ledger.held(window)?.by_bucket(window));
    }
    for entry in ledger.entries() {
        expired.extend(ledger.expired(entry)?);
        if let (Some(folder), Some(_), None) = (entry.out.clone(), &entry.release, &entry.night) {
            let windows = entry.windows.iter().map(|it| it.window.clone()).collect();
            other_releases.push(OtherRelease { folder, windows });
        }
    }
    Ok(CampaignStatus {
        campaign: hex::encode(campaign.id()),
        threshold: campaign.parameters().threshold,
        nights: nights.collect::<Result<_, _>>()?,
        held,
        expired,
        other_releases,
    })
}

fn of_night(
    calendar: &Calendar<'_>,
    campaign: &Campaign,
    ledger: &Ledger,
    night: &Night,
) -> Result<NightStatus, BallotsError> {
    let places = runs_of(ledger, night);
    let runs =
        (1..).zip(&places).map(|(number, &place)| of_run(campaign, ledger, night, number, place));
    let runs = runs.collect::<Result<Vec<_>, _>>()?;
    let mut uncounted_files = Vec::new();
    if calendar.has_files(night) {
        let files = calendar.uncounted(night, ledger, &[])?.files;
        uncounted_files.extend(files.files().iter().map(|file| file.name().to_owned()));
    }
    // A job that closes no window could never call a night final otherwise.
    let can_grow =
        !night.verify.close.is_empty() && (calendar.is_in_scope(night) || !runs.is_empty());
    let read = night.verify.windows.iter().filter(|_| can_grow);
    let mut open_windows: BTreeSet<String> =
        read.filter(|it| !ledger.is_closed(it)).cloned().collect();
    open_windows.extend(calendar.to_close(night, ledger));

    let state = if !uncounted_files.is_empty() {
        let attempt = RunFolder::summary_in::<VerifyDetails>(&night.out(runs.len() + 1))?;
        match attempt {
            Some(attempt) if attempt.status.is_stopped() => NightState::Stopped,
            _ => NightState::Uncounted,
        }
    } else if runs.is_empty() {
        NightState::NoInput
    } else if runs.iter().any(|run| run.counts.is_none()) {
        NightState::Waiting
    } else if open_windows.is_empty() {
        NightState::Final
    } else {
        NightState::Open
    };
    let is_given_up = open_windows.is_empty() && !calendar.is_awaited(night, ledger);
    let intake = intake_of(ledger, night);
    Ok(NightStatus {
        date: night.date.to_string(),
        state,
        is_final: state == NightState::Final || state == NightState::NoInput && is_given_up,
        rows: intake.rows,
        rejected: intake.rejected,
        too_late: intake.too_late,
        released: places.iter().map(|&place| record_at(ledger, place).released).sum(),
        uncounted_files,
        open_windows: open_windows.into_iter().collect(),
        runs,
    })
}

fn of_run(
    campaign: &Campaign,
    ledger: &Ledger,
    night: &Night,
    number: usize,
    place: usize,
) -> Result<RunStatus, BallotsError> {
    let (entry, record) = (&ledger.entries()[place], record_at(ledger, place));
    let (mut awaited_trustees, mut awaited_endorsements) = (Vec::new(), Vec::new());
    if let Some(digest) = entry.release.as_ref().filter(|_| !record.tallied) {
        let mut shares = arrivals(campaign, ledger, entry, night, number)?;
        shares.retain(|share| share.is_of(digest));
        let present: Vec<u32> = shares.iter().filter_map(|it| Some(it.header?.trustee)).collect();
        awaited_trustees
            .extend((1..=campaign.parameters().trustees).filter(|it| !present.contains(it)));
        let (folder, places) = (night.out(number).join(release::FOLDER), places_of(night, number));
        awaited_endorsements =
            Endorsements::find_in(campaign, (&folder, digest), &places)?.awaited(campaign);
    }
    let RunReport { folder, inbox, .. } = RunReport::new(night, number, None);
    Ok(RunStatus {
        run: entry.run.clone(),
        folder,
        release: entry.release.clone(),
        counts: record.tallied.then(|| record.counts.clone()),
        inbox,
        awaited_trustees,
        awaited_endorsements,
    })
}

impl NightStatus {
    /// What it waits for, or has lost.
    fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if let [first, rest @ ..] = &self.uncounted_files[..] {
            remarks.push(format!("{} file(s) to count, such as {first}", rest.len() + 1));
        }
        for run in self.runs.iter().filter(|run| run.counts.is_none()) {
            let RunStatus { folder, inbox, awaited_trustees, awaited_endorsements, .. } = run;
            let lack = match awaited_endorsements.is_empty() {
                true => format!("no share of trustees {awaited_trustees:?}"),
                false => format!("no endorsement of trustees {awaited_endorsements:?}"),
            };
            remarks.push(format!("{folder}/release has no counts; {inbox} has {lack}"));
        }
        if self.state == NightState::Open {
            remarks
                .push(format!("late ballots of {} can still count", self.open_windows.join(", ")));
        } else if self.state == NightState::NoInput && !self.is_final {
            remarks.push("its input is awaited".to_owned());
        }
        if self.too_late > 0 {
            remarks.push(format!("{} row(s) came too late, and expired", self.too_late));
        }
        remarks
    }
}

impl fmt::Display for NightStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { date, rows, rejected, released, .. } = self;
        write!(f, "{date}  {:<10}{rows:>12}{rejected:>12}{released:>12}", self.state.name())?;
        self.remarks().iter().try_for_each(|remark| write!(f, "\n            {remark}"))
    }
}

/// The heading of a list of nights.
pub(super) const HEADING: &str = "night       state             rows    rejected    released";

impl fmt::Display for CampaignStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{HEADING}")?;
        self.nights.iter().try_for_each(|night| write!(f, "\n{night}"))?;
        write!(
            f,
            "{}{}",
            bucket_lines("Held", &self.held),
            bucket_lines("Expired", &self.expired)
        )?;
        self.other_releases
            .iter()
            .try_for_each(|other| write!(f, "\nIn no night: the release in {}", other.folder))
    }
}

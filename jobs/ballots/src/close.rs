//! `ballots close`: ends windows, and releases what their thin buckets make when pooled.

use std::path::Path;

use hushmill_engine::Engine;
use hushmill_protocols::ballots::{Campaign, CastError, is_window_name};
use hushmill_run::new_run_id;
use hushmill_tables::Location;
use serde::Serialize;

use crate::keys::read_campaign;
use crate::ledger::{BucketBallots, Entry, Ledger, State};
use crate::verify::{Closing, close_in_a_run, sorted};
use crate::{BallotsError, Verify};

/// What closing some windows did.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct CloseSummary {
    /// The closing's id. `None` if there was nothing to do.
    pub run: Option<String>,
    /// The windows that it closed.
    pub closed: Vec<String>,
    /// The held ballots that it pooled and released.
    pub released: u64,
    /// The held ballots that will now never be released.
    pub expired: u64,
    /// Their buckets.
    pub expired_buckets: Vec<BucketBallots>,
}

/// Closes windows, so that no more of their ballots count. What they hold is pooled and released
/// in `out`, or expires if even the pool has too few clients.
pub(crate) fn close(
    engine: &Engine,
    campaign_file: &Location,
    ledger: Option<&Path>,
    windows: &[String],
    out: Option<&Location>,
) -> Result<CloseSummary, BallotsError> {
    if !windows.iter().all(|window| is_window_name(window)) {
        return Err(CastError::Window.into());
    }
    let campaign = read_campaign(campaign_file)?;
    let mut ledger = Ledger::lock(&Ledger::folder_of(ledger, campaign_file)?, &campaign)?;
    ledger.settle()?;
    let mut closed = sorted(windows);
    closed.retain(|window| !ledger.is_closed(window));
    if closed.is_empty() {
        return Ok(CloseSummary::default());
    }
    let Some(out) = out else {
        return close_unless_pooled(&mut ledger, &campaign, &closed)?.ok_or_else(|| {
            let problem = "must name a folder for the release, since the held ballots have enough \
                           clients between them to count; with a job file, use `hushmill run \
                           --close-all` instead, so that invoices have them";
            BallotsError::BadOption { option: "out", problem: problem.to_owned() }
        });
    };
    let mut job = Verify::of_windows(campaign_file.clone(), closed.clone(), out.clone());
    job.close.clone_from(&closed);
    let run = close_in_a_run(engine, &job, &mut ledger)?;
    let (flow, expired_buckets) = (run.details.flow, run.details.expired_buckets);
    let (released, expired) = (flow.released, flow.expired);
    Ok(CloseSummary { run: Some(run.run), closed, released, expired, expired_buckets })
}

/// Closes open windows with no run. `None`, and nothing done, if they have something to release.
pub(crate) fn close_unless_pooled(
    ledger: &mut Ledger,
    campaign: &Campaign,
    windows: &[String],
) -> Result<Option<CloseSummary>, BallotsError> {
    let mut expired_buckets = Vec::new();
    for window in windows {
        let closing = Closing::of(ledger, campaign.parameters(), window, &ledger.held(window)?)?;
        if !closing.pools.is_empty() {
            return Ok(None);
        }
        expired_buckets.extend(closing.expired);
    }
    let run = new_run_id();
    ledger.commit(Entry {
        run: run.clone(),
        state: State::Published,
        out: None,
        home: None,
        origin: None,
        release: None,
        released_windows: Vec::new(),
        inputs: None,
        windows: Vec::new(),
        closed: windows.to_vec(),
        expired: ledger.write_expired(&run, &expired_buckets)?,
        night: None,
    })?;
    let expired = expired_buckets.iter().map(|bucket| bucket.ballots).sum();
    let closed = windows.to_vec();
    Ok(Some(CloseSummary { run: Some(run), closed, released: 0, expired, expired_buckets }))
}

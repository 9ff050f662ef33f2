//! `ballots audit`: checks published counts from public files alone, and sums from their ballots.

use std::collections::BTreeSet;

use hushmill_engine::Engine;
use hushmill_protocols::ballots::Campaign;
use hushmill_run::discover;
use hushmill_tables::{Column, ReadOptions};
use serde::Serialize;

use crate::BallotsError;
use crate::counts::COLUMNS;
use crate::keys::read_campaign;
use crate::release::ReleaseReader;
use crate::table::for_each_record;
use crate::tally::{Opening, Tally, TallySummary};
use crate::totals::Totals;
use crate::verify::{Recount, recount};

/// Check published counts from public files alone, and with --ballots check the sums too
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots audit run/release --campaign keys/campaign.pub \
    --shares trustee-1.share --counts counts.csv --ballots ballots"
)]
#[command(mut_arg("shares", |it| it.required(false).requires("counts")))]
pub struct Audit {
    #[command(flatten)]
    files: Tally,
    /// The published table
    #[arg(long, value_name = "TABLE", required_unless_present = "ballots", requires = "shares")]
    pub(crate) counts: Option<String>,
    /// Tables that have the release's ballots, which are verified and added again
    #[arg(long, value_name = "INPUT", num_args = 1..)]
    ballots: Vec<String>,
    /// Check the sum of only this aggregate, counted from 0 in the manifest
    #[arg(long, value_name = "N", requires = "ballots")]
    aggregate: Option<usize>,
}

/// What `ballots audit` found to be right.
#[derive(Serialize)]
pub(crate) struct AuditSummary {
    /// What the release decrypts to, if counts were given.
    #[serde(flatten)]
    pub(crate) counts: Option<TallySummary>,
    /// The sums, if ballots were given.
    pub(crate) recounted: Option<Recount>,
}

impl Audit {
    /// The sums come first, since a false one may not decrypt at all.
    pub(crate) fn check(&self, engine: &Engine) -> Result<AuditSummary, BallotsError> {
        let campaign = read_campaign(&self.files.campaign)?;
        let release = ReleaseReader::open(&campaign, &self.files.release)?;
        let recount = || recount(engine, &campaign, &release, &self.ballots, self.aggregate);
        let recounted = (!self.ballots.is_empty()).then(recount).transpose()?;
        let check =
            |counts: &String| check_counts(engine, &self.files, &campaign, &release, counts);
        Ok(AuditSummary { counts: self.counts.as_ref().map(check).transpose()?, recounted })
    }
}

/// What names a row, as a message shows it.
fn key_of([window, bucket, ad, counter]: [&str; 4], further: &[(&str, Option<&str>)]) -> String {
    let mut key = format!("window {window:?}, bucket {bucket:?}, ad {ad:?}, counter {counter:?}");
    for (column, value) in further {
        key += &format!(", {column} {:?}", value.unwrap_or_default());
    }
    key
}

/// Checks every share's proof, and that the table `counts` holds exactly what the release
/// decrypts to, in any order. It may leave out the further columns, but not change them.
///
/// That proves the decryption; it does not prove which ballots were summed.
pub(crate) fn audit(
    engine: &Engine,
    job: &Tally,
    counts: &str,
) -> Result<TallySummary, BallotsError> {
    let campaign = read_campaign(&job.campaign)?;
    let release = ReleaseReader::open(&campaign, &job.release)?;
    check_counts(engine, job, &campaign, &release, counts)
}

fn check_counts(
    engine: &Engine,
    job: &Tally,
    campaign: &Campaign,
    release: &ReleaseReader<'_>,
    counts: &str,
) -> Result<TallySummary, BallotsError> {
    let opening = Opening::new(engine, job, campaign, release)?;
    let further = opening.further_columns();
    let mut totals = Totals::new(engine);
    let (mut places, mut first) = (0, None);
    let mut differs = |how: String| {
        places += 1;
        first.get_or_insert(how);
    };

    let [window, bucket, ad, counter, _] = COLUMNS.map(Column::text);
    // Clients choose their buckets, which must be read exactly.
    let options =
        ReadOptions::new(&[window, bucket.exact(), ad, counter, Column::integer(COLUMNS[4])]);
    // The places of the further columns that the table has.
    let mut kept: Option<Vec<usize>> = None;
    let windows = BTreeSet::from_iter(release.windows());
    let files = discover(engine, &[counts.to_owned()])?;
    for_each_record(&files, &options.other_columns_as_text(), |record| {
        if !windows.contains(record.text(0)?) {
            record.check_window(record.text(0)?, windows.iter().copied())?;
        }
        let is_kept = |&place: &usize| record.column(&further[place]).is_some();
        let mut values = Vec::new();
        for &place in
            kept.get_or_insert_with(|| (0..further.len()).filter(is_kept).collect()).iter()
        {
            values.push((further[place].as_str(), record.named(&further[place])?));
        }
        let names = [record.text(0)?, record.text(1)?, record.text(2)?, record.text(3)?];
        let (key, published) = (key_of(names, &values), record.integer(4)?);
        if published < 0 {
            differs(format!("{key} has a negative count"));
        }
        Ok(totals.add(key, [0, published])?)
    })?;
    let (summary, _) = opening.for_each_bucket(engine, |bucket| {
        for ((ad, counter), &count) in &bucket.counts {
            let all: Vec<_> = bucket.values.iter().chain(&ad.values).collect();
            let named = |&place: &usize| (further[place].as_str(), all[place].as_deref());
            let values: Vec<_> = kept.iter().flatten().map(named).collect();
            let key = key_of([bucket.window, bucket.bucket, &ad.name, counter], &values);
            totals.add(key, [count as i64, 0])?;
        }
        Ok(())
    })?;

    totals.for_each(|key, [decrypted, published]| {
        if decrypted != published {
            differs(format!("{key} is published as {published} and decrypts to {decrypted}"));
        }
        Ok::<_, BallotsError>(())
    })?;
    match first {
        Some(first) => Err(BallotsError::WrongCounts { file: counts.to_owned(), places, first }),
        None => Ok(summary),
    }
}

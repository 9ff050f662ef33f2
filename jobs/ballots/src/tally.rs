//! `ballots tally`: combines shares, decodes the counters and names the ads.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use hushmill_dlog::PackedDecoder;
use hushmill_engine::Engine;
use hushmill_protocols::ballots::{AggregateEntry, Campaign, Vote};
use hushmill_tables::Location;
use serde::{Deserialize, Serialize};

use crate::BallotsError;
use crate::catalog::{Ad, Catalog};
use crate::counts::{BucketCounts, CountsWriter, further_columns};
use crate::keys::read_campaign;
use crate::pin::Pin;
use crate::release::ReleaseReader;
use crate::shares::Shares;

const TOP_ADS: usize = 10;

/// The public files that counts follow from: the arguments of [`tally`] and the audit.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Tally {
    /// RUN/release
    #[arg(value_name = "RELEASE", value_parser = Location::parse)]
    pub release: Location,
    /// campaign.pub
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub campaign: Location,
    /// The trustees' shares
    #[arg(long, value_name = "FILE", required = true, num_args = 1.., value_parser = Location::parse)]
    pub shares: Vec<Location>,
    /// A table of slot and ad [default: the one that the release was tallied with, if any]
    #[arg(long, value_name = "TABLE")]
    pub catalog: Option<String>,
    /// A table from `dlog table`, which speeds up counts that are large in several lanes
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
}

/// One counter of one ad, over all windows and buckets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AdCount {
    pub ad: String,
    pub counter: String,
    pub count: u64,
}

/// What a release decrypted to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TallySummary {
    /// The release's digest, in hex.
    pub release: String,
    /// Its aggregates.
    pub aggregates: usize,
    /// Their ballots.
    pub ballots: u64,
    /// The rows of counts.
    pub rows: u64,
    /// The sum of each counter.
    pub votes: BTreeMap<String, u64>,
    /// The votes for slots that the catalog leaves empty, which are counted as `(slot N)`.
    pub unnamed_votes: u64,
    /// The largest counts.
    pub top: Vec<AdCount>,
    /// The trustees whose every proof held.
    pub trustees: Vec<u32>,
    /// What was wrong with each share that was left out.
    pub rejected_shares: Vec<String>,
}

/// Writes the counts of a release to `out`, and pins their catalog in the release. A wrong share
/// is named, and left out if enough remain.
pub(crate) fn tally(
    engine: &Engine,
    job: &Tally,
    out: &Location,
) -> Result<TallySummary, BallotsError> {
    let campaign = read_campaign(&job.campaign)?;
    let release = ReleaseReader::open(&campaign, &job.release)?;
    let opening = Opening::new(engine, job, &campaign, &release)?;
    let mut table = CountsWriter::create(out, &opening.further_columns())?;
    let (summary, used) = opening.for_each_bucket(engine, |it| Ok(table.write(it)?))?;

    // Only a catalog that is given anew can take the place of one whose table has been deleted.
    if let Some(pin) =
        Pin::read(&release)?.filter(|pin| pin.catalog == used || pin.stands(&release))
    {
        if pin.catalog.is_some() && pin.catalog != used {
            let counts = pin.counts.unwrap_or_default();
            return Err(BallotsError::OtherCatalog { release: release.folder.to_string(), counts });
        }
        table.finish()?;
        return Ok(summary);
    }
    // Whoever tallies a published release may have no right to write there.
    let write_pin = || {
        if let Err(error) = Pin::write(&release, out, used) {
            engine.say(&format!("the catalog is not pinned: {error}"));
        }
    };
    // A kill must leave no counts without their pin, and a refused table no pin.
    if out.exists().unwrap_or(false) {
        table.finish()?;
        write_pin();
    } else {
        write_pin();
        table.finish()?;
    }
    Ok(summary)
}

/// A release, with the catalog that names its slots.
pub(crate) struct Opening<'a> {
    job: &'a Tally,
    campaign: &'a Campaign,
    release: &'a ReleaseReader<'a>,
    catalog: Option<Catalog>,
}

impl<'a> Opening<'a> {
    pub(crate) fn new(
        engine: &Engine,
        job: &'a Tally,
        campaign: &'a Campaign,
        release: &'a ReleaseReader<'a>,
    ) -> Result<Self, BallotsError> {
        let windows = release.manifest.aggregates.iter().map(|entry| entry.window.as_str());
        let catalog = match &job.catalog {
            Some(file) => Some(Catalog::read(engine, file, campaign.parameters(), windows)?),
            None => Pin::read(release)?.and_then(|pin| pin.catalog),
        };
        Ok(Self { job, campaign, release, catalog })
    }

    pub(crate) fn further_columns(&self) -> Vec<String> {
        let of_catalog = self.catalog.as_ref().map_or(&[][..], |catalog| &catalog.columns);
        further_columns(&self.release.manifest.bucket_columns, of_catalog)
    }

    /// Gives `visit` the counts of each window and bucket. Also returns the part of the catalog
    /// that had votes.
    pub(crate) fn for_each_bucket(
        &self,
        engine: &Engine,
        mut visit: impl FnMut(&BucketCounts<'_>) -> Result<(), BallotsError>,
    ) -> Result<(TallySummary, Option<Catalog>), BallotsError> {
        let Self { job, campaign, release, .. } = *self;
        let (parameters, entries) = (campaign.parameters(), &release.manifest.aggregates);
        let mut shares = Shares::open(campaign, release, &job.shares)?;
        let mut decoder = PackedDecoder::new(
            engine,
            parameters.lanes,
            parameters.lane_bits,
            job.table.as_deref(),
        )?;
        let mut summary =
            TallySummary { release: hex::encode(release.digest), ..TallySummary::default() };
        let mut used = self.catalog.as_ref().map(Catalog::emptied);
        let mut totals: HashMap<(String, &str), u64> = HashMap::new();
        let progress = engine.progress("tally", "aggregates", Some(entries.len() as u64));

        for of_bucket in entries.chunk_by(|a, b| a.window == b.window && a.bucket == b.bucket) {
            let AggregateEntry { window, bucket, bucket_values, .. } = &of_bucket[0];
            let mut by_vote: BTreeMap<Vote, u64> = BTreeMap::new();
            for entry in of_bucket {
                engine.check_cancelled()?;
                let opened = shares.open_aggregate(engine, summary.aggregates)?;
                let plaintexts =
                    decoder.decode(&opened, entry.ballots * u64::from(parameters.votes))?;
                for (vote, count) in unpack(campaign, entry, &plaintexts)? {
                    *by_vote.entry(vote).or_default() += count;
                }
                summary.aggregates += 1;
                summary.ballots += entry.ballots;
                progress.advance(1);
            }
            let mut counts = BTreeMap::new();
            for (Vote { slot, counter }, count) in by_vote {
                let ad = match self.catalog.as_ref().zip(used.as_mut()) {
                    None => Ad { name: slot.to_string(), values: Vec::new() },
                    Some((catalog, used)) if let Some(ad) = catalog.ad(window, slot) => {
                        used.insert(window, slot, ad);
                        ad.clone()
                    }
                    Some((catalog, _)) => {
                        summary.unnamed_votes += count;
                        Ad {
                            name: format!("(slot {slot})"),
                            values: vec![None; catalog.columns.len()],
                        }
                    }
                };
                let counter = parameters.counters[counter as usize].as_str();
                *totals.entry((ad.name.clone(), counter)).or_default() += count;
                *counts.entry((ad, counter)).or_default() += count;
            }
            summary.rows += counts.len() as u64;
            let values = [&bucket_values[..], &[Some(summary.release.clone())][..]].concat();
            visit(&BucketCounts { window, bucket, values, counts })?;
        }

        add_totals(&mut summary, totals);
        summary.trustees = shares.trustees().into_iter().collect();
        summary.rejected_shares = shares.rejected;
        Ok((summary, used))
    }
}

/// `totals` are by ad and counter.
fn add_totals(summary: &mut TallySummary, totals: HashMap<(String, &str), u64>) {
    let mut totals: Vec<_> = totals.into_iter().map(|(key, count)| (Reverse(count), key)).collect();
    for (Reverse(count), (_, counter)) in &totals {
        *summary.votes.entry((*counter).to_owned()).or_default() += count;
    }
    totals.sort_unstable();
    for (Reverse(count), (ad, counter)) in totals.into_iter().take(TOP_ADS) {
        summary.top.push(AdCount { ad, counter: counter.to_owned(), count });
    }
}

/// An aggregate's counts, which are all found and no more than its ballots could hold.
fn unpack(
    campaign: &Campaign,
    entry: &AggregateEntry,
    plaintexts: &[Option<u64>],
) -> Result<Vec<(Vote, u64)>, BallotsError> {
    let found = plaintexts.iter().enumerate().filter_map(|(i, &e)| Some(campaign.unpack(i, e?)));
    let counts: Vec<(Vote, u64)> = found.flatten().collect();
    let votes: u64 = counts.iter().map(|(_, count)| count).sum();
    if plaintexts.contains(&None) || votes > entry.ballots * u64::from(campaign.parameters().votes)
    {
        let (window, bucket) = (entry.window.clone(), entry.bucket.clone());
        return Err(BallotsError::Undecodable { window, bucket, ballots: entry.ballots });
    }
    Ok(counts)
}

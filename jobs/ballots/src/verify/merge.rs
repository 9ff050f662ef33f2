//! `ballots merge`: the shards of a night become the run that one process would have made.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use hushmill_engine::{DeviceUsage, Engine, IoContext, read_versioned};
use hushmill_protocols::ballots::Campaign;
use hushmill_run::{
    FinishedShard, Gate, RunError, RunFolder, Summary, download_all, download_shards,
    gather_shards, spare_folder,
};
use hushmill_tables::{InputFile, Location};
use tempfile::TempDir;

use super::context::Context;
use super::details::JOB;
use super::entries::{self, Entries};
use super::findings::{Findings, SegmentSums};
use super::passes::Passes;
use super::plan::Plan;
use super::record::{Recording, Source, open_ledger};
use super::row::Row;
use super::shard::{self, Manifest, Options};
use super::{Verify, VerifyDetails};
use crate::BallotsError;
use crate::buckets::MAX_BUCKETS;
use crate::keys::read_campaign;

/// Join the shards of a night into one run, and release its sums
///
/// Options that are not given here are as the shards had them. The ballots must still be where
/// the shards read them.
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  hushmill ballots merge shards/* --campaign keys/campaign.pub --out run"
)]
pub struct MergeShards {
    /// The folders of `ballots verify --shard`, in any order
    #[arg(value_name = "RUN", required = true, value_parser = Location::parse)]
    pub shards: Vec<Location>,
    /// campaign.pub
    #[arg(long, value_name = "FILE", value_parser = Location::parse)]
    pub campaign: Location,
    /// The campaign's record of runs
    #[arg(long, value_name = "DIR")]
    pub ledger: Option<PathBuf>,
    /// Stop if a larger share of rows is rejected, not counting duplicate and rate_limited
    #[arg(long, value_name = "SHARE", value_parser = Gate::parse_unchecked)]
    pub max_rejected: Option<Gate>,
    /// The most ballots of one client in one window, over all runs
    #[arg(long, value_name = "N")]
    pub max_per_client: Option<u64>,
    /// Close a window once this run's ballots are in; its thin buckets are pooled
    #[arg(long, value_name = "NAME")]
    pub close: Vec<String>,
    /// Write verdicts only, and leave the ledger alone
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    pub dry_run: Option<bool>,
    /// The run's folder
    #[arg(long, value_name = "RUN", value_parser = Location::parse)]
    pub out: Location,
}

/// Judges duplicates and limits over all shards, and releases and records as [`super::verify`]
/// does. It may read some ballots again, so the input must still be where the shards found it.
pub(crate) fn merge(
    engine: &Engine,
    job: &MergeShards,
) -> Result<Summary<VerifyDetails>, BallotsError> {
    let campaign = read_campaign(&job.campaign)?;
    let (shards, night) = Shards::gather(engine, &campaign, &job.shards)?;
    let mut whole = Verify::of_windows(job.campaign.clone(), night.windows, job.out.clone());
    whole.ledger = job.ledger.clone().or(night.ledger);
    whole.max_rejected = job.max_rejected.unwrap_or(night.max_rejected);
    whole.max_per_client = job.max_per_client.or(night.max_per_client);
    whole.close = [night.close, job.close.clone()].concat();
    whole.dry_run = job.dry_run.unwrap_or(night.dry_run);
    whole.check()?;
    let context =
        Context { campaign, windows: whole.windows.clone(), buckets: night.buckets, wanted: None };
    context.check(&whole)?;
    let ledger = &mut open_ledger(&whole, &context.campaign)?;
    Recording { job: &whole, context: &context, ledger, night: None }.run(engine, shards)
}

pub(super) struct Shards {
    shards: Vec<FinishedShard>,
    /// For copies of the manifests that are in an object store.
    copies: TempDir,
    inputs: String,
}

/// Manifests are read from disk again for each use, so that only one is in memory at a time.
fn manifest_of(
    shard: &FinishedShard,
    index: usize,
    copies: &TempDir,
) -> Result<Manifest, RunError> {
    let path = shard.fetch(shard::MANIFEST, &spare_folder(copies.path(), index))?;
    Ok(read_versioned(&path, shard::VERSION)?)
}

impl Shards {
    /// The finished shards in these folders, and the options that they were all given.
    pub(super) fn gather(
        engine: &Engine,
        campaign: &Campaign,
        folders: &[Location],
    ) -> Result<(Self, Options), BallotsError> {
        let mut shards = gather_shards(folders, JOB)?;
        for summary in shards.iter_mut().map(|shard| &mut shard.summary) {
            // That is where a shard of version 0.1.0 has the checksum.
            if let Some(checksum) = summary.details["manifest"].as_str() {
                summary.checksums.insert(shard::MANIFEST.into(), checksum.into());
            }
        }
        let first = &shards[0];
        if first.summary.details["campaign"] != hex::encode(campaign.id()) {
            let problem = "it is a shard of another campaign".to_owned();
            return Err(BallotsError::BadFile { file: first.out.to_string(), problem });
        }
        let copies = tempfile::tempdir().or_cannot("create a folder in", &env::temp_dir())?;
        download_shards(engine, &shards, copies.path())?;
        let options = manifest_of(first, 0, &copies)?.night;
        Ok((Self { shards, copies, inputs: options.inputs.clone() }, options))
    }

    /// Whether every file that they read passes the test.
    pub(super) fn read_only(
        &self,
        test: impl Fn(&InputFile) -> bool,
    ) -> Result<bool, BallotsError> {
        for (index, shard) in self.shards.iter().enumerate() {
            if !manifest_of(shard, index, &self.copies)?.files.iter().all(|(file, _)| test(file)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Copies the logs and sums that are in an object store, side by side.
    fn download(&self, engine: &Engine, work: &Path) -> Result<(), BallotsError> {
        let mut files = Vec::new();
        for (index, shard) in self.shards.iter().enumerate() {
            let (saved, spare) = (shard.file(shard::FOLDER), spare_folder(work, index));
            if saved.as_path().is_none() {
                let manifest = manifest_of(shard, index, &self.copies)?;
                let logs = manifest.entries.iter().map(|_| entries::FILE).chain([shard::LOG]);
                let names = manifest.sum_files().into_iter().chain(logs.map(String::from));
                files.extend(names.map(|name| (saved.join(&name), spare.join(&name))));
            }
        }
        Ok(download_all(engine, &files)?)
    }
}

impl Source for Shards {
    const JOB: &str = "ballots merge";

    fn fingerprint(&self) -> String {
        self.inputs.clone()
    }

    fn plan(&self, _: &Engine, _: &Context) -> Result<Plan, BallotsError> {
        let (mut files, mut buckets) = (Vec::new(), BTreeSet::new());
        for (index, shard) in self.shards.iter().enumerate() {
            let manifest = manifest_of(shard, index, &self.copies)?;
            files.extend(manifest.files);
            buckets.extend(manifest.buckets);
            if buckets.len() > MAX_BUCKETS + 1 {
                let file = shard.out.to_string();
                return Err(BallotsError::TooManyBuckets { file, limit: MAX_BUCKETS });
            }
        }
        Ok(Plan::of_finished_work(files, buckets.into_iter().collect()))
    }

    fn findings(self, input: &Passes<'_>, folder: &RunFolder) -> Result<Findings, BallotsError> {
        self.download(input.engine, folder.work())?;
        let (mut logs, mut sums, mut devices) = (Vec::new(), SegmentSums::default(), Vec::new());
        let (mut first_position, mut first_segment, mut resumed) = (0, 0, 0);
        let mut entries = Vec::new();
        for (index, shard) in self.shards.into_iter().enumerate() {
            let manifest = manifest_of(&shard, index, &self.copies)?;
            let local = match shard.file(shard::FOLDER).as_path() {
                Some(saved) => saved.to_owned(),
                None => spare_folder(folder.work(), index),
            };
            let place = |name| input.plan.buckets.partition_point(|known| known < name) as u32;
            let buckets: Vec<u32> = manifest.buckets.iter().map(place).collect();
            // Damage shows only at a log's end, and until then a row's numbers can be anything.
            let renumber = move |row: Row| Row {
                position: row.position.wrapping_add(first_position),
                segment: row.segment.wrapping_add(first_segment),
                bucket: buckets.get(row.bucket as usize).copied().unwrap_or_default(),
                ..row
            };
            logs.push(
                manifest.log.read(&local.join(shard::LOG)).map(move |row| row.map(&renumber)),
            );
            entries.push((local.clone(), manifest.entries));
            sums.add(local, first_segment, manifest.sums);
            first_position += manifest.log.records();
            first_segment += manifest.segments;
            resumed += shard.summary.details["resumed_rows"].as_u64().unwrap_or(0);
            DeviceUsage::add_all(&mut devices, shard.summary.devices);
        }
        let entries = Entries::new(&input.context.campaign, entries);
        Ok(Findings { log: Box::new(logs.into_iter().flatten()), entries, sums, resumed, devices })
    }
}

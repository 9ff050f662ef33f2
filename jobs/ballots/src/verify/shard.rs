//! `ballots verify --shard`: the work for some of the files, saved for `ballots merge`.
//!
//! A shard never sees the ledger, and releases nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use hushmill_engine::{
    Engine, EngineError, IoContext, RecordFile, RecordWriter, create_private_folder, sync_folder,
    write_json,
};
use hushmill_run::{Gate, Run, Shard, Summary, Terms, fingerprint_of};
use hushmill_tables::{InputFile, Inputs};
use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::context::Context;
use super::details::JOB;
use super::entries;
use super::extracts::Refusal;
use super::findings::{Findings, SegmentSum, sums_name};
use super::judge::Sorts;
use super::passes::Passes;
use super::plan::{Plan, PlannedFile};
use super::record::temporary_scratch;
use super::row::Finding;
use super::verdicts::write_verdicts;
use super::{Verify, VerifyDetails, sorted};
use crate::BallotsError;
use crate::buckets::Buckets;

pub(super) const FOLDER: &str = "shard";
pub(super) const ENTRIES: [&str; 2] = ["verdicts", FOLDER];
pub(super) const MANIFEST: &str = "shard/manifest.json";
pub(super) const LOG: &str = "log";
pub(super) const VERSION: u64 = 1;

/// What a merge needs of one shard. Positions, buckets and segments are numbered within it.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    version: u64,
    pub(super) night: Options,
    /// Each with its number of rows.
    pub(super) files: Vec<(InputFile, u64)>,
    pub(super) buckets: Vec<String>,
    pub(super) segments: u32,
    pub(super) log: RecordFile,
    /// Release 0.1.0 kept none.
    pub(super) entries: Option<RecordFile>,
    pub(super) sums: Vec<SegmentSum>,
}

/// What every shard of a night was given.
#[derive(Serialize, Deserialize)]
pub(super) struct Options {
    pub(super) inputs: String,
    pub(super) windows: Vec<String>,
    pub(super) buckets: Buckets,
    pub(super) ledger: Option<PathBuf>,
    pub(super) max_rejected: Gate,
    pub(super) max_per_client: Option<u64>,
    pub(super) close: Vec<String>,
    pub(super) dry_run: bool,
}

impl Options {
    fn of(job: &Verify, context: &Context, inputs: String) -> Result<Self, EngineError> {
        let absolute = |ledger: &PathBuf| path::absolute(ledger).or_cannot("find", ledger);
        Ok(Self {
            inputs,
            windows: context.windows.clone(),
            buckets: context.buckets.clone(),
            ledger: job.ledger.as_ref().map(absolute).transpose()?,
            max_rejected: job.max_rejected,
            max_per_client: job.max_per_client,
            close: sorted(&job.close),
            dry_run: job.dry_run,
        })
    }
}

pub(super) fn verify_shard(
    engine: &Engine,
    job: &Verify,
    context: &Context,
    shard: Shard,
    inputs: &Inputs,
) -> Result<Summary<VerifyDetails>, BallotsError> {
    let night = Options::of(job, context, fingerprint_of(inputs))?;
    let (work_fingerprint, mut fingerprint) = context.fingerprints(job, night.inputs.clone());
    fingerprint.insert("--max-rejected".into(), night.max_rejected.to_string());
    fingerprint.insert("--ledger".into(), format!("{:?}", night.ledger));
    Terms::new(JOB, &job.out, &ENTRIES, fingerprint)
        .journal_depends_on(work_fingerprint)
        .scratch(temporary_scratch())
        .shard(Some(shard))
        .run(|run| stage(engine, job, context, shard.files(inputs.files()), night, run))
}

fn stage(
    engine: &Engine,
    job: &Verify,
    context: &Context,
    files: &[InputFile],
    night: Options,
    run: &Run,
) -> Result<Summary<VerifyDetails>, BallotsError> {
    let plan = Plan::make(engine, context, files)?;
    let (budget, folder) = (Budget::new(engine, context, &plan)?, run.folder());
    let input = Passes { engine, context, plan: &plan, budget: &budget };
    let Findings { log, mut entries, sums, resumed, devices } =
        input.run(&folder.journal(), job.checkpoint_interval)?;

    let staged = folder.stage_afresh()?;
    let saved = staged.join(FOLDER);
    create_private_folder(&saved)?;
    let sorts = Sorts { folder: folder.work(), memory: budget.sort_bytes };
    let mut refusals = sorts.by(Refusal::by_position);
    let mut log_file = RecordWriter::create(&saved.join(LOG))?;
    for row in log {
        let row = row?;
        log_file.write(&[row])?;
        if row.finding != Finding::ACCEPTED {
            refusals.push(Refusal::new(row.position, row.finding))?;
        }
    }
    let (mut entries_file, mut entry) =
        (RecordWriter::create(&saved.join(entries::FILE))?, Vec::new());
    while entries.read_into(&mut entry)? {
        entries_file.write(&entry)?;
    }
    let names = plan.input_names();
    let rows = (refusals.finish()?, plan.rows());
    let (verdicts, causes) = write_verdicts(rows, (run.id(), &names), None, &staged)?;

    let with_rows = |it: &PlannedFile| (it.file.clone(), it.rows());
    let manifest = Manifest {
        version: VERSION,
        night,
        files: plan.files.iter().map(with_rows).collect(),
        buckets: plan.buckets.clone(),
        segments: plan.segments.len() as u32,
        log: log_file.sync()?,
        entries: Some(entries_file.sync()?),
        sums: sums.into_list(),
    };
    manifest.save(&folder.journal(), &saved)?;

    let mut summary = run.summary(verdicts, VerifyDetails::new(context, causes, resumed), devices);
    // The manifest has the checksums of the logs and the sums, which are checked as they are read.
    summary.add_checksum(&staged, MANIFEST)?;
    Ok(summary)
}

impl Manifest {
    /// The names of the files that hold its sums.
    pub(super) fn sum_files(&self) -> BTreeSet<String> {
        self.sums.iter().map(|sum| sums_name(sum.file)).collect()
    }

    /// Writes it beside its sums. The journal keeps its own sums, in case this attempt is killed.
    fn save(&self, journal: &Path, saved: &Path) -> Result<(), EngineError> {
        for name in self.sum_files() {
            let (from, to) = (journal.join(&name), saved.join(&name));
            let copy = |_| fs::copy(&from, &to).and_then(|_| fs::File::open(&to)?.sync_all());
            fs::hard_link(&from, &to).or_else(copy).or_cannot("write", &to)?;
        }
        write_json(&saved.join("manifest.json"), self)?;
        sync_folder(saved)
    }
}

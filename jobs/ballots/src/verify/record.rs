//! The frame of a run that the ledger takes part in: lock, resume, commit, publish.

use std::env;
use std::path::{self, Path, PathBuf};

use hushmill_engine::{DeviceUsage, Engine};
use hushmill_protocols::ballots::Campaign;
use hushmill_run::{Opened, RunError, RunFolder, Start, Summary, Terms};

use super::budget::Budget;
use super::context::Context;
use super::findings::Findings;
use super::night_run::NightRun;
use super::passes::Passes;
use super::plan::Plan;
use super::stage::{Staged, Staging};
use super::{Verify, VerifyDetails};
use crate::ledger::{Entry, Ledger};
use crate::stamps::{self, FileStamp};
use crate::{BallotsError, release};

/// Where a run's findings come from: its own devices, or shards that have finished.
pub(super) trait Source {
    /// The command's name, for the summary.
    const JOB: &str;

    /// Changes with the input files.
    fn fingerprint(&self) -> String;

    fn plan(&self, engine: &Engine, context: &Context) -> Result<Plan, BallotsError>;

    fn findings(self, input: &Passes<'_>, folder: &RunFolder) -> Result<Findings, BallotsError>;
}

/// A run that has its ledger.
pub(super) struct Recording<'a> {
    pub(super) job: &'a Verify,
    pub(super) context: &'a Context,
    pub(super) ledger: &'a mut Ledger,
    pub(super) night: Option<&'a NightRun<'a>>,
}

/// Where a run that has no ledger of its own works, if its output goes to an object store.
pub(super) fn temporary_scratch() -> PathBuf {
    env::temp_dir().join("hushmill")
}

/// Also publishes an earlier run that was killed after its commit.
pub(super) fn open_ledger(job: &Verify, campaign: &Campaign) -> Result<Ledger, BallotsError> {
    let folder = Ledger::folder_of(job.ledger.as_deref(), &job.campaign)?;
    if job.dry_run {
        return Ledger::read(&folder, campaign);
    }
    let mut ledger = Ledger::lock(&folder, campaign)?;
    ledger.settle()?;
    Ok(ledger)
}

impl Recording<'_> {
    pub(super) fn run<S: Source>(
        self,
        engine: &Engine,
        source: S,
    ) -> Result<Summary<VerifyDetails>, BallotsError> {
        let Self { job, context, night, .. } = self;
        if job.out.as_path().is_some_and(|out| is_within(out, self.ledger.folder())) {
            let problem = "is inside the ledger, which deletes files that it does not know".into();
            return Err(BallotsError::BadOption { option: "out", problem });
        }
        let (work_fingerprint, fingerprint) = context.fingerprints(job, source.fingerprint());
        let scratch = if job.dry_run { temporary_scratch() } else { self.ledger.scratch() };
        let mut entries = vec!["verdicts", release::FOLDER];
        entries.extend(night.map(|_| stamps::LIST));
        let terms = Terms::new(S::JOB, &job.out, &entries, fingerprint);
        let opened = terms.journal_depends_on(work_fingerprint).scratch(scratch).open()?;
        if let Some(summary) = self.finished(&opened)? {
            engine.say(&format!("run {} has finished already", summary.run));
            return Ok(summary);
        }
        // A night records files that came too late, so that they are named once.
        if night.is_none() && context.windows.iter().all(|window| self.ledger.is_closed(window)) {
            return Err(BallotsError::WindowsClosed { windows: context.windows.join(", ") });
        }

        let key = self.ledger.key(&context.campaign)?;
        let plan = source.plan(engine, context)?;
        let budget = Budget::new(engine, context, &plan)?;
        let mut inputs = plan.input_names();
        if let Some(night) = night {
            for (input, planned) in inputs.iter_mut().zip(&plan.files) {
                input.stamp = Some(FileStamp::of(night.root, &planned.file)?);
            }
        }
        let run = opened.begin(night.map_or(Start::Resume, |_| Start::ResumeOrRestart))?;
        let folder = run.folder();
        let list_files_in = |folder: &Path| {
            let stamps = inputs.iter().filter_map(|input| input.stamp.clone());
            night.map_or(Ok(()), |_| FileStamp::write_list(folder, stamps.collect()))
        };
        list_files_in(folder.work())?;
        let input = Passes { engine, context, plan: &plan, budget: &budget };
        let Findings { log, entries, sums, resumed, mut devices } =
            source.findings(&input, folder)?;
        let staging = Staging {
            job,
            input: &input,
            ledger: self.ledger,
            folder,
            run: run.id(),
            inputs: &inputs,
            night,
            key: key.as_ref(),
        };
        let Staged { counts: (verdicts, causes), flow, expired, entry } =
            staging.run((log, entries), &sums)?;
        list_files_in(&folder.staged())?;
        add_faults(&mut devices, engine.take_usage());

        let details = VerifyDetails {
            flow,
            expired_buckets: expired,
            ..VerifyDetails::new(context, causes, resumed)
        };
        let mut summary = run.summary(verdicts, details, devices);
        match entry {
            Ok(entry) => Ok(run.commit(summary, self.ledger, entry)?),
            Err(status) => {
                summary.status = status;
                Ok(run.publish(summary)?)
            }
        }
    }

    fn entry(&self, run: &str) -> Option<&Entry> {
        self.ledger.entries().iter().find(|entry| entry.run == run)
    }

    /// The summary of this same run, if it has finished and its release is still there.
    fn finished(&self, opened: &Opened) -> Result<Option<Summary<VerifyDetails>>, BallotsError> {
        let out = &self.job.out;
        let other_run = |changed: &str| {
            Err(RunError::OtherFinishedRun { out: out.to_string(), changed: changed.into() }.into())
        };
        let Some(summary) = opened.finished_in::<VerifyDetails>(self.ledger)? else {
            let is_recorded = opened.earlier_run()?.is_some_and(|run| self.entry(&run).is_some());
            return if is_recorded { other_run("--dry-run") } else { Ok(None) };
        };
        let Some(entry) = self.entry(&summary.run) else {
            return Err(BallotsError::LedgerBehind { run: summary.run, out: out.to_string() });
        };
        if entry.release.is_some() && !out.join(release::FOLDER).join(release::MANIFEST).exists()? {
            return Err(BallotsError::LostOutput { run: summary.run, out: out.to_string() });
        }
        Ok(Some(summary))
    }
}

/// Whether `out` is in the part of a ledger's folder that the ledger tidies.
fn is_within(out: &Path, ledger: &Path) -> bool {
    let both = path::absolute(out).ok().zip(path::absolute(ledger).ok());
    both.is_some_and(|(out, ledger)| out.starts_with(ledger.join("runs")))
}

/// Rows that staging read again are not counted twice, but a fault in doing so is reported.
fn add_faults(devices: &mut Vec<DeviceUsage>, mut in_staging: Vec<DeviceUsage>) {
    in_staging.retain(|usage| !usage.faults.is_empty());
    for usage in &mut in_staging {
        (usage.rows, usage.seconds) = (0, 0.0);
    }
    DeviceUsage::add_all(devices, in_staging);
}
